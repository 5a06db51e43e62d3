"""What a recording gives the model's tables and a merged trace, and its clocks."""

import json
from collections import Counter

import pytest
from linux_perf.recordings import (
    MS,
    At,
    Event,
    F,
    G,
    migrating,
    named,
    pd,
    problems,
    profile,
    saved,
    started,
    table,
    tracepoint_format,
    write_program,
)
from output.viewer import ask
from support import events, needs_perfetto_sql, run

STAYS = "SELECT ts, dur, cpu, tid, end_state FROM sched ORDER BY ts"
TASK = [("char {}_comm[16]", 16, 0), ("pid_t {}_pid", 4, 1), ("int {}_prio", 4, 1)]
SCHED_SWITCH = tracepoint_format(
    "sched_switch",
    7,
    *((text.format("prev"), *rest) for text, *rest in TASK),
    ("long prev_state", 8, 1),
    *((text.format("next"), *rest) for text, *rest in TASK),
)


def test_samples_fill_their_table(tmp_path):
    image = write_program(tmp_path / "app")
    sql = "SELECT ts, cpu, event, weight, stack, name FROM samples JOIN threads USING (thread_id)"
    assert table(sql + " ORDER BY ts", saved(tmp_path, profile(3)), "--image", image) == [
        (MS, 0, "cpu-clock", 1, ["g"], "app"),
        (MS + 1, 1, "cpu-clock", 2, ["f", "g"], "app"),
        (MS + 2, 0, "cpu-clock", 3, ["main", "f", "g"], "app"),
    ]


def switching(with_tracepoint):
    """10 is preempted by 11, which goes to sleep. Then 10 runs until it exits."""
    tracepoint = Event("sched:sched_switch", 2, 7, pd.USUAL | pd.RAW | pd.CALLCHAIN)
    data = started(Event(), tracepoint, pids=(10, 11))
    data.tracepoints([SCHED_SWITCH])
    for time, out, state, into in [(1, 0, 0, 10), (2, 10, 0, 11), (3, 11, 1, 10), (5, 10, 16, 0)]:
        if state == 16:
            data.exit(At(4 * MS, 1, out))
        if with_tracepoint:
            raw = data.pack("8x16siiq16sii", b"app", out, 120, state, b"app", into, 120)
            data.sample(At(time * MS, 1, out), G, [pd.USER_FRAMES, G, F], event=1, raw=raw)
        at = time * MS + with_tracepoint
        data.switch(At(at, 1, -1 if state == 16 else out), True, into, preempted=state == 0)
        data.switch(At(at + 1, 1, into), False, out)
    return data


@pytest.mark.parametrize("with_tracepoint", [False, True])
def test_a_switch_counts_once_however_it_is_recorded(tmp_path, with_tracepoint):
    path = saved(tmp_path, switching(with_tracepoint))
    assert table(STAYS, path) == [
        (MS, MS, 1, 10, "runnable"),
        (2 * MS, MS, 1, 11, "sleeping"),
        (3 * MS, 2 * MS, 1, 10, "dead"),
    ]
    stacks = table("SELECT event, len(stack) FROM samples", path)
    assert stacks == [("sched:sched_switch", 2)] * 4 * with_tracepoint


def test_the_switches_of_one_program(tmp_path):
    data = started()
    data.switch(At(MS, 0, 10), True, preempted=True)
    data.switch(At(2 * MS, 1, 10), False)
    data.switch(At(3 * MS, 1, 10), True)
    data.switch(At(5 * MS, 0, 10), False)
    data.exit(At(6 * MS, 0, 10))
    path = saved(tmp_path, data)
    assert table(STAYS, path) == [(2 * MS, MS, 1, 10, "sleeping"), (5 * MS, MS, 0, 10, "dead")]
    states = [state for (state,) in table("SELECT state FROM thread_states ORDER BY ts", path)]
    assert states == ["runnable", "running", "sleeping", "running", "dead"]


