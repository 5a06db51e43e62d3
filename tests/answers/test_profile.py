"""`profile` against QEMU's log, Perfetto's trace processor, and traces with a known answer."""

import collections
import gzip
import json
import re

import pytest
from answers.traced import addr2line, needs_tools
from data.samples import DEMO, needs_duckdb, query
from etm import test_etm4 as etm4
from etm.etm4_model import atoms
from etm.small_traces import hardware
from etm.units import words
from linux_perf import recordings
from linux_perf.recordings import pd as perf_data
from output.recording import Recording
from support import CORPUS, needs_corpus, needs_perfetto_sql, needs_program, run
from support.browser import browser
from support.perfetto import parse, perfetto_sql, saved, track, track_event

BEGIN, END = 1, 2
HOSTILE = '</script><b>a;b\x1b"'


def with_tools(test):
    for mark in needs_tools:
        test = mark(test)
    return test


def folded(*arguments):
    lines = run("profile", "--format", "folded", *arguments).stdout.splitlines()
    stacks = {tuple(stack.split(";")): int(n) for stack, n in (x.rsplit(" ", 1) for x in lines)}
    assert len(stacks) == len(lines)
    return stacks


def summed(stacks, key):
    sums = collections.Counter()
    for stack, weight in stacks.items():
        sums[key(stack)] += weight
    return sums


def slices(folder, *edges):
    """Each edge is a time and a name to begin, or a time alone to end."""
    events = (track_event(ts, *name, type=BEGIN if name else END, track=1) for ts, *name in edges)
    return saved(folder, track(1, "work"), *events)


@pytest.fixture
def nested(tmp_path):
    edges = [(100, "a"), (110, "b"), (120, "a"), (150,), (160,), (170, "b"), (175,), (200,)]
    return slices(tmp_path, *edges, (300, "never ends"), (310, HOSTILE), (312,))


def test_slices_are_summed_by_stack(nested):
    assert summed(folded(nested), lambda stack: stack[2:]) == {
        ("a",): 45,
        ("a", "b"): 25,
        ("a", "b", "a"): 30,
        ("never ends", '</script><b>a:b\\x1b"'): 2,
    }


def test_recursion_counts_once_in_a_total(nested):
    text = run("profile", nested, "--top", 2).stdout
    assert re.findall(r"(\d+) ns +\S+% +(\d+) ns +\S+% +(\w+)", text) == [
        ("75", "100", "a"),
        ("25", "55", "b"),
    ]
    assert "and 2 more functions" in text


def test_a_window_cuts_the_slices(nested):
    stacks = folded(nested, "--begin", 130, "--end", 172)
    assert summed(stacks, lambda stack: stack[2:]) == {
        ("a",): 10,
        ("a", "b"): 12,
        ("a", "b", "a"): 20,
    }


def test_the_deepest_stacks_fit(tmp_path):
    depth = 17_000
    edges = [(n, "f") for n in range(1, depth + 1)] + [(depth + n,) for n in range(1, depth + 1)]
    assert re.search(r"32\.8 us +100\.0% +f\n", run("profile", slices(tmp_path, *edges)).stdout)


def test_time_off_the_cpu_is_left_out(tmp_path):
    log = Recording(domain="kernel", tracer_name="lttng-modules")

    def switch(time, before, after):
        names = {"prev_comm": f"t{before}", "next_comm": f"t{after}"}
        ids = {"prev_tid": before, "next_tid": after}
        log(time, "sched_switch", **names, **ids, prev_prio=20, next_prio=20, prev_state=1)

    switch(100, 0, 7)
    log(110, "syscall_entry_read", fd=3)
    switch(130, 7, 8)
    log(140, "syscall_entry_write", fd=3)
    log(145, "syscall_exit_write", ret=1)
    switch(900, 8, 7)
    log(950, "syscall_exit_read", ret=1)
    assert folded(log.write(tmp_path / "kernel")) == {
        ("kernel", "t7 7", "sys_read"): 70,
        ("kernel", "t8 8", "sys_write"): 5,
    }


@with_tools
def test_perf_data_gives_the_instructions_of_the_snapshot_by_thread(soc):
    of_perf = folded(*soc.as_perf_data, "--weight", "instructions")
    of_snapshot = folded(*soc.arguments, "--weight", "instructions")
    assert summed(of_perf, lambda stack: stack[-1]) == summed(of_snapshot, lambda stack: stack[-1])
    assert {stack[1] for stack in of_perf} == {
        "camera 1200",
        "camera 1201",
        "motor 543",
        "motor 544",
    }


