"""The example with a host, a UART log, a pin and a capture, against its true times."""

import json

import pytest
from output.viewer import ask
from support import ROOT, needs_perfetto_sql, run, sweep, workload

EXAMPLE = ROOT / "examples" / "bench"
BOUNDS = {"host": 0, "cable": 40_000, "board": 200_000, "analyser": 300_000}


def assert_sound(folder):
    timeline = run("print", "--format", "jsonl", folder / "rig.toml")
    assert timeline.stderr == ""
    rows = json.loads(workload("score", folder, "--json", input=timeline.stdout))["rows"]
    for source, bound in BOUNDS.items():
        row = rows[source]
        assert (row["covered"], row["unbounded"]) == (1, 0) and row["bound_p50"] <= bound, source


def test_the_example_is_what_its_script_makes_and_every_bound_holds(tmp_path):
    workload("make-bench", tmp_path)
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert path.read_bytes() == (EXAMPLE / path.relative_to(tmp_path)).read_bytes(), path.name
    assert_sound(EXAMPLE)


@pytest.mark.parametrize("seed", sweep(range(2, 12), 1))
@pytest.mark.slow
def test_other_seeds(tmp_path, seed):
    workload("make-bench", tmp_path, "--seed", seed, "--seconds", 20)
    assert_sound(tmp_path)


@needs_perfetto_sql
@pytest.mark.release_only
def test_perfetto_shows_lines_levels_counters_and_arrows(tmp_path):
    assert run("merge", EXAMPLE / "rig.toml", "-o", tmp_path / "bench.pftrace").stderr == ""
    log = (EXAMPLE / "uart.log").read_text()
    counts = ask(
        tmp_path / "bench.pftrace",
        "select count() as n from android_logs",
        "select count() as n from slice where name = 'sampling' and dur > 0",
        "select count() as n from counter join track t on t.id = track_id where name glob 'temp*'",
        "select count() >= 4 * (select count() from slice where name = 'sampling') as n from flow",
    )
    requests = log.count("request")
    assert [rows[0]["n"] for rows in counts] == [log.count("\n"), requests, requests, 1]
