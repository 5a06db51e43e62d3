"""The slices, counters and flows of Chrome JSON, against Perfetto's trace processor."""

import csv
import random
from collections import Counter

import pytest
from chrome_json.traces import busy, event, named, saved
from support import CORPUS, needs_corpus, needs_perfetto_sql, sweep
from support.perfetto import merged, perfetto_sql
from support.tables import rows

FOLDER = CORPUS / "json"
FILES = sorted((path.name for path in FOLDER.glob("*.json*")), key=lambda n: ("flow" not in n, n))
# By file, the slices that the trace processor leaves out. It rounds large times through a double,
# and then drops those that seem to overlap; and it ignores the async phases S, T and F.
DROPPED = {"pytorch-nanoseconds.json.gz": 774, "tc-bing-truncated.json": 462 + 6}
OURS = [
    "select ts, coalesce(dur, -1), name from slices",
    "select ts, value, name from counters",
]
THEIRS = [
    "select ts, dur, name from slice",
    "select ts, value, name from counter join counter_track on track_id = counter_track.id",
]


def counted(table):
    return Counter(tuple(row.values()) if isinstance(row, dict) else row for row in table)


def test_slices_nest_in_whatever_order_they_were_written(tmp_path):
    slices = [("all", 0, 30, 0), ("a", 0, 10, 1), ("in a", 0, 4, 2), ("b", 10, 20, 1)]
    written = [event("X", ts, name, dur=dur) for name, ts, dur, _ in slices]
    expected = [(name, ts * 1000, dur * 1000, depth) for name, ts, dur, depth in slices]
    sql = "select name, ts, dur, depth from slices order by ts, depth"
    for seed in range(4):
        random.Random(seed).shuffle(written)
        assert rows(sql, saved(tmp_path, written)) == expected


def test_threads_are_named_by_metadata_or_by_ids_that_are_text(tmp_path):
    written = [event("i", 1), event("i", 1, pid=3), event("i", 1, pid="GPU", tid="stream 7")]
    trace = saved(tmp_path, [*written, named("main", 1, 2), named("io", 3, 2), named("app", 1)])
    found = rows("select name, process from threads order by pid", trace)
    assert found == [("main", "app"), ("io", "io"), ("stream 7", "GPU")]


@needs_perfetto_sql
@pytest.mark.release_only
def test_a_merge_keeps_processes_threads_counters_and_arrows(tmp_path):
    queries = [
        """select s.ts, s.dur, s.name, t.name as thread, p.name as process from slice s
           join thread_track k on s.track_id = k.id join thread t using (utid)
           join process p using (upid) where s.name != 'rpc'""",
        "select ts, dur from slice where name = 'request'",
        THEIRS[1],
        "select count(*) from flow",
    ]
    trace = saved(tmp_path, busy(5))
    expected = perfetto_sql(trace, *queries)
    assert all(expected)
    assert list(map(counted, perfetto_sql(merged(tmp_path, trace), *queries))) == list(
        map(counted, expected)
    )


@needs_corpus
@pytest.mark.slow
def test_slices_are_as_many_as_the_manifest_says():
    for row in csv.DictReader((FOLDER / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"):
        ((count, first, last),) = rows(
            "select count(*), min(ts), max(ts) from slices", FOLDER / row["path"]
        )
        assert (row["path"], count) == (
            row["path"],
            int(row["events"]) + DROPPED.get(row["path"], 0),
        )
        # It also rounds times through a double.
        assert (first, last) == pytest.approx((int(row["first_ns"]), int(row["last_ns"])), abs=256)


@needs_corpus
@needs_perfetto_sql
@pytest.mark.release_only
@pytest.mark.parametrize("name", sweep([name for name in FILES if name not in DROPPED], 1))
def test_slices_and_counters_equal_those_of_the_trace_processor(name):
    for ours, theirs in zip(OURS, perfetto_sql(FOLDER / name, *THEIRS), strict=True):
        assert counted(rows(ours, FOLDER / name)) == counted(theirs)
