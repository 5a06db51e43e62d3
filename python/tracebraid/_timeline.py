from __future__ import annotations

import json
import os
from collections.abc import Iterator
from html import escape
from itertools import starmap
from typing import Any, NamedTuple

from tracebraid import _core
from tracebraid._answers import WEIGHTS, Coverage, Profile, View, Weight, in_frame
from tracebraid._event import Event, event_of
from tracebraid._explanation import Explanation
from tracebraid._opened import Opened, Problem
from tracebraid._rig import Inputs, OptionValue, Path, Rig
from tracebraid._tables import Query, Rows, Table


class PlacedTime(NamedTuple):
    """Nanoseconds on the timeline. The truth lies within `ts` ± `err`, where that is known."""

    ts: int
    err: int | None


class Timeline:
    """Traces on one clock, from `open`. Iterating over it gives its events in time order."""

    def __init__(self, native: _core.Timeline) -> None:
        self._native = native
        self._opened = Opened(native)

    def __iter__(self) -> Iterator[Event]:
        events = self._native.events()
        while some := events.next():
            yield from starmap(event_of, some)
        del events  # What a pass found is known once it has ended.
        self._opened.warn()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.events.__arrow_c_stream__(requested_schema)

    @property
    def events(self) -> Table:
        """All events, with `fields` and `context` as JSON."""
        return Table(self._opened, "events")

    def event(self, name: str) -> Table:
        """The events of a name, or of a glob, with a typed column for each field."""
        return Table(self._opened, name, _typed=True)

    @property
    def slices(self) -> Table:
        """What has a begin and an end: calls, sections, interrupts."""
        return Table(self._opened, "slices")

    @property
    def threads(self) -> Table:
        """Every thread, with the `thread_id` that the other tables refer to."""
        return Table(self._opened, "threads")

    @property
    def sched(self) -> Table:
        """Each stay of a thread on a CPU."""
        return Table(self._opened, "sched")

    @property
    def thread_states(self) -> Table:
        """When each thread ran, was ready or slept, and who woke it."""
        return Table(self._opened, "thread_states")

    @property
    def counters(self) -> Table:
        """The values of all counters."""
        return Table(self._opened, "counters")

    @property
    def flows(self) -> Table:
        """The arrows within and between devices, with their latency and its bound."""
        return Table(self._opened, "flows")

    @property
    def samples(self) -> Table:
        """Stack samples."""
        return Table(self._opened, "samples")

    @property
    def paths(self) -> Table:
        """The steps of each episode, if `open` was given `from_` and `to`, or `slice`."""
        return Table(self._opened, "paths")

    @property
    def messages(self) -> Table:
        """The matched pairs, with their latency and its bound."""
        return Table(self._opened, "messages")

    @property
    def clocks(self) -> Table:
        return Table(self._opened, "clocks")

    def query(self, sql: str) -> Rows:
        """The rows of `tracebraid query`. The query runs each time that they are read."""
        return Query(self._opened, sql)

    def merge(self, path: Path, *, format: str = "", compress: bool = False) -> None:
        """Writes what `tracebraid merge` writes."""
        self._native.merge(os.fsencode(path), format, compress)
        self._opened.warn()

    def view(self, *, ui: Path | None = None, port: int | None = None) -> View:
        """Serves the merged trace as `tracebraid view --no-open` does, and returns at once."""
        # It is kept, so that serving goes on after a notebook's cell has ended.
        self._view = View(self._native.view(None if ui is None else os.fsencode(ui), port))
        self._opened.warn()
        return self._view

    def explain(self, from_: str = "", to: str = "", *, slice: str = "") -> Explanation:
        """The answer of `tracebraid explain`. With no argument, for the episodes of `open`."""
        explanation = Explanation(self._opened, self._native.explain(from_, to, slice))
        self._opened.warn()
        return explanation

    def profile(self, weight: Weight | None = None, *, inlined: bool = True) -> Profile:
        """The answer of `tracebraid profile`."""
        if weight is not None and weight not in WEIGHTS:
            raise _core.UsageError(f"weight: expected one of {WEIGHTS}, but got {weight!r}")
        profile = self._native.profile(None if weight is None else WEIGHTS.index(weight), inlined)
        self._opened.warn()
        return Profile(profile)

    def coverage(self) -> Coverage:
        """The answer of `tracebraid coverage`."""
        coverage = Coverage(self._native.coverage())
        self._opened.warn()
        return coverage

    def info(self) -> dict[str, Any]:
        """The answer of `tracebraid info --json`."""
        summary: dict[str, Any] = json.loads(self._native.summary_json())
        self._opened.warn()
        return summary

    def clock_report(self) -> dict[str, Any]:
        """The answer of `tracebraid clocks --json`."""
        report: dict[str, Any] = json.loads(self._native.clocks_json())
        return report

    def time_of(self, clock: str, reading: int) -> PlacedTime:
        """Where a raw reading, in ticks, of the clock "SOURCE[/CLOCK]" lies on the timeline."""
        return PlacedTime(*self._native.time_of(clock, reading))

    def reading_at(self, clock: str, ts: int) -> int | None:
        """The first reading of the clock that is not before `ts`, if it can show that time."""
        return self._native.reading_at(clock, ts)

    def problems(self) -> list[Problem]:
        """What opening, and all reading so far, have found."""
        return self._opened.problems()

    def _repr_html_(self) -> str:
        """How each source is placed, which takes no pass over the events."""
        found = "".join(f"<li>{escape(problem.message)}</li>" for problem in self.problems())
        return in_frame(self._native.clocks_html()) + (found and f"<ul>{found}</ul>")


def open(*inputs: Inputs, **options: OptionValue) -> Timeline:
    """Finds and scans the inputs, and places their clocks.

    An input is "[NAME=]PATH", a path object, or a dictionary from names to paths. The options are
    the command line's. One that repeats takes a list, and one with a "=" also a dictionary.
    As `from` is a word of Python's, write `from_`.

    """
    timeline = Timeline(Rig.of(inputs, options).open())
    timeline._opened.warn()
    return timeline


open.__doc__ = (open.__doc__ or "").rstrip(" ") + "".join(
    f"    {name.replace('-', '_')}: {form or 'bool'}\n        {help}\n"
    for name, form, help in _core.option_help()
)
