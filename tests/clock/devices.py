"""Simulated devices that write CTF and remember the true time of each event."""

import json
import math
import struct
from dataclasses import dataclass, field

from support import run

US, MS, S = 10**3, 10**6, 10**9
RULE = "send(id) -> recv(id)"

METADATA = """/* CTF 1.8 */
typealias integer {{ size = 64; }} := u64;
trace {{ major = 1; minor = 8; byte_order = le; }};
env {{ hostname = "{host}"; }};
clock {{ name = c; freq = {hz}; {attributes} }};
stream {{
  event.header := struct {{ u64 id; integer {{ size = 64; map = clock.c.value; }} timestamp; }};
}};
"""
EVENT = 'event {{ id = {}; name = "{}"; fields := struct {{ u64 serial; u64 id; }}; }};\n'


@dataclass
class Device:
    """True time is the reading of a device with the defaults."""

    name: str
    start: int = 0  # What it reads at the true time 0, in nanoseconds.
    ppm: float = 0
    swing: float = 0  # Of the rate, in ppm.
    period: int = 60 * S
    hz: int = S
    pause: range = range(0)  # True times during which the clock stands still.
    gear: tuple = (range(0), 1)  # True times during which it runs at another speed, and that speed.
    reset: int | None = None
    attributes: str = ""
    host: str | None = None
    log: list = field(default_factory=list)

    def read(self, t):
        t -= min(max(t - self.pause.start, 0), len(self.pause))
        during, speed = self.gear
        t += round((speed - 1) * min(max(t - during.start, 0), len(during)))
        turn = math.tau / self.period
        own = t + round((self.ppm * t + self.swing * math.sin(turn * t) / turn) / 1e6)
        own += -self.reset + MS * 50 if self.reset and t >= self.reset else self.start
        return own * self.hz // S

    def note(self, t, name, key=0):
        if t not in self.pause:
            self.log.append((t, name, key))

    def write(self, folder):
        self.log.sort()
        names = sorted({name for _, name, _ in self.log})
        folder = folder / self.name
        folder.mkdir(exist_ok=True)
        head = METADATA.format(host=self.host or self.name, hz=self.hz, attributes=self.attributes)
        (folder / "metadata").write_text(
            head + "".join(EVENT.format(*event) for event in enumerate(names))
        )
        (folder / "stream").write_bytes(
            b"".join(
                struct.pack("<4Q", names.index(name), self.read(t), serial, key)
                for serial, (t, name, key) in enumerate(self.log)
            )
        )
        return folder


def poisson(rng, per_second, seconds, begin=1):
    t = begin * S
    while (t := t + 1 + int(rng.expovariate(per_second) * S)) < (begin + seconds) * S:
        yield t


def usual_latency(rng):
    return 20 * US + int(rng.expovariate(1 / (30 * US)))


def talk(rng, a, b, times, ids=2**32, first=0, latency=usual_latency, back=None, **options):
    """Requests from `a` to `b`, and replies unless `back` is False. 1% are lost."""
    send, recv, reply, replied = options.get("names", ("send", "recv", "send", "recv"))
    for number, t in enumerate(times):
        key = first + number % ids
        a.note(t, send, key)
        if rng.random() < 0.01:
            continue
        b.note(t := t + latency(rng), recv, key)
        if back is not False and t not in b.pause:
            b.note(t := t + options.get("turn", rng.randrange(50 * US, 500 * US)), reply, key)
            a.note(t + (back or latency)(rng), replied, key)


class Timeline:
    """What tracebraid makes of some devices."""

    def __init__(self, folder, devices, *options):
        self.arguments = [*(device.write(folder) for device in devices), *options]
        result = run("print", "--format=jsonl", *self.arguments)
        self.stderr = result.stderr
        self.events = {device.name: [] for device in devices}
        logs = {device.name: device.log for device in devices}
        for event in map(json.loads, result.stdout.splitlines()):
            if "serial" in event["fields"]:
                event["true"] = logs[event["source"]][event["fields"]["serial"]][0]
                self.events[event["source"]].append(event)
        assert all(len(self.events[name]) == len(log) for name, log in logs.items())

    def report(self):
        return json.loads(run("clocks", "--json", *self.arguments).stdout)

    def error(self, name):
        """The largest of any event that claims a bound, or of any at all if none does."""
        events = [e for e in self.events[name] if e["err"] is not None] or self.events[name]
        return max(abs(event["ts"] - event["true"]) for event in events)

    def bounds(self, name):
        return sorted(math.inf if e["err"] is None else e["err"] for e in self.events[name])

    def bound(self, name):
        bounds = self.bounds(name)
        return bounds[len(bounds) // 2]

    def assert_sound(self):
        """Every bound holds, no clock runs backwards, and no message arrives before it is sent."""
        sent = {}
        for events in self.events.values():
            serials = [event["fields"]["serial"] for event in events]
            assert serials == sorted(serials)
        for event in sorted(sum(self.events.values(), []), key=lambda event: event["true"]):
            assert event["err"] is None or abs(event["ts"] - event["true"]) <= event["err"], event
            if event["name"] == "send":
                sent[event["fields"]["id"]] = event["ts"]
            elif event["name"] == "recv":
                assert event["ts"] >= sent.get(event["fields"]["id"], -math.inf), event
        return self
