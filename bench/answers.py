"""A time counts only if the answer is the peer's."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from inputs import PROGRAM


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def last_number(*command: object) -> int:
    return int(re.findall(r"\d+", output_of(*command))[-1])


def total_of(trace: Path, what: str) -> int:
    """The number of events or instructions that `check` prints."""
    [total] = re.findall(rf"([\d,]+) {what}", output_of(PROGRAM, "check", trace))
    return int(total.replace(",", ""))


def require_equal(ours: int, theirs: int, trace: Path) -> None:
    if ours != theirs:
        raise SystemExit(f"{trace}: our answer is {ours}, and should be {theirs}")
