# DuckDB is loaded at run time, by name, so compiling never needs it. The dynamic loader finds it.

option(TRACEBRAID_BUNDLE_DUCKDB "Put DuckDB into each installation and package, or fail" ON)
set(TRACEBRAID_DUCKDB_DIR ${PROJECT_SOURCE_DIR}/.cache/duckdb
    CACHE PATH "The folder of libduckdb.so, which tools/fetch-duckdb fills")

# Gives `target`, which is built in `folder`, the run path that leads to the bundled library.
function(tracebraid_use_duckdb target folder)
  # In a build or a wheel; installed in bin/ or lib/; installed in lib/ARCHITECTURE/.
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH
               $ORIGIN $ORIGIN/../lib/tracebraid $ORIGIN/../tracebraid)
  # A run path that CMake is to rewrite ends in an empty entry, which means the current folder.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  if(TRACEBRAID_SANITIZE)
    # A sanitizer's own library calls dlopen for us, and only the older kind of run path reaches it.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endif()
  if(TRACEBRAID_BUNDLE_DUCKDB)
    # The link dangles until the library is fetched.
    file(CREATE_LINK ${TRACEBRAID_DUCKDB_DIR}/libduckdb.so ${folder}/libduckdb.so RESULT ignored SYMBOLIC)
  elseif(IS_SYMLINK ${folder}/libduckdb.so)
    file(REMOVE ${folder}/libduckdb.so)
  endif()
endfunction()

function(tracebraid_install_duckdb)
  string(CONFIGURE [[
    if(NOT EXISTS "@TRACEBRAID_DUCKDB_DIR@/libduckdb.so")
      message(FATAL_ERROR "SQL and Parquet need DuckDB, which is not in @TRACEBRAID_DUCKDB_DIR@. "
        "Run `./dev duckdb`, or configure with -DTRACEBRAID_BUNDLE_DUCKDB=OFF to go without it.")
    endif()]] check @ONLY)
  install(CODE "${check}")
  install(FILES ${TRACEBRAID_DUCKDB_DIR}/libduckdb.so DESTINATION lib/tracebraid)
  install(FILES ${TRACEBRAID_DUCKDB_DIR}/LICENSE DESTINATION lib/tracebraid OPTIONAL)
endfunction()
