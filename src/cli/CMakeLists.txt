find_package(CLI11 REQUIRED)

# It is not given the internal headers, so it can use the public API alone.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tracebraid_cli ${sources})
target_link_libraries(tracebraid_cli PRIVATE tracebraid CLI11::CLI11 Threads::Threads)
set_target_properties(tracebraid_cli PROPERTIES OUTPUT_NAME tracebraid RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tracebraid_use_duckdb(tracebraid_cli ${PROJECT_BINARY_DIR})
