"""A trace of our own with each kind of packet and kernel event that the model knows."""

import struct

from support.perfetto import (
    BEGIN,
    BOOTTIME,
    CLEARED,
    COUNTER,
    END,
    INSTANT,
    MONOTONIC,
    atrace,
    ftrace,
    message,
    packed,
    packet,
    snapshot,
    track,
    track_event,
)


def head():
    tree = {
        1: [{1: 10, 2: 1, 3: "app --flag"}, {1: 20, 2: 1, 3: ["server", "-v"]}],
        2: [{1: 11, 2: "worker", 3: 10}, {1: 21, 2: "binder", 3: 20}],
    }
    system = {1: {1: "Linux", 3: "6.1.0", 4: "aarch64"}}
    return [snapshot({BOOTTIME: 0, MONOTONIC: 0}), packet({45: system}), packet({2: tree}, ts=1)]


def markers():
    texts = [
        *("B|10|outer|part", "I|10|ping", "C|10|queue|3", "S|10|load|1", "S|10|load|2"),
        *("S|10|load|1", "F|10|load|1", "G|10|disk|read|7", "N|10|disk|seek", "H|10|disk|7"),
        *("F|10|load|2", "free text", "E"),
    ]
    drivers = [
        (1200, 21, 348, {1: 20, 4: "scan out", 5: ord("B")}),
        (1210, 21, 350, {1: "gpu load", 2: 20, 3: ord("C"), 4: 9}),
        (1220, 21, 331, {1: 1, 2: "flagged", 3: 20}),
        (1230, 21, 331, {1: 2, 3: 20}),
        (1240, 21, 348, {1: 20, 5: ord("E")}),
    ]
    return [ftrace(0, [*(atrace(1000 + 10 * n, 11, t) for n, t in enumerate(texts)), *drivers])]


def binder():
    call, delivery, command, result = 50, 51, 485, 486
    return [
        ftrace(
            0,
            [
                *((2000, 11, call, {1: 1}), (2010, 21, delivery, {1: 1})),
                *((2050, 21, call, {1: 2, 5: 1}), (2060, 11, delivery, {1: 2})),
                *((2100, 11, call, {1: 3, 7: 1}), (2130, 21, delivery, {1: 3})),
                *((2190, 11, command, {1: 0x40406300}), (2200, 11, call, {1: 4})),
                (2220, 11, result, {1: 0x7205}),  # The server is dead.
            ],
        )
    ]


def kernel():
    fence = {1: 5, 2: "gpu", 4: "ring"}
    events = [
        (11, 329, {1: 63}),
        (11, 330, {1: 63}),
        (21, 58, {1: 1, 2: 1}),
        (21, 57, {1: 1}),
        (11, 414, {**fence, 3: 1}),
        (11, 414, {**fence, 3: 2}),
        (11, 417, {**fence, 3: 1}),
        (21, 416, {**fence, 3: 1}),
        (11, 418, {**fence, 3: 1}),
        (21, 416, {**fence, 3: 2}),
        (11, 404, {1: "radio"}),
        (11, 113, {1: "freeze", 2: 0, 3: 1}),
        (11, 113, {1: "freeze", 2: 0, 3: 0}),
        (21, 405, {1: "radio"}),
        (11, 409, {1: 0, 3: 1}),
        (11, 16, {1: "bus", 2: 400}),
        (11, 12, {1: 300, 2: 900, 3: 1}),
        (11, 341, {2: 41000, 4: "skin"}),
        (11, 326, {2: 900, 3: 20}),
        (11, 313, {1: 1, 2: 8192, 3: 1, 4: 77}),
        (21, 313, {1: 1, 2: 4096, 3: 0, 4: 77}),  # It reclaims from the app.
    ]
    timed = [(3000 + 10 * n, *event) for n, event in enumerate(events)]
    symbols = {26: {1: 1, 2: "flush_work"}}
    return [packet({12: symbols}, sequence=2, flags=CLEARED), ftrace(0, timed, sequence=2)]


