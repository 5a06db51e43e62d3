"""Perfetto, CTF and CoreSight traces on one timeline.

>>> timeline = tracebraid.open("host.pftrace", "mcu=zephyr/", match="auto")
>>> timeline.event("sched_switch").to_pandas()
>>> timeline.query("SELECT max(latency) FROM messages").to_polars()
"""

from tracebraid import _core
from tracebraid._answers import Coverage, Profile, View
from tracebraid._core import Error, UsageError
from tracebraid._event import Event, EventId
from tracebraid._explanation import Cause, Episode, Explanation, Step
from tracebraid._opened import Problem, TraceWarning
from tracebraid._rig import Inputs, OptionValue
from tracebraid._tables import Rows, Table
from tracebraid._timeline import PlacedTime, Timeline, open

__version__ = _core.version()

__all__ = [
    "Cause",
    "Coverage",
    "Episode",
    "Error",
    "Event",
    "EventId",
    "Explanation",
    "Inputs",
    "OptionValue",
    "PlacedTime",
    "Problem",
    "Profile",
    "Rows",
    "Step",
    "Table",
    "Timeline",
    "TraceWarning",
    "UsageError",
    "View",
    "open",
]
