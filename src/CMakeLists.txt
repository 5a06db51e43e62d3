# Of readers that are equally sure of a file, the first gets it. Sources of one input keep this order.
set(formats ctf coresight perf perfetto json ftrace pcap logic log tables)

foreach(format IN LISTS formats)
  string(APPEND format_declarations "namespace ${format} { Format format(); }\n")
  string(APPEND format_calls "${format}::format(), ")
endforeach()
configure_file(pipeline/formats.cpp.in formats.cpp)

add_library(tracebraid STATIC ${CMAKE_CURRENT_BINARY_DIR}/formats.cpp)
add_library(tracebraid::tracebraid ALIAS tracebraid)
tracebraid_internal(tracebraid)
target_compile_features(tracebraid PUBLIC cxx_std_20)
target_include_directories(tracebraid PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(reader)
add_subdirectory(program)
add_subdirectory(hardware)
add_subdirectory(tracepoints)
add_subdirectory(clock)
add_subdirectory(match)
add_subdirectory(meaning)

foreach(format IN LISTS formats)
  add_subdirectory(formats/${format})
endforeach()
add_subdirectory(formats/text)

add_subdirectory(analysis)
add_subdirectory(view)
add_subdirectory(pipeline)
add_subdirectory(cli)
