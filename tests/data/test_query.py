"""`query`: its tables agree with `print`, and its output keeps values exact and text inert."""

import csv
import io
import json
import os
import re
import shutil
import statistics
import subprocess

import pytest
from data.samples import (
    DEMO,
    REAL_TRACES,
    RULE,
    by_name,
    needs_duckdb,
    printed,
    query,
    write_instants,
)
from support import CORPUS, PROGRAM, ROOT, needs_corpus, perfetto, run
from support.notes_trace import write_notes
from support.perfetto import BEGIN, END, track, track_event

pytestmark = needs_duckdb

TRACES = ["chain", "shapes", *REAL_TRACES]


def sql_text(text):
    return "'" + text.replace("'", "''") + "'"


@pytest.mark.parametrize("trace", TRACES, indirect=True)
def test_events_are_those_of_print(trace):
    assert query("FROM events", trace) == printed(trace) != []


@pytest.mark.parametrize("trace", TRACES, indirect=True)
def test_each_name_has_the_count_and_times_of_print(trace):
    groups = dict(list(by_name(printed(trace)).items())[:25])
    sql = ";".join(f"SELECT count(*) n, sum(ts) ts FROM event({sql_text(name)})" for name in groups)
    expected = []
    for rows in groups.values():
        times = [row["ts"] for row in rows if row["ts"] is not None]
        expected.append({"n": len(rows), "ts": sum(times) if times else None})
    assert query(sql, trace) == expected


def test_fields_become_typed_columns(shapes):
    types = {row["column_name"]: row["column_type"] for row in query("DESCRIBE shapes", shapes)}
    assert types == {
        "ts": "BIGINT",
        "err": "BIGINT",
        "source": "VARCHAR",
        "stream": "VARCHAR",
        "field_ts": "UBIGINT",
        "low": "BIGINT",
        "cpu": "BIGINT",
        "ratio": "FLOAT",
        "note": "VARCHAR",
        "point": "STRUCT(x BIGINT, y BIGINT[])",
        "tag": "BIGINT",
        "either": 'STRUCT(small BIGINT, "text" VARCHAR)',
        "context_cpu": "BIGINT",
    }
    rows = query("SELECT field_ts, low, ratio, note, point, either FROM shapes", shapes)
    assert [list(row.values()) for row in rows] == [
        [2**64 - 1, -(2**63), 0.1, "caf\ufffd", {"x": 1, "y": [2, 3]}, {"small": 9, "text": None}],
        [2**53 + 1, 5, "NaN", "", {"x": 4, "y": [5, 6]}, {"small": None, "text": "hi"}],
    ]


def test_shapes_of_one_name_share_columns_without_loss(shapes):
    assert query('SELECT number, "any", extra FROM mixed', shapes) == [
        {"number": 2**64 - 1, "any": 4, "extra": None},
        {"number": -1, "any": "four", "extra": 8},
    ]


def test_a_glob_joins_names(chain):
    expected = [
        {"name": row["name"], "msg_id": row["fields"]["msg_id"]}
        for row in printed(chain)
        if row["name"].startswith("msg_")
    ]
    assert query('SELECT name, msg_id FROM "msg_*"', chain) == expected


@pytest.mark.slow
def test_filters_and_windows_apply(chain):
    options = ["--source", "mcu", "--event", "msg_*", "--begin", "+2s", "--end", "+5s", chain]
    expected = printed(*options)
    assert query("FROM events", *options) == expected != []
    sent = sum(row["name"] == "msg_send" for row in expected)
    assert query("SELECT count(*) n FROM msg_send", *options) == [{"n": sent}]


