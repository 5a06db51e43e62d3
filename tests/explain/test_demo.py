"""The example that `./dev demo` explains, in every form that an explanation takes."""

import re

import pytest
from data.samples import DEMO, needs_duckdb, query
from explain.incidents import explain, spent
from support import events, needs_perfetto_sql, run
from support.perfetto import perfetto_sql

EPISODES = ("--from", "request(id)", "--to", "done(id)")
CAMERA, MOTOR = "cpu_0, VM 1, context 0x4b001", "cpu_0, VM 2, context 0x21f02"


@pytest.fixture(scope="module")
def answer():
    return explain(DEMO, *EPISODES)


def test_the_causes_are_those_that_make_demo_planted(answer):
    found = {
        (cause["source"], cause["thread"], cause["state"], cause["by"]): sorted(
            answer["episodes"][number]["key"]["id"] for number in cause["episodes"]
        )
        for cause in answer["summary"]["causes"]
    }
    assert found == {
        ("mcu", "control", "preempted", "flash"): [7, 19, 31, 44],
        ("soc", CAMERA, "preempted", MOTOR): [14, 38],
        ("host", "client", "preempted", "backup"): [26],
    }


def test_every_request_goes_through_the_traced_core_and_blames_no_bystander(answer):
    assert len(answer["episodes"]) == 50
    for episode in answer["episodes"]:
        functions = {name for source, name in spent(episode, "source", "slice") if source == "soc"}
        assert {"camera_job", "camera_sort", "camera_crc"} <= functions
        threads = {thread for (thread,) in spent(episode, "thread")}
        assert threads == {"client", CAMERA, "control", None}
        assert spent(episode, "state")["unknown",] == 0


def test_the_text_begins_with_the_answer_and_ends_with_a_window_on_the_worst(answer):
    lines = run("explain", DEMO, *EPISODES).stdout.splitlines()
    assert lines[0].startswith("7 of 50 episodes from request(id) to done(id) were slow")
    assert re.match(r"  4 episodes lost .* on mcu: `control` was ready, but `flash` had", lines[4])
    window = re.fullmatch(r"  tracebraid view .* (--begin=\d+) (--end=\d+)", lines[-1]).groups()
    worst = answer["episodes"][answer["summary"]["worst"]]
    edges = events(DEMO, *window, "--event", "request", "--event", "done")
    assert [edge["ts"] for edge in edges] == [worst["ts"], worst["ts"] + worst["dur"]]


@needs_duckdb
@pytest.mark.slow
def test_the_table_has_the_steps_of_the_json(answer):
    keys = ("ts", "dur", "err", "source", "thread", "state", "by", "slice")
    rows = query("FROM paths ORDER BY episode, ts", DEMO, *EPISODES)
    assert [(row["episode"], *map(row.get, keys)) for row in rows] == [
        (number, *map(step.get, keys))
        for number, episode in enumerate(answer["episodes"])
        for step in episode["path"]
    ]


@needs_perfetto_sql
@pytest.mark.release_only
def test_a_merged_trace_has_the_path_whole_and_by_source(answer, tmp_path):
    worst = answer["episodes"][answer["summary"]["worst"]]
    window = (f"--begin={worst['ts']}", f"--end={worst['ts'] + worst['dur']}")
    run("merge", DEMO, *EPISODES, *window, "-o", tmp_path / "cut.pftrace")
    sql = """
        SELECT t.name AS track, s.depth, s.ts, s.dur,
               (SELECT count(*) FROM flow WHERE slice_in = s.id) AS arrows
        FROM slice s JOIN track t ON t.id = s.track_id
        WHERE s.category IN ('tracebraid:path', 'tracebraid:visit') ORDER BY s.ts"""
    [rows] = perfetto_sql(tmp_path / "cut.pftrace", sql)

    def times(track):
        return [
            (row["ts"], row["dur"]) for row in rows if (row["track"], row["depth"]) == (track, 1)
        ]

    assert times("Critical path") == [(step["ts"], step["dur"]) for step in worst["path"]]
    for source in ("host", "soc", "mcu"):
        own = (s for s in worst["path"] if s["source"] == source and s["state"] != "message")
        assert times(f"Device State: {source}") == [(step["ts"], step["dur"]) for step in own]
    visits = [row for row in rows if row["depth"] == 0 and row["track"] != "Critical path"]
    assert [(row["track"].split()[-1], row["arrows"]) for row in visits] == [
        *(("host", 0), ("soc", 1), ("host", 1), ("mcu", 1), ("host", 1))
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--from", "reqest(id)", "--to", "done(id)"), ["--from", "request"]),
        (("--from", "request(idd)", "--to", "done(id)"), ["--from", "idd", "id"]),
        (("--from", "request(id)", "--to", "host/don(id)"), ["--to", "done"]),
        (("--from", "done(id)", "--to", "request(id)"), ["order of --from and --to"]),
        (("--from", "request(id)", "--to", "done()"), ["same number of keys"]),
        (("--from", "request(id)"), ["both --from"]),
        (("--slice", "camera_jbo"), ["camera_job"]),
    ],
)
def test_a_wrong_episode_says_what_is_near(options, words):
    message = run("explain", DEMO, *options, status=2).stderr
    assert all(re.search(rf"(?<!\w){re.escape(word)}\b", message) for word in words), message
