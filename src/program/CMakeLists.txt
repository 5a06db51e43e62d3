find_package(ZLIB REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw)
tracebraid_module(program LIBRARIES PkgConfig::libelf PkgConfig::libdw ZLIB::ZLIB)
