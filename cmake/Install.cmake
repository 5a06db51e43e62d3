include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The installed library is shared, so that its users need none of our dependencies' headers or
# CMake packages. It is linked from the objects of the static one.
file(CONFIGURE OUTPUT empty.cpp CONTENT "// A target needs a source.\n")
add_library(tracebraid_shared SHARED ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(
  tracebraid_shared PRIVATE -Wl,--whole-archive $<TARGET_FILE:tracebraid> -Wl,--no-whole-archive tracebraid)
target_compile_features(tracebraid_shared PUBLIC cxx_std_20)
target_include_directories(tracebraid_shared PUBLIC $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(
  tracebraid_shared
  PROPERTIES OUTPUT_NAME tracebraid
             EXPORT_NAME tracebraid
             VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
tracebraid_use_duckdb(tracebraid_shared ${PROJECT_BINARY_DIR})

# This comes first, so that nothing is installed if it fails.
if(TRACEBRAID_BUNDLE_DUCKDB)
  tracebraid_install_duckdb()
endif()
install(TARGETS tracebraid_cli)
install(TARGETS tracebraid_shared EXPORT tracebraid)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC OPTIONAL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tracebraid)
write_basic_package_version_file(tracebraidConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT tracebraid NAMESPACE tracebraid:: FILE tracebraidConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/tracebraidConfigVersion.cmake DESTINATION ${package_folder})

# Installs what the program prints when it is given `arguments`. No file stays in the build, where
# one of root's would stop the next installation.
function(tracebraid_install_printed arguments folder name)
  string(CONFIGURE [[
    string(RANDOM unique)
    set(printed "@PROJECT_BINARY_DIR@/printed-${unique}")
    execute_process(COMMAND "$<TARGET_FILE:tracebraid_cli>" @arguments@
                    OUTPUT_FILE "${printed}" COMMAND_ERROR_IS_FATAL ANY)
    get_filename_component(folder "@folder@" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
    file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME "@name@" FILES "${printed}")
    file(REMOVE "${printed}")]] code @ONLY)
  install(CODE "${code}")
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  set(data ${CMAKE_INSTALL_DATADIR})
  tracebraid_install_printed("--manual" ${CMAKE_INSTALL_MANDIR}/man1 tracebraid.1)
  tracebraid_install_printed("--completion bash" ${data}/bash-completion/completions tracebraid)
  tracebraid_install_printed("--completion zsh" ${data}/zsh/vendor-completions _tracebraid)
  tracebraid_install_printed("--completion fish" ${data}/fish/vendor_completions.d tracebraid.fish)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tracebraid authors")
set(CPACK_PACKAGE_DESCRIPTION "Follows the drift between the clocks of several devices, and gives each
event an error bound. Holds the program and the C++ library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For the time zones of logs, and for `view` to open a browser.
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS xdg-utils)
include(CPack)
