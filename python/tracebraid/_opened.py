"""What a timeline shares with the tables and answers that it hands out."""

from __future__ import annotations

import warnings
from typing import NamedTuple

from tracebraid import _core


class TraceWarning(UserWarning):
    """Input was damaged, a tracer lost events, or a clock could not be placed."""


class Problem(NamedTuple):
    severity: str  # "note", "warning" or "damage".
    code: str  # Stable, such as "ctf.truncated_packet".
    message: str


class Opened:
    """The library's timeline, which warns of each of its problems once."""

    def __init__(self, native: _core.Timeline) -> None:
        self.native = native
        self._warned: set[Problem] = set()

    def problems(self) -> list[Problem]:
        return list(map(Problem._make, self.native.problems()))

    def warn(self) -> None:
        """The warning points at whoever called the caller."""
        for problem in self.problems():
            if problem.severity != "note" and problem not in self._warned:
                self._warned.add(problem)
                warnings.warn(problem.message, TraceWarning, stacklevel=3)
