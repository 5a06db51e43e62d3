"""`profile` and `coverage` beside a peer that only decodes, and `explain` beside `merge`."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import inputs
from coresight_inputs import repeat_snapshot
from incident_inputs import make_long_incident
from inputs import BUILD, PROGRAM
from measure import measure_in_turn
from rows import ONE_THREAD, REPEATS, Row, by_cpu

COPIES = 500  # Some 50 million instructions.
EPISODES = 1_000_000


def make_soc(out: Path) -> None:
    script = inputs.ROOT / "tools" / "workloads" / "make-soc"
    subprocess.run([sys.executable, script, out, "--seed=1", "--seconds=1", "-g"], check=True)
    repeat_snapshot(out / "soc", COPIES, out / "long")


def answer_rows() -> Iterator[Row]:
    folder = inputs.kept(f"soc-with-dwarf-{COPIES}", make_soc)
    images = [f"--image={elf}" for elf in sorted(folder.glob("*.elf"))]
    works = ["check", "coverage", "profile"]
    commands = [(PROGRAM, work, *ONE_THREAD, folder / "long", *images) for work in works]
    peer = (BUILD / "bench" / "opencsd_count", folder / "long")
    *ours, theirs = measure_in_turn([*commands, peer], REPEATS)
    for work, cost, target in zip(works, ours, [5, 3, 2], strict=True):
        name = f"`{work} --threads 1`, PFT with DWARF"
        yield by_cpu(name, "libopencsd, counting", cost, theirs, target)
    yield explain_row()


def explain_row() -> Row:
    folder = inputs.kept(f"incident-{EPISODES}", lambda out: make_long_incident(out, EPISODES))
    rig = folder / "rig.toml"
    with tempfile.TemporaryDirectory() as scratch:
        explain = (PROGRAM, "explain", rig, "--from=app:request(id)", "--to=app:done(id)")
        merge = (PROGRAM, "merge", rig, "-o", Path(scratch) / "merged.pftrace")
        ours, theirs = measure_in_turn([explain, merge], REPEATS)
    return by_cpu(f"`explain`, {EPISODES:,} episodes", "our `merge`", ours, theirs, 1 / 3)