def test_any_event_name_can_be_asked_for(tmp_path):
    names = ['a"; DROP VIEW events; --', "it's", "Case", "case", "events", "x*", "xy", "é\x1b[2J"]
    trace = write_instants(tmp_path / "t", *((name, {name: n}) for n, name in enumerate(names)))
    sql = ";".join(f"SELECT #5 FROM event({sql_text(name)})" for name in names)
    assert query(sql, trace) == [{name: n} for n, name in enumerate(names)]
    assert query('SELECT #5 FROM "Case"; SELECT #5 FROM "case"; SELECT #5 FROM XY', trace) == [
        {"Case": 2},
        {"case": 3},
        {"xy": 6},
    ]
    listed = {row["name"] for row in query("SHOW TABLES", trace)}
    model = {"threads", "slices", "sched", "thread_states", "counters", "flows", "samples"}
    assert listed == {*names, *model, "paths", "messages", "clocks"}


def test_text_is_inert_in_every_format(tmp_path):
    text = '=cmd("a,b")\n\x1b[2J'
    trace = write_instants(tmp_path / "t", ("note", {"@text": text, "n": -1}))
    sql = 'SELECT "@text", n FROM note'
    assert query(sql, trace) == [{"@text": text, "n": -1}]
    as_csv = run("query", "--format", "csv", sql, trace).stdout
    assert list(csv.reader(io.StringIO(as_csv))) == [
        ["'@text", "n"],
        ['\'=cmd("a,b")\\n\\x1b[2J', "-1"],
    ]
    assert run("query", sql, trace).stdout.splitlines() == [
        "@text                  n",
        "--------------------  --",
        '=cmd("a,b")\\n\\x1b[2J  -1',
    ]
    assert "\x1b" not in run("query", 'SELECT "@text"::INT FROM note', trace, status=1).stderr


def test_every_kind_of_result_is_valid_json(shapes):
    sql = """SELECT huge: 170141183460469231731687303715884105727, part: -0.5::DECIMAL(1, 1),
        low: '-inf'::DOUBLE, list: ['nan'::DOUBLE], "map": MAP {'a': 1}, bytes: '\\xAB'::BLOB,
        "date": DATE '2026-03-01', yes: true, "none": NULL, "json": '[1,\n2,]'::JSON, a: 1, a: 2"""
    assert query(sql, shapes) == [
        {
            "huge": 2**127 - 1,
            "part": -0.5,
            "low": "-Infinity",
            "list": ["NaN"],
            "map": {"a": 1},
            "bytes": "ab",
            "date": "2026-03-01",
            "yes": True,
            "none": None,
            "json": [1, 2],
            "a": 1,
            "a#2": 2,
        }
    ]


def test_messages_are_the_matched_events(chain):
    ends = {(row["name"], row["source"], row["ts"]): row for row in printed(chain)}
    messages = query("FROM messages", chain)
    assert len(messages) > 0.95 * len(by_name(printed(chain))["msg_recv"])
    for message in messages:
        sent = ends["msg_send", message["from_source"], message["from_ts"]]
        received = ends["msg_recv", message["to_source"], message["to_ts"]]
        assert sent["fields"]["msg_id"] == received["fields"]["msg_id"]
        assert message["latency"] == received["ts"] - sent["ts"]
        assert 0 < message["latency_err"] <= received["err"] + sent["err"]
        assert message["rule"] == RULE


@pytest.mark.slow
def test_clocks_are_those_of_the_report(chain):
    report = json.loads(run("clocks", "--json", chain).stdout)["clocks"]
    keys = ["source", "name", "evidence", "pairs"]
    expected = [{key: clock[key] for key in keys} for clock in report]
    assert query(f"SELECT {', '.join(keys)} FROM clocks", chain) == expected


def test_slices_join_begins_and_ends(tmp_path):
    steps = [(10, "outer", BEGIN), (20, "inner", BEGIN), (25, None, END)]
    packets = [track_event(ts, name, kind, track=1) for ts, name, kind in steps]
    (tmp_path / "t").write_bytes(track(1, "main") + b"".join(packets))
    assert query("SELECT ts, dur, track, name, depth FROM slices ORDER BY ts", tmp_path / "t") == [
        {"ts": 10, "dur": None, "track": "main", "name": "outer", "depth": 0},
        {"ts": 20, "dur": 5, "track": "main", "name": "inner", "depth": 1},
    ]


