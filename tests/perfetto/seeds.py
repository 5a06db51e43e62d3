"""Seeds for the fuzz target: a trace, or a manifest, a NUL and a trace."""

import json
from pathlib import Path

from perfetto import phone
from support import perfetto_traces
from support.perfetto import (
    BEGIN,
    BOOTTIME,
    CLEARED,
    END,
    MONOTONIC,
    atrace,
    compact_sched,
    deflated,
    ftrace,
    log_line,
    packet,
    snapshot,
    track,
    track_event,
    zstd_stored,
)


def legacy():
    nested = {10: "a", 8: {1: 1, 2: "key", 3: {1: 2, 4: [{5: 1}, {8: "text"}]}}}
    entries = {10: "b", 11: {10: "list", 12: [{5: 1.5}, {7: 16}, {9: "{}"}]}}
    events = [
        {1: 5, 2: 1, 6: {2: ord("B")}, 23: "outer", 22: ["x", "y"], 4: [nested, entries]},
        {1: 5, 6: {2: ord("X"), 3: 20, 8: 7, 13: 2}, 23: "whole", 33: {2: "a.c", 3: "f", 4: 9}},
        {16: 160, 6: {2: ord("b"), 6: 4, 7: "scope"}, 23: "async", 36: 3},
        {1: 90, 6: {2: ord("e"), 6: 4, 7: "scope"}, 23: "async", 21: {1: 1, 2: 1}},
        {1: 5, 6: {2: ord("E")}},
    ]
    thread = packet({44: {1: 1, 2: 2, 6: 100, 7: 10}}, flags=CLEARED)
    return [thread, *(packet({11: event}) for event in events), packet({54: {1: 1, 2: 5}})]


def machines():
    rounds = [{2: {1: {1: BOOTTIME, 2: t}}, 3: {1: {1: BOOTTIME, 2: t + 90}}} for t in (10, 30)]
    return [
        snapshot({BOOTTIME: 100, MONOTONIC: 50}),
        snapshot({MONOTONIC: 60, 200: 7}),
        packet({107: {1: rounds}}, machine=7),
        packet({45: {17: "guest", 1: {1: "Linux"}}}, machine=7),
        track(1, "work", machine=7),
        track_event(40, "remote", BEGIN, 1, {"n": 1}, machine=7, flags=CLEARED),
        track_event(900, None, END, 1, machine=7),
        track_event(20, "custom", clock=200, flags=CLEARED),
        packet({42: 1, 69: {2: True}}, ts=110),
    ]


def kernel():
    described = {1: 65536, 2: {1: "mine", 2: {1: "count", 3: 1, 5: 4}}}
    events = [
        (100, 1, 4, {1: "a", 2: 1, 3: 120, 4: 1, 5: "b", 6: 2, 7: 120}),
        (200, 2, 36, {1: 5, 2: "timer"}),
        atrace(250, 2, "S|2|load|1"),
        (300, 2, 327, {1: "generic", 2: {1: "n", 4: -1}}),
        (500, 2, 65536, {1: 9}),
        (600, 2, 37, {1: 5, 2: 1}),
        (700, 2, 488, {1: 1, 3: 100, 4: 200}),
        (900, 2, 9999, {1: 1, 2: "text"}),
    ]
    return [ftrace(0, events, {3: True, 5: 2, 6: 50, 7: 60, 10: 40, 11: described})]


def write_seeds(folder: Path) -> None:
    busy = b"".join(perfetto_traces.busy(4))
    clocks = {"clock": "BOOTTIME", "sync_to": {"file": "a"}, "offset_ns": 500}
    files = [{"path": "a"}, {"path": "b", "machine": {"name": "watch"}, "clocks": clocks}]
    manifest = {"version": 1, "trace_time": {"clock": "BOOTTIME"}, "files": files}
    seeds = [
        busy,
        b"".join([packet({33: {3: 1}}), busy] * 2),
        deflated(busy),
        zstd_stored(busy),
        json.dumps({"perfetto_manifest": manifest}).encode() + b"\0" + busy,
        *(b"".join(packets()) for packets in (legacy, machines, kernel, phone.phone)),
    ]
    # Small seeds, in which a mutation is likely to hit the one thing that each is about.
    parts = [phone.markers, phone.binder, phone.kernel, phone.polls, phone.frames, phone.samples]
    seeds += [b"".join(phone.head() + part()) for part in [*parts, phone.application]]
    switches = [(100, 11, "worker"), (300, 21, "binder")]
    seeds.append(b"".join([*phone.head(), compact_sched(0, switches, switches), log_line(9, "a")]))
    (folder / "perfetto").mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(seeds):
        for empty_packets in range(5):  # One length for each command.
            path = folder / "perfetto" / f"{number}-{empty_packets}"
            path.write_bytes(data + b"\x0a\x00" * empty_packets)
