"""An output is what its name promises, never replaces an input, and is not read back by mistake."""

import subprocess
import time

import pytest
from data.samples import needs_duckdb
from support import PROGRAM, capped, events, run
from support.notes_trace import write_notes


@pytest.fixture
def work(tmp_path):
    return write_notes(tmp_path / "w" / "trace", range(1000, 2000, 10), b"a note").parent


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("x.csv", "print --format csv"),
        ("x.JSON", "print --format jsonl"),
        ("x.folded", "profile --format folded"),
        ("x.pb.gz", "profile --format pprof"),
        ("x.info", "coverage --format lcov"),
        ("x.html", "explain --html"),
        ("x.pftrace.gz", "--compress"),
    ],
)
def test_an_ending_that_merge_does_not_write_names_the_right_command(work, name, command):
    assert command in run("merge", work, "-o", work / name, status=2).stderr
    assert not (work / name).exists()


def test_a_stated_format_beats_the_ending(work):
    run("merge", work, "--format", "perfetto", "-o", work / "x.json")
    assert len(events(work / "x.json")) == 100
    refused = run("merge", work, "--format", "csv", "-o", work / "x", status=2)
    assert "print --format csv" in refused.stderr


def test_standard_input_is_not_written_over(work):
    path = work / "a.pftrace"
    run("merge", work, "-o", path)
    with path.open("rb") as same:
        assert "is an input" in run("merge", "-", "-o", path, stdin=same, status=1).stderr


@pytest.mark.parametrize("place", [".", "trace"])
@pytest.mark.parametrize(
    "output",
    [
        ["all.pftrace"],
        ["all", "--compress"],
        ["all.ctf"],
        pytest.param(["all.parquet"], marks=needs_duckdb),
    ],
    ids=" ".join,
)
def test_our_own_output_in_a_folder_is_skipped_with_a_note(work, place, output):
    expected = events(work)
    run("merge", work, "-o", work / place / output[0], *output[1:])
    assert events(work) == expected
    [note] = run("check", work).stderr.splitlines()
    assert "note: " in note and output[0] in note and "what tracebraid writes" in note


@pytest.mark.parametrize(
    "form", ["jsonl", "csv", "text", "babeltrace", "babeltrace --clock-seconds --no-delta"]
)
def test_printed_events_in_a_folder_are_skipped_too(work, form):
    (work / "events").write_text(run("print", work, "--format", *form.split()).stdout)
    assert "skipped events: it is what tracebraid writes" in run("check", work).stderr


def test_a_merge_into_its_own_folder_can_be_repeated(work):
    for _ in range(2):
        run("merge", work, "-o", work / "all.pftrace")
        assert len(events(work / "all.pftrace")) == 100


def test_a_folder_with_nothing_but_our_output_is_read(work, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("the second try\n")
    run("merge", work, "-o", tmp_path / "out" / "all.pftrace")
    assert len(events(tmp_path / "out")) == 100
    refused = run("merge", tmp_path / "out", "-o", tmp_path / "out" / "all.pftrace", status=1)
    assert "is an input" in refused.stderr


@needs_duckdb
@pytest.mark.parametrize(
    "sql",
    [
        "COPY events TO 'trace/stream0'",
        "SELECT ';'; /* ' */ copy (FROM events) to \"trace/metadata\" (FORMAT csv);",
        "COPY events TO $p$trace/stream0$p$ (USE_TMP_FILE false)",
        "COPY events TO ('trace/' || 'stream0')",
        "EXPLAIN ANALYZE COPY events TO 'trace/stream0'",
        "COPY events TO 'trace' (PARTITION_BY name, OVERWRITE)",
    ],
)
def test_copy_does_not_replace_an_input(work, sql):
    before = events(work)
    assert "an input" in run("query", sql, "trace", cwd=work, status=1).stderr
    assert events(work) == before


@needs_duckdb
def test_copy_writes_files_and_folders_and_spares_the_file_that_it_reads(work):
    sql = """CREATE TABLE t AS SELECT ts, name FROM events; COPY t TO a.parquet;
             COPY (FROM 'a.parquet') TO 'parts' (PARTITION_BY name);
             SELECT count(*) AS n FROM 'parts/*/*.csv'"""
    assert run("query", sql, "trace", "--format", "csv", cwd=work).stdout == "n\n100\n"
    refused = run("query", "COPY (FROM 'a.parquet' LIMIT 1) TO './a.parquet'", cwd=work, status=1)
    assert "is an input" in refused.stderr
    assert sorted(path.name for path in work.iterdir()) == ["a.parquet", "parts", "trace"]


@needs_duckdb
def test_a_copy_that_fails_leaves_nothing(tmp_path):
    sql = "COPY (FROM range(100000)) TO 'out.csv'"
    failed = run("query", sql, cwd=tmp_path, status=1, preexec_fn=capped(file_bytes=50_000))
    assert '"out.csv"' in failed.stderr
    assert list(tmp_path.iterdir()) == []


@needs_duckdb
def test_an_interrupted_copy_leaves_nothing(tmp_path):
    sql = "COPY (FROM range(10000000000)) TO 'out.csv'"
    with subprocess.Popen([PROGRAM, "query", sql], cwd=tmp_path) as process:
        while not list(tmp_path.rglob("*out.csv")):
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [["info"], ["print"], ["print", "--format", "jsonl"]])
def test_no_override_of_the_direction_of_text_is_passed_on(tmp_path, command):
    trace = write_notes(tmp_path / "t", [1], "שלום\u2066".encode(), name="a\u202eb")
    shown = run(*command, trace).stdout
    assert "\u202e" not in shown and "\u2066" not in shown
    assert [(e["name"], e["fields"]["note"]) for e in events(trace)] == [("a\u202eb", "שלום\u2066")]
