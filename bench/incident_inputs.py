"""A long incident: a short one of make-incident, repeated with later times and higher ids."""

from __future__ import annotations

import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from inputs import ROOT

REQUESTS_IN_A_COPY = 1000
MCU_RATE = 1 - 37e-6  # As in make-incident.
PACKET_HEAD = struct.Struct("<I4QI")

Places = tuple[list[int], list[int]]  # The offsets of a stream's times, and of its requests' ids.


def event_layouts(folder: Path) -> list[tuple[int, int | None]]:
    """By the id of each event: its size after the header, and where the request's id lies."""
    metadata = (folder / "metadata").read_text()
    layouts = []
    for event in re.findall(r"^event \{.*", metadata, re.MULTILINE):
        size, request = 8 * ("vtid" in metadata), None
        for kind, name in re.findall(r"(text_t|uint32_t) (\w+)", event):
            request = size if name in ("id", "arg0") else request
            size += 20 if kind == "text_t" else 4
        layouts.append((size, request))
    return layouts


def places_in(stream: Path, time_bytes: int) -> Places:
    data, layouts = stream.read_bytes(), event_layouts(stream.parent)
    times: list[int] = []
    ids: list[int] = []
    at, packet_end = 0, 0 if time_bytes == 8 else len(data)  # The board's stream has no packets.
    while at < len(data):
        if at == packet_end:
            packet_end += PACKET_HEAD.unpack_from(data, at)[3] // 8
            times += [at + 4, at + 12]
            at += PACKET_HEAD.size
        size, request = layouts[data[at + time_bytes]]
        times.append(at)
        at += time_bytes + 1
        ids += [] if request is None else [at + request]
        at += size
    return times, ids


def repeated(stream: Path, copies: int, time_bytes: int, period: float) -> Iterator[bytes]:
    times, ids = places_in(stream, time_bytes)
    data = np.fromfile(stream, np.uint8)
    for copy in range(copies):
        moved = data.copy()
        for offsets, size, step in ((times, time_bytes, period), (ids, 4, REQUESTS_IN_A_COPY)):
            index = np.array(offsets, np.int64)[:, None] + np.arange(size)
            values = data[index].view(f"<u{size}")
            values += values.dtype.type(round(copy * step) % 2 ** (8 * size))
            moved[index] = values.view(np.uint8)
        yield moved.tobytes()


def make_long_incident(out: Path, requests: int) -> None:
    script = ROOT / "tools" / "workloads" / "make-incident"
    subprocess.run([sys.executable, script, out, f"--requests={REQUESTS_IN_A_COPY}"], check=True)
    (out / "truth.json").unlink()
    own = out / "host" / "ust" / "channel0_0"
    times, data = places_in(own, 8)[0], own.read_bytes()
    first, last = (int.from_bytes(data[at : at + 8], "little") for at in (times[0], times[-1]))
    period = last - first + 10_000_000
    for stream in list(out.rglob("channel*")):
        clock = (4, period * MCU_RATE) if stream.parent.name == "mcu" else (8, period)
        longer = stream.with_suffix(".long")
        with longer.open("wb") as file:
            file.writelines(repeated(stream, requests // REQUESTS_IN_A_COPY, *clock))
        longer.replace(stream)
