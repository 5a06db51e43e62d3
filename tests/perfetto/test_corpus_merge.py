"""Real traces through `merge`, as the trace processor sees them."""

import json
import lzma

import pytest
from support import CORPUS, needs_corpus, needs_perfetto_sql, run
from support.perfetto import ERROR_STATS, merged, perfetto_sql
from support.perfetto_corpus import FOLDER, expected, traces

pytestmark = [needs_corpus, needs_perfetto_sql, pytest.mark.release_only]

ROWS = {
    "slices": "select ts, dur from slice",
    "sched": "select ts, cpu from sched",
    "counters": "select ts from counter",
    "flows": """select a.ts as out_ts, b.ts as in_ts from flow
        join slice a on a.id = slice_out join slice b on b.id = slice_in""",
    "logs": "select ts, prio from android_logs",
}


def known_errors(trace):
    return {row["name"]: int(row["value"]) for row in expected(trace, "stats")}


def check_no_new_errors(errors, *inputs):
    allowed = [known_errors(trace) for trace in inputs]
    new = [e for e in errors if e["value"] > sum(known.get(e["name"], 0) for known in allowed)]
    assert not new


def test_perfetto_and_ctf_load_together(tmp_path):
    android = FOLDER / "real" / "android-sched.pftrace"
    output = merged(tmp_path, android, CORPUS / "ctf" / "valid" / "tc-ros2")
    errors, [counts] = perfetto_sql(
        output,
        ERROR_STATS,
        """select (select count(*) from sched) as sched,
            (select count(*) from ftrace_event) as ftrace,
            (select count(*) from slice) as slices""",
    )
    check_no_new_errors(errors, android)
    assert counts["sched"] == len(expected(android, "sched"))
    assert counts["ftrace"] == len(expected(android, "ftrace"))
    assert counts["slices"] > 6065


@pytest.mark.parametrize(
    "trace",
    traces("real/android-cpu-sampling.pftrace")
    + traces(
        "real/android-[gmns]*.pftrace",
        "real/chrom*.pftrace*",
        "upstream/*.pftrace",
        marks=pytest.mark.exhaustive,
    ),
)
def test_merged_alone_keeps_all_rows_and_times(tmp_path, trace):
    output = merged(tmp_path, trace, "--clock-model", "perfetto")
    errors, *tables = perfetto_sql(output, ERROR_STATS, *ROWS.values())
    check_no_new_errors(errors, trace)
    for kind, rows in zip(ROWS, tables, strict=True):
        wanted = expected(trace, kind)
        assert len(rows) == len(wanted), kind
        columns = list(rows[0]) if rows else []
        assert sorted(tuple(row.values()) for row in rows) == sorted(
            tuple(int(row[column]) for column in columns) for row in wanted
        ), kind


@pytest.mark.exhaustive
def test_two_phones_keep_all_their_rows(tmp_path):
    phones = [
        FOLDER / "real" / f"android-{name}.pftrace" for name in ("startup-api32", "cpu-sampling")
    ]
    output = merged(tmp_path, *phones)
    errors, *tables = perfetto_sql(
        output, ERROR_STATS, *(f"select count(*) as rows from ({query})" for query in ROWS.values())
    )
    check_no_new_errors(errors, *phones)
    assert {kind: table[0]["rows"] for kind, table in zip(ROWS, tables, strict=True)} == {
        kind: sum(len(expected(phone, kind)) for phone in phones) for kind in ROWS
    }


def check_cut(tmp_path, trace, begin, end):
    """Returns the size of the cut as a share of the whole."""
    output = merged(tmp_path, trace, "--clock-model", "perfetto", "--begin", begin, "--end", end)
    # What reaches into the window is compared as clipped to it.
    clipped = f"max(s.ts, {begin}) as first, iif(dur < 0, {end}, min(s.ts + dur, {end})) as last"
    overlaps = f"s.ts <= {end} and (dur < 0 or s.ts + dur >= {begin})"
    queries = [
        ERROR_STATS,
        f"""select {clipped}, s.name, depth, t.name as track, tid from slice s
            join track t on t.id = track_id left join thread_track tt on tt.id = track_id
            left join thread using (utid) where {overlaps}""",
        f"select {clipped}, cpu, tid, end_state from sched s join thread using (utid) "
        f"where {overlaps}",
        f"""select ts, value, name from counter join track on track.id = track_id
            where ts between {begin} and {end} and name in ('cpufreq', 'cpuidle', 'thread_time')""",
    ]
    whole_errors, *whole = perfetto_sql(trace, *queries)
    errors, *cut = perfetto_sql(output, *queries)
    assert {e["name"] for e in errors} <= {e["name"] for e in whole_errors}
    assert len(whole[0]) > 100
    for ours, theirs in zip(cut, whole, strict=True):
        assert sorted(map(str, ours)) == sorted(map(str, theirs))
    return output.stat().st_size / trace.stat().st_size


@pytest.mark.exhaustive
def test_cut_of_android(tmp_path):
    trace = FOLDER / "real" / "android-startup-api32.pftrace"
    assert check_cut(tmp_path, trace, 157479_850_000_000, 157479_950_000_000) < 0.4


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["android", "chromium"])
def test_a_tenth_of_a_large_trace(tmp_path, name):
    trace = tmp_path / name
    trace.write_bytes(lzma.decompress((FOLDER / "large" / f"{name}.pftrace.xz").read_bytes()))
    summary = json.loads(run("info", "--json", "--clock-model", "perfetto", trace).stdout)
    tenth = (summary["end"] - summary["begin"]) // 10
    begin = summary["begin"] + tenth * 9 // 2
    assert 0.07 < check_cut(tmp_path, trace, begin, begin + tenth) < 0.14
