"""Real files, against their manifest, trace-cmd and Perfetto's trace processor."""

import csv
import json

import pytest
from ftrace.recordings import saved
from ftrace.test_dat import converted, trace_cmd
from support import CORPUS, events, needs_corpus, needs_perfetto_sql, needs_program, run, sweep
from support.perfetto import perfetto_sql
from support.tables import rows

pytestmark = needs_corpus
FOLDER = CORPUS / "ftrace"
SCHEDULED = ["tc-atrace-test", "tc-trace-android-sched-irq", "tc-trace-critical-path"]


def test_counts_and_times_are_those_of_the_manifest():
    for row in csv.DictReader((FOLDER / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"):
        info = json.loads(run("info", "--json", "--strict", FOLDER / row["path"]).stdout)
        found = [row["path"], info["events"], info["begin"], info["end"]]
        assert found == [row["path"], *(int(row[key]) for key in ("events", "first_ns", "last_ns"))]


@needs_program("trace-cmd")
def test_fields_equal_those_of_trace_cmd_report(tmp_path):
    trace = saved(tmp_path, (FOLDER / "trappy-trace.dat").read_bytes())
    ours = events(f"t={trace}")
    assert events(f"t={saved(tmp_path, trace_cmd('report', '-t', trace), 'text')}") == ours
    assert events(f"t={converted(trace, 'zstd')}") == ours


@needs_perfetto_sql
@pytest.mark.release_only
@pytest.mark.parametrize("name", sweep([*SCHEDULED, "tc-ftrace_syscalls.txt"], 1))
def test_sched_equals_that_of_the_trace_processor(tmp_path, name):
    # It knows text only by the banner, which trace_pipe does not write.
    trace = saved(tmp_path, "# tracer: nop\n" + (FOLDER / name).read_text())
    sql = """select ts, dur, cpu, tid, priority from sched join thread using (utid)
             where tid != 0 order by ts, cpu"""
    (theirs,) = perfetto_sql(trace, sql)
    ours = rows(
        "select ts, coalesce(dur, -1), cpu, tid, priority from sched order by ts, cpu", trace
    )
    assert ours == [tuple(row.values()) for row in theirs] != []
