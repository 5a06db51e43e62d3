find_package(nlohmann_json REQUIRED)
tracebraid_module(match LIBRARIES nlohmann_json::nlohmann_json)
