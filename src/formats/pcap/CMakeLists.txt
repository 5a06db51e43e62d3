tracebraid_module(pcap)
