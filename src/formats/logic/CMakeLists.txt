find_package(LibArchive REQUIRED)

tracebraid_module(logic LIBRARIES LibArchive::LibArchive)
