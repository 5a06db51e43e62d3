find_package(nlohmann_json REQUIRED)
tracebraid_module(tables LIBRARIES nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
