"""Paths in traces that others recorded, each against the raw events that it rests on."""

from itertools import groupby

import pytest
from explain.incidents import explain, spent, steps
from support import CORPUS, events, needs_corpus

pytestmark = [needs_corpus, pytest.mark.release_only]


def window_of(episode):
    return f"--begin={episode['ts']}", f"--end={episode['ts'] + episode['dur']}"


def step_at(episode, time):
    return next(step for step in episode["path"] if step["ts"] + step["dur"] > time)


def test_an_android_application_starts_through_binder_and_sleeps():
    """The application of this benchmark sleeps for 100 ms as it is created. Meanwhile an animation
    runs, on threads that also end the launch, and is not to blame."""
    trace = CORPUS / "perfetto/real/android-startup-api32.pftrace"
    [launch] = explain(trace, "--slice", "launching: *")["episodes"]
    raw = events(trace, *window_of(launch))
    marks = [event for event in raw if event["name"] == "print"]
    app = next(e for e in marks if e["fields"]["buf"].strip().endswith("|sleep"))["context"]["tid"]

    def times(name, **fields):
        return [e["ts"] for e in raw if e["name"] == name and fields.items() <= e["fields"].items()]

    wakes = times("sched_waking", pid=app)
    naps = (
        (out, min(wake for wake in wakes if wake > out))
        for out in times("sched_switch", prev_pid=app, prev_state=1)  # Not a preemption.
        if out < wakes[-1]
    )
    begin, end = max(naps, key=lambda nap: nap[1] - nap[0])
    longest = max(launch["path"], key=lambda step: step["dur"])
    assert (longest["tid"], longest["state"], longest["slice"]) == (app, "sleeping", "sleep")
    assert (longest["ts"], longest["dur"]) == (begin, end - begin)
    assert 100e6 <= end - begin < 101e6

    # From then to its first frame, each call that it waits for is followed to the thread that
    # serves it.
    calls = {
        event["fields"]["debug_id"]
        for event in raw
        if event["name"] == "binder_transaction"
        and event["context"]["tid"] == app
        and event["fields"]["flags"] & 1 == 0  # Not one-way.
        and end < event["ts"] < end + 10e6
    }
    served = [
        event
        for event in raw
        if event["name"] == "binder_transaction_received" and event["fields"]["debug_id"] in calls
    ]
    assert len(served) == len(calls) > 3
    assert [step_at(launch, event["ts"])["tid"] for event in served] == [
        event["context"]["tid"] for event in served
    ]


def test_a_chain_of_ros2_callbacks_follows_its_messages():
    trace = CORPUS / "ctf/valid/tc-ros2"
    edges = ("--from=ros2:callback_start(procname=source)", "--to=ros2:callback_end(procname=sink)")
    episodes = explain(trace, *edges, "--begin=+1s", "--end=+1.2s")["episodes"]
    raw = events(trace, "--begin=+1s", "--end=+1.3s", "--event=dds:write", "--event=ros2:rmw_take")
    assert len(episodes) == 40
    for episode in episodes:
        threads = [thread for _, thread in steps(episode, "thread")]
        assert threads == ["source", "sync_one_to_one", "sink"]
        flights = [step for step in episode["path"] if step["state"] == "message"]
        assert len(flights) == 2
        for flight in flights:
            [write] = (e for e in raw if e["name"] == "dds:write" and e["ts"] == flight["ts"])
            stamp = write["fields"]["timestamp"]
            [take] = (e for e in raw if e["fields"].get("source_timestamp") == stamp)
            assert take["context"]["vtid"] == flight["tid"]
            assert flight["ts"] + flight["dur"] <= take["ts"]
            assert step_at(episode, take["ts"])["slice"] == "ros2:rclcpp_executor_execute"


def test_a_join_waits_for_the_thread_that_it_names():
    """`pthread_join` waits on a futex whose value is the id of the thread. Several threads of one
    name exit at once, and only that one is to blame."""
    trace = CORPUS / "ctf/valid/tc-kernel-many-threads"
    window = ("--begin=1457113583107000000", "--end=1457113583110000000")
    entries = {e["ts"]: e for e in events(trace, *window, "--event=syscall_entry_futex")}
    joins = [
        episode
        for episode in explain(trace, "--slice=sys_futex", *window)["episodes"]
        if spent(episode, "waiter")["multithread",]
    ]
    assert len(joins) > 20
    for join in joins:
        tids = [tid for tid, _ in groupby(step["tid"] for step in join["path"])]
        assert tids[-2:] == [entries[join["ts"]]["fields"]["val"], tids[0]]

    # From the switch out to `sched_waking`, and from there to the switch in.
    [one] = (join for join in joins if join["ts"] == 1457113583107813773)
    assert steps(one, "tid", "state") == [
        (979, 2673, "running"),
        (15791, 8405, "running"),
        (1571, 2673, "preempted"),
        (559, 2673, "running"),
    ]
