pkg_check_modules(perf_zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
tracebraid_module(perf LIBRARIES PkgConfig::perf_zstd)
