#!/usr/bin/env python3
"""Scores the alignment on simulated rigs whose true time is known, beside the best fixed offset.

Prints the tables of docs/clocks.md, and exits with 1 if a rig misses its target.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inputs import ROOT, kept

WORKLOADS = ROOT / "tools" / "workloads"
MESSAGES = "msg_send(msg_id) -> msg_recv(msg_id)"
PULSES = "sync_pulse(count) = sync_pulse(count) within 2us"


@dataclass(frozen=True)
class Case:
    rig: str  # The arguments of make-rig, or of make-field-rig.
    error: float  # The targets, in nanoseconds. On a field rig, of the 99th percentile.
    bound: int
    rule: str = MESSAGES
    sources: tuple[str, ...] = ("host", "mcu")
    field: bool = False

    @property
    def name(self) -> str:
        return self.rig + (" --match auto" if self.rule == "auto" else "")


CHAIN = ("host.pftrace", "gateway", "mcu")
CASES = [
    Case("pair", 250, 25_000),
    Case("pair --raw-counter", 250, 25_000),
    Case("chain", 300, 50_000, sources=CHAIN),
    Case("chain", 300, 50_000, "auto", CHAIN),
    Case("wander", 400, 25_000),
    Case("pulse", 500, 3_000, PULSES),
    Case("reboot", 600, 25_000),
    Case("harsh", 8_000, 45_000),
    Case("asymmetric", 15_500, 40_000),
]
FIELD_CASES = [
    *(
        Case(rig, 10_000, 60_000, field=True)
        for rig in ("halt", "dvfs", "wraps", "late", "slew", "rc", "retry")
    ),
    Case("tick", math.inf, 1_000_000, field=True),
    Case("oneway", 60_000, 60_000, MESSAGES + " max 100us", field=True),
    Case("glitch", 1_000, 5_000, "sync_pulse() = sync_pulse() within 2us", field=True),
]
MOST_UNBOUNDED = 0.02  # Of a source's events, on a field rig.


@dataclass(frozen=True)
class Score:
    """The worst figures of any source."""

    error: float
    p99: float
    bound: float
    covered: float
    unbounded: float
    reversed: int

    def meets(self, case: Case) -> bool:
        sound = self.covered == 1 and self.reversed == 0 and self.unbounded <= MOST_UNBOUNDED
        error = self.p99 if case.field else self.error
        return sound and error <= case.error and self.bound <= case.bound


def output_of(*command: str | Path, given: bytes | None = None) -> bytes:
    result = subprocess.run(command, input=given, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed: {(result.stderr or result.stdout).decode()}")
    return result.stdout


def make_rig(case: Case, seed: int) -> Path:
    scenario, *flags = case.rig.split()
    simulator = WORKLOADS / ("make-field-rig" if case.field else "make-rig")
    make = [sys.executable, str(simulator), scenario, f"--seed={seed}", *flags]
    return kept(f"rig-{scenario}{''.join(flags)}-{seed}", lambda out: output_of(*make, out))


def score(rig: Path, timeline: bytes) -> Score:
    found = json.loads(
        output_of(sys.executable, WORKLOADS / "score", rig, "--json", given=timeline)
    )
    rows = found["rows"].values()
    return Score(
        max(row["max"] for row in rows),
        max(row["p99"] for row in rows),
        max(row["bound_p50"] for row in rows),
        min(row["covered"] for row in rows),
        max(row["unbounded"] for row in rows),
        found["reversed"],
    )


def aligned(program: Path, rig: Path, case: Case) -> Score:
    inputs = [rig / source for source in case.sources]
    return score(rig, output_of(program, "print", "--format=jsonl", "--match", case.rule, *inputs))


def shifted(program: Path, rig: Path, case: Case) -> tuple[float, float]:
    """The largest error and the share of reversed messages, with offsets chosen by the truth."""
    with (rig / "truth.csv").open() as file:
        truth = {int(row["uid"]): int(row["true_ns"]) for row in csv.DictReader(file)}
    timeline: list[dict[str, Any]] = []
    for source in case.sources:
        lines = output_of(program, "print", "--format=jsonl", rig / source).splitlines()
        events = [event for event in map(json.loads, lines) if "uid" in event["fields"]]
        offsets = [truth[event["fields"]["uid"]] - event["ts"] for event in events]
        best = (min(offsets) + max(offsets)) // 2
        timeline += [{**event, "ts": event["ts"] + best} for event in events]
    timeline.sort(key=lambda event: int(event["ts"]))
    found = score(rig, "\n".join(map(json.dumps, timeline)).encode())
    received = sum(event["name"] == "msg_recv" for event in timeline)
    return found.error, found.reversed / received if received else math.nan


def duration(nanoseconds: float) -> str:
    for unit, size in (("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.0f} ns"


def measure(program: Path, case: Case, seeds: range, compare: bool) -> bool:
    rigs = [make_rig(case, seed) for seed in seeds]
    scores = [aligned(program, rig, case) for rig in rigs]
    cells = [
        f"`{case.name}`",
        duration(max(found.p99 if case.field else found.error for found in scores)),
        duration(max(found.bound for found in scores)),
        f"{min(found.covered for found in scores) * 100:g}%",
        str(sum(found.reversed for found in scores)),
    ]
    if case.field:
        cells.append(f"{max(found.unbounded for found in scores):.2%}")
    elif compare:
        errors, shares = zip(*(shifted(program, rig, case) for rig in rigs), strict=True)
        share = sum(shares) / len(shares)
        cells += [duration(max(errors)), "no messages" if math.isnan(share) else f"{share:.0%}"]
    print("|", " | ".join(cells), "|", flush=True)
    missed = [seed for seed, found in zip(seeds, scores, strict=True) if not found.meets(case)]
    if missed:
        print(f"{case.name} misses its target with the seeds {missed}", file=sys.stderr)
    return not missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="default: all")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "tracebraid")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 10), metavar=("FIRST", "LAST"))
    parser.add_argument("--alone", action="store_true", help="leave the fixed offset out")
    args = parser.parse_args()

    common = ["Median `err`", "Covered", "Reversed"]
    fixed = [] if args.alone else ["Fixed offset: largest error", "Fixed offset: reversed"]
    seeds = range(args.seeds[0], args.seeds[1] + 1)
    results = []
    for table, columns in [
        (CASES, ["Rig", "Largest error", *common, *fixed]),
        (FIELD_CASES, ["Rig", "p99 error", *common, "Without a bound"]),
    ]:
        cases = [c for c in table if not args.scenarios or c.rig.split()[0] in args.scenarios]
        if cases:
            print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
        results += [measure(args.program, case, seeds, not args.alone) for case in cases]
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
