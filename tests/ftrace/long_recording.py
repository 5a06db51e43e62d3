"""python -m ftrace.long_recording PATH MEGABYTES writes a trace.dat for the benchmark."""

import sys
from pathlib import Path

from ftrace.recordings import PAGE, Dat, busy

ROUNDS = 1000
PERIOD = 100_000 * ROUNDS


def repeated(pages, times):
    """Records count their time from that of their page."""
    return b"".join(
        (int.from_bytes(pages[at : at + 8], "little") + copy * PERIOD).to_bytes(8, "little")
        + pages[at + 8 : at + PAGE]
        for copy in range(times)
        for at in range(0, len(pages), PAGE)
    )


if __name__ == "__main__":
    cpus = Dat().by_cpu(busy(ROUNDS))
    times = int(sys.argv[2]) * 10**6 // sum(map(len, cpus)) + 1
    Path(sys.argv[1]).write_bytes(Dat().of_pages([repeated(pages, times) for pages in cpus]))
