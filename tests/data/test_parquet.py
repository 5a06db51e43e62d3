"""Parquet output as DuckDB reads it back. frames/ reads it with other libraries."""

import os

import pytest
from data.samples import needs_duckdb, printed, query, with_json_parsed, write_instants
from support import capped, run

pytestmark = needs_duckdb


@pytest.mark.parametrize("trace", ["chain", "shapes"], indirect=True)
def test_a_file_holds_the_events(trace, tmp_path):
    run("merge", trace, "-o", tmp_path / "it's.parquet")
    rows = query("FROM 'it''s.parquet'", cwd=tmp_path)
    assert with_json_parsed(rows) == printed(trace)


@pytest.mark.slow
def test_a_folder_holds_the_table_of_each_name(chain, tmp_path):
    run("merge", chain, "--format", "parquet", "-o", tmp_path / "out")
    names = sorted({row["name"] for row in printed(chain)})
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        f"{name}.parquet" for name in names
    ]
    from_files = ";".join(f"FROM 'out/{name}.parquet'" for name in names)
    from_views = ";".join(f"FROM {name}" for name in names)
    assert query(from_files, chain, cwd=tmp_path) == query(from_views, chain)


def test_event_names_make_safe_and_distinct_file_names(tmp_path):
    names = ["../up", "a:b", "a/b", "A_B", "it's", "x" * 300]
    trace = write_instants(tmp_path / "t", *((name, {}) for name in names))
    run("merge", trace, "--format", "parquet", "-o", f"{tmp_path}/v1.2/")
    sql = """SELECT parse_filename(file_name, true) AS stem, decode(value) AS name
        FROM parquet_kv_metadata('v1.2/*') WHERE key = 'tracebraid.event'"""
    assert {row["name"]: row["stem"] for row in query(sql, trace, cwd=tmp_path)} == {
        "../up": "event___up",
        "A_B": "A_B",
        "a/b": "a_b_2",
        "a:b": "a_b_3",
        "it's": "it_s",
        "x" * 300: "x" * 100,
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t", "v1.2"]


def test_the_bytes_do_not_depend_on_the_threads(chain, tmp_path):
    for threads in 1, 3:
        run("merge", chain, "--threads", threads, "-o", tmp_path / f"{threads}.parquet")
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "3.parquet").read_bytes()


def test_no_events_make_an_empty_table(shapes, tmp_path):
    run("merge", shapes, "--event", "absent", "-o", tmp_path / "out.parquet")
    assert query("SELECT count(ts) n FROM 'out.parquet'", shapes, cwd=tmp_path) == [{"n": 0}]


def test_a_failed_write_names_the_output_and_leaves_nothing(chain, tmp_path):
    arguments = "merge", chain, "-o", "out.parquet"
    failed = run(*arguments, status=1, cwd=tmp_path, preexec_fn=capped(file_bytes=1000))
    assert '"out.parquet": File too large' in failed.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_duckdb_cannot_name_is_refused(shapes, tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    assert "not UTF-8" in run("merge", shapes, "-o", folder / "x.parquet", status=1).stderr
