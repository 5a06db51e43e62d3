"""The Linux vocabulary, in each dialect and for each encoding of a task's state."""

import pytest
from data.samples import needs_duckdb
from meaning.test_tables import rows
from output.recording import Recording
from support import CORPUS, needs_corpus

pytestmark = needs_duckdb

VALID = CORPUS / "ctf" / "valid"


def modules(kernel, version):
    major, minor = version
    return Recording(
        tracer_name="lttng-modules", kernel_release=kernel, tracer_major=major, tracer_minor=minor
    )


def switch(log, time, out, state, into, cpu=0):
    log(time, "sched_switch", cpu, prev_tid=out, prev_state=state, next_tid=into)


@pytest.mark.parametrize(
    ("kernel", "version", "states", "expected"),
    [
        ("3.10.31", (2, 5), [64, 130, 512, 1024], ["dead", "blocked", "parked", "runnable"]),
        ("4.15.0", (2, 10), [128, 64], ["dead", "parked"]),
        ("4.15.0", (2, 11), [128, 1026, 258, 4096], ["dead", "idle", "blocked", "runnable"]),
        ("4.15.0", (2, 10), [128, 256], ["idle", "runnable"]),
        ("6.1.0", (2, 13), [128, 16, 32, 64], ["idle", "dead", "zombie", "parked"]),
    ],
)
def test_the_state_follows_the_kernel_the_modules_and_the_values(
    tmp_path, kernel, version, states, expected
):
    log = modules(kernel, version)
    switch(log, 0, 0, 0, 1)
    for tid, state in enumerate(states, 1):
        switch(log, 10 * tid, tid, state, tid + 1)
    sql = "SELECT end_state FROM sched WHERE dur IS NOT NULL ORDER BY ts"
    assert [state for (state,) in rows(sql, log.write(tmp_path / "t"))] == expected


def test_a_thread_that_runs_again_was_not_dead(tmp_path):
    log = modules("4.19.0", (2, 10))
    for time, (out, state, into) in enumerate([(0, 0, 7), (7, 128, 0), (0, 0, 7), (7, 128, 0)]):
        switch(log, time, out, state, into)
    assert rows("SELECT end_state FROM sched", log.write(tmp_path / "t")) == [("idle",)] * 2


@pytest.mark.parametrize(("version", "prio"), [((2, 5), 120), ((2, 6), 20)])
def test_the_priority_of_a_wake_up(tmp_path, version, prio):
    log = modules("3.10.0", version)
    log(10, "sched_wakeup", tid=7, prio=prio)
    switch(log, 20, 0, 0, 7)
    assert rows("SELECT priority FROM sched", log.write(tmp_path / "t")) == [(120,)]


@pytest.mark.parametrize("dialect", ["lttng", "ftrace", "converted perf"])
def test_every_dialect_gives_the_same_states(tmp_path, dialect):
    log = Recording()
    tid = "tid" if dialect == "lttng" else "pid"

    def sched(time, name, running, **fields):
        fields = {key.replace("TID", tid): value for key, value in fields.items()}
        if dialect == "converted perf":
            log(time, f"sched:{name}", perf_tid=running, **fields)
        else:
            log(time, name, **fields)

    sched(10, "sched_switch", 5, prev_TID=5, prev_state=1, next_TID=6)
    sched(20, "sched_waking", 6, TID=5)
    sched(35, "sched_switch", 6, prev_TID=6, prev_state=0, next_TID=5)
    sql = """SELECT ts, s.tid, state, waker.tid AS waker FROM thread_states s
        LEFT JOIN threads waker ON waker.thread_id = waker_id ORDER BY ALL"""
    assert rows(sql, log.write(tmp_path / "t")) == [
        (10, 5, "sleeping", None),
        (10, 6, "running", None),
        (20, 5, "runnable", 6),
        (35, 5, "running", None),
        (35, 6, "runnable", None),
    ]


def test_a_stay_whose_switch_was_lost_has_no_bound(tmp_path):
    log = Recording()
    switch(log, 10, 0, 0, 5)
    switch(log, 90, 6, 1, 0)
    sql = "SELECT tid, err, end_state FROM sched ORDER BY ts"
    assert rows(sql, log.write(tmp_path / "t")) == [(5, None, "unknown"), (6, None, "sleeping")]


def test_two_tracers_of_one_machine_count_a_switch_once(tmp_path):
    traces = []
    for delay in (0, 1):
        log = Recording(hostname="box")
        switch(log, 10 + delay, 0, 0, 5)
        switch(log, 50 + delay, 5, 1, 0)
        traces.append(log.write(tmp_path / f"t{delay}"))
    assert rows("SELECT ts, dur FROM sched", *traces) == [(10, 40)]


@needs_corpus
def test_threads_that_exit_under_old_modules_are_dead():
    sql = "SELECT count(*) FROM thread_states WHERE state = 'dead'"
    assert rows(sql, VALID / "bt-lttng-tracefile-rotation") == [(6,)]