def test_a_window_chooses_slices_and_does_not_cut_them(tmp_path):
    steps = [(10, "early", BEGIN), (20, "chosen", BEGIN), (40, "late", BEGIN)]
    steps += [(ts, None, END) for ts in (50, 60, 70)]
    packets = [track_event(ts, name, kind, track=1) for ts, name, kind in steps]
    (tmp_path / "t").write_bytes(track(1, "main") + b"".join(packets))
    rows = query("SELECT name, ts, dur FROM slices", tmp_path / "t", "--begin", 15, "--end", 30)
    assert rows == [{"name": "chosen", "ts": 20, "dur": 40}]


def test_the_standard_tables_keep_their_columns(shapes):
    ends = "{0}_ts BIGINT, {0}_err BIGINT, {0}_source VARCHAR, {0}_stream VARCHAR, {0}_name VARCHAR"
    released = {
        "events": "ts BIGINT, err BIGINT, source VARCHAR, stream VARCHAR, name VARCHAR, "
        "fields JSON, context JSON",
        "slices": "ts BIGINT, dur BIGINT, err BIGINT, source VARCHAR, track VARCHAR, "
        "name VARCHAR, depth BIGINT",
        "messages": f"{ends.format('from')}, {ends.format('to')}, latency BIGINT, "
        "latency_err BIGINT, rule VARCHAR, simultaneous BOOLEAN",
        "clocks": "source VARCHAR, name VARCHAR, label VARCHAR, has_events BOOLEAN, "
        "evidence VARCHAR, path VARCHAR, offset_ns BIGINT, drift_ppm DOUBLE, bound BIGINT, "
        "worst_bound BIGINT, pairs BIGINT, rejected_pairs BIGINT, assumption VARCHAR, "
        "measured_frequency DOUBLE",
    }
    sql = "SELECT string_agg(column_name || ' ' || column_type, ', ') AS t FROM (DESCRIBE {});"
    rows = query("".join(map(sql.format, released)), shapes)
    for row, columns in zip(rows, released.values(), strict=True):
        assert (row["t"] + ", ").startswith(columns + ", ")


def test_a_missing_table_says_why(shapes):
    assert "no input" in run("query", "FROM events", status=2).stderr
    filtered = run("query", "FROM mixed", shapes, "--end", 2, status=2)
    assert 'no selected event is named "mixed"' in filtered.stderr


def test_a_query_can_join_a_csv_file(shapes, tmp_path):
    (tmp_path / "owners.csv").write_text("name,owner\nmixed,ada\n")
    sql = "SELECT owner, count(*) n FROM events JOIN 'owners.csv' USING (name) GROUP BY ALL"
    assert query(sql, shapes, cwd=tmp_path) == [{"owner": "ada", "n": 2}]


def worked_question(word):
    page = (ROOT / "docs" / "sql-and-python.md").read_text()
    [sql] = [each for each in re.findall(r"```sql\n(.*?)```", page, re.DOTALL) if word in each]
    return sql


@pytest.mark.slow
def test_the_manual_finds_latencies():
    events = by_name(printed(DEMO))
    sent = {(row["source"], row["fields"]["msg_id"]): row["ts"] for row in events["msg_send"]}
    latencies = [
        row["ts"] - sent["host", row["fields"]["msg_id"]]
        for row in events["msg_recv"]
        if row["source"] == "mcu"
    ]
    links = query(worked_question("p99"), DEMO)
    there, back = (link for link in links if "mcu" in link.values())
    assert (there["to_source"], back["to_source"]) == ("mcu", "host")
    assert (there["messages"], there["median"]) == (len(latencies), statistics.median(latencies))
    slowest = query(worked_question("USING (msg_id)"), DEMO)
    assert [row["latency"] for row in slowest] == sorted(latencies, reverse=True)[:10]


@pytest.mark.slow
def test_the_manual_finds_the_slowest_slices():
    slowest = max(query("FROM slices WHERE dur > 0", DEMO), key=lambda row: row["dur"])
    first = query(worked_question("worst_at"), DEMO)[0]
    assert (first["name"], first["worst"]) == (slowest["name"], slowest["dur"])


