"""The model's tables on the small traces of output/tracers.py. No peer is needed."""

import re

import pytest
from data.samples import needs_duckdb, query
from output.recording import Recording
from output.tracers import write_rig
from support import ROOT, run

pytestmark = needs_duckdb

TIMED = ["slices", "sched", "thread_states", "counters", "flows"]


def rows(sql, *arguments):
    return [tuple(row.values()) for row in query(sql, *arguments)]


def manual_query(word):
    page = (ROOT / "docs" / "model.md").read_text()
    [sql] = [each for each in re.findall(r"```sql\n(.*?)```", page, re.DOTALL) if word in each]
    return sql


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return write_rig(tmp_path_factory.mktemp("rig"))


def test_threads_have_their_machine_and_process(rig):
    sql = "SELECT machine, pid, tid, name, process FROM threads WHERE source != 'ros' ORDER BY ALL"
    assert rows(sql, rig) == [
        ("declared", 1000, 1001, "pump", "declared"),
        ("declared", 1000, 1002, "valve", "declared"),
        ("kernel", 100, 100, "server", "server"),
        ("kernel", 100, 101, "worker", "server"),
        ("kernel", 200, 200, "shell", "shell"),
        ("kernel", 201, 201, "shell", "shell"),
        ("zephyr", 1000, 1001, "sensor", "zephyr"),
        ("zephyr", 1000, 1002, "main", "zephyr"),
    ]


def test_sched_has_each_stay_but_those_of_idle(rig):
    sql = "SELECT ts, dur, err, machine, cpu, thread, end_state, priority FROM sched ORDER BY ts"
    assert rows(sql, rig) == [
        (1100, 400, 0, "kernel", 0, "server", "sleeping", 110),
        (1110, 40, 0, "zephyr", 0, "sensor", "sleeping", 0),
        (1300, 500, 0, "kernel", 1, "worker", "sleeping", 110),
        (1500, 200, 0, "kernel", 0, "shell", "runnable", 110),
        (1600, 100, 0, "zephyr", 0, "main", "runnable", 0),
        (1700, 200, 0, "kernel", 0, "shell", "sleeping", 110),
    ]


def test_thread_states_name_the_waker_and_its_interrupt(rig):
    sql = """SELECT ts, dur, state, waker.name, interrupt FROM thread_states
        LEFT JOIN threads waker ON waker.thread_id = waker_id WHERE thread = 'worker' ORDER BY ts"""
    assert rows(sql, rig) == [
        (1100, 120, "blocked", None, None),
        (1220, 80, "runnable", "server", "IRQ 9 (disk)"),
        (1300, 500, "running", None, None),
        (1800, None, "sleeping", None, None),
    ]


def test_slices_know_their_parent_thread_and_own_time(rig):
    sql = """SELECT s.name, parent.name AS parent, t.name AS thread, s.self_dur FROM slices s
        LEFT JOIN slices parent ON parent.id = s.parent_id
        JOIN threads t ON t.thread_id = s.thread_id
        WHERE s.source = 'user' ORDER BY s.ts"""
    assert rows(sql, rig) == [
        ("libwork.so+0x100", None, "worker", 20),
        ("libwork.so+0x200", "libwork.so+0x100", "worker", 10),
        ("0x5000", "libwork.so+0x100", "worker", 160),
    ]


def test_active_time_leaves_out_the_time_off_the_cpu(rig):
    sql = "SELECT dur, active_dur, self_active_dur FROM slices WHERE name = 'sys_read'"
    assert rows(sql, rig) == [(400, 200, 200)]


def test_args_hold_the_fields_of_both_ends_and_the_notes(rig):
    sql = "SELECT args FROM slices WHERE name IN ('job', 'Map20::on_scan()') ORDER BY ts"
    assert [row["args"] for row in query(sql, rig)] == [
        {"id": 1, "size": 0, "end_id": 1, "end_size": 2},
        {"id": 2, "size": 1, "end_id": 2, "end_size": 3},
        {"callback": 5, "end_callback": 5, "topic": "/scan", "node": "/nav/map20"},
    ]


def test_args_outlast_the_batch_of_their_begin(rig):
    sql = """SELECT count(*), count(*) FILTER ((args->>'at')::BIGINT = ts
        AND (args->>'end_at')::BIGINT = ts + dur) FROM slices WHERE source = 'tangle'"""
    [(count, right)] = rows(sql, rig)
    assert count == right > 3000


def test_interrupts_nest_on_their_cpu(rig):
    sql = "SELECT source, name, ts, dur, depth FROM slices WHERE track = 'CPU 0 interrupts'"
    assert rows(f"{sql} ORDER BY ts", rig) == [
        ("kernel", "IRQ 9 (disk)", 1200, 50, 0),
        ("kernel", "softirq BLOCK", 1260, 20, 0),
        ("zephyr", "isr", 1500, 60, 0),
        ("zephyr", "isr", 1510, 30, 1),
        ("zephyr", "semaphore_give", 1520, 10, 2),
    ]


def test_declared_slices_lie_on_declared_threads(rig):
    sql = """SELECT t.name AS thread, s.name, ts, dur FROM slices s JOIN threads t USING (thread_id)
        WHERE s.source = 'declared' ORDER BY ts"""
    assert rows(sql, rig) == [("pump", "job fill", 1100, 500), ("valve", "job open", 1110, 290)]


