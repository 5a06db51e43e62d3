tracebraid_module(reader)
