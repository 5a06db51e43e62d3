"""Seeds for the fuzz target: whole files."""

from pathlib import Path

from linux_perf.recordings import (
    MS,
    WHOLE_CALL,
    At,
    Event,
    Rings,
    compressed,
    etm_recording,
    migrating,
    pd,
    profile,
    started,
    tracepoint_format,
)


def write_seeds(folder: Path) -> None:
    mixed = started(Event("test:a", 2, 7, pd.USUAL | pd.RAW | pd.READ | pd.BRANCHES), Event())
    fields = [("__data_loc char[] name", 4, 0), ("u16 pair[2]", 4, 0), ("const char * why", 8, 0)]
    mixed.tracepoints([tracepoint_format("a", 7, *fields)], '0x10 : "text"\n')
    raw = bytes(8) + mixed.pack("IHHQ", 2 << 16 | 24, 1, 2, 0x10) + b"x\0"
    mixed.sample(At(MS, 0, 10), 1, counts=bytes(8), raw=raw, rest=mixed.words([1, 2, 3, 0]))
    mixed.fork(At(2 * MS, 0, 10), 11, 11)
    mixed.switch(At(3 * MS, 0, 10), True, 11)
    mixed.lost(At(4 * MS), 3)
    unframed = Rings(etm_recording(converts=False), by_thread=True)
    unframed.data.trace_id(At(MS), 5, 1)
    unframed.run(WHOLE_CALL, 10 * MS, flags=pd.UNFRAMED | pd.TRUNCATED)

    seeds = [mixed.as_file(), mixed.as_pipe(), profile(4, ">").as_file()]
    seeds += [compressed(profile(4), 83).as_pipe(), unframed.finish().as_pipe()]
    seeds += [migrating(2, stamps).as_pipe() for stamps in (True, False)]
    (folder / "perf").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "perf" / str(number)).write_bytes(seed)