@needs_corpus
@pytest.mark.release_only
def test_the_manual_finds_the_slowest_ros2_callback():
    trace = CORPUS / "ctf/valid/tc-ros2"
    started, spans = {}, []
    for row in printed(trace, "--event", "ros2:callback_*"):
        thread = row["context"]["vtid"]
        if row["name"] == "ros2:callback_start":
            started[thread] = row["ts"]
        else:
            spans.append((row["ts"] - started[thread], started[thread]))
    answer = query(worked_question("worst_at"), trace)
    assert (answer[0]["worst"], answer[0]["worst_at"]) == max(spans)
    assert sum(row["calls"] for row in answer) == len(spans)


@pytest.mark.slow
def test_the_manual_finds_the_time_per_function_and_vm():
    sources = json.loads(run("info", "--json", DEMO).stdout)["sources"]
    functions = next(source for source in sources if source["name"] == "soc")["tables"]["functions"]
    expected = {(f"VM {row['vmid']}", row["function"]): row["time_ns"] for row in functions}
    answer = query(worked_question("own_time"), DEMO)
    assert len(answer) > 15
    assert all(row["own_time"] == expected[row["vm"], row["name"]] for row in answer)
    assert {row["vm"] for row in answer} == {"VM 1", "VM 2"}


@pytest.mark.parametrize(
    ("sql", "status", "message"),
    [
        ("", 2, "empty"),
        ("SELEC 1", 2, "syntax error"),
        ("FROM mixd", 2, 'no event is named "mixd". The nearest names: "mixed"'),
        ("SELECT nothing_like_it FROM events", 2, "nothing_like_it"),
        ("FROM 'absent.csv'", 1, "absent.csv"),
        ("SELECT if(n < 400000, n, error('late')) FROM range(500000) t(n)", 1, "late"),
    ],
)
def test_a_wrong_query_says_why(shapes, sql, status, message):
    assert message in run("query", sql, shapes, status=status).stderr


def test_damage_is_reported_and_fails_under_strict(tmp_path):
    trace = write_notes(tmp_path / "cut", range(5000))
    os.truncate(trace / "stream0", 4000 * 25 + 3)
    sql = "SELECT count(*) FROM events WHERE name IN ('even', 'odd')"
    salvaged = run("query", "--format", "csv", sql, trace)
    assert salvaged.stdout.split() == ["count_star()", "4000"]
    assert "stream0" in salvaged.stderr
    assert "stream0" in run("query", "--strict", sql, trace, status=1).stderr


def test_without_duckdb_only_sql_and_parquet_stop(shapes, tmp_path):
    alone = shutil.copy(PROGRAM, tmp_path)
    missing = {**os.environ, "TRACEBRAID_DUCKDB": str(tmp_path / "libduckdb.so")}

    def attempt(*arguments):
        command = [alone, *arguments, shapes]
        return subprocess.run(command, capture_output=True, text=True, env=missing)

    assert attempt("print").returncode == 0
    for failed in attempt("query", "SELECT 1"), attempt("merge", "-o", tmp_path / "x.parquet"):
        assert failed.returncode == 1
        assert "./dev duckdb" in failed.stderr
    assert not (tmp_path / "x.parquet").exists()


def test_names_of_every_length_reach_sql_whole(tmp_path):
    """DuckDB keeps up to 12 bytes of a text in its vectors, and points to longer ones."""
    names = ["twelve_bytes_and_more"[:length] for length in range(1, 22)]
    trace = perfetto.saved(tmp_path, *(perfetto.track_event(5, name) for name in names * 300))
    grouped = "SELECT name, count(*) AS n FROM events GROUP BY name ORDER BY length(name)"
    assert query(grouped, trace) == [{"name": name, "n": 300} for name in names]
    assert query("SELECT count(*) AS n FROM events WHERE name || '' = 'twelve_bytes_'", trace) == [
        {"n": 300}
    ]
