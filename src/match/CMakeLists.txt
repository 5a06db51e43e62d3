tracebraid_module(match)
