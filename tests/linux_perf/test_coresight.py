"""cs_etm: buffers, threads, memory and time."""

import csv
import re
import subprocess

import pytest
from linux_perf.recordings import (
    CONTEXT_IDS,
    INTO_G,
    MAIN,
    MS,
    OUT_OF_G,
    TIMESTAMPS,
    VMIDS_AS_IDS,
    WHOLE_CALL,
    At,
    F,
    G,
    Rings,
    burst,
    etm_recording,
    framed,
    load,
    migrating,
    named,
    pd,
    problems,
    saved,
    write_program,
)
from support import events, needs_program, sweep, workload

ONE_CALL = [("call", "f", 0), ("call", "g", 1), ("return", "g", 1), ("return", "f", 0)]


@pytest.fixture
def given(tmp_path):
    """Saves a recording beside its programs, and returns the arguments that read it."""
    write_program(tmp_path / "root/bin/app")
    write_program(tmp_path / "root/bin/tool", "tool_")
    return lambda data: (saved(tmp_path, data), "--symbols", tmp_path / "root")


def flow(*arguments):
    return [one for one in events(*arguments) if one["name"] in ("call", "return")]


def calls_of(found, **context):
    chosen = [one for one in found if context.items() <= one["context"].items()]
    return [(one["name"], one["fields"]["function"], one["fields"]["depth"]) for one in chosen]


@pytest.mark.parametrize("stamps", [True, False])
def test_a_thread_takes_its_calls_from_cpu_to_cpu(given, stamps):
    found = flow(*given(migrating(40, stamps)), "--strict")
    for tid in (10, 11):
        assert calls_of(found, pid=tid, tid=tid) == ONE_CALL * 20
    assert calls_of(found, tid=10, cpu=1) == ONE_CALL[2:] * 20
    assert {one["fields"]["address"] for one in found} == {F, G}
    for one in found:
        start = (
            one["ts"] // (2 * MS) * 2 * MS if stamps else (one["ts"] + 1000) // (2 * MS) * 2 * MS
        )
        assert one["ts"] - one["err"] <= start and start + MS <= one["ts"] + one["err"]
        assert one["err"] < MS + 3000


@needs_program("perf")
def test_perf_finds_the_same_calls(given):
    rings = Rings(etm_recording())
    for n in range(3):
        rings.run((*WHOLE_CALL, None), (10 + 2 * n) * MS)
    path, _, root = given(rings.finish())
    command = ["perf", "script", "-f", "-i", path, "--symfs", root, "--itrace=b"]
    theirs = subprocess.run([*command, "-F", "tid,flags,ip,addr"], capture_output=True, text=True)
    targets = [
        (int(tid), int(to, 16)) for tid, to in re.findall(r"(\d+) +call .*=> +(\w+)", theirs.stdout)
    ]
    ours = named("call", path, "--symbols", root)
    assert [(one["context"]["tid"], one["fields"]["address"]) for one in ours] == targets
    assert len(targets) == 6


@pytest.mark.parametrize("flags", [0, pd.UNFRAMED])
@pytest.mark.parametrize("sampled", [pd.USUAL, pd.IP | pd.TID | pd.TIME, pd.IP | pd.TID])
def test_buffers_of_threads_need_no_context_ids_and_no_times(given, flags, sampled):
    rings = Rings(etm_recording(0, sample_type=sampled), by_thread=True)
    for n, (way, cpu, tid) in enumerate([(INTO_G, 1, 10), (WHOLE_CALL, 1, 11), (OUT_OF_G, 0, 10)]):
        rings.run(way, (10 + 2 * n) * MS, cpu, tid, stamps=False, flags=flags)
    arguments = given(rings.finish())
    found = flow(*arguments, "--strict")
    assert calls_of(found, tid=10) == calls_of(found, tid=11) == ONE_CALL
    assert {one["err"] is None for one in found} == {not sampled & pd.TIME}
    assert problems(*arguments).count("Trace with timestamps") == 1


def test_one_cpu_drains_a_sink_for_all_and_a_kernel_at_el2_names_threads_by_vmid(given):
    rings = Rings(etm_recording(VMIDS_AS_IDS | TIMESTAMPS))
    streams = {0x10 + 2 * n: burst(WHOLE_CALL, 0, (10 * MS, 11 * MS), 10 + n) for n in (0, 1)}
    rings.add(framed(streams), 9 * MS, 12 * MS, cpu=1, tid=99)
    found = flow(*given(rings.finish()))
    assert calls_of(found, cpu=0, tid=10) == calls_of(found, cpu=1, tid=11) == ONE_CALL


@pytest.mark.parametrize(("ids", "sinks"), [((0x12, 0x10), (0, 0)), ((1, 1), (7, 8))])
def test_trace_ids_may_come_late_and_repeat_across_sinks(given, ids, sinks):
    rings = Rings(etm_recording(ids=(1 << 31 | 0x10, 1 << 31 | 0x12, 1 << 31 | 0x10)))
    for cpu in (0, 1):
        rings.run(WHOLE_CALL, 10 * MS, cpu, 10 + cpu, trace_id=ids[cpu])
        rings.data.trace_id(At(9 * MS, cpu), ids[cpu], sinks[cpu])
    found = flow(*given(rings.finish()))
    for cpu in (0, 1):
        assert calls_of(found, cpu=cpu, tid=10 + cpu, trace_id=ids[cpu]) == ONE_CALL


