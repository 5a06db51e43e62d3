"""On real traces, the model's tables hold the rows that the trace processor finds."""

from collections import Counter

import pytest
from data.samples import needs_duckdb
from meaning.test_tables import rows
from support import needs_corpus, needs_perfetto_sql
from support.perfetto import perfetto_sql
from support.perfetto_corpus import expected, traces

pytestmark = [needs_corpus, needs_duckdb, pytest.mark.release_only]

# Our query, how a row of the trace processor's compares, and the share of those that we must hold.
TABLES = {
    "slices": (
        "SELECT ts, coalesce(dur, -1) AS dur, name FROM slices",
        lambda row: (int(row["ts"]), int(row["dur"]), row["name"]),
        0.999,
    ),
    "counters": (
        "SELECT ts, name, value FROM model.counters",
        lambda row: (int(row["ts"]), row["name"], float(row["value"])),
        0.999,
    ),
    "flows": (
        """SELECT a.ts AS out_ts, b.ts AS in_ts FROM model.flows
            JOIN slices a ON a.id = from_slice_id JOIN slices b ON b.id = to_slice_id""",
        lambda row: (int(row["out_ts"]), int(row["in_ts"])),
        1,
    ),
}


def check_holds(ours, theirs, share):
    missing = Counter(theirs) - Counter(ours)
    assert missing.total() <= (1 - share) * len(theirs), list(missing)[:5]
    assert len(ours) <= 1.01 * len(theirs)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "trace",
    traces("real/android-startup*.pftrace", "real/android-now*.pftrace")
    + traces(
        "real/android-[cgm]*.pftrace",
        "real/android-sched.pftrace",
        "real/chrom*.pftrace*",
        marks=pytest.mark.exhaustive,
    ),
)
def test_table(trace, table):
    sql, comparable, share = TABLES[table]
    theirs = [comparable(row) for row in expected(trace, table)]
    check_holds(rows(sql, trace, "--clock-model", "perfetto"), theirs, share)


@needs_perfetto_sql
@pytest.mark.exhaustive
@pytest.mark.parametrize("trace", traces("real/android-cpu*.pftrace", "real/android-s*.pftrace"))
def test_scheduling(trace):
    [theirs] = perfetto_sql(
        trace,
        """select ts, dur, cpu, tid, 'named ' || coalesce(name, '') as name from sched
            join thread using (utid) where not is_idle""",
    )
    sql = """SELECT ts, coalesce(dur, -1) AS dur, cpu, tid, 'named ' || coalesce(thread, '') AS name
        FROM model.sched"""
    check_holds(rows(sql, trace), [tuple(row.values()) for row in theirs], 0.999)
