"""Under the perfetto clock model, times equal those that the real trace processor gave."""

from collections import Counter

import pytest
from support import events, needs_corpus, run
from support.perfetto_corpus import expected, traces

pytestmark = needs_corpus

# Events that the trace processor drops, and tracebraid keeps.
KEPT = {"never_related", "monotonic", "negative", "seq4_unrelated", "boot_slice"}
KEPT |= {"five_hops", "after_jump"}


def read(trace):
    return events("--clock-model", "perfetto", trace)


def slice_starts(found):
    """The trace processor makes no slices of legacy objects, contexts and metadata."""
    starts = [e for e in found if e["context"].get("type") in ("begin", "instant")]
    return [e for e in starts if e["context"].get("phase") not in ("O", "(", ")", "M")]


def check_logs(trace, found):
    lines = [e for e in found if e["name"] == "android_log"]
    assert sorted((e["ts"], e["fields"]["priority"], e["fields"]["tag"]) for e in lines) == sorted(
        (int(row["ts"]), int(row["prio"]), row["tag"]) for row in expected(trace, "logs")
    )


def check_ftrace(trace, found):
    """The trace processor leaves out what precedes the start, and first compact switches."""
    stats = {row["name"]: int(row["value"]) for row in expected(trace, "stats")}
    ours = [
        (e["ts"], e["context"]["cpu"], e["name"])
        for e in found
        if "cpu" in e["context"]
        and e["ts"] >= stats.get("tracing_started_ns", 0)
        and "tid" in e["context"]
    ]
    theirs = [(int(r["ts"]), int(r["cpu"]), r["name"]) for r in expected(trace, "ftrace")]
    assert sorted(ours) == sorted(theirs)


@pytest.mark.parametrize("trace", traces("rules/*.pftrace", "upstream/*.pftrace", "upstream/*.tar"))
def test_rule(trace):
    found = read(trace)
    assert sorted((e["ts"], e["name"]) for e in slice_starts(found) if e["name"] not in KEPT) == (
        sorted((int(row["ts"]), row["name"]) for row in expected(trace, "slices"))
    )
    assert all(e["err"] is None for e in found if e["name"] in KEPT)
    check_logs(trace, found)
    check_ftrace(trace, found)


@pytest.mark.release_only
@pytest.mark.parametrize("trace", traces("real/android-*.pftrace"))
def test_android(trace):
    found = read(trace)
    check_logs(trace, found)
    check_ftrace(trace, found)


@pytest.mark.parametrize("trace", traces("repacked/*.pftrace"))
def test_compressed_packets_give_the_same_events(trace):
    plain = trace.parents[1] / "real" / f"{trace.stem.rsplit('-', 1)[0]}.pftrace"
    printed = [run("print", f"a={path}", text=False).stdout for path in (trace, plain)]
    assert printed[0].count(b"\n") > 6000
    assert printed[0] == printed[1]


@pytest.mark.release_only
@pytest.mark.parametrize(
    "trace",
    traces("real/chromium*page.pftrace")
    + traces("real/chromium*startup.pftrace", "real/*.pftrace.gz", marks=pytest.mark.exhaustive),
)
def test_chrome(trace):
    found = read(trace)
    slices = expected(trace, "slices")
    assert sorted(e["ts"] for e in slice_starts(found)) == [int(row["ts"]) for row in slices]
    ends = Counter(e["ts"] for e in found if e["context"].get("type") == "end")
    assert not Counter(int(r["ts"]) + int(r["dur"]) for r in slices if int(r["dur"]) > 0) - ends

    thread_times = {(e["ts"], e["context"].get("thread_time")) for e in found}
    values = thread_times | {(e["ts"], e["fields"].get("value")) for e in found}
    assert {(int(r["ts"]), float(r["value"])) for r in expected(trace, "counters")} <= values
