from support.perfetto import saved
from support.perfetto_traces import busy
from support.samples import Sample


def perfetto_packets(folder):
    return saved(folder, *busy(400))


SAMPLES = [Sample("perfetto", perfetto_packets)]
