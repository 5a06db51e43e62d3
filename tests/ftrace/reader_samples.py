from ftrace.recordings import Dat, as_text, busy, saved
from support.samples import Sample


def ftrace_text(folder):
    return saved(folder, as_text(busy(400)))


def trace_dat(folder):
    return saved(folder, Dat().of(busy(500)))


# A line that is cut in its last number looks whole.
SAMPLES = [Sample("ftrace", ftrace_text, unnoticed=("cut",)), Sample("ftrace", trace_dat)]
