pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
tracebraid_module(view LIBRARIES PkgConfig::httplib)
