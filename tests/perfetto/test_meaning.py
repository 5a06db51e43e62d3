"""What the model makes of Perfetto input, on a trace of our own."""

import pytest
from data.samples import needs_duckdb
from meaning.test_tables import rows
from perfetto.phone import phone
from support import needs_perfetto_sql
from support.perfetto import (
    CLEARED,
    atrace,
    compact_sched,
    ftrace,
    merged,
    packed,
    packet,
    perfetto_sql,
    saved,
    track,
    track_event,
)

pytestmark = needs_duckdb


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("phone"), *phone())


def slices(trace, first, last):
    sql = f"SELECT ts, dur, track, name, depth FROM slices WHERE ts BETWEEN {first} AND {last}"
    return rows(f"{sql} ORDER BY ts, depth", trace)


def test_threads_come_from_the_process_tree_and_from_descriptors(trace):
    assert rows("SELECT pid, tid, name, process FROM model.threads ORDER BY tid", trace) == [
        (10, 10, None, "app"),
        (10, 11, "worker", "app"),
        (10, 12, "ui", "app"),
        (20, 20, None, "server"),
        (20, 21, "binder", "server"),
    ]


def test_a_compact_switch_does_not_undo_a_rename(tmp_path):
    switches = compact_sched(0, [(10, 5, "shell"), (30, 6, "other")])
    trace = saved(tmp_path, switches, ftrace(0, [(20, 5, 236, {1: 5, 2: "shell", 3: "chmod"})]))
    assert rows("SELECT thread FROM model.sched WHERE tid = 5", trace) == [("chmod",)]


def test_atrace_markers(trace):
    assert slices(trace, 1000, 1999) == [
        (1000, 120, "worker 11", "outer|part", 0),
        (1010, 0, "worker 11", "ping", 1),
        (1030, 30, "load", "load", 0),
        (1040, 60, "load", "load", 0),
        (1070, 20, "disk", "read", 0),
        (1080, 0, "disk", "seek", 0),
        (1200, 40, "binder 21", "scan out", 0),
        (1220, 10, "binder 21", "flagged", 1),
    ]


def test_markers_nest_though_each_is_written_in_a_system_call(tmp_path):
    texts = ["B|1|outer", "B|1|inner", "E|1", "E|1"]
    writes = [
        event
        for ts, text in zip(range(100, 500, 100), texts, strict=True)
        for event in ((ts - 1, 1, 329, {1: 64}), atrace(ts, 1, text), (ts + 1, 1, 330, {1: 64}))
    ]
    sql = "SELECT name, dur, depth FROM slices WHERE name != 'sys_64' ORDER BY ts"
    assert rows(sql, saved(tmp_path, ftrace(0, writes))) == [("outer", 300, 0), ("inner", 100, 1)]


def test_binder_calls(trace):
    assert slices(trace, 2000, 2999) == [
        (2000, 60, "worker 11", "binder transaction", 0),
        (2010, 40, "binder 21", "binder reply", 0),
        (2100, 0, "worker 11", "binder transaction async", 0),
        (2130, 0, "binder 21", "binder async rcv", 0),
        (2200, 20, "worker 11", "binder transaction", 0),
    ]


def test_legacy_slices_nest_by_their_ends_and_pair_by_their_ids(trace):
    found = slices(trace, 10_000, 30_000)
    assert [(name, dur, depth) for _, dur, _, name, depth in found] == [
        *(("root", 3000, 0), ("stem", 2000, 1), ("leaf", 1000, 2), ("out", 2000, 0)),
        *(("in", 1000, 0), ("request 1", 5000, 0), ("request 2", 5000, 0)),
    ]


def test_each_numeric_argument_of_a_legacy_counter_is_a_series(tmp_path):
    args = {"used": 3, "free": "4.5", "unit": "MB"}
    counter = track_event(5, "heap", None, args=args, fields={6: {2: ord("C"), 18: 1, 19: 1}})
    sql = "SELECT name, value FROM model.counters ORDER BY value"
    assert rows(sql, saved(tmp_path, counter)) == [("heap used", 3), ("heap free", 4.5)]


def test_flows_join_slices(trace):
    sql = """SELECT kind, a.name AS a, b.name AS b, latency FROM model.flows
        JOIN slices a ON a.id = from_slice_id JOIN slices b ON b.id = to_slice_id
        ORDER BY from_ts"""
    assert rows(sql, trace) == [
        ("binder", "binder transaction", "binder reply", 10),
        ("binder", "binder transaction async", "binder async rcv", 30),
        ("flow", "100", "200", 20),
        ("flow", "100", "200", 10),
        ("flow", "post", "send", 30),
        ("flow", "send", "done", 10),
        ("flow", "out", "in", 4000),
        ("flow", "out", "in", 3000),
    ]


