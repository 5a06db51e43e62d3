"""One event of a timeline, and what tells it from all others."""

from __future__ import annotations

from typing import Any, NamedTuple


class EventId(NamedTuple):
    """The same in every pass, window and filter over the same inputs and clock options."""

    ts: int | None
    source: str
    stream: str
    name: str
    repeat: int  # How many events before it agree in all of the above.


class _Event(NamedTuple):
    ts: int | None
    err: int | None
    source: str
    stream: str
    name: str
    fields: dict[str, Any]
    context: dict[str, Any]


class Event(_Event):
    """A named tuple. Its `id` is not one of the seven items."""

    _repeat = 0

    @property
    def id(self) -> EventId:
        return EventId(self.ts, self.source, self.stream, self.name, self._repeat)


def event_of(items: tuple[Any, ...], repeat: int) -> Event:
    event = Event._make(items)
    if repeat:
        event._repeat = repeat
    return event
