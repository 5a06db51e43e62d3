"""ITM and DWT on traces of our own."""

import random

import pytest
from etm.small_traces import (
    SYNC,
    global_time,
    hardware,
    itm_exception,
    itm_text,
    local_time,
    stimulus,
)
from etm.units import words
from support import events, run


def decode(folder, trace, *options, unit="itm", **keywords):
    (folder / "swo").write_bytes(trace)
    return events("--trace-unit", unit, *options, folder / "swo", **keywords)


def values(found):
    return [tuple(event["fields"].values()) for event in found]


def test_writes_of_each_size_and_page(tmp_path):
    trace = stimulus(0, b"\x01") + stimulus(31, b"\x02\x03") + b"\x28" + stimulus(1, words(4))
    found = decode(tmp_path, trace + SYNC + stimulus(1, b"\x05"), "--strict")
    assert values(found) == [(0, 1, 1), (31, 0x302, 2), (65, 4, 4), (1, 5, 1)]


def test_text_is_joined_into_lines_for_each_port(tmp_path):
    trace = itm_text(0, "grü") + stimulus(1, b"word") + itm_text(0, "n\r\n")
    trace += stimulus(2, b"ABCD") + stimulus(1, b"s\n\0\0") + stimulus(2, words(7))
    found = decode(tmp_path, trace + itm_text(0, "no end"), "--event", "itm_text")
    assert values(found) == [(0, "grün"), (1, "words"), (0, "no end")]


def test_an_endless_line_is_cut_between_characters(tmp_path):
    found = decode(tmp_path, itm_text(0, "€" * 1000), "--event", "itm_text")
    assert len(found) == 3
    assert "".join(event["fields"]["text"] for event in found) == "€" * 1000


def test_hardware_packets(tmp_path):
    packets = [(0, 0x21, 1), (2, 0x800, 4), (2, 0, 1), (10, 0x802, 4), (11, 0x10, 2), (19, 9, 4)]
    found = decode(tmp_path, b"".join(hardware(*packet) for packet in packets))
    assert [(event["name"], *event["fields"].values()) for event in found] == [
        ("dwt_counter", "cpi"),
        ("dwt_counter", "cycle"),
        ("pc_sample", 0x800, None),
        ("sleep_sample",),
        ("dwt_pc", 1, 0x802, None),
        ("dwt_address", 1, 0x10, 2),
        ("dwt_value", 1, True, 9, 4),
    ]


def test_a_sample_where_trace_is_prohibited_and_one_warning_for_local_timestamps(tmp_path):
    trace = SYNC + hardware(2, 0x800, 4) + local_time(2) + b"\x15\xff" + local_time(1)
    found = decode(tmp_path, trace)
    assert [(e["name"], e["ts"]) for e in found] == [("pc_sample", 2), ("prohibited_sample", 3)]
    arguments = ["check", "--trace-unit", "itm", tmp_path / "swo"]
    warning = run(*arguments).stderr
    assert "local timestamps" in warning and "--frequency swo=RATE" in warning
    assert run(*arguments, "--frequency", "swo=64MHz").stderr == ""
    assert ";[trace prohibited] 1" in run("profile", "--format", "folded", *arguments[1:]).stdout


def test_exceptions_nest_though_an_exit_is_missing(tmp_path):
    story = [("enter", 15), ("enter", 19), ("leave", 19), ("resume", 15), ("resume", 0)]
    found = decode(tmp_path, b"".join(itm_exception(*step) for step in story))
    assert [(event["name"], event["fields"].get("name")) for event in found] == [
        ("exception", "SysTick"),
        ("exception", "IRQ3"),
        ("exception_return", None),
        ("exception_resume", "SysTick"),
        ("exception_return", None),
        ("exception_resume", "Thread"),
    ]
    # With no time in the trace, the axis counts packets, so that the slices have a length.
    assert [event["ts"] for event in found] == [1, 2, 3, 4, 5, 5]


def test_a_local_timestamp_times_the_packets_before_it(tmp_path):
    write = stimulus(1, b"\x01")
    trace = write + local_time(5) + write * 2 + local_time(300) + write + local_time(20, delay=1)
    trace += (
        write + local_time(1, delay=2) + write + local_time(2) + b"\x70" + write + local_time(3)
    )
    found = decode(tmp_path, trace, "--frequency", "swo=4MHz", unit="itm,itmtcr=0x103")
    tick = 1000  # A quarter of 4 MHz.
    assert [event["ts"] // tick for event in found] == [5, 305, 305, 325, 326, 328, 331]
    bounds = [event["err"] and round(event["err"] / tick) for event in found]
    assert bounds == [1, 301, 1, 21, None, 1, None]


def test_local_timestamps_place_packets_between_global_ones(tmp_path):
    start = 0x12_3456_7890
    trace = SYNC + global_time(start) + local_time(1) + stimulus(1, b"\x01") + local_time(250)
    trace += global_time(start + 4000) + local_time(750)
    (write,) = decode(tmp_path, trace, "--frequency", "swo=1GHz")
    assert write["ts"] == pytest.approx(start + 1000, abs=1)
    assert 3000 <= write["err"] <= 3002


@pytest.mark.parametrize("cut", range(5))
def test_a_capture_that_starts_anywhere_is_recognised(tmp_path, cut):
    samples = [0x0800_0204 + 0x100 * index for index in range(60)]
    (tmp_path / "swo").write_bytes(b"".join(hardware(2, pc, 4) for pc in samples)[cut:])
    found = [event["fields"]["address"] for event in events("--event", "pc_sample", tmp_path)]
    assert found[-58:] == samples[-58:]


@pytest.mark.parametrize(
    "content", [b"a" * 500, b"\n" * 500, bytes(500), random.Random(1).randbytes(5000)], ids=len
)
def test_other_files_are_not_taken_for_itm(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert "itm" not in run("info", tmp_path / "file", status=1).stdout


def test_decoding_resumes_after_noise_with_no_synchronisation(tmp_path):
    half = itm_text(0, "a line that is long enough to be sure of\n")
    found = decode(tmp_path, half + b"\x04\x14\xf4" + half, synthetic=True)
    assert [event["name"] for event in found if event["name"] != "itm_write"] == [
        "itm_text",
        "tracebraid:gap",
        "itm_text",
    ]
    assert len(found) == len(half) + 3
