find_package(ZLIB REQUIRED)
tracebraid_module(analysis LIBRARIES PkgConfig::libelf ZLIB::ZLIB)
target_compile_definitions(tracebraid_analysis PRIVATE ZLIB_CONST)
