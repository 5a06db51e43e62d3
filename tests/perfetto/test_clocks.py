"""Which clock a time is on, and how the two clock models convert it."""

import pytest
from support import events, run
from support.perfetto import (
    BOOTTIME,
    CLEARED,
    MONOTONIC,
    MONOTONIC_RAW,
    REALTIME,
    atrace,
    ftrace,
    packet,
    saved,
    snapshot,
    track,
    track_event,
)

CUSTOM = 200
both_models = pytest.mark.parametrize("model", ["perfetto", "fit"])


def times(folder, *packets, model="perfetto"):
    return {e["name"]: e["ts"] for e in events("--clock-model", model, saved(folder, *packets))}


@both_models
def test_one_hop(tmp_path, model):
    snapshots = [snapshot({MONOTONIC: t, BOOTTIME: t + 1000}) for t in (1000, 1100, 1200)]
    event = track_event(1104, "e", clock=MONOTONIC)
    assert times(tmp_path, *snapshots, event, model=model) == {"e": 2104}


def test_two_hops_each_by_the_latest_snapshot_not_after_the_reading(tmp_path):
    assert times(
        tmp_path,
        snapshot({CUSTOM: 1000, MONOTONIC: 1100}),
        snapshot({MONOTONIC: 1200, BOOTTIME: 5200}),
        snapshot({CUSTOM: 3000, MONOTONIC: 3200}),
        snapshot({MONOTONIC: 4000, BOOTTIME: 9000}),
        track_event(3503, "between", clock=CUSTOM),
        track_event(500, "before", clock=CUSTOM),
        track_event(3800, "after", clock=CUSTOM),
    ) == {"between": 7703, "before": 4600, "after": 9000}


def test_the_shortest_path_wins(tmp_path):
    assert times(
        tmp_path,
        snapshot({CUSTOM: 0, BOOTTIME: 100}),
        snapshot({CUSTOM: 10, MONOTONIC: 10}),
        snapshot({MONOTONIC: 10, BOOTTIME: 900}),
        track_event(20, "e", clock=CUSTOM),
    ) == {"e": 120}


def test_only_earlier_snapshots_count_unless_there_is_none(tmp_path):
    assert times(
        tmp_path,
        snapshot({BOOTTIME: 1}),
        track_event(250, "retried", clock=MONOTONIC),
        snapshot({MONOTONIC: 100, BOOTTIME: 1100}),
        track_event(250, "early", clock=MONOTONIC),
        snapshot({MONOTONIC: 200, BOOTTIME: 1700}),
        track_event(250, "late", clock=MONOTONIC),
    ) == {"retried": 1750, "early": 1250, "late": 1750}


@both_models
def test_the_primary_clock_is_the_timeline_and_the_default(tmp_path, model):
    assert times(
        tmp_path,
        snapshot({MONOTONIC: 100, BOOTTIME: 1100}, MONOTONIC),
        track_event(200, "bare"),
        track_event(1300, "boot", clock=BOOTTIME),
        model=model,
    ) == {"bare": 200, "boot": 300}


@both_models
def test_private_clocks_belong_to_a_sequence_and_global_ones_to_all(tmp_path, model):
    assert times(
        tmp_path,
        snapshot({64: 0, CUSTOM: 0, BOOTTIME: 1000}),
        snapshot({64: 0, BOOTTIME: 5000}, sequence=2),
        track_event(10, "one", clock=64),
        track_event(10, "two", clock=64, sequence=2),
        track_event(20, "shared", clock=CUSTOM, sequence=3),
        model=model,
    ) == {"one": 1010, "two": 5010, "shared": 1020}


@both_models
def test_every_packet_on_an_incremental_clock_adds_to_it(tmp_path, model):
    def start(reading, boot):
        return snapshot({64: {2: reading, 3: True, 4: 1000}, BOOTTIME: boot})

    assert times(
        tmp_path,
        packet({59: {58: 64}}, flags=CLEARED),
        start(5, 100_000),
        track_event(2, "a"),
        track(1, "t", ts=3),
        track_event(1, "b"),
        track_event(7, "absolute", clock=BOOTTIME),
        start(50, 145_000),
        track_event(1, "c"),
        model=model,
    ) == {"a": 102_000, "b": 106_000, "absolute": 7, "c": 146_000}


