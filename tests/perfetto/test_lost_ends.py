"""A slice whose end may have been lost ends at the loss, and later slices do not lie inside it."""

import pytest
from data.samples import needs_duckdb
from meaning.test_tables import rows
from support import events, needs_perfetto_sql
from support.perfetto import (
    BEGIN,
    CLEARED,
    END,
    ERROR_STATS,
    atrace,
    ftrace,
    merged,
    packet,
    perfetto_sql,
    saved,
    track,
    track_event,
)

DROPPED = packet({42: 1}, flags=CLEARED)
LOSSES = {"dropped": DROPPED, "garbage": b"\xff" * 40}


def with_loss(loss):
    """Track 2 is another sequence's, and two sequences write to track 3."""
    return [
        *(track(uuid, f"track{uuid}", flags=CLEARED) for uuid in (1, 2, 3)),
        track_event(100, "outer", BEGIN, 1),
        track_event(110, "shared", BEGIN, 3),
        track_event(120, "visit", BEGIN, 3, sequence=2),
        track_event(130, None, END, 3, sequence=2),
        track_event(140, "other", BEGIN, 2, sequence=2),
        track_event(150, "inner", BEGIN, 1),
        loss,
        track_event(300, "later", BEGIN, 1),
        track_event(400, None, END, 1),
        track_event(500, None, END, 1),
        track_event(600, None, END, 3, sequence=2),
        track_event(700, None, END, 2, sequence=2),
    ]


# Thread 11 moves to CPU 0, whose buffer then overflows. Thread 12 stays on CPU 1.
OVERFLOW = [
    ftrace(1, [atrace(1000, 11, "B|10|moved"), atrace(1010, 12, "B|10|spared")]),
    ftrace(0, [atrace(1100, 11, "B|10|cut")]),
    ftrace(0, [atrace(1300, 11, "B|10|next"), atrace(1400, 11, "E|10")], {3: True}),
    ftrace(1, [atrace(1500, 11, "E|10"), atrace(1600, 12, "E|10")]),
]


def ends(found):
    return [
        (event["ts"], event["name"], *event["fields"])
        for event in found
        if event["context"]["type"] == "end"
    ]


@pytest.mark.parametrize("loss", LOSSES)
def test_the_merged_file_ends_them_at_the_next_event_of_their_sequence(tmp_path, loss):
    other = [(700, "other")] if loss == "dropped" else [(600, "other", "unfinished")]
    found = ends(events(merged(tmp_path, saved(tmp_path, *with_loss(LOSSES[loss])))))
    assert [(ts, mark) for ts, _, mark in found[1:3]] == [(300, "unfinished")] * 2
    assert found[3:5] == [(400, "later"), (500, "slice_end")]
    assert {(600, "shared"), *other} <= set(found)


def test_an_end_after_the_loss_does_not_take_the_name_of_a_slice_before_it(tmp_path):
    filler = [track_event(160, "x" * 200, track=2, sequence=2)] * 1000  # Another chunk.
    for loss in (DROPPED, b"".join([*filler, DROPPED])):
        found = events(saved(tmp_path, *with_loss(loss)), "--begin", 300, "--end", 500)
        assert ends(found) == [(400, "later"), (500, "slice_end")]


def test_a_window_after_the_loss_does_not_carry_them(tmp_path):
    output = merged(tmp_path, saved(tmp_path, *with_loss(DROPPED)), "--begin", 350)
    assert {event["name"] for event in events(output)} == {"shared", "other", "later", "slice_end"}


@needs_duckdb
@pytest.mark.parametrize("loss", LOSSES)
def test_in_the_table_they_have_no_duration_and_nothing_later_inside(tmp_path, loss):
    sql = "SELECT name, dur, depth FROM slices WHERE track = 'track1' ORDER BY ts"
    assert rows(sql, saved(tmp_path, *with_loss(LOSSES[loss]))) == [
        ("outer", None, 0),
        ("inner", None, 1),
        ("later", 100, 0),
    ]


@needs_duckdb
def test_an_overflow_cuts_all_slices_of_the_threads_that_began_one_on_its_cpu(tmp_path):
    sql = "SELECT name, dur, depth FROM slices ORDER BY ts"
    trace = saved(tmp_path, *OVERFLOW)
    wanted = [("moved", None, 0), ("spared", 590, 0), ("cut", None, 1), ("next", 100, 0)]
    assert rows(sql, trace) == wanted
    after = events(merged(tmp_path, trace, "--begin", 1350))
    assert [e["fields"]["buf"] for e in after if e["ts"] < 1350] == ["B|10|spared\n", "B|10|next\n"]


@needs_perfetto_sql
@pytest.mark.release_only
def test_the_trace_processor_finds_no_slice_inside_them(tmp_path):
    thread = {44: {1: 4, 2: 5, 6: 0}}
    legacy = [
        packet(thread, flags=CLEARED, sequence=3),
        track_event(800, "old", None, fields={6: {2: ord("B")}}, sequence=3),
        packet({42: 1, **thread}, flags=CLEARED, sequence=3),
        track_event(900, "new", None, fields={6: {2: ord("B")}}, sequence=3),
    ]
    errors, slices = perfetto_sql(
        merged(tmp_path, saved(tmp_path, *with_loss(DROPPED), *legacy, *OVERFLOW)),
        ERROR_STATS,
        "select name, dur, depth from slice where ts >= 140 order by ts",
    )
    assert {error["name"] for error in errors} <= {"ftrace_cpu_has_data_loss"}
    assert [tuple(row.values()) for row in slices] == [
        ("other", 560, 0),
        ("inner", 150, 1),
        ("later", 100, 0),
        ("old", 100, 0),
        ("new", -1, 0),
        ("moved", 299, 0),
        ("spared", 590, 0),
        ("cut", 199, 1),
        ("next", 100, 0),
    ]
