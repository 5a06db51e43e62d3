find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(PYBIND11_HEADERS pybind11/pybind11.h REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tracebraid)

Python_add_library(tracebraid_python MODULE WITH_SOABI core.cpp)
target_include_directories(tracebraid_python SYSTEM PRIVATE ${PYBIND11_HEADERS})
target_link_libraries(tracebraid_python PRIVATE tracebraid)
target_link_options(tracebraid_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(
  tracebraid_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)

# With links to the sources beside the extension, the build's python/ folder is fit for PYTHONPATH.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS tracebraid/*.py tracebraid/*.pyi tracebraid/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
tracebraid_use_duckdb(tracebraid_python ${package})
