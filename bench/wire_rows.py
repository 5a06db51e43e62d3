"""Packet captures, logic analysers and logs beside tshark, tcpdump and a Python loop."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from inputs import PROGRAM
from measure import measure_in_turn
from rows import REPEATS, Row, by_wall
from wire_inputs import LOG_FORMS, filled, log_lines, packets, value_changes

MEGABYTES = 100
TSHARK_FIELDS = ["frame.time_epoch", "frame.len", "ip.src", "ip.dst", "tcp.srcport", "tcp.seq"]


def capture_rows() -> Iterator[Row]:
    capture = filled("packets.pcap", MEGABYTES, packets)
    tshark = ["tshark", "-nr", capture, "-T", "fields", *(f"-e{name}" for name in TSHARK_FIELDS)]
    commands = [[PROGRAM, "print", capture], tshark, ["tcpdump", "-nr", capture]]
    ours, *theirs = measure_in_turn(commands, REPEATS)
    work = f"`print`, {MEGABYTES} MB pcap"
    yield by_wall(work, "`tshark -T fields`", ours, theirs[0], 20)
    yield by_wall(work, "`tcpdump -nr`", ours, theirs[1], 1)


def beside_python(kind: str, path: Path) -> Iterator[Row]:
    loop = [sys.executable, Path(__file__).with_name("re_loop.py"), kind, path]
    ours, theirs = measure_in_turn([[PROGRAM, "check", path], loop], REPEATS)
    yield by_wall(f"`check`, {MEGABYTES} MB {kind}", "a Python `re` loop", ours, theirs, 10)


def logic_rows() -> Iterator[Row]:
    yield from beside_python("VCD", filled("changes.vcd", MEGABYTES, value_changes))


def log_rows() -> Iterator[Row]:
    for kind, form in LOG_FORMS.items():
        yield from beside_python(kind, filled(f"{kind}.log", MEGABYTES, log_lines(form)))
