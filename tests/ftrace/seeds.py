"""Seeds for the fuzz target: whole files of text and of trace.dat."""

import shutil
import subprocess
from pathlib import Path

from ftrace import texts
from ftrace.recordings import FORMAT, TEXT, TIME_SHIFT, Dat, Event, as_text, busy, marker, saved


def write_seeds(folder: Path) -> None:
    folder /= "ftrace"
    folder.mkdir(parents=True, exist_ok=True)
    dat = Dat(">", 4, clock="mono", printk=f'{FORMAT:#x} : "%5s %*d %llx %pS\\n"\n')
    dat.options = [(TIME_SHIFT, dat.pack("QIII6Q", 1, 1, 1, 2, 0, 9, 5, 7, 1, 1))]
    events = [marker(1, "trace_event_clock_sync: parent_ts=1.5"), *busy(1)]
    events.append(Event(2**40, 0, 10, "bprint", (TEXT, FORMAT, b"ab" + bytes(22)), lost_before=2))
    lines = "".join(f"a-1 [000] 1.000001: {text}\n" for text, _, _ in texts.SPELLINGS)
    seeds = [Dat().of(busy(1)), dat.of(events, other=events), as_text(events), lines]
    for number, content in enumerate([*seeds, texts.GRAPH, texts.STACKS]):
        saved(folder, content, str(number))
    for compression in ("none", "zstd") if shutil.which("trace-cmd") else ():
        convert = ["trace-cmd", "convert", "--file-version", "7", "--compression", compression]
        files = ["-i", folder / "0", "-o", folder / compression]
        subprocess.run([*convert, *files], check=True, capture_output=True)