def test_switches_without_their_cpu_are_explained(tmp_path):
    data = started(Event(sample_type=pd.IP | pd.TID | pd.TIME))
    data.switch(At(MS, 0, 10), False)
    assert table(STAYS, saved(tmp_path, data)) == []
    assert "--sample-cpu" in problems(tmp_path / "perf.data")


def test_calls_lie_on_their_threads_and_last_across_cpus(tmp_path):
    arguments = (saved(tmp_path, migrating(4)), "--image", write_program(tmp_path / "app"))
    sql = """SELECT tid, slices.name, depth, count(*), min(dur) > 1e6, max(active_dur) < min(dur)
             FROM slices JOIN threads USING (thread_id) GROUP BY ALL ORDER BY ALL"""
    assert table(sql, *arguments) == [
        (tid, name, depth, 2, True, True) for tid in (10, 11) for depth, name in enumerate("fg")
    ]


@needs_perfetto_sql
def test_perfetto_has_the_stacks_of_each_event(tmp_path):
    data = switching(True)
    data.records += profile(30).records[2:]
    arguments = (saved(tmp_path, data), "--image", write_program(tmp_path / "app"))
    run("merge", *arguments, "-o", tmp_path / "all.pftrace")
    sql = """select s.ts, t.tid, perf_session_id, c.depth, f.name from perf_sample s
             join thread t using (utid) join stack_profile_callsite c on c.id = s.callsite_id
             join stack_profile_frame f on f.id = c.frame_id where t.tid != 0"""
    (theirs,) = ask(tmp_path / "all.pftrace", sql)
    ours = "SELECT ts, tid, len(stack) - 1, stack[-1] FROM samples JOIN threads USING (thread_id)"
    found = [(*(int(row[key]) for key in ("ts", "tid", "depth")), row["name"]) for row in theirs]
    assert sorted(found) == sorted(table(ours, *arguments))
    assert sorted(Counter(row["perf_session_id"] for row in theirs).values()) == [3, 30]


def on_clock(folder, name, clock_id, host="board", wall=None):
    data = started(Event(clock_id=clock_id))
    data.features[3] = data.sized_text(host)
    if wall:
        data.features[29] = data.pack("IIQQ", 1, clock_id, wall + 5 * MS, 5 * MS)
    for time in (10 * MS, 20 * MS):
        data.sample(At(time, 0, 10), G)
    return saved(folder, data, name)


def second_recording(*paths):
    return [(one["ts"], one["err"]) for one in named("sample", *paths) if one["source"] == "b"]


@pytest.mark.parametrize(("clock_id", "name"), [(None, "local"), (1, "MONOTONIC"), (7, "BOOTTIME")])
def test_recordings_of_one_machine_on_one_clock_join(tmp_path, clock_id, name):
    paths = [on_clock(tmp_path, source, clock_id) for source in "ab"]
    assert second_recording(*paths) == [(10 * MS, 0), (20 * MS, 0)]
    assert f'"a/{name}"' in json.dumps(json.loads(run("clocks", "--json", *paths).stdout))


def test_the_default_clock_is_not_taken_for_monotonic(tmp_path):
    paths = [on_clock(tmp_path, "a", 1), on_clock(tmp_path, "b", None)]
    assert [err for _, err in second_recording(*paths)] == [None, None]
    assert "--same-clock" in run("print", *paths).stderr


def test_another_machine_is_not_joined_but_the_option_is_given(tmp_path):
    paths = [on_clock(tmp_path, "a", 1), on_clock(tmp_path, "b", 1, host="other")]
    assert [err for _, err in second_recording(*paths)] == [None, None]
    assert "--same-clock" in run("print", *paths).stderr


def test_the_wall_reference_relates_different_clocks(tmp_path):
    wall = 1_700_000_000 * 10**9
    paths = [on_clock(tmp_path, "a", 1, wall=wall), on_clock(tmp_path, "b", 7, wall=wall + 3 * MS)]
    found = second_recording(*paths)
    assert [ts for ts, _ in found] == [13 * MS, 23 * MS]
    assert all(0 < err < 50_000 for _, err in found)
    assert events(paths[0], "--reference", "a/REALTIME")[-1]["ts"] == wall + 20 * MS
