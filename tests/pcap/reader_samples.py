from pcap.captures import chatter, chatter_as_pcapng, pcap, saved
from support.samples import Sample


def classic_capture(folder):
    return saved(folder, pcap(chatter(4500)))


def pcapng_capture(folder):
    return saved(folder, chatter_as_pcapng(4500))


def candump_log(folder):
    lines = (f"({1700000000 + n / 1000:.6f}) can0 123#{n:016X}\n" for n in range(4500))
    return saved(folder, "".join(lines).encode())


SAMPLES = [
    Sample("pcap", classic_capture),
    Sample("pcap", pcapng_capture),
    Sample("pcap", candump_log, unnoticed=("cut",)),
]
