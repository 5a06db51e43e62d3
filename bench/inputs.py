"""The benchmark's inputs, each made on first use and then kept."""

from __future__ import annotations

import json
import lzma
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from coresight_inputs import PROTOCOLS, random_walk, repeat_snapshot

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PROGRAM = BUILD / "tracebraid"
WORK = Path(os.environ.get("TRACEBRAID_BENCH_DATA", ROOT / ".cache" / "bench"))
SHARED = Path(os.environ.get("TRACEBRAID_SHARED", ROOT.parent / "shared"))


class MissingInputError(Exception):
    """A row needs something from outside the project that is not here."""


def shared(path: str) -> Path:
    if not (SHARED / path).exists():
        raise MissingInputError(f"{path} is not in the shared folder")
    return SHARED / path


def kept(name: str, make: Callable[[Path], object]) -> Path:
    path = WORK / name
    if not path.exists():
        staging = WORK / "unfinished"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        make(staging / name)
        (staging / name).rename(path)
    return path


def start_and_length(trace: Path) -> tuple[int, int]:
    command: list[str | Path] = [PROGRAM, "info", "--json", trace]
    info = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return info["begin"], info["end"] - info["begin"]


def lttng(events: int) -> Path:
    record = ROOT / "tools" / "workloads" / "record-lttng"
    return kept(
        f"lttng-{events}",
        lambda out: subprocess.run([record, out, str(events)], check=True, stdout=subprocess.PIPE),
    )


def coresight(name: str, times: int) -> Path:
    [snapshot] = shared("corpus/coresight").rglob(f"{name}/snapshot.ini")
    return kept(f"{name}-{times}", lambda out: repeat_snapshot(snapshot.parent, times, out))


def coresight_walk(protocol: str, packets: int) -> Path:
    return kept(
        f"walk-{protocol}-{packets}", lambda out: random_walk(PROTOCOLS[protocol], packets, out)
    )


def perfetto(name: str, times: int = 1) -> Path:
    """Copies follow each other in the file but cover the same time: the worst case to sort."""

    def make(out: Path) -> None:
        trace = lzma.decompress(shared(f"corpus/perfetto/large/{name}.pftrace.xz").read_bytes())
        with out.open("wb") as file:
            file.writelines([trace] * times)

    return kept(f"{name}-{times}.pftrace", make)


def perfetto_in_a_row(name: str, times: int) -> Path:
    """Copies that follow each other in time, as machines of one trace that tracebraid merges."""

    def make(out: Path) -> None:
        trace = perfetto(name)
        _, length = start_and_length(trace)
        copies = [f"copy{number}={trace}" for number in range(times)]
        offsets = [f"--offset=copy{number}=+{number * length}ns" for number in range(1, times)]
        command: list[str | Path] = [PROGRAM, "merge", *copies, *offsets, "-o", out]
        subprocess.run(command, check=True, capture_output=True)

    return kept(f"{name}-{times}-in-a-row.pftrace", make)