def test_counters_have_their_owners(trace):
    names = "'queue', 'mem.rss.anon', 'cpufreq', 'MemFree', 'alarm', 'busy', 'thread_time'"
    sql = f"SELECT ts, track, name, value FROM model.counters WHERE name IN ({names}) ORDER BY ALL"
    assert rows(sql, trace) == [
        (1020, "app 10", "queue", 3),
        (3190, "app 10", "mem.rss.anon", 8192),
        (3200, "app 10", "mem.rss.anon", 4096),
        (4000, "CPU 0", "cpufreq", 100),
        (4000, "CPU 1", "cpufreq", 200),
        (4000, "trace", "MemFree", 7 * 1024),
        (4050, "trace", "alarm", 2e6),
        (4060, "trace", "alarm", 5e6),
        (4070, "trace", "busy", 0.5),
        (7000, "ui 12", "thread_time", 40),
    ]


def test_a_frame_tells_why_it_was_late(trace):
    [(args,)] = rows("SELECT args FROM slices WHERE ts = 5030", trace)
    assert (args["layer_name"], args["jank_type"]) == ('a "layer"', "App Deadline Missed")


def test_a_sample_has_its_stack_and_its_period(trace):
    assert rows("SELECT ts, cpu, event, weight, stack FROM model.samples", trace) == [
        (6000, 1, "cpu-clock", 10_000_000, ["main", "libc.so+0x40"])
    ]


@pytest.mark.slow
def test_totals_carry_on_through_many_chunks_and_into_a_window(tmp_path):
    uids = packed(range(100))
    polls = [packet({119: {1: 1, 2: uids, 3: packed([1] * 100)}}, ts=1, flags=CLEARED)]
    polls += [
        packet({119: {2: packed([7]), 3: packed([2])}, 1500: bytes(400)}, ts=ts)
        for ts in range(2, 700)
    ]
    sql = "SELECT value FROM model.counters WHERE name = 'CPU for UID 7 CL0'"
    assert rows(sql, saved(tmp_path, *polls), "--begin", 699) == [(1 + 2 * 698,)]


def test_declarations_apply_to_instants(tmp_path):
    instants = [(10, "open", 1), (20, "level", 7), (40, "close", 1), (50, "other", 0)]
    saved(
        tmp_path,
        track(1, fields={4: {1: 5, 2: 6, 5: "main"}}),
        *(track_event(ts, name, track=1, args={"n": n}) for ts, name, n in instants),
    )
    rig = tmp_path / "rig.toml"
    rig.write_text(
        """version = 1
        input = [{path = "trace"}]
        slice = [{begin = "open", end = "close", name = "session"}]
        counter = [{event = "level", value = "n"}]
        flow = [{from = "open", to = "close", key = "n"}]"""
    )
    assert rows("SELECT ts, dur, track, name FROM slices ORDER BY ts", rig) == [
        (10, 30, "main 6", "session"),
        (20, 0, "main 6", "level"),
        (50, 0, "main 6", "other"),
    ]
    assert rows("SELECT name, value FROM model.counters", rig) == [("level.n", 7)]
    assert rows("SELECT from_ts, to_ts FROM model.flows", rig) == [(10, 40)]
    sql = "SELECT ts, dur FROM slices WHERE name = 'session'"
    assert rows(sql, merged(tmp_path, rig)) == [(10, 30)]


@needs_perfetto_sql
@pytest.mark.release_only
def test_the_trace_processor_finds_the_same(trace):
    theirs = perfetto_sql(
        trace,
        "select ts, dur, name from slice",
        "select ts, name, value from counter join track on track.id = track_id",
    )
    their_slices, their_counters = ({tuple(map(str, row.values())) for row in t} for t in theirs)
    ours = rows("SELECT ts, dur, name FROM slices", trace)
    # It drops a whole slice that comes after one inside it with the same begin.
    assert {tuple(map(str, row)) for row in ours if row[2] not in ("stem", "root")} == their_slices
    ours = rows("SELECT ts, name, value FROM model.counters", trace)
    # It ends each GPU counter with a 0 that no reading states.
    assert {*ours, (4080, "busy", 0)} == {(int(t), n, float(v)) for t, n, v in their_counters}
