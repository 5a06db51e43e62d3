// Our declarations of DuckDB's functions must be called just as those of its own header are.

#include <gtest/gtest.h>

#if __has_include(<duckdb.h>)

#include <duckdb.h>

#include <string>
#include <type_traits>

#include "formats/tables/duckdb/api.hpp"

namespace tracebraid::tables::duck {
namespace {

template <typename T>
std::string shape_of();

template <typename Return, typename... Parameters>
std::string shape_of_function(Return (* /*function*/)(Parameters...)) {
  return shape_of<Return>() + "(" + ((shape_of<Parameters>() + ",") + ... + "") + ")";
}

/// What the calling convention sees of a type. Handles differ only in name.
template <typename T>
std::string shape_of() {
  using Target = std::remove_pointer_t<T>;
  if constexpr (std::is_void_v<T>) {
    return "void";
  } else if constexpr (std::is_function_v<Target>) {
    return shape_of_function(T{});
  } else if constexpr (std::is_pointer_v<T>) {
    return std::is_class_v<Target>
               ? "handle"
               : shape_of<std::conditional_t<std::is_class_v<Target>, void, Target>>() + "*";
  } else {
    return (std::is_class_v<T> ? "struct" : "integer") + std::to_string(sizeof(T));
  }
}

TEST(DuckDbApi, FunctionsHaveTheShapesOfTheRealOnes) {
#define COMPARE(name, ...) \
  {#name, shape_of<decltype(Api::name)>(), shape_of<decltype(&duckdb_##name)>()},
  const std::string functions[][3] = {TRACEBRAID_DUCKDB_FUNCTIONS(COMPARE)};
#undef COMPARE
  for (const auto& [name, ours, theirs] : functions) {
    EXPECT_EQ(ours, theirs) << name;
  }
  EXPECT_EQ(shape_of<decltype(Api::connect)>(), "integer4(handle,handle*,)");
}

TEST(DuckDbApi, AStringHasTheRealLayout) {
  EXPECT_EQ(sizeof(String), sizeof(duckdb_string_t));
  EXPECT_EQ(offsetof(String, head), offsetof(duckdb_string_t, value.pointer.prefix));
  EXPECT_EQ(offsetof(String, head), offsetof(duckdb_string_t, value.inlined.inlined));
  EXPECT_EQ(offsetof(String, rest), offsetof(duckdb_string_t, value.pointer.ptr));
}

TEST(DuckDbApi, ConstantsHaveTheRealValues) {
  const std::pair<TypeId, duckdb_type> types[] = {
      {TypeId::boolean, DUCKDB_TYPE_BOOLEAN},  {TypeId::tinyint, DUCKDB_TYPE_TINYINT},
      {TypeId::float64, DUCKDB_TYPE_DOUBLE},   {TypeId::hugeint, DUCKDB_TYPE_HUGEINT},
      {TypeId::varchar, DUCKDB_TYPE_VARCHAR},  {TypeId::blob, DUCKDB_TYPE_BLOB},
      {TypeId::decimal, DUCKDB_TYPE_DECIMAL},  {TypeId::list, DUCKDB_TYPE_LIST},
      {TypeId::structure, DUCKDB_TYPE_STRUCT}, {TypeId::map, DUCKDB_TYPE_MAP},
      {TypeId::variant, DUCKDB_TYPE_UNION},    {TypeId::uhugeint, DUCKDB_TYPE_UHUGEINT},
      {TypeId::array, DUCKDB_TYPE_ARRAY},      {TypeId::bignum, DUCKDB_TYPE_BIGNUM}};
  for (const auto& [ours, theirs] : types) {
    EXPECT_EQ(static_cast<int>(ours), theirs);
  }
  const std::pair<Progress, duckdb_pending_state> steps[] = {
      {Progress::ready, DUCKDB_PENDING_RESULT_READY},
      {Progress::working, DUCKDB_PENDING_RESULT_NOT_READY},
      {Progress::error, DUCKDB_PENDING_ERROR},
      {Progress::waiting, DUCKDB_PENDING_NO_TASKS_AVAILABLE}};
  for (const auto& [ours, theirs] : steps) {
    EXPECT_EQ(static_cast<int>(ours), theirs);
  }
  EXPECT_EQ(static_cast<int>(State::success), DuckDBSuccess);
  EXPECT_EQ(static_cast<int>(ResultType::rows), DUCKDB_RESULT_TYPE_QUERY_RESULT);
}

}  // namespace
}  // namespace tracebraid::tables::duck

#else

TEST(DuckDbApi, FunctionsHaveTheShapesOfTheRealOnes) { GTEST_SKIP() << "duckdb.h is absent"; }

#endif