def test_stack_samples_count_once_or_by_their_period(tmp_path):
    data = recordings.started(
        perf_data.Event("cpu-clock", sample_type=perf_data.USUAL | perf_data.CALLCHAIN)
    )
    f, main = recordings.F + 4, recordings.MAIN + 4
    for time, chain, period in [(1, [f, main], 10), (2, [main], 200), (3, [f, main], 3000)]:
        data.sample(
            perf_data.At(time, 0, 10), chain[0], [perf_data.USER_FRAMES, *chain], period=period
        )
    arguments = [
        recordings.saved(tmp_path, data),
        "--image",
        recordings.write_program(tmp_path / "app"),
    ]
    main = ("perf.data", "app 10", "main")
    assert folded(*arguments) == {main: 1, (*main, "f"): 2}
    assert folded(*arguments, "--weight", "time") == {main: 200, (*main, "f"): 3010}


@pytest.mark.exhaustive
def test_past_a_million_stacks_only_the_callers_are_lost(tmp_path):
    code = words(
        0x54000061, 0x97FFFFFF, 0x97FFFFFE, 0xD65F03C0
    )  # f: b.ne out; bl f; bl f; out: ret
    trace = atoms("EE")
    for _ in range(18):
        calls = (atoms("E") + trace + etm4.address(etm4.BASE + back) for back in (8, 12))
        trace = atoms("N") + b"".join(calls) + atoms("E")
    capture = etm4.snapshot(tmp_path, etm4.start_at(etm4.BASE) + trace, code)
    result = run("profile", capture, "--format", "folded", "--weight", "instructions")
    assert "[further stacks]" in result.stderr and "[further stacks] " in result.stdout
    assert sum(int(line.split()[-1]) for line in result.stdout.splitlines()) == 6 * 2**18 - 4


def test_pc_samples_are_counted(tmp_path):
    (tmp_path / "swo").write_bytes(hardware(2, 0x800, 4) * 3 + hardware(2, 0, 1) * 2)
    arguments = ["--trace-unit", "itm", tmp_path / "swo"]
    assert folded(*arguments) == {("swo", "CPU 0", "0x800"): 3, ("swo", "CPU 0", "[sleep]"): 2}
    failure = run("profile", "--weight", "instructions", *arguments, status=1)
    assert "no instruction trace" in failure.stderr


@with_tools
@pytest.mark.parametrize("program", ["soc", "firmware"], indirect=True)
def test_each_function_has_the_instructions_that_qemu_ran_in_it(program):
    innermost, outermost = collections.Counter(), collections.Counter()
    for elf in program.steps:
        runs = program.runs(elf)
        for address, frames in addr2line(elf, runs).items():
            innermost[frames[-1][0]] += runs[address]
            outermost[frames[0][0]] += runs[address]
    for options, expected in [([], innermost), (["--no-inlined"], outermost)]:
        stacks = folded(*program.arguments, "--weight", "instructions", *options)
        assert summed(stacks, lambda stack: stack[-1]) == expected


@with_tools
def test_a_call_stands_below_the_inlined_function_that_made_it(firmware):
    assert {stack[2:] for stack in folded(*firmware.arguments)} == {
        ("job",),
        ("job", "halve"),
        ("job", "halve", "leaf"),
        ("job", "stir"),
        ("job", "stir", "leaf"),
        ("job", "stir", "rotate"),
    }


@with_tools
def test_guests_and_hypervisor_are_apart(soc):
    stacks = folded(*soc.arguments)
    assert {stack[:3] for stack in stacks} == {
        ("soc", "VM 1, context 0x4b001", "camera_job"),
        ("soc", "VM 1, context 0x4b101", "camera_job"),
        ("soc", "VM 2, context 0x21f02", "motor_job"),
        ("soc", "VM 2, context 0x22002", "motor_job"),
        ("soc", "hypervisor", "exception IRQ"),
    }
    assert folded(*soc.arguments, "--threads", 1) == stacks


@with_tools
def test_windows_of_an_instruction_trace_add_up(firmware):
    middle = json.loads(run("info", "--json", *firmware.arguments).stdout)["end"] - 500
    early, late, whole = (
        collections.Counter(folded(*firmware.arguments, "--weight", "instructions", *window))
        for window in [("--end", middle), ("--begin", middle + 1), ()]
    )
    assert early and late and early + late == whole


def instructions_of_check(*arguments):
    output = run("check", *arguments, status=(0, 1)).stdout
    return sum(map(int, re.findall(r"(\d+) instructions", output)))


@pytest.mark.slow
def test_instructions_add_up_to_those_of_check():
    assert sum(folded(DEMO, "--weight", "instructions").values()) == instructions_of_check(DEMO)


@needs_corpus
@pytest.mark.parametrize("name", ["TC2", "q_elem", "juno_r1_1", "mps2-m4", "ete_spec_1"])
def test_instructions_of_real_captures_add_up(name):
    capture = CORPUS / "coresight" / name
    total = sum(folded(capture, "--weight", "instructions").values())
    assert total == instructions_of_check(capture)


