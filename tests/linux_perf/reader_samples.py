from linux_perf.recordings import migrating, profile, saved
from support.samples import Sample


def perf_samples(folder):
    return saved(folder, profile(4000))


def perf_pipe_with_coresight(folder):
    data = migrating(60)
    data.records += profile(1000).records[2:]
    return saved(folder, data.as_pipe())


SAMPLES = [Sample("perf", perf_samples), Sample("perf", perf_pipe_with_coresight)]
