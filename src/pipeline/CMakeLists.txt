find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

tracebraid_module(pipeline LIBRARIES LibArchive::LibArchive ZLIB::ZLIB PkgConfig::zstd
  tomlplusplus::tomlplusplus)
target_compile_definitions(tracebraid_pipeline PRIVATE TRACEBRAID_VERSION="${PROJECT_VERSION}")
