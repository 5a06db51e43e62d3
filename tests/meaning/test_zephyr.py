"""Zephyr's events, as its kernel and its CTF back end emit them."""

import pytest
from data.samples import needs_duckdb
from meaning.test_tables import rows
from output.recording import Recording
from support import CORPUS, needs_corpus

pytestmark = needs_duckdb

STATES = "SELECT ts, state FROM thread_states WHERE thread = 'a' ORDER BY ts"


class Board(Recording):
    def __init__(self, first):
        super().__init__()
        self.running = first
        self.on(0, "thread_switched_in", first)

    def on(self, time, event, thread):
        self(time, event, thread_id=sum(thread.encode()), name=thread)

    def switch(self, time, thread):
        self.on(time, "thread_switched_out", self.running)
        self.on(time + 1, "thread_switched_in", thread)
        self.running = thread


@pytest.mark.parametrize(("between", "state"), [("idle", "sleeping"), ("c", "runnable")])
def test_a_thread_is_not_ready_while_the_cpu_idles(tmp_path, between, state):
    board = Board("a")
    board.switch(10, "b")
    board.switch(20, between)
    board.switch(30, "a")
    trace = board.write(tmp_path / "t")
    assert rows(STATES, trace) == [(0, "running"), (10, state), (31, "running")]
    assert rows("SELECT count(*) FROM sched WHERE thread = 'idle'", trace) == [(0,)]


def test_a_thread_that_is_woken_had_slept(tmp_path):
    board = Board("a")
    board.switch(10, "b")
    board.on(20, "thread_sched_ready", "a")
    board.switch(30, "a")
    states = [(0, "running"), (10, "sleeping"), (20, "runnable"), (31, "running")]
    assert rows(STATES, board.write(tmp_path / "t")) == states


@pytest.mark.parametrize("call", ["condvar_signal", "queue_queue_insert", "queue_insert"])
def test_a_call_that_wakes_another_thread_does_not_put_its_own_to_sleep(tmp_path, call):
    board = Board("a")
    board(5, f"{call}_blocking", id=9)
    board.switch(10, "b")
    board.switch(20, "a")
    assert rows(STATES, board.write(tmp_path / "t"))[1] == (10, "runnable")


def test_a_give_wakes_the_one_thread_that_waits(tmp_path):
    board = Board("a")
    board(5, "semaphore_take_blocking", id=9)
    board.switch(10, "b")
    for time, semaphore in [(15, 8), (20, 9)]:
        board(time, "semaphore_give_enter", id=semaphore)
        board(time + 2, "semaphore_give_exit", id=semaphore)
    board.switch(30, "a")
    states = [(0, "running"), (10, "sleeping"), (22, "runnable"), (31, "running")]
    assert rows(STATES, board.write(tmp_path / "t")) == states


@pytest.mark.parametrize("event", ["gpio_fire_callbacks_enter", "any_other_enter"])
def test_nothing_outlasts_its_interrupt(tmp_path, event):
    board = Board("a")
    for time, name in enumerate(["isr_enter", event, "isr_exit", "job_begin", "job_end"], 10):
        board(time, name)
    sql = "SELECT name, track, dur FROM slices ORDER BY ts"
    expected = [("isr", "CPU 0 interrupts", 2), ("job", "a 1001", 1)]
    assert rows(sql, board.write(tmp_path / "t")) == expected


def test_an_accept_ends_with_the_new_socket(tmp_path):
    board = Board("a")
    board(10, "socket_accept_enter", id=3)
    board(25, "socket_accept_exit", id=4)
    assert rows("SELECT name, dur FROM slices", board.write(tmp_path / "t")) == [
        ("socket_accept", 15)
    ]


@needs_corpus
def test_the_threads_of_the_synchronization_sample_mostly_sleep():
    sql = "SELECT max(dur) FROM thread_states WHERE state = 'runnable'"
    [(longest,)] = rows(sql, CORPUS / "ctf/valid/zephyr-threads-2")
    assert 0 < longest < 5_000_000
