#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/temporary.hpp"
#include "formats/tables/duckdb/api.hpp"

namespace tracebraid::tables::duck {

class Engine;

/// The result of one statement. It ends when its connection runs the next.
class Rows {
public:
  [[nodiscard]] bool is_query() const;
  [[nodiscard]] std::vector<std::string> names();
  [[nodiscard]] std::vector<OwnedType> types();

  /// The next chunk, or a null one after the last.
  [[nodiscard]] OwnedChunk fetch();

  /// Shows the rows to `reader`, if it is given, and reads what is left of them.
  void finish(const std::function<void(Rows&)>& reader);

  void arrow_schema(ArrowSchema& out);
  /// Leaves `out` as it is after the last chunk.
  void fetch_arrow(ArrowArray& out);

private:
  friend class Engine;
  explicit Rows(Engine& engine) : engine_(&engine) {}

  Engine* engine_;
  Owned<Result, &Api::destroy_result> result_;
  bool finished_ = false;
};

/// A DuckDB database in memory, which spills to a temporary folder and never uses the network.
class Engine {
public:
  /// `memory_advice` ends the message when the memory runs out.
  Engine(unsigned threads, std::string_view memory_advice);

  /// Runs each statement in turn and returns the last one's rows, unread. The rows of the others go
  /// to `earlier`, if it is given, and are then read to their end.
  [[nodiscard]] Rows start(std::string_view sql, const std::function<void(Rows&)>& earlier = {});

  /// Runs a statement to its end on the side connection, which leaves the rows of `start` open.
  Rows run_aside(const std::string& sql);

  /// The value of an expression as text. It ends the rows of `start`.
  [[nodiscard]] std::string text_of(std::string_view expression);

  /// The entry points of a table function with one text argument. `data` is its extra info.
  struct Callbacks {
    void (*bind)(BindInfo);
    void (*init)(InitInfo);
    void (*scan)(FunctionInfo, Chunk);
    std::shared_ptr<void> data;
  };
  void define_function(const char* name, Callbacks callbacks);

  /// Makes a table name that is not known stand for `function(argument_for(name))`.
  void define_fallback(std::string function,
                       std::function<std::string(std::string_view)> argument_for);

  [[nodiscard]] Connection side_connection() const { return side_.get(); }

  /// Runs the body of a callback, out of which no exception may pass. DuckDB is told its message,
  /// and the exception itself is thrown from the statement that fails.
  template <typename Info, typename Body>
  void guard(Info info, void (*set_error)(Info, const char*), Body body) noexcept {
    try {
      body();
    } catch (const std::exception& error) {
      set_error(info, error.what());
      const std::scoped_lock lock(failure_mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
    }
  }

private:
  friend class Rows;

  static void replace_table(ReplacementInfo info, const char* name, void* data);
  [[nodiscard]] Rows execute(Statements statements, Index index);
  void rethrow_failure();
  [[noreturn]] void fail(const char* message, bool is_usage = false);

  // The database is after all that its callbacks use, so that it ends first.
  std::string_view memory_advice_;
  TemporaryFolder spill_;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::vector<std::shared_ptr<void>> function_data_;
  std::string fallback_function_;
  std::function<std::string(std::string_view)> fallback_argument_;
  Owned<Database, &Api::close> database_;
  Owned<Connection, &Api::disconnect> side_;
  Owned<Connection, &Api::disconnect> main_;
};

/// Throws `error` as an Error, unless it is null.
void check(ErrorData error);
void require_utf8_path(std::string_view path);
/// Frees a string that DuckDB allocated, and returns a copy. Null is empty.
[[nodiscard]] std::string take_string(char* text);

[[nodiscard]] std::string sql_string(std::string_view text);
[[nodiscard]] std::string sql_name(std::string_view name);

}  // namespace tracebraid::tables::duck
