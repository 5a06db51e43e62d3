"""Files that were joined with `cat` keep their own sequences, tracks, flows and clocks."""

import gzip

import pytest
from support import events, needs_perfetto_sql, run
from support.perfetto import (
    BEGIN,
    BOOTTIME,
    CLEARED,
    END,
    ERROR_STATS,
    NEEDS_STATE,
    REALTIME,
    compact_sched,
    merged,
    packet,
    perfetto_sql,
    saved,
    snapshot,
    track,
    track_event,
)

SECOND = 1_000_000_000
WALL = 1_700_000_000 * SECOND


def program(name, pid, start):
    """Three slices of 600 ns that a flow links, with the same ids in every program."""
    thread = {60: {1: 7, 4: {1: pid, 2: pid, 5: name}}, 12: {2: {1: 1, 2: f"{name}_job"}}}
    packets = [packet(thread, flags=CLEARED)]
    for ts in range(start, start + 3000, 1000):
        packets.append(track_event(ts, None, BEGIN, 7, fields={10: 1, 36: 1}, flags=NEEDS_STATE))
        packets.append(track_event(ts + 600, None, END, 7, flags=NEEDS_STATE))
    return b"".join(packets)


def session(boot, now, *packets):
    """As the tracing service begins a trace."""
    head = [snapshot({BOOTTIME: now, REALTIME: boot + now}), packet({33: {3: 1000}})]
    return b"".join([*head, *packets])


PROGRAMS = [("alpha", 10, 10_000), ("beta", 20, 10_300), ("gamma", 30, 10_100)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("model", ["fit", "perfetto"])
def test_each_program_keeps_its_thread_and_its_times(tmp_path, pack, model):
    trace = saved(tmp_path, *(pack(program(*each)) for each in PROGRAMS))
    assert run("check", trace).stderr.count("another trace begins here") == 2
    wanted = sorted(
        (start + 1000 * job + edge, f"{name}_job", name, pid)
        for name, pid, start in PROGRAMS
        for job in range(3)
        for edge in (0, 600)
    )
    output = merged(tmp_path, trace, "--clock-model", model)
    for found in (events(trace, "--clock-model", model), events(output)):
        assert [
            (e["ts"], e["name"], e["context"]["track"], e["context"]["tid"]) for e in found
        ] == wanted
    assert not run("check", output).stderr


def test_tracks_that_differ_only_in_name_are_told_apart(tmp_path):
    def script(name):
        return [track(1, name), track_event(10, "a", BEGIN, 1), track_event(20, None, END, 1)]

    found = events(saved(tmp_path, *script("one"), *script("two")))
    assert [event["context"]["track"] for event in found] == ["one", "two", "one", "two"]


@pytest.mark.parametrize(
    ("packets", "warning"),
    [
        ([track_event(2, "a", BEGIN, 1), track(1, "renamed"), track_event(3, None, END, 1)], ""),
        ([track(1, "renamed"), track_event(3, "a", track=1), track_event(4, "b", track=2)], ""),
        ([track(1, "renamed")], ""),
        ([track(1, "child", {5: 2}), track_event(4, "b", track=2)], "have the uuid 1"),
    ],
)
def test_one_trace_that_describes_a_track_again_stays_one(tmp_path, packets, warning):
    trace = saved(
        tmp_path, track(1, "one"), track(2, "two"), track_event(1, "a", track=1), *packets
    )
    assert {event["stream"] for event in events(trace)} == {"sequence1"}
    problems = run("check", trace).stderr
    assert warning in problems if warning else not problems


def test_a_second_session_does_not_inherit_the_running_task(tmp_path):
    sessions = [session(WALL, now, compact_sched(0, [(now, 11, "a")])) for now in (100, 900)]
    found = events(saved(tmp_path, *sessions))
    assert [(e["ts"], e["err"], "prev_pid" in e["fields"]) for e in found] == [
        (100, 0, False),
        (900, 0, False),
    ]


def test_a_session_from_another_boot_is_placed_by_its_wall_clock(tmp_path):
    boots = [(WALL, 50 * SECOND), (WALL + 100 * SECOND, 5 * SECOND)]
    trace = saved(tmp_path, *(session(boot, now, track_event(now, "e")) for boot, now in boots))
    assert [(e["ts"], e["err"]) for e in events(trace)] == [(50 * SECOND, 0), (105 * SECOND, None)]
    assert "from another boot" in run("check", trace).stderr


@needs_perfetto_sql
@pytest.mark.release_only
def test_the_trace_processor_sees_each_program_in_the_merged_file(tmp_path):
    errors, slices, flows = perfetto_sql(
        merged(tmp_path, saved(tmp_path, *(program(*each) for each in PROGRAMS))),
        ERROR_STATS,
        """select thread.name as thread, slice.name, dur, count(*) as n from slice
            join thread_track t on t.id = track_id join thread using (utid) group by 1, 2, 3""",
        """select b.ts - a.ts as apart, count(*) as n from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in group by 1""",
    )
    assert not errors
    assert [tuple(row.values()) for row in slices] == [
        (name, f"{name}_job", 600, 3) for name, _, _ in PROGRAMS
    ]
    assert flows == [{"apart": 1000, "n": 6}]
