"""The text of trace, trace_pipe, trace-cmd report and systrace."""

import json

import pytest
from ftrace import texts
from ftrace.recordings import Dat, as_text, busy, marker, saved
from support import events, run
from support.tables import rows


def essence(*arguments):
    """What text and trace.dat have in common."""
    found = events(*arguments)
    for event in found:
        if event["name"] == "print":
            event["fields"] = {"buf": event["fields"]["buf"].rstrip("\n")}
    return [
        (e["ts"], e["name"], e["context"]["cpu"], e["context"]["tid"], e["fields"]) for e in found
    ]


@pytest.mark.parametrize(
    "columns",
    [
        "{task:>16}-{tid:<5} [{cpu:03}] {time:>12}: ",
        "{task:>16}-{tid:<7} [{cpu:03}] dNh2. {time:>12}: ",
        "{task}-{tid} (-------) [{cpu:03}] d..2 {time}: ",
        "{task:>16}-{tid:<7} (     10) [{cpu:03}] ..... {time}000: ",
        "wifi: {task:>16}-{tid:<5} [{cpu:03}] {time}: ",
        "{task:>8}-{tid:<7} {cpu:3}dNh2. {time}: ",
    ],
)
def test_every_choice_of_columns_gives_the_events_of_the_binary_file(tmp_path, columns):
    recorded = busy(4)
    text = saved(tmp_path, as_text(recorded, columns))
    assert essence(text) == essence(saved(tmp_path, Dat().of(recorded), "trace.dat"))
    assert events(text)[0]["stream"] == ("wifi/cpu0" if "wifi" in columns else "cpu0")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n").rstrip(),
        lambda text: "capturing trace... done\nTRACE:\n" + text,
        lambda text: text.removeprefix("# tracer: nop\n#\n"),
        lambda text: (
            "<!DOCTYPE html>\n<title>Android System Trace</title>\n<script>\n"
            f"a-1 [000] 1.0: no: event\n</script><script>\n{text}  </script>\n</html>\n"
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_events(tmp_path, change):
    text = as_text(busy(2))
    expected = essence(saved(tmp_path, text))
    assert essence(saved(tmp_path, change(text)), "--strict") == expected


def test_fields_have_the_kernels_names_and_numbers_however_they_are_spelt(tmp_path):
    lines = "".join(f"a-1 [000] 1.000001: {text}\n" for text, _, _ in texts.SPELLINGS)
    found = [(event["name"], event["fields"]) for event in events(saved(tmp_path, lines))]
    assert found == [(name, fields) for _, name, fields in texts.SPELLINGS]


def test_threads_have_the_names_and_processes_of_their_lines(tmp_path):
    text = "  Web Content-12 (   10) [000] 1.0: a: x=1\n  <...>-13 (   10) [000] 1.1: a: x=1\n"
    found = rows("select pid, tid, name from threads order by tid", saved(tmp_path, text))
    assert found == [(10, 12, "Web Content"), (10, 13, None)]


def test_a_function_graph_becomes_slices_on_the_threads_that_ran(tmp_path):
    trace = saved(tmp_path, texts.GRAPH)
    sql = """select s.name, ts - 7000000000, dur, tid from slices s join threads using (thread_id)
             where s.name != 'marked' order by ts"""
    assert rows(sql, trace) == [
        ("vfs_read", 10_000, 40_000, 10),
        ("rw_verify_area", 11_000, 0, 10),  # The next line is no later.
        ("schedule", 12_000, 30_000, 10),
        ("kfree", 20_000, 2250, 11),
    ]
    names = [event["name"].removeprefix("funcgraph_") for event in events(trace)]
    assert names == ["entry", "entry", "print", "entry", "entry", "cpu_idle", "exit", "exit"]


def test_a_graph_with_its_task_and_flags_and_without_times(tmp_path):
    text = "# tracer: function_graph\n 0)  (sd-pam)-7  |  d..1. |   0.541 us    |    kfree();\n"
    trace = saved(tmp_path, text)
    (event,) = events(trace)
    assert (event["ts"], event["context"]) == (None, {"cpu": 0, "tid": 7})
    assert event["fields"] == {"func": "kfree", "depth": 1, "duration": 541}
    assert "funcgraph-abstime" in run("check", trace).stderr


def test_stacks_and_markers_take_several_lines_and_losses_are_gaps(tmp_path):
    found = events(saved(tmp_path, texts.STACKS), synthetic=True)
    gaps = [(e["stream"], e["fields"]["lost_events"]) for e in found if "gap" in e["name"]]
    assert gaps == [("cpu1", 31), ("cpu0", 0)]
    assert [event["fields"] for event in found if "gap" not in event["name"]] == [
        {"caller": ["schedule", "vfs_read"]},
        {"buf": "two\nlines"},
        {"caller": ["schedule (ffffffff81000000)"]},
    ]


@pytest.mark.parametrize("last", ["sched_switch: prev_comm=a prev_p", "sched_switch: "])
def test_a_cut_line_is_no_event(tmp_path, last):
    text = as_text(busy(1))
    trace = saved(tmp_path, f"{text}a-1 [000] 6.000000: {last}")
    *kept, gap = events(trace, synthetic=True)
    assert (len(kept), gap["name"]) == (14, "tracebraid:gap")
    assert (
        f"offset {len(text)}: the file ends inside a line" in run("check", trace, status=1).stderr
    )


def test_a_line_beyond_the_limit_is_skipped(tmp_path):
    text = as_text([marker(1000, "a"), marker(2000, "x" * 3_000_000), marker(3000, "b")])
    trace = saved(tmp_path, text)
    assert [event["fields"]["buf"] for event in events(trace)] == ["a", "b"]
    assert "more than 1048576 bytes" in run("check", trace, status=1).stderr


def test_sync_markers_relate_the_trace_to_monotonic_and_the_wall_clock(tmp_path):
    lines = [
        marker(5_000_000_000, "trace_event_clock_sync: parent_ts=3.000001"),
        marker(5_000_010_000, "trace_event_clock_sync: realtime_ts=1700000000123"),
    ]
    trace = f"t={saved(tmp_path, as_text(lines))}"
    assert events(trace, "--reference", "t/MONOTONIC")[0]["ts"] == pytest.approx(
        3_000_001_000, abs=2000
    )
    wall = events(trace, "--reference", "t/REALTIME")[1]
    assert abs(wall["ts"] - 1_700_000_000_123_500_000) <= wall["err"] <= 2_100_000


def test_the_bound_covers_a_marker_that_was_rounded_to_a_float(tmp_path):
    # 200000.007 as a float is 200000.0.
    text = as_text([marker(5_000_000_000, "trace_event_clock_sync: parent_ts=200000.000000")])
    (event,) = events(f"t={saved(tmp_path, text)}", "--reference", "t/MONOTONIC")
    for truth in (199_999_993_000_000, 200_000_007_000_000):
        assert abs(event["ts"] - truth) <= event["err"]


def test_the_user_may_state_the_clock(tmp_path):
    trace = f"t={saved(tmp_path, as_text(busy(1)))}"
    info = json.loads(run("info", "--json", trace, "--trace-clock", "t=boot").stdout)
    assert [clock["name"] for clock in info["sources"][0]["clocks"]] == ["BOOTTIME"]
    assert "mono_raw" in run("info", trace, "--trace-clock", "t=wall", status=2).stderr