@needs_duckdb
@pytest.mark.slow
def test_own_time_is_the_same_everywhere():
    (source,) = json.loads(run("info", "--json", DEMO, "--source", "soc").stdout)["sources"]
    of_info = collections.Counter()
    for row in source["tables"]["functions"]:
        of_info[row["function"]] += row["time_ns"]
    assert summed(folded(DEMO, "--source", "soc"), lambda stack: stack[-1]) == +of_info

    sql = """SELECT name, sum(self_dur) AS own, sum(self_active_dur) AS active
        FROM slices WHERE track LIKE '%, VM %' GROUP BY ALL"""
    rows = query(sql, DEMO)
    assert len(rows) > 15
    assert all(row["own"] == row["active"] == of_info[row["name"]] for row in rows)


@pytest.mark.exhaustive
@needs_corpus
@needs_perfetto_sql
def test_time_on_android_threads_is_what_perfetto_has_them_run():
    trace = CORPUS / "perfetto" / "real" / "android-startup-api32.pftrace"
    sql = """SELECT thread.tid, sum(min(s.ts + s.dur, r.ts + r.dur) - max(s.ts, r.ts)) AS time
        FROM slice s JOIN thread_track t ON t.id = s.track_id JOIN thread USING (utid)
        JOIN sched r ON r.utid = thread.utid AND r.ts < s.ts + s.dur AND r.ts + r.dur > s.ts
        WHERE s.name IN ('traversal', 'activityStart') GROUP BY 1"""
    (expected,) = perfetto_sql(trace, sql)
    names = {"traversal", "activityStart"}
    inside = {stack: n for stack, n in folded(trace).items() if names & set(stack)}
    assert len(expected) > 0
    assert summed(inside, lambda stack: int(stack[1].split()[-1])) == {
        row["tid"]: row["time"] for row in expected
    }


def varints(data):
    return [value for _, value in parse(re.sub(rb"([\x80-\xff]*[\0-\x7f])", b"\x08\\1", data))]


def pprof_samples(path):
    """Each as its weight and its locations, each of those as (function, file, line) inside out."""
    fields = collections.defaultdict(list)
    for number, value in parse(gzip.decompress(path.read_bytes())):
        fields[number].append(value)
    strings = [text.decode() for text in fields[6]]
    functions = {f[1]: (strings[f[2]], strings[f[4]]) for f in (dict(parse(x)) for x in fields[5])}
    locations = {}
    for pairs in map(parse, fields[4]):
        lines = (dict(parse(value)) for number, value in pairs if number == 4)
        locations[dict(pairs)[1]] = [(*functions[line[1]], line[2]) for line in lines]
    for sample in (dict(parse(data)) for data in fields[2]):
        yield sample[2], [locations[number] for number in varints(sample[1])]


@with_tools
def test_pprof_has_the_lines_and_the_inlining_of_addr2line(firmware, tmp_path):
    run("profile", *firmware.arguments, "--weight", "instructions", "-o", tmp_path / "out.pb.gz")
    found, expected = collections.Counter(), collections.Counter()
    for weight, (leaf, *callers) in pprof_samples(tmp_path / "out.pb.gz"):
        found[*((name, file.split("/")[-1], line) for name, file, line in leaf[::-1])] += weight
        assert [leaf, *callers][-1][-1][0] == "job"
    (elf,) = firmware.steps
    runs = firmware.runs(elf)
    for address, frames in addr2line(elf, runs).items():
        expected[*frames] += runs[address]
    assert found == expected


@pytest.mark.release_only
@needs_program("chromium")
def test_the_flame_graph_in_a_browser(nested, tmp_path):
    run("profile", nested, "-o", tmp_path / "flame.html")
    boxes = "[...document.querySelectorAll('#graph div:not(.group)')]"
    widths = (
        f"{boxes}.map(box => [box.textContent, Math.round(parseFloat(box.style.width))]).sort()"
    )
    with browser(tmp_path / "profile") as tab:
        tab.open((tmp_path / "flame.html").as_uri())
        assert "a\t" in tab.wait_for_text("75 ns\t73.5%\t100 ns\t98.0%")
        assert tab.evaluate(widths) == [
            [HOSTILE, 2],
            ["a", 29],
            ["a", 98],
            ["b", 54],
            ["never ends", 2],
        ]
        tab.evaluate(f"{boxes}.find(box => box.textContent == 'b').click()")
        assert tab.evaluate(widths) == [["a", 100], ["a", 55], ["b", 100]]
        field = "document.querySelector('input')"
        tab.evaluate(f"{field}.value = 'A'; {field}.dispatchEvent(new Event('input'))")
        tab.wait_for_text("Found: 30 ns, 54.5% of b", seconds=10)
        assert tab.errors == []
