"""For CTF input, each table equals what Perfetto's trace processor finds in our merged file."""

from collections import Counter

import pytest
from data.samples import needs_duckdb, query
from meaning.test_tables import manual_query, rows
from output.tracers import write_rig
from output.viewer import ask, loads_traces
from support import CORPUS, needs_corpus
from support.perfetto import merged

pytestmark = [needs_duckdb, *loads_traces]

STATE = """case {0} when 'R' then 'runnable' when 'R+' then 'runnable' when 'S' then 'sleeping'
    when 'D' then 'blocked' when 'DN' then 'idle' when 'I' then 'idle' when 'T' then 'stopped'
    when 'X' then 'dead' when 'Z' then 'zombie' when 'P' then 'parked'
    when 'Running' then 'running' else {0} end"""
# A merged trace has no word for a lost switch.
OURS = "replace({0}, 'unknown', 'sleeping')"
# The trace processor splits a wait for a CPU where a preempted thread is also woken, as 4042 is in
# tc-kernel-many-threads. The thread was runnable all along, so we show one state with no waker.
WHOLE_STATES = """select ts, utid, state, waker_utid,
        dur + iif(state = 'R+' and next = 'R', next_dur, 0) as dur
    from (select *, lag(state) over own as last, lead(state) over own as next,
            lead(dur) over own as next_dur
        from thread_state window own as (partition by utid order by ts))
    where not (state = 'R' and last is 'R+')"""
# Every other event is an instant there, and so are the ends of arrows.
TABLES = {
    "sched": (
        f"SELECT ts, dur, cpu, tid, {OURS.format('end_state')}, priority FROM sched",
        f"""select ts, nullif(dur, -1) as dur, cpu.cpu, tid, {STATE.format("end_state")} as state,
            priority from sched join thread using (utid) join cpu using (ucpu) where tid != 0""",
    ),
    "thread_states": (
        f"""SELECT ts, dur, s.tid, {OURS.format("state")}, w.tid AS waker FROM thread_states s
            LEFT JOIN threads w ON w.thread_id = waker_id""",
        f"""select ts, nullif(dur, -1) as dur, t.tid, {STATE.format("state")} as state,
            nullif(w.tid, 0) as waker from ({WHOLE_STATES}) join thread t using (utid)
            left join thread w on w.utid = waker_utid where t.tid != 0""",
    ),
    "slices": (
        """SELECT ts, dur, s.name, tid FROM slices s LEFT JOIN threads USING (thread_id)
            WHERE dur > 0""",
        """select ts, dur, s.name, tid from slice s left join thread_track t on t.id = track_id
            left join thread using (utid)
            where dur > 0 and extract_arg(s.arg_set_id, 'debug.end_err') is not 'unknown'""",
    ),
    "counters": (
        "SELECT ts, name, value FROM counters",
        "select ts, name, value from counter join counter_track t on t.id = track_id",
    ),
    "flows": (
        "SELECT from_ts, to_ts FROM flows",
        """select a.ts as a, b.ts as b from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in""",
    ),
    "threads": (
        "SELECT tid, name FROM threads",
        "select tid, name from thread where tid != 0 and name is not null",
    ),
}


def assert_tables_equal(folder, trace, filled):
    answers = ask(merged(folder, trace), *(theirs for _, theirs in TABLES.values()))
    for (name, (ours, _)), answer in zip(TABLES.items(), answers, strict=True):
        got, expected = Counter(rows(ours, trace)), Counter(tuple(row.values()) for row in answer)
        assert (name, list(got - expected)[:5], list(expected - got)[:5]) == (name, [], [])
        assert got or name not in filled


def test_our_own_traces(tmp_path):
    assert_tables_equal(tmp_path, write_rig(tmp_path), TABLES)


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "ctf/valid/bt-lttng-tracefile-rotation",
        *(
            pytest.param(name, marks=pytest.mark.exhaustive)
            for name in [
                "ctf/valid/zephyr-threads-2",
                "ctf/valid/tc-kernel-arm64-aligned-headers",
                "ctf/valid/tc-kernel-many-threads",
                "more/ctf/valid/tc-kernel-one-of-four-cpus",
                "more/ctf/valid/tc-perf-taskset2",
                "more/ctf/valid/zephyr-threads-1",
            ]
        ),
    ],
)
def test_real_kernels(tmp_path, name):
    assert_tables_equal(tmp_path, CORPUS / name, ["sched", "thread_states", "threads"])


@needs_corpus
@pytest.mark.exhaustive
def test_ros2(tmp_path):
    assert_tables_equal(tmp_path, CORPUS / "ctf/valid/tc-ros2", ["slices", "flows", "threads"])


@needs_corpus
def test_the_manuals_queries_on_android_agree_with_the_trace_processor():
    trace = CORPUS / "perfetto/real/android-startup-api32.pftrace"
    # The trace processor drops each CPU's first switch, so the comparison starts after those.
    start = "(select max(first) from (select min(ts) as first from sched group by cpu))"
    [window], busiest, worst = ask(
        trace,
        f"select {start} as begin",
        f"""select tid, sum(dur) as time from sched join thread using (utid)
            where tid != 0 and dur > 0 and ts >= {start} group by utid order by 2 desc limit 10""",
        f"""select tid, dur from thread_state join thread using (utid) where state = 'R'
            and waker_utid is not null and ts >= {start} order by dur desc limit 10""",
    )
    for word, column, answer in [("cpu_time", "cpu_time", busiest), ("woken", "latency", worst)]:
        ours = query(manual_query(word), trace, "--begin", window["begin"])
        assert [(row["tid"], row[column]) for row in ours] == [tuple(r.values()) for r in answer]


@needs_corpus
@pytest.mark.parametrize("name", ["tc-kernel-arm64-aligned-headers", "zephyr-threads-2"])
def test_the_manuals_queries_answer_for_lttng_and_zephyr(name):
    trace = CORPUS / "ctf/valid" / name
    assert query(manual_query("cpu_time"), trace)[0]["cpu_time"] > 1_000_000
    assert 0 < query(manual_query("woken"), trace)[0]["latency"] < 50_000_000
