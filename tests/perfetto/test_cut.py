"""`merge --begin --end` writes a small trace that needs nothing from the rest."""

import pytest
from support import events, needs_perfetto_sql
from support.perfetto import (
    BEGIN,
    CLEARED,
    COUNTER,
    END,
    ERROR_STATS,
    MONOTONIC,
    NEEDS_STATE,
    atrace,
    deflated,
    ftrace,
    merged,
    packet,
    perfetto_sql,
    saved,
    snapshot,
    track,
    track_event,
)
from support.perfetto_traces import ROUND, START, busy

BINDER_SEND, BINDER_RECEIVE, TASK_RENAME, PROCESS_FREE = 50, 51, 236, 240
# Inside a frame, a job and a time slice of the worker.
FIRST, LAST = START + 1500 * ROUND + 350_000, START + 1800 * ROUND + 200_000
WINDOW = ["--begin", FIRST, "--end", LAST]


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("long"), *busy(3000))


def cut(folder, packets, first, last):
    return events(merged(folder, saved(folder, *packets), "--begin", first, "--end", last))


def essence(found):
    return [(e["ts"], e["name"], e["fields"], e["context"]) for e in found]


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.slow
def test_a_tenth_has_the_same_events_in_a_tenth_of_the_size(tmp_path, long_trace, is_compressed):
    whole = merged(tmp_path, long_trace).stat().st_size
    trace = saved(tmp_path, deflated(long_trace.read_bytes())) if is_compressed else long_trace
    output = merged(tmp_path, trace, *WINDOW)
    assert 0.095 < output.stat().st_size / whole < 0.105
    assert essence(events(output, *WINDOW)) == essence(events(long_trace, *WINDOW))


def test_what_lasts_is_carried_to_the_edges_in_its_order(tmp_path, long_trace):
    found = events(merged(tmp_path, long_trace, *WINDOW))
    before = [event for event in found if event["ts"] < FIRST]
    assert [event["ts"] for event in before] == list(range(FIRST - len(before), FIRST))
    assert [(event["name"], *event["fields"].values()) for event in before] == [
        ("main", START),
        ("cpu_frequency", 1_001_499, 0),
        ("sched_switch", 1, "render", 12, 120),
        ("frame", 1500, FIRST - 250_000),
        ("sched_switch", "render", 12, 120, 1, "worker", 11, 120),
        ("print", "B|10|job 1500\n"),
        ("print", "C|10|jobs|1500\n"),
        ("queue", 1500 % 7),
    ]
    assert [(e["ts"] - LAST, e["name"]) for e in found if e["ts"] > LAST] == [
        (1, "print"),
        (2, "sched_switch"),
        (3, "frame"),
    ]


def test_a_slice_over_the_whole_window_tells_its_true_ends(tmp_path):
    packets = [
        *(track(uuid, f"track{uuid}", {5: uuid - 1}) for uuid in (1, 2, 3)),
        track_event(10, "over", BEGIN, 2),
        track_event(20, "gone", BEGIN, 3),
        track_event(30, None, END, 3),
        track_event(900, None, END, 2),
    ]
    assert [(e["ts"], e["name"], e["fields"]) for e in cut(tmp_path, packets, 100, 200)] == [
        (99, "over", {"begin_before_cut": 10}),
        (201, "over", {"end_after_cut": 900}),
    ]
    kept = (tmp_path / "merged.pftrace").read_bytes()
    assert [name in kept for name in (b"track1", b"track2", b"track3")] == [True, True, False]


def test_steps_of_counters_and_legacy_times_become_totals(tmp_path):
    packets = [
        snapshot({MONOTONIC: 0}, MONOTONIC),
        packet({44: {1: 4, 2: 5, 6: 0}}, flags=1),
        track(1, "total", {8: {5: True}}),
        packet({11: {16: 2, 23: "whole", 6: {2: ord("X"), 3: 50}}}),
        *(track_event(None, None, COUNTER, 1, fields={1: 1, 30: 10}) for _ in range(9)),
    ]
    found = cut(tmp_path, packets, 5500, 7000)
    assert [(e["ts"], e["fields"]["value"]) for e in found if e["name"] == "total"] == [
        (5499, 50),
        (6000, 60),
        (7000, 70),
    ]
    begin, end = (e["ts"] for e in found if e["name"] == "whole")
    assert begin == 5498 and abs(end - 7000) < 1000


def test_each_thread_and_cookie_has_its_own_open_slices(tmp_path):
    texts = [(1, "B|1|open"), (2, "B|1|shut"), (1, "S|1|a|1"), (1, "S|1|a|2"), (2, "E|1")]
    texts += [(2, "F|1|a|1")]
    bundle = ftrace(0, [atrace(10 + n, tid, text) for n, (tid, text) in enumerate(texts)])
    found = cut(tmp_path, [bundle, track_event(150, "inside")], 100, 200)
    assert [event["fields"].get("buf") for event in found] == ["B|1|open\n", "S|1|a|2\n", None]


