from support.ctf_traces import (
    bare_events,
    bare_metadata,
    busy_times,
    packet_metadata,
    steady_packets,
    write,
)
from support.samples import Sample


def ctf_packets(folder):
    streams = {f"stream{n}": b"".join(steady_packets(20, stream=n)) for n in range(2)}
    return write(folder / "trace", packet_metadata(), **streams)


def ctf_bare_stream(folder):
    stream = b"".join(bare_events(busy_times(3000)))
    return write(folder / "trace", bare_metadata(), stream=stream)


SAMPLES = [Sample("ctf", ctf_packets), Sample("ctf", ctf_bare_stream)]
