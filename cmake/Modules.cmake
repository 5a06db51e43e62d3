# Each folder of src/ is a module: an object library whose objects go into the one library.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -fno-semantic-interposition
  # GCC 12 warns wrongly inside std::string and std::optional (its bugs 105329 and 80635).
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
  $<$<BOOL:${TRACEBRAID_WERROR}>:-Werror>)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # A fused multiply-add rounds differently, and a fitted clock should be the same on any machine.
  add_compile_options(-ffp-contract=off $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
endif()

if(TRACEBRAID_SANITIZE)
  add_compile_options(-fsanitize=${TRACEBRAID_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TRACEBRAID_SANITIZE})
endif()

# Lets a target see the internal headers.
function(tracebraid_internal target)
  target_include_directories(${target} PRIVATE ${tracebraid_SOURCE_DIR}/src ${tracebraid_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads)
endfunction()

# tracebraid_module(NAME [LIBRARIES target...]) compiles every .cpp file under the current folder.
function(tracebraid_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" LIBRARIES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(tracebraid_${name} OBJECT ${sources})
  tracebraid_internal(tracebraid_${name})
  target_link_libraries(tracebraid_${name} PRIVATE ${module_LIBRARIES})
  target_sources(tracebraid PRIVATE $<TARGET_OBJECTS:tracebraid_${name}>)
  target_link_libraries(tracebraid PRIVATE ${module_LIBRARIES})
endfunction()
