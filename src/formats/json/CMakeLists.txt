tracebraid_module(json)
