# The program and the contract's checker once more, with the guide's reader among their formats.
# The linker takes this list of formats, and so leaves the library's own in its archive.
get_directory_property(format_declarations DIRECTORY ${PROJECT_SOURCE_DIR}/src DEFINITION format_declarations)
get_directory_property(format_calls DIRECTORY ${PROJECT_SOURCE_DIR}/src DEFINITION format_calls)
string(APPEND format_declarations "namespace ticklog { Format format(); }\n")
string(APPEND format_calls "ticklog::format()")
configure_file(${PROJECT_SOURCE_DIR}/src/pipeline/formats.cpp.in formats.cpp)

add_library(ticklog_reader OBJECT ticklog/format.cpp ${CMAKE_CURRENT_BINARY_DIR}/formats.cpp)
tracebraid_internal(ticklog_reader)

foreach(pair IN ITEMS "tracebraid-ticklog;tracebraid_cli" "ticklog-contract;reader_contract")
  list(POP_FRONT pair program original)
  add_executable(${program} $<TARGET_OBJECTS:${original}>)
  add_dependencies(${program} ${original})
  tracebraid_test_target(${program} ticklog_reader)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
