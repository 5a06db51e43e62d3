tracebraid_module(hardware)
