#include "formats/tables/duckdb/api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "base/escape.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::tables::duck {
namespace {

constexpr const char* library_name = "libduckdb.so";

[[noreturn]] void refuse_library(std::string_view cause) {
  throw Error(fmt::format(
      "SQL and Parquet need the DuckDB library, 1.4 or later: {}. In a checkout, `./dev duckdb` "
      "fetches it. Elsewhere, get {} from duckdb.org and set TRACEBRAID_DUCKDB to its path",
      printable(cause), library_name));
}

/// A bare name leaves the search to the dynamic loader. cmake/DuckDB.cmake sets its run path.
const char* library_path() {
  const char* chosen = std::getenv("TRACEBRAID_DUCKDB");
  return chosen != nullptr && *chosen != '\0' ? chosen : library_name;
}

template <typename Function>
void find_function(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) {
    refuse_library(dlerror());
  }
}

Api load_api() {
  void* library = dlopen(library_path(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    refuse_library(dlerror());
  }
  Api loaded;
#define TRACEBRAID_DUCKDB_FIND(name, ...) find_function(library, "duckdb_" #name, loaded.name);
  TRACEBRAID_DUCKDB_FUNCTIONS(TRACEBRAID_DUCKDB_FIND)
#undef TRACEBRAID_DUCKDB_FIND
  return loaded;
}

}  // namespace

const Api& api() {
  static const Api loaded = load_api();
  return loaded;
}

}  // namespace tracebraid::tables::duck
