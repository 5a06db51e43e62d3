"""Captures that have passed through a terminal."""

import struct

import pytest
from support import events, run
from support.ctf_traces import (
    bare_events,
    bare_metadata,
    busy_times,
    one_event,
    packet_metadata,
    packetized,
    steady_packets,
    write,
)
from support.perfetto import track, track_event


def bare(folder):
    data = b"".join(bare_events(busy_times(300)))
    return write(folder, bare_metadata(), stream=data)


def with_packets(folder):
    return write(folder, packetized(packet_metadata()), stream=b"".join(steady_packets(8)))


def perfetto(folder):
    folder.mkdir()
    steps = b"".join(track_event(100 + n, "step", track=1) for n in range(50))
    (folder / "trace").write_bytes(track(1, "main") + steps)
    return folder


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r\r\n"])
@pytest.mark.parametrize("make", [bare, with_packets, perfetto])
def test_returns_before_line_feeds_are_taken_out(tmp_path, make, line_end):
    trace = make(tmp_path / "capture")
    expected = events(trace)
    for file in trace.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", line_end))
    assert events(trace) == expected
    [warning] = run("print", trace).stderr.splitlines()
    assert "a terminal has put a carriage return" in warning
    run("check", trace, status=1)


def test_a_sound_trace_keeps_its_own_line_ends(tmp_path):
    data = b"".join(struct.pack("<H", 0x0A0D) + b"ok\r\n\0" for _ in range(50))
    write(tmp_path, one_event("u16 code; string line;"), stream=data)
    assert [e["fields"] for e in events(tmp_path)] == [{"code": 0x0A0D, "line": "ok\r\n"}] * 50
    assert run("check", tmp_path).stderr == ""


@pytest.mark.parametrize(("dropped", "named"), [(b"\x11\x13", "XON or XOFF"), (b"\r", "no CR")])
def test_bytes_that_a_terminal_swallowed_are_named_as_the_cause(tmp_path, dropped, named):
    data = b"".join(bare_events(busy_times(3000)))
    write(tmp_path, bare_metadata(), stream=data.translate(None, dropped))
    assert named in run("check", tmp_path, status=1).stderr