def test_the_path_of_a_slice_fills_its_time(rig):
    sql = "SELECT ts, dur, thread, state FROM paths ORDER BY ts"
    steps = rows(sql, rig.with_name("kernel"), "--slice", "sys_read")
    assert steps[-2][:2] == (1220, 80) and steps[-1] == (1300, 100, "worker", "running")
    assert [ts for ts, *_ in steps] == [1000, *(ts + dur for ts, dur, *_ in steps[:-1])]


def test_counters(rig):
    assert rows("SELECT ts, track, name, value, cpu FROM counters ORDER BY ts", rig) == [
        (1040, "CPU 1", "cpufreq", 1_200_000, 1),
        (1200, "declared", "level.litres", 2.5, None),
        (1290, "CPU 1", "cpuidle", 2**32 - 1, 1),
        (1700, "declared", "level.litres", -1, None),
        (1810, "CPU 1", "cpuidle", 1, 1),
    ]


def test_flows_join_threads_and_slices(rig):
    sql = """SELECT kind, from_ts, latency, latency_err, a.name, b.name AS b, s.name AS s FROM flows
        JOIN threads a ON a.thread_id = from_thread_id JOIN threads b ON b.thread_id = to_thread_id
        LEFT JOIN slices s ON s.id = to_slice_id ORDER BY to_ts"""
    assert rows(sql, rig) == [
        ("ros2", 1210, 100, 0, "node10", "node20", "ros2:rclcpp_executor_execute"),
        ("declared", 1300, 200, 0, "pump", "valve", None),
        ("ros2", 1210, 390, 0, "node10", "node30", None),
    ]


def test_each_matched_message_is_a_flow():
    demo = ROOT / "examples" / "soc" / "rig.toml"
    columns = "SELECT from_ts, from_source, to_ts, to_source, latency, latency_err"
    flows = rows(f"{columns} FROM flows WHERE kind = 'message' ORDER BY ALL", demo)
    assert flows == rows(f"{columns} FROM messages ORDER BY ALL", demo) != []


def test_the_ends_of_a_message_have_the_bounds_of_their_events():
    """Also where the time of one is interpolated, as that of a CoreSight call is."""
    demo = ROOT / "examples" / "soc" / "rig.toml"
    ends = "SELECT to_source, to_name, to_ts, to_err FROM messages"
    assert rows(f"{ends} WHERE to_name = 'call'", demo) != []
    assert rows(f"{ends} EXCEPT SELECT source, name, ts, err FROM events", demo) == []


@pytest.mark.parametrize("table", TIMED)
def test_a_window_has_the_rows_that_begin_in_it_whole(rig, table):
    whole = query(f"FROM {table} WHERE ts BETWEEN 1205 AND 1510 ORDER BY ALL", rig)
    assert query(f"FROM {table} ORDER BY ALL", rig, "--begin", 1205, "--end", 1510) == whole != []


def test_an_event_keeps_its_name_and_the_table_its_schema(tmp_path):
    log = Recording()
    log(10, "counters", spun=3)
    trace = log.write(tmp_path / "t")
    assert rows("SELECT spun FROM Counters", trace) == [(3,)]
    assert rows("SELECT count(value) FROM model.counters", trace) == [(0,)]
    assert rows("SELECT count(*) FROM SCHED", trace) == [(0,)]


def test_the_manual_finds_cpu_time_and_the_worst_wake_up(rig):
    busiest = query(manual_query("cpu_time"), rig)
    assert [(row["thread"], row["cpu_time"]) for row in busiest[:2]] == [
        ("worker", 500),
        ("server", 400),
    ]
    worst = query(manual_query("woken"), rig)
    assert [(row["thread"], row["latency"]) for row in worst] == [
        ("shell", 100),
        ("worker", 80),
        ("main", 75),
    ]


def nested_calls(folder, count):
    log = Recording()
    for level in range(count):
        log(level, "level_begin")
    for level in range(count):
        log(count + level, "level_end")
    return log.write(folder)


def test_deep_nesting_keeps_every_slice_and_its_depth(tmp_path):
    trace = nested_calls(tmp_path / "t", 8700)
    found = rows("SELECT ts, dur, depth FROM slices ORDER BY ts", trace)
    assert found == [(level, 2 * (8700 - level) - 1, level) for level in range(8700)]
    assert run("merge", trace, "-o", tmp_path / "out.pftrace").stderr.count("warning") == 0


def test_past_the_limit_only_the_excess_loses_its_end(tmp_path):
    count, limit = 16_400, 16_384
    trace = nested_calls(tmp_path / "t", count)
    sql = "SELECT count(*), count(dur), count(*) FILTER (depth = ts) FROM slices"
    result = run("query", "--format", "csv", sql, trace)
    assert result.stdout.splitlines()[1] == f"{count},{limit},{count}"
    assert "the oldest 16 are shown without their ends" in result.stderr


def test_a_loss_ends_the_slices_of_its_stream_unfinished(tmp_path):
    log = Recording()
    log(10, "job_begin")
    log(11, "other_begin", 1)
    log.discard(2)  # The first job's end, and the second's begin.
    log(50, "job_end")
    log(60, "job_begin")
    log(70, "job_end")
    log(80, "other_end", 1)
    sql = "SELECT name, ts, dur, depth FROM slices ORDER BY ts"
    assert rows(sql, log.write(tmp_path / "t")) == [
        ("job", 10, None, 0),
        ("other", 11, 69, 0),
        ("job", 60, 10, 0),
    ]