def test_snapshots_that_overlap_give_each_fragment_once(given):
    data, ring = etm_recording(), b""
    for n in range(4):
        trace = framed({0x10: burst(WHOLE_CALL, 10, ((10 + 2 * n) * MS, (11 + 2 * n) * MS))})
        ring += trace
        data.announce(At((11 + 2 * n) * MS, 0, 10), len(ring), len(trace), pd.OVERWRITE)
        if n >= 2:
            data.copy(len(ring) - 2 * len(trace), ring[-2 * len(trace) :], cpu=0)
    arguments = given(data)
    assert calls_of(flow(*arguments)) == ONE_CALL * 3
    assert flow(*arguments)[0]["ts"] > 12 * MS
    assert problems(*arguments) == ""


def test_the_code_changes_with_exec_inside_one_fragment(given):
    rings = Rings(etm_recording())
    trace = b"".join(burst(INTO_G, 12, (n * MS, n * MS + 1000)) for n in (10, 20))
    rings.add(framed({0x10: trace}), 9 * MS, 30 * MS)
    rings.data.fork(At(8 * MS, 1, 10), 12, 12)
    rings.data.comm(At(15 * MS, 0, 12), "tool", is_exec=True)
    load(rings.data, At(16 * MS, 0, 12), "/bin/tool")
    found = calls_of(flow(*given(rings.finish())), tid=12)
    assert found == [*ONE_CALL[:2], ("call", "tool_f", 0), ("call", "tool_g", 1)]


def test_lost_trace_is_a_gap_and_forgets_the_calls(given):
    rings = Rings(etm_recording())
    rings.run(INTO_G, 10 * MS)
    rings.run(INTO_G, 12 * MS, flags=pd.TRUNCATED)
    rings.run(OUT_OF_G, 14 * MS)
    rings.data.announce(At(20 * MS, 0, 10), 4096, 512)
    arguments = given(rings.finish())
    assert calls_of(flow(*arguments)) == ONE_CALL[:2] + ONE_CALL
    reasons = [gap["fields"]["reason"] for gap in named("tracebraid:gap", *arguments)]
    assert reasons == ["break in the buffer", *["tracing was off"] * 2, "break in the buffer"]
    assert re.search("trace was lost.*\n.*does not hold", problems(*arguments))


def test_trace_whose_announcement_was_lost_is_read(given):
    data = etm_recording()
    data.comm(At(20 * MS, 0, 10), "app")
    data.copy(0, framed({0x10: burst(WHOLE_CALL, 10, (10 * MS, 11 * MS))}), cpu=0)
    assert calls_of(flow(*given(data))) == ONE_CALL


def test_missing_code_is_named_by_its_file(tmp_path):
    found = problems(saved(tmp_path, migrating(2)))
    assert "/bin/app" in found and "--symbols" in found


@pytest.mark.parametrize(
    ("options", "counter_ahead", "remark", "most_error"),
    [
        ({}, 0, None, 0),
        ({"source": -1}, 0, "are taken for", 0),
        ({"source": 3}, 3000 * MS, "are not those", 5000),
        ({"converts": False}, 0, None, 5000),
        ({"clock_id": 1}, MS // 20, None, 5000),
    ],
)
def test_timestamps_land_on_perfs_clock(given, options, counter_ahead, remark, most_error):
    rings, truth = Rings(etm_recording(CONTEXT_IDS | TIMESTAMPS, **options)), []
    for start in range(10 * MS, 400 * MS, 13 * MS):
        truth += [start, start + MS]
        trace = burst(WHOLE_CALL, 10, [time + counter_ahead for time in truth[-2:]])
        rings.add(framed({0x10: trace}), start - 1000, start + MS + 1000)
    arguments = given(rings.finish())
    stamps = named("timestamp", *arguments, "--detail", "ranges")
    for stamp, time in zip(stamps, truth, strict=True):
        assert abs(stamp["ts"] - time) <= stamp["err"] <= most_error
    assert (remark in problems(*arguments)) if remark else problems(*arguments) == ""


def test_a_return_without_its_call_has_the_functions_address_in_memory(given):
    rings = Rings(etm_recording())
    rings.run((G + 4, F + 4, MAIN + 4), 10 * MS)
    assert [one["fields"]["address"] for one in flow(*given(rings.finish()))] == [G, F]


@needs_program("arm-linux-gnueabihf-gcc")
@needs_program("qemu-arm")
@pytest.mark.release_only
@pytest.mark.parametrize("variant", sweep(["--same-address", "--gray --return-stack", ""], 1))
def test_the_calls_of_make_soc(tmp_path, variant):
    rig = tmp_path / "rig"
    workload("make-soc", rig, "--seed", 1, "--seconds", 1, "--perf", *variant.split())
    calls = named("call", rig / "perf.data", "--symbols", rig / "root", "--strict", "--event=call")
    calls.sort(key=lambda call: call["context"]["cpu"])
    truth = list(csv.DictReader((rig / "calls.csv").read_text().splitlines()))
    assert len(truth) > 1000
    for call, row in zip(calls, truth, strict=True):
        cpu, pid = int(row["core"][-1]), {"1": 0x4B0, "2": 0x21F}[row["vmid"]]
        assert call["fields"]["function"] == row["function"]
        assert call["context"].items() >= {"cpu": cpu, "pid": pid, "tid": pid + cpu}.items()
        assert abs(call["ts"] - int(row["true_ns"])) <= call["err"] < 10_000
