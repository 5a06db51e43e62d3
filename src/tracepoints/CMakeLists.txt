pkg_check_modules(libtraceevent REQUIRED IMPORTED_TARGET GLOBAL libtraceevent)
find_library(TRACEBRAID_RE2 re2 REQUIRED)
tracebraid_module(tracepoints LIBRARIES PkgConfig::libtraceevent ${TRACEBRAID_RE2})
