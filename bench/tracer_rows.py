"""Chrome JSON and ftrace, each on at least 100 MB."""

from __future__ import annotations

import gzip
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import inputs
from inputs import PROGRAM
from measure import measure_in_turn
from rows import REPEATS, Row, by_cpu, by_wall, check_beside

MEGABYTES = 100


def write_repeated(out: Path, start: str, body: str, time: str, period: int) -> None:
    """Copies of `body`, in each of which the numbers that `time` matches are `period` later."""
    pieces = re.split(f"({time})", body)
    numbers = [int(piece) for piece in pieces[1::2]]
    with out.open("w") as file:
        file.write(start)
        for copy in range(MEGABYTES * 10**6 // len(body) + 1):
            pieces[1::2] = [str(number + copy * period) for number in numbers]
            file.write("".join(pieces))


def write_json(out: Path) -> None:
    packed = inputs.shared("corpus/json/pytorch-nanoseconds.json.gz").read_bytes()
    text = gzip.decompress(packed).decode()
    start = text.index("[", text.index('"traceEvents"')) + 1
    end = text.index("}", text.rindex('"ph"')) + 1
    write_repeated(out, "[", text[start:end] + ",", r'(?<="ts": )\d+', 10**7)


def write_ftrace_text(out: Path) -> None:
    lines = inputs.shared("corpus/ftrace/tc-atrace-test").read_text().splitlines(keepends=True)
    # Repeated clock markers would say that the clocks jump.
    body = "".join(line for line in lines if line[0] != "#" and "clock_sync" not in line)
    write_repeated(out, "# tracer: nop\n", body, r"(?<= )\d+(?=\.\d{6}: )", 2)


def write_trace_dat(out: Path) -> None:
    command = [sys.executable, "-m", "ftrace.long_recording", str(out), str(MEGABYTES)]
    subprocess.run(command, cwd=inputs.ROOT / "tests", check=True)


def beside_trace_processor(name: str, trace: Path) -> Row:
    ours, theirs = check_beside(trace, inputs.ROOT / "tools/perfetto-sql", trace, "select 1")
    return by_cpu(f"`check --threads 1`, {name}", "trace processor, loading", ours, theirs, 10)


def json_rows() -> Iterator[Row]:
    yield beside_trace_processor("PyTorch's JSON", inputs.kept("pytorch.json", write_json))


def ftrace_rows() -> Iterator[Row]:
    trace = inputs.kept("trace.dat", write_trace_dat)
    commands = [(PROGRAM, "print", trace), ("trace-cmd", "report", trace)]
    ours, theirs = measure_in_turn(commands, REPEATS)
    yield by_wall("`print`, trace.dat", "`trace-cmd report`", ours, theirs, 10)
    yield beside_trace_processor("ftrace text", inputs.kept("atrace.txt", write_ftrace_text))
