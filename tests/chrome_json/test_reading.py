"""What is read of a Chrome JSON file, however it was written or hurt."""

import json

import pytest
from chrome_json.traces import as_object, busy, event, saved
from support import events, run


def lines(trace_events, between=",\n"):
    return between.join(map(json.dumps, trace_events))


def test_a_complete_event_is_a_begin_and_an_end(tmp_path):
    args = {"n": -1, "big": 2**64 - 1, "x": 0.5, "on": True, "s": 'é"\n😀', "o": {"a": [1, None]}}
    begin, end = events(saved(tmp_path, [event("X", 1, cat="c", dur=2, tts=5, tdur=1, args=args)]))
    context = {"pid": 1, "tid": 2, "phase": "X", "category": "c", "dur": 2000}
    assert (begin["ts"], begin["name"], begin["fields"]) == (1000, "work", args)
    assert begin["context"] == {"type": "begin", **context, "thread_time": 5000}
    assert (end["ts"], end["name"], end["fields"]) == (3000, "work", {})
    assert end["context"] == {"type": "end", **context, "thread_time": 6000}


def test_times_keep_every_nanosecond(tmp_path):
    written = {
        "-1.5": -1500,
        "1e-4": 0,
        "1.0999999999": 1100,
        '"2.001"': 2001,
        "1.25E+3": 1_250_000,
        "1712195495406752.769": 1712195495406752769,
    }
    text = "[" + ",".join(f'{{"ph":"i","ts":{ts}}}' for ts in reversed(written)) + "]"
    assert [event["ts"] for event in events(saved(tmp_path, text))] == list(written.values())


@pytest.mark.parametrize(
    "form",
    [
        lambda all: json.dumps(all, indent=2),
        lambda all: f"[\n{lines(all)},\n",
        lambda all: f"[{{}},{lines(all)},{{}}]",
        lambda all: f"[{lines(all[:9])}]\n[{lines(all[9:])}]",
        lambda all: lines(all, "\n"),
        lambda all: "\ufeff" + as_object(all).replace("\n", "\r\n"),
        lambda all: json.dumps({"note": '"traceEvents":[' * 9000, "traceEvents": all, "z": [{}]}),
    ],
)
def test_every_form_gives_the_same_events(tmp_path, form):
    expected = events(saved(tmp_path, busy(3)))
    assert events(saved(tmp_path, form(list(busy(3)))), "--strict") == expected


def test_events_inside_arguments_are_not_taken_for_events(tmp_path):
    # Each is larger than a chunk, so the scan's guesses at where events begin are all wrong.
    inner = [event("i", 0, "inner")] * 6000
    outer = [event("i", n, "outer", args={"inner": inner}) for n in range(3)]
    found = events(saved(tmp_path, json.dumps({"traceEvents": outer, "more": inner})), "--strict")
    assert [(e["name"], len(e["fields"]["inner"])) for e in found] == [("outer", 6000)] * 3


def test_what_is_not_strict_json_comes_out_as_strict_json(tmp_path):
    text = b'[{"ph":"i","ts":1,"args":{"a":[NaN,1.,"\xff\\ud800\\q",],"p":"C:\\dir",}}]'
    (found,) = events(saved(tmp_path, text), "--strict")
    assert found["fields"] == {"a": ["NaN", 1, "\ufffd\ufffd\\q"], "p": "C:\\dir"}


def test_ids_may_be_numbers_or_text(tmp_path):
    ids = [{"id": 31}, {"id": "0x1F"}, {"id2": {"local": "31"}}, {"id": "job-7"}]
    found = events(
        saved(tmp_path, [event("n", n, pid="7", tid=8.0, **id) for n, id in enumerate(ids)])
    )
    assert [e["context"]["async_id"] for e in found] == [31, 31, 31, "job-7"]
    assert {(e["context"]["pid"], e["context"]["tid"]) for e in found} == {(7, 8)}


def test_an_event_with_no_time_is_kept(tmp_path):
    trace = saved(tmp_path, [event("i", 1), event("i", 1_700_000_000_000_000_000)])
    assert [event["ts"] for event in events(trace)] == [None, 1000]
    assert "nanoseconds" in run("check", trace).stderr


def test_a_file_cut_anywhere_gives_its_whole_events(tmp_path):
    text = as_object([event("i", n, args={"on": True}) for n in range(2)])
    second, end = text.rindex('{"ph"'), text.index("\n]")
    for size in [second, second + 3, end - 4, end - 1, end, end + 6]:
        trace = saved(tmp_path, text[:size])
        names = [event["name"] for event in events(trace, synthetic=True)]
        assert names == ["work"] * (1 + (size >= end)) + ["tracebraid:gap"]
        assert "the file ends" in run("check", trace, status=1).stderr


@pytest.mark.parametrize("bad", ['{"ph":"i","name":"a,"ts":1}', '{"args":' + "[" * 9000, "\0" * 99])
def test_a_bad_event_costs_only_itself(tmp_path, bad):
    before = f"[{lines([event('i', 1)])},\n"
    trace = saved(tmp_path, f"{before}{bad},\n{lines([event('i', 2)])}]")
    assert [e["name"] for e in events(trace, synthetic=True)] == ["work", "tracebraid:gap", "work"]
    assert f"offset {len(before)}:" in run("check", trace, status=1).stderr


def test_events_that_are_not_read_are_named(tmp_path):
    trace = saved(tmp_path, json.dumps({"traceEvents": [], "systemTraceEvents": "# tracer: nop"}))
    assert "systemTraceEvents" in run("check", trace).stderr


def test_files_with_dates_meet_by_their_wall_clocks(tmp_path):
    based = {"traceEvents": [event("i", 7)], "baseTimeNanoseconds": 1_700_000_000 * 10**9}
    dated = saved(tmp_path, [event("i", 1_700_000_000 * 10**6 + 2)], "dated.json")
    first, second = events(dated, saved(tmp_path, json.dumps(based)))
    assert (second["ts"] - first["ts"], second["err"]) == (5000, None)


@pytest.mark.release_only
def test_names_beyond_the_limit_become_a_field(tmp_path):
    text = "[" + ",".join(f'{{"ph":"i","ts":{n},"name":"n{n}"}}' for n in range(200_002))
    found = events(saved(tmp_path, text), "--begin", 199_999_000)
    assert [(event["name"], event["fields"]) for event in found] == [
        ("n199999", {}),
        ("track_event", {"name": "n200000"}),
        ("track_event", {"name": "n200001"}),
    ]
