"""What `Timeline.explain` returns. It shows itself in Jupyter."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tracebraid import _core
from tracebraid._answers import in_frame
from tracebraid._opened import Opened
from tracebraid._tables import Rows


class Step(NamedTuple):
    """One thing that an episode waited for, with the names of `tracebraid explain --json`."""

    ts: int
    dur: int
    err: int | None
    source: str
    thread: str | None
    state: str
    by: str | None
    slice: str | None
    tid: int | None
    waiter: str | None
    latency_err: int | None


class Episode(NamedTuple):
    key: dict[str, Any]
    ts: int
    dur: int
    dur_err: int | None
    path: list[Step]


class Cause(NamedTuple):
    """The slow episodes, by their numbers, that lost most of their time in the same way."""

    source: str
    thread: str | None
    state: str
    by: str | None
    waiter: str | None
    lost: int
    slices: dict[str, int]  # The percent of the lost time that each holds.
    doubt: str | None
    episodes: list[int]


@dataclass(frozen=True)
class Paths(Rows):
    _native: _core.Explanation = field(repr=False)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.paths()


class Explanation:
    """The episodes in the order of their beginnings. Printed, it is `tracebraid explain`."""

    def __init__(self, opened: Opened, native: _core.Explanation) -> None:
        self._native = native
        self.causes = list(map(Cause._make, native.causes()))
        self.notes = native.notes()
        self.paths: Rows = Paths(opened, native)

    def __len__(self) -> int:
        return self._native.size()

    def __getitem__(self, number: int) -> Episode:
        key, ts, dur, dur_err, path = self._native.episode(range(len(self))[number])
        values = {name: json.loads(value) for name, value in key}
        return Episode(values, ts, dur, dur_err, list(map(Step._make, path)))

    def __iter__(self) -> Iterator[Episode]:
        return map(self.__getitem__, range(len(self)))

    @property
    def typical(self) -> Episode:
        return self[self._native.typical()]

    @property
    def worst(self) -> Episode:
        return self[self._native.worst()]

    def to_html(self) -> str:
        return self._native.html()

    def __repr__(self) -> str:
        return self._native.text()

    def _repr_html_(self) -> str:
        return in_frame(self.to_html(), height=800)
