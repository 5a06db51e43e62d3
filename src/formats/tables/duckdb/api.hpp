#pragma once

#include <cstdint>
#include <utility>

#include "tracebraid/arrow.hpp"

// The part of DuckDB's C API that we use. The library is loaded at run time, and is declared here
// so that a build needs nothing of DuckDB's. A test compares all of this with the real header.

namespace tracebraid::tables::duck {

using Index = std::uint64_t;

using ArrowOptions = struct ArrowOptionsHandle*;
using BindInfo = struct BindInfoHandle*;
using Chunk = struct ChunkHandle*;
using Config = struct ConfigHandle*;
using Connection = struct ConnectionHandle*;
using ConvertedSchema = struct ConvertedSchemaHandle*;
using Database = struct DatabaseHandle*;
using ErrorData = struct ErrorDataHandle*;
using FunctionInfo = struct FunctionInfoHandle*;
using InitInfo = struct InitInfoHandle*;
using LogicalType = struct LogicalTypeHandle*;
using Pending = struct PendingHandle*;
using Prepared = struct PreparedHandle*;
using ReplacementInfo = struct ReplacementInfoHandle*;
using Statements = struct StatementsHandle*;
using TableFunction = struct TableFunctionHandle*;
using Value = struct ValueHandle*;
using Vector = struct VectorHandle*;

using Deleter = void (*)(void*);

struct Result {
  void* opaque[6];
};

/// Up to 12 bytes of text lie in it, with zeros after them. Of a longer one it has the first 4, and
/// then its address.
struct String {
  std::uint32_t length;
  char head[4];
  const char* rest;
};

enum class State : std::uint32_t { success = 0, error = 1 };
enum class Progress : std::uint32_t { ready = 0, working = 1, error = 2, waiting = 3 };
enum class ResultType : std::uint32_t { rows = 3 };

enum class TypeId : std::uint32_t {
  boolean = 1,
  tinyint = 2,  ///< The numbers run from here to `float64`.
  float64 = 11,
  hugeint = 16,
  varchar = 17,
  blob = 18,
  decimal = 19,
  list = 24,
  structure = 25,
  map = 26,
  variant = 28,
  uhugeint = 32,
  array = 33,
  bignum = 35,
};

// clang-format off
#define TRACEBRAID_DUCKDB_FUNCTIONS(X) \
  X(free, void(void*)) \
  X(create_config, State(Config*)) \
  X(set_config, State(Config, const char*, const char*)) \
  X(destroy_config, void(Config*)) \
  X(open_ext, State(const char*, Database*, Config, char**)) \
  X(close, void(Database*)) \
  X(connect, State(Database, Connection*)) \
  X(disconnect, void(Connection*)) \
  X(extract_statements, Index(Connection, const char*, Statements*)) \
  X(extract_statements_error, const char*(Statements)) \
  X(destroy_extracted, void(Statements*)) \
  X(prepare_extracted_statement, State(Connection, Statements, Index, Prepared*)) \
  X(prepare_error, const char*(Prepared)) \
  X(destroy_prepare, void(Prepared*)) \
  X(pending_prepared_streaming, State(Prepared, Pending*)) \
  X(pending_execute_task, Progress(Pending)) \
  X(pending_error, const char*(Pending)) \
  X(execute_pending, State(Pending, Result*)) \
  X(destroy_pending, void(Pending*)) \
  X(query, State(Connection, const char*, Result*)) \
  X(result_error, const char*(Result*)) \
  X(result_return_type, ResultType(Result)) \
  X(result_get_arrow_options, ArrowOptions(Result*)) \
  X(column_count, Index(Result*)) \
  X(column_name, const char*(Result*, Index)) \
  X(column_logical_type, LogicalType(Result*, Index)) \
  X(fetch_chunk, Chunk(Result)) \
  X(destroy_result, void(Result*)) \
  X(create_logical_type, LogicalType(TypeId)) \
  X(get_type_id, TypeId(LogicalType)) \
  X(logical_type_get_alias, char*(LogicalType)) \
  X(destroy_logical_type, void(LogicalType*)) \
  X(data_chunk_get_size, Index(Chunk)) \
  X(data_chunk_set_size, void(Chunk, Index)) \
  X(data_chunk_get_vector, Vector(Chunk, Index)) \
  X(destroy_data_chunk, void(Chunk*)) \
  X(vector_get_column_type, LogicalType(Vector)) \
  X(vector_get_data, void*(Vector)) \
  X(vector_get_validity, std::uint64_t*(Vector)) \
  X(vector_reference_vector, void(Vector, Vector)) \
  X(string_t_length, std::uint32_t(String)) \
  X(string_t_data, const char*(String*)) \
  X(create_varchar, Value(const char*)) \
  X(get_varchar, char*(Value)) \
  X(is_null_value, bool(Value)) \
  X(destroy_value, void(Value*)) \
  X(schema_from_arrow, ErrorData(Connection, ArrowSchema*, ConvertedSchema*)) \
  X(data_chunk_from_arrow, ErrorData(Connection, ArrowArray*, ConvertedSchema, Chunk*)) \
  X(destroy_arrow_converted_schema, void(ConvertedSchema*)) \
  X(to_arrow_schema, ErrorData(ArrowOptions, LogicalType*, const char**, Index, ArrowSchema*)) \
  X(data_chunk_to_arrow, ErrorData(ArrowOptions, Chunk, ArrowArray*)) \
  X(destroy_arrow_options, void(ArrowOptions*)) \
  X(error_data_message, const char*(ErrorData)) \
  X(destroy_error_data, void(ErrorData*)) \
  X(create_table_function, TableFunction()) \
  X(table_function_set_name, void(TableFunction, const char*)) \
  X(table_function_add_parameter, void(TableFunction, LogicalType)) \
  X(table_function_set_extra_info, void(TableFunction, void*, Deleter)) \
  X(table_function_set_bind, void(TableFunction, void (*)(BindInfo))) \
  X(table_function_set_init, void(TableFunction, void (*)(InitInfo))) \
  X(table_function_set_function, void(TableFunction, void (*)(FunctionInfo, Chunk))) \
  X(table_function_supports_projection_pushdown, void(TableFunction, bool)) \
  X(register_table_function, State(Connection, TableFunction)) \
  X(destroy_table_function, void(TableFunction*)) \
  X(bind_get_extra_info, void*(BindInfo)) \
  X(bind_get_parameter, Value(BindInfo, Index)) \
  X(bind_add_result_column, void(BindInfo, const char*, LogicalType)) \
  X(bind_set_bind_data, void(BindInfo, void*, Deleter)) \
  X(bind_set_cardinality, void(BindInfo, Index, bool)) \
  X(bind_set_error, void(BindInfo, const char*)) \
  X(init_get_extra_info, void*(InitInfo)) \
  X(init_get_bind_data, void*(InitInfo)) \
  X(init_get_column_count, Index(InitInfo)) \
  X(init_get_column_index, Index(InitInfo, Index)) \
  X(init_set_init_data, void(InitInfo, void*, Deleter)) \
  X(init_set_error, void(InitInfo, const char*)) \
  X(function_get_extra_info, void*(FunctionInfo)) \
  X(function_get_init_data, void*(FunctionInfo)) \
  X(function_set_error, void(FunctionInfo, const char*)) \
  X(add_replacement_scan, void(Database, void (*)(ReplacementInfo, const char*, void*), void*, Deleter)) \
  X(replacement_scan_set_function_name, void(ReplacementInfo, const char*)) \
  X(replacement_scan_add_parameter, void(ReplacementInfo, Value)) \
  X(replacement_scan_set_error, void(ReplacementInfo, const char*))
// clang-format on

/// Each member is the function of its name with "duckdb_" in front.
struct Api {
  template <typename Function>
  using Pointer = Function*;

#define TRACEBRAID_DUCKDB_MEMBER(name, ...) Pointer<__VA_ARGS__> name = nullptr;
  TRACEBRAID_DUCKDB_FUNCTIONS(TRACEBRAID_DUCKDB_MEMBER)
#undef TRACEBRAID_DUCKDB_MEMBER
};

/// Loads the library on first use. Throws an Error that says how to get it.
[[nodiscard]] const Api& api();

/// Owns a handle, which the member `Destroy` of Api ends.
template <typename Handle, void (*Api::*Destroy)(Handle*)>
class Owned {
public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : api_(other.api_), handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { (api_->*Destroy)(&handle_); }

  [[nodiscard]] Handle get() const { return handle_; }
  /// For a function that fills in the handle, or takes it by address.
  [[nodiscard]] Handle* address() { return &handle_; }

private:
  const Api* api_ = &api();
  Handle handle_{};
};

using OwnedChunk = Owned<Chunk, &Api::destroy_data_chunk>;
using OwnedType = Owned<LogicalType, &Api::destroy_logical_type>;
using OwnedValue = Owned<Value, &Api::destroy_value>;

}  // namespace tracebraid::tables::duck