def polls():
    system = {1: {1: 2, 2: 7}, 2: {1: 49, 2: 8}, 3: {1: 1, 2: 9}, 11: [100, 200], 14: {1: 3, 2: 5}}
    battery = message({1: 5, 3: -2_000_000, 7: 4_000_000}) + b"\x15" + struct.pack("<f", 87.5)
    rails = [{1: 0, 2: "S4M_VDD_CPUCL0"}, {1: 1, 2: "OTHER"}]
    locks = {1: {1: 1, 2: "alarm", 3: 1}, 2: packed([1]), 3: packed([2])}
    return [
        packet({7: system}, ts=4000),
        packet({9: {1: {1: 10, 3: 6, 10: -100}}}, ts=4010),
        packet({38: battery}, ts=4020),
        packet({40: {1: rails, 2: [{1: 0, 2: 1, 3: 11}, {1: 1, 2: 2, 3: 12}]}}, ts=4030),
        packet({91: {1: {1: 0, 2: 0, 3: "wifi", 4: "on"}, 2: {1: 0, 2: 0, 3: 9}}}, ts=4040),
        packet({115: locks}, ts=4050, sequence=3, flags=CLEARED),
        packet({115: {2: packed([1]), 3: packed([3])}}, ts=4060, sequence=3),
        packet({52: {1: {1: {1: 1, 2: "busy"}}, 2: {1: 1, 2: 0}}}, ts=4070),
        packet({52: {2: {1: 1, 3: 0.5}}}, ts=4080),
        packet({71: {1: 0, 2: 10, 3: 4096}}, ts=4090),
    ]


def frames():
    layer = {2: 100, 3: 200, 4: 10, 5: 'a "layer"'}
    starts = [(3, layer), (3, layer), (4, {**layer, 6: 2, 9: 64}), (4, layer), (2, {2: 200, 3: 20})]
    packets = []
    for cookie, (kind, fields) in enumerate(starts, 1):
        ts = 5000 + (0 if kind == 3 else 10 * cookie)
        packets += [packet({76: {kind: {1: cookie, **fields}}}, ts=ts)]
        packets += [packet({76: {5: {1: cookie}}}, ts=ts + 100)]
    return packets


def samples():
    names = {5: {1: 1, 2: "main"}, 17: {1: 1, 2: "libc.so"}, 19: {1: 1, 7: 1}}
    stack = {6: [{1: 1, 2: 1, 3: 1}, {1: 2, 3: 1, 4: 0x40}], 7: {1: 1, 2: [1, 2]}}
    defaults = {12: {1: {2: 100, 4: 1}}}
    return [
        packet({59: defaults, 12: names | stack}, sequence=4, flags=CLEARED),
        packet({66: {1: 1, 2: 10, 3: 11, 4: 1, 6: 500}}, ts=6000, sequence=4),
    ]


def application():
    on = {"sequence": 5}

    def legacy(ts, name, phase, fields=None):
        event = {6: {2: ord(phase), **(fields or {})}, 22: "c"}
        return track_event(ts * 1000, name, None, 0, fields=event, **on)

    return [
        track(2, fields={4: {1: 10, 2: 12, 5: "ui"}}, flags=CLEARED, **on),
        track(3, fields={5: 2, 8: {1: 1}}, **on),
        track(4, "depth", {5: 2, 8: {}}, **on),
        track(5, "network", **on),
        track_event(7000, "post", BEGIN, 2, fields={36: 9, 31: 3, 12: 40}, **on),
        track_event(7010, None, COUNTER, 4, fields={30: 2}, **on),
        track_event(7020, None, END, 2, **on),
        track_event(7030, "send", INSTANT, 5, fields={36: 9}, **on),
        track_event(7040, "done", INSTANT, 2, fields={42: 9}, **on),
        track_event(7050, "unrelated", INSTANT, 2, fields={36: 9}, **on),
        # Whole slices are written as they end, so the innermost comes first.
        *(legacy(10, name, "X", {3: dur}) for name, dur in (("leaf", 1), ("stem", 2), ("root", 3))),
        legacy(13, "out", "X", {3: 2, 8: 5, 13: 2}),
        legacy(14, "hop", "s", {6: 6}),
        legacy(16, "hop", "f", {6: 6}),
        legacy(17, "in", "X", {3: 1, 8: 5, 13: 1}),
        *(legacy(20 + id, f"request {id}", "b", {10: id}) for id in (1, 2)),
        *(legacy(25 + id, None, "e", {10: id}) for id in (1, 2)),
    ]


def phone():
    parts = (head, markers, binder, kernel, polls, frames, samples, application)
    return [each for part in parts for each in part()]
