"""trace.dat, against trace-cmd's own reading of it."""

import json
import re
import subprocess
import zlib
from dataclasses import replace

import pytest
from ftrace import recordings as kernel
from ftrace.recordings import Dat, Event, address, busy, marker, saved
from ftrace.test_text import essence
from support import events, needs_program, run
from support.tables import rows

pytestmark = needs_program("trace-cmd")


def trace_cmd(*arguments):
    command = ["trace-cmd", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def reported_times(*files):
    report = trace_cmd("report", "-t", *(part for file in files for part in ("-i", file)))
    return [int(whole + rest) for whole, rest in re.findall(r"\] +(\d+)\.(\d{9}):", report)]


def converted(trace, compression):
    output = trace.with_name(compression)
    trace_cmd(
        "convert", "-i", trace, "-o", output, "--file-version", 7, "--compression", compression
    )
    return output


@pytest.mark.parametrize(("order", "long"), [("<", 8), ("<", 4), (">", 8), (">", 4)])
def test_events_equal_those_of_trace_cmd_report(tmp_path, order, long):
    # A long silence and a long record each need a head of another kind.
    recorded = [*busy(60), marker(90_000_000_123, "long " * 50 + "end")]
    trace = saved(tmp_path, Dat(order, long).of(recorded))
    ours = essence(trace)
    assert [event[:2] for event in ours] == [(event.ts, event.name) for event in recorded]
    assert (
        essence(saved(tmp_path, trace_cmd("report", "-N", "-t", trace).replace(" ==>", ""), "text"))
        == ours
    )


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_version_7_with_instances(tmp_path, compression):
    trace = saved(tmp_path, Dat(clock="mono").of(busy(700), wifi=busy(3, start=5_000_050_000)))
    expected = events(f"t={trace}")
    assert {event["stream"] for event in expected} == {"cpu0", "cpu1", "wifi/cpu0", "wifi/cpu1"}
    assert [event["ts"] for event in expected] == reported_times(trace)
    seven = converted(trace, compression)
    assert events(f"t={seven}", "--strict") == expected
    (source,) = json.loads(run("info", "--json", seven).stdout)["sources"]
    assert (source["version"], source["clocks"][0]["name"]) == ("trace.dat 7", "MONOTONIC")
    report = saved(tmp_path, trace_cmd("report", trace), "text")
    assert [event["stream"] for event in events(report)] == [event["stream"] for event in expected]


def test_a_broken_compressed_piece_costs_only_its_pages(tmp_path):
    seven = converted(saved(tmp_path, Dat().of(busy(700))), "zstd")
    data = seven.read_bytes()
    frames = [match.start() for match in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), data)]
    middle = frames[-4]
    seven.write_bytes(data[:middle] + b"????" + data[middle + 4 :])
    assert 700 * 12 < len(events(seven)) < 700 * 14
    assert "compressed pages are broken" in run("check", seven, status=1).stderr


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_cut_file_of_version_7_gives_the_pages_that_it_has(tmp_path, compression):
    seven = converted(saved(tmp_path, Dat().of(busy(700))), compression)
    whole = essence(seven)
    seven.write_bytes(seven.read_bytes()[: seven.stat().st_size * 4 // 5])
    kept = essence(seven)
    assert len(whole) // 2 < len(kept) < len(whole)
    last = max(ts for ts, _, cpu, *_ in kept if cpu == 1)
    assert kept == [event for event in whole if event[2] == 0 or event[0] <= last]
    assert "numbered in their order" in run("check", seven, status=1).stderr


def test_pages_may_be_packed_with_zlib(tmp_path):
    # Debian's trace-cmd is built without it. So a plain file is given one packed piece for a CPU.
    plain = converted(saved(tmp_path, Dat().of([marker(1000, "a")])), "none")
    data = bytearray(plain.read_bytes().replace(b"none\0", b"zlib\0", 1))
    listing = trace_cmd("dump", "-i", plain, "--flyrecord")
    section = int(re.search(r"(\d+) \[offset\]", listing)[1])
    start = int(re.search(r" 0 (\d+)\s+4096", listing)[1])
    packed = zlib.compress(data[start : start + 4096])
    data[section + 2] = 1
    data[start : start + 4096] = (Dat().pack("III", 1, len(packed), 4096) + packed).ljust(
        4096, b"\0"
    )
    assert essence(saved(tmp_path, bytes(data)), "--strict") == essence(plain) != []


def test_the_plugins_spelling_gives_the_same_schedule(tmp_path):
    trace = saved(tmp_path, Dat().of(busy(2)))
    sql = "select ts, dur, cpu, tid, thread, end_state from sched order by ts"
    report = saved(tmp_path, trace_cmd("report", trace), "text")
    assert rows(sql, trace)[0] == (5_000_004_000, 36_000, 0, 10, "Web Content", "sleeping")
    assert rows(sql, report) == rows(sql, trace)


@pytest.mark.parametrize("long", [4, 8])
def test_trace_printk_is_formatted(tmp_path, long):
    strings = {kernel.FORMAT: r"%4s|%03d %llx %lu %ps 100%%\n", kernel.CONSTANT: "5%d"}
    dat = Dat(long=long, printk="".join(f'{at:#x} : "{text}"\n' for at, text in strings.items()))
    arguments = b"ab\0\0" + dat.pack("iQLL", -7, 2**40, 9, address("kfree"))
    recorded = [
        Event(1000, 0, 10, "bprint", (address("vfs_read"), kernel.FORMAT, arguments)),
        Event(2000, 0, 10, "bputs", (address("kfree"), kernel.CONSTANT)),
    ]
    trace = saved(tmp_path, dat.of(recorded))
    expected = ["  ab|-07 10000000000 9 kfree 100%", "5%d"]
    assert [event["fields"]["buf"] for event in events(trace)] == expected
    assert f"vfs_read: {expected[0]}" in trace_cmd("report", trace)


def test_functions_are_slices_by_their_names(tmp_path):
    def call(ts, dur, function, depth):
        yield Event(ts, 0, 10, "funcgraph_entry", (address(function), depth))
        yield Event(ts + dur, 0, 10, "funcgraph_exit", (address(function), depth, 0, ts, ts + dur))

    recorded = [*call(1000, 9000, "vfs_read", 0), *call(2000, 500, "rw_verify_area", 1)]
    recorded.append(Event(20_000, 0, 10, "function", (address("kfree"), address("vfs_read"))))
    trace = saved(tmp_path, Dat().of(sorted(recorded, key=lambda event: event.ts)))
    expected = [
        ("vfs_read", 1000, 9000, 0),
        ("rw_verify_area", 2000, 500, 1),
        ("kfree", 20_000, 0, 0),
    ]
    for each in (trace, saved(tmp_path, trace_cmd("report", trace), "text")):
        assert rows("select name, ts, dur, depth from slices order by ts", each) == expected


def test_lost_events_are_a_gap_with_their_count(tmp_path):
    trace = saved(
        tmp_path, Dat().of([marker(1000, "a"), replace(marker(9000, "b"), lost_before=31)])
    )
    for each in (trace, saved(tmp_path, trace_cmd("report", trace), "text")):
        _, gap, _ = events(each, synthetic=True)
        assert (gap["name"], gap["fields"]["lost_events"]) == ("tracebraid:gap", 31)
        assert "lost 31 events" in run("check", each).stderr


def test_discarded_records_and_absolute_times(tmp_path):
    dat = Dat()
    entry = dat.entry(marker(0, "a"), 10)
    discarded = dat.head(29, 5) + dat.pack("I", 8) + bytes(4)
    absolute = dat.head(31, 77) + dat.pack("I", 3)
    trace = saved(
        tmp_path, dat.of_pages([dat.page(1000, entry + discarded + entry + absolute + entry)])
    )
    expected = [1010, 1025, (3 << 27) + 87]
    assert [event["ts"] for event in events(trace, "--strict")] == expected == reported_times(trace)


@pytest.mark.parametrize(
    "option",
    [
        (kernel.DATE, b"0x60a24181e4000\0"),
        (kernel.OFFSET, b"-1500\0"),
        (kernel.TSC2NSEC, Dat().pack("IIQ", 715827882, 31, 0)),
    ],
)
def test_options_that_change_times(tmp_path, option):
    trace = saved(tmp_path, Dat(options=[option]).of(busy(1)))
    times = [event["ts"] for event in events(trace)]
    assert times == reported_times(trace) != [event.ts for event in busy(1)]


@pytest.mark.parametrize("interpolates", [0, 1])
def test_a_guest_lies_on_the_clock_of_its_host(tmp_path, interpolates):
    pack = Dat().pack
    shift = pack("QII", 0x77, interpolates, 2)
    for cpu in range(2):
        offsets = [-(10**9) + 300 * cpu + drift for drift in (0, 90, 70)]
        shift += pack("I3Q3q3Q", 3, 5_000_020_000, 5_000_120_000, 5_000_220_000, *offsets, 1, 1, 1)
    guest = Dat(
        options=[(kernel.TIME_SHIFT, shift + bytes(48)), (kernel.TRACE_ID, pack("Q", 0x78))]
    )
    host = Dat(options=[(kernel.TRACE_ID, pack("Q", 0x77))])
    files = (
        saved(tmp_path, host.of(busy(4, 4_000_050_000)), "host"),
        saved(tmp_path, guest.of(busy(4)), "guest"),
    )
    found = events(*files)
    assert [event["ts"] for event in found] == reported_times(*files)
    assert {(event["source"], event["err"]) for event in found} == {("host", 0), ("guest", None)}


def test_a_cut_header_is_refused_with_advice(tmp_path):
    trace = saved(tmp_path, Dat().of(busy(1))[:900])
    assert "it ends early" in run("check", trace, status=1).stderr
