find_package(ZLIB REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
tracebraid_module(ftrace LIBRARIES ZLIB::ZLIB PkgConfig::zstd)