def test_the_markers_of_any_driver_are_carried(tmp_path):
    marks = [(10, 1, 350, {1: "mali", 3: ord("B")}), (11, 2, 348, {4: "dpu", 5: ord("B")})]
    marks += [(12, 3, 333, {2: "sde", 5: 1}), (13, 3, 333, {5: 0})]
    found = cut(tmp_path, [ftrace(0, marks), track_event(150, "inside")], 100, 200)
    assert [event["fields"].get("name") for event in found] == ["mali", "dpu", None]


@pytest.mark.parametrize("has_reply", [False, True])
def test_an_atrace_end_closes_a_binder_call_that_got_no_reply(tmp_path, has_reply):
    call, delivery, reply = (20, 1, 50, {1: 7}), (25, 2, 51, {1: 7}), (40, 2, 50, {1: 8, 5: 1})
    marks = [atrace(10, 1, "B|1|outer"), call, delivery, atrace(30, 1, "E|1")]
    marks += [reply, (45, 3, 51, {1: 8})] if has_reply else []
    found = cut(tmp_path, [ftrace(0, marks), track_event(150, "inside")], 100, 200)
    # As long as the server has not replied, its slice needs the call.
    server = [] if has_reply else [7, 7, "E|1\n"]
    assert [next(iter(e["fields"].values())) for e in found[:-1]] == ["B|1|outer\n", *server]


@needs_perfetto_sql
@pytest.mark.release_only
def test_the_trace_processor_sees_open_slices_and_running_threads(tmp_path, long_trace):
    errors, slices, [running] = perfetto_sql(
        merged(tmp_path, long_trace, *WINDOW),
        ERROR_STATS,
        f"""select slice.name, depth, thread.name as thread, max(ts + dur - {FIRST}, -1) as rest
            from slice join thread_track t on t.id = track_id join thread using (utid)
            where ts < {FIRST} order by ts""",
        f"""select name, ts + dur - {FIRST} as rest from sched join thread using (utid)
            where {FIRST} between ts and ts + dur""",
    )
    assert not errors
    assert [tuple(row.values()) for row in slices] == [
        ("main", 0, "ui", -1),
        ("frame", 1, "ui", 650_000),
        ("job 1500", 0, "worker", 100_000),
    ]
    assert running == {"name": "worker", "rest": 150_000}


def test_a_late_window_gets_names_and_defaults_from_chunks_that_give_it_no_event(tmp_path):
    def filler(first):
        return [track_event(first + n, "x" * 200, sequence=3) for n in range(1500)]

    on = {"sequence": 2, "flags": NEEDS_STATE}
    packets = [
        *filler(0),
        track(7, "seven", sequence=3),
        *filler(2000),
        packet({59: {11: {11: 7}}, 12: {2: {1: 1, 2: "stale"}}}, sequence=2, flags=CLEARED),
        *filler(4000),
        packet({59: {11: {11: 7}}, 12: {2: {1: 1, 2: "first"}}}, sequence=2, flags=CLEARED),
        *filler(6000),
        packet({12: {2: {1: 2, 2: "second"}}}, **on),
        *filler(8000),
        *(track_event(20_000 + name, fields={10: name}, **on) for name in (1, 2)),
    ]
    found = cut(tmp_path, packets, 20_000, 30_000)
    assert [(e["name"], e["context"]["track"]) for e in found] == [
        ("first", "seven"),
        ("second", "seven"),
    ]
    assert b"stale" not in (tmp_path / "merged.pftrace").read_bytes()


def binder(time, tid, id, reply=0, one_way=0):
    return (time, tid, BINDER_SEND, {1: id, 5: reply, 7: one_way})


def received(time, tid, id):
    return (time, tid, BINDER_RECEIVE, {1: id})


CALL = [binder(100, 1, 7), received(200, 2, 7), binder(300, 2, 8, reply=1), received(400, 1, 8)]
ONE_WAY = [binder(100, 1, 7, one_way=1), received(200, 2, 7)]
RENAMED = [(100, 5, TASK_RENAME, {1: 5, 3: "new"}), (200, 6, PROCESS_FREE, {2: 5})]
ON_A_TRACK = [atrace(100, 1, "G|1|track|job|9"), atrace(300, 2, "H|1|track|9")]


@pytest.mark.parametrize(
    ("recorded", "at", "carried"),
    [
        (CALL, 50, []),
        (CALL, 150, [0, 1, 2, 3]),
        (CALL, 250, [0, 1, 2, 3]),
        (CALL, 350, [0, 1, 2, 3]),
        (CALL, 450, []),
        (ONE_WAY, 150, [0]),
        (ONE_WAY, 250, []),
        (ONE_WAY[:1], 999, [0]),
        (RENAMED, 150, [0]),
        (RENAMED, 250, []),
        (ON_A_TRACK, 200, [0, 1]),
        (ON_A_TRACK, 350, []),
    ],
)
def test_how_far_kernel_events_reach(tmp_path, recorded, at, carried):
    def facts(found):
        return [(event["name"], event["fields"]) for event in found if event["name"] != "inside"]

    everything = facts(events(saved(tmp_path, ftrace(0, recorded), name="whole")))
    found = cut(tmp_path, [ftrace(0, recorded), track_event(at, "inside")], at, at + 10)
    assert facts(found) == [everything[index] for index in carried]
