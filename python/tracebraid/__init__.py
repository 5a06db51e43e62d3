"""Perfetto, CTF and CoreSight traces on one timeline.

>>> timeline = tracebraid.open("host.pftrace", "mcu=zephyr/", match="auto")
>>> timeline.event("sched_switch").to_pandas()
>>> timeline.query("SELECT max(latency) FROM messages").to_polars()
"""

from tracebraid import _core
from tracebraid._answers import Coverage, Profile, View
from tracebraid._core import Error, UsageError
from tracebraid._explanation import Explanation
from tracebraid._rig import Inputs, OptionValue
from tracebraid._tables import Rows, Table
from tracebraid._timeline import Event, PlacedTime, Problem, Timeline, TraceWarning, open

__version__ = _core.version()

__all__ = [
    "Coverage",
    "Error",
    "Event",
    "Explanation",
    "Inputs",
    "OptionValue",
    "PlacedTime",
    "Problem",
    "Profile",
    "Rows",
    "Table",
    "Timeline",
    "TraceWarning",
    "UsageError",
    "View",
    "open",
]