@both_models
def test_an_ambiguous_reading_keeps_its_event_without_a_bound(tmp_path, model):
    second = 10**9
    walls = [100, 110, 120, 105, 115, 125]
    snapshots = [
        snapshot({REALTIME: wall * second, BOOTTIME: (10 + 10 * n) * second})
        for n, wall in enumerate(walls)
    ]
    trace = saved(tmp_path, *snapshots, track_event(112 * second, "twice", clock=REALTIME))
    assert [(e["name"], e["err"]) for e in events("--clock-model", model, trace)] == [
        ("twice", None)
    ]


@both_models
def test_ftrace_clocks(tmp_path, model):
    raw = ftrace(0, [atrace(150, 1, "raw")], {5: 4})
    local = [ftrace(1, [atrace(t, 1, "local")], {5: 3, 6: 10, 7: 2010}) for t in (20, 30)]
    boot = ftrace(2, [atrace(500, 1, "boot")], clock=MONOTONIC_RAW, ts=1)
    trace = saved(tmp_path, snapshot({MONOTONIC_RAW: 100, BOOTTIME: 1100}), raw, *local, boot)
    found = {(e["stream"], e["ts"]) for e in events("--clock-model", model, trace)}
    assert found >= {("cpu0", 1150), ("cpu1", 2030), ("cpu2", 500)} and len(found) == 4


def test_remote_clock_sync_places_another_machine(tmp_path):
    ahead, delay = 7_000_000, 100
    rounds = [
        {2: {1: {1: BOOTTIME, 2: t + ahead}}, 3: {1: {1: BOOTTIME, 2: t + delay}}}
        for t in range(10_000, 11_000, 2 * delay)
    ]
    trace = saved(
        tmp_path,
        snapshot({BOOTTIME: 9000}),
        packet({107: {1: rounds}}, machine=3),
        track_event(10_500 + ahead, "guest", machine=3),
    )
    [averaged], [fitted] = (events("--clock-model", m, trace) for m in ("perfetto", "fit"))
    assert (averaged["ts"], averaged["stream"]) == (10_500, "machine3/sequence1")
    assert abs(fitted["ts"] - 10_500) <= fitted["err"] <= 2 * delay


@both_models
def test_machines_without_evidence_meet_at_their_wall_clocks_with_no_bound(tmp_path, model):
    trace = saved(
        tmp_path,
        snapshot({BOOTTIME: 1000, REALTIME: 50_000}),
        track_event(1100, "host"),
        snapshot({BOOTTIME: 9000, REALTIME: 50_500}, machine=3),
        track_event(9100, "guest", machine=3),
    )
    found = events("--clock-model", model, trace)
    assert [(e["ts"], e["err"]) for e in found] == [(1100, 0), (1600, None)]


@pytest.mark.parametrize(
    "clocks, cause",
    [
        ([{1: MONOTONIC, 2: 1}, {1: MONOTONIC, 2: 2}], "clock 3 twice"),
        ([{1: MONOTONIC, 2: 1, 3: True}], "only 64 to 127"),
        ([{1: MONOTONIC, 2: 1, 4: 10}], "changes the unit"),
        ([{1: 128 + n, 2: 1} for n in range(256)], "more than 256 clocks"),
    ],
)
def test_an_invalid_snapshot_is_left_out(tmp_path, clocks, cause):
    packets = [
        snapshot({MONOTONIC: 0, BOOTTIME: 1000}),
        packet({6: {1: [*clocks, {1: BOOTTIME, 2: 5000}]}}),
        track_event(50, "e", clock=MONOTONIC),
    ]
    assert times(tmp_path, *packets) == {"e": 1050}
    assert cause in run("check", saved(tmp_path, *packets)).stderr


@both_models
def test_a_unit_that_is_stated_late_holds_from_the_start(tmp_path, model):
    clocks = snapshot({BOOTTIME: 1_000_000, 64: {2: 500, 4: 1000}})
    early, late = track_event(501, "early", clock=64), track_event(502, "late", clock=64)
    found = times(tmp_path, early, clocks, late, model=model)
    assert found == {"early": 1_001_000, "late": 1_002_000}


@both_models
def test_a_trace_clock_that_is_stated_late_holds_from_the_start(tmp_path, model):
    clocks = snapshot({BOOTTIME: 9000, MONOTONIC: 1000}, MONOTONIC)
    found = times(
        tmp_path, track_event(1100, "early"), clocks, track_event(1200, "late"), model=model
    )
    assert found == {"early": 1100, "late": 1200}
