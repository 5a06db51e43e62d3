"""The rows of the benchmark's table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from inputs import PROGRAM
from measure import Cost, measure, measure_in_turn

REPEATS = 5
MEMORY_LIMIT_MIB = 256
ONE_THREAD = ("--threads", 1)


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float
    peak_mib: float
    memory_limit_mib: float = MEMORY_LIMIT_MIB

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        speed = f"{ratio:.3g}x" + ("" if ratio >= self.target else " (missed)")
        memory = f"{self.peak_mib:.0f}" + (
            "" if self.peak_mib <= self.memory_limit_mib else " (missed)"
        )
        cells = [self.work, self.peer, f"{self.ours:.3g}", f"{self.theirs:.3g}", speed]
        return f"| {' | '.join(cells)} | {self.target:.3g}x | {memory} |"


@dataclass(frozen=True)
class MemoryRow:
    """Work that has a memory target and no peer."""

    work: str
    ours: Cost
    limit_mib: float

    def __str__(self) -> str:
        missed = "" if self.ours.peak_mib <= self.limit_mib else " (missed)"
        memory = f"{self.limit_mib:.0f} MiB | {self.ours.peak_mib:.0f}{missed}"
        return f"| {self.work} | | {self.ours.wall:.3g} | | | {memory} |"


def cost(*command: object) -> Cost:
    return measure(command, REPEATS)


def by_cpu(work: str, peer: str, ours: Cost, theirs: Cost, target: float) -> Row:
    return Row(f"{work}, CPU", peer, ours.cpu, theirs.cpu, target, ours.peak_mib)


def by_wall(work: str, peer: str, ours: Cost, theirs: Cost, target: float) -> Row:
    return Row(f"{work}, wall", peer, ours.wall, theirs.wall, target, ours.peak_mib)


def check_beside(trace: Path, *peer: object) -> list[Cost]:
    return measure_in_turn([(PROGRAM, "check", *ONE_THREAD, trace), peer], REPEATS)
