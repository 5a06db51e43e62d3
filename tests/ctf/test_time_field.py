"""Tracers that keep an event's time among its fields."""

import struct

import pytest
from support import CORPUS, events, needs_corpus, run
from support.ctf_traces import TRACE, TYPES, one_event, packet, packet_metadata, write


def two_events(first, second, fields):
    return f"""{TYPES}{TRACE}stream {{ event.header := struct {{ u8 id; }}; }};
        event {{ name = {first}; id = 0; fields := struct {{ {fields} }}; }};
        event {{ name = {second}; id = 1; fields := struct {{ u32 total; }}; }};"""


@pytest.mark.parametrize(
    ("unit", "tick"), [("", 1), ("@us", 1000), ("@10ms", 10**7), ("@50MHz", 20), ("@ s", 10**9)]
)
def test_the_option_names_the_field_and_its_unit(tmp_path, unit, tick):
    write(tmp_path, one_event("u8 x; u32 when;"), stream=struct.pack("<BIBI", 1, 5, 2, 9))
    found = events(f"m={tmp_path}", "--time-field", f"m=when{unit}")
    assert [(e["ts"], e["err"], e["fields"]) for e in found] == [
        (5 * tick, 0, {"x": 1, "when": 5}),
        (9 * tick, 0, {"x": 2, "when": 9}),
    ]


def test_a_rig_file_names_a_nested_field_that_wraps_and_that_one_event_lacks(tmp_path):
    metadata = two_events("step", "summary", "string s; struct { u16 ms; } at;")
    data = b"\0a\0\xfe\xff" + b"\1\7\0\0\0" + b"\0\0\3\0"
    write(tmp_path / "board", metadata, stream=data)
    rig = tmp_path / "rig.toml"
    rig.write_text('version = 1\n[[input]]\npath = "board"\ntime_field = "at.ms@ms"\n')
    assert [(e["name"], e["ts"] // 10**6, e["err"]) for e in events(rig)] == [
        ("step", 65534, 0),
        ("summary", 65534, None),
        ("step", 65539, 0),
    ]
    assert len(events(rig, "--begin", "65.535s")) == 1


def test_the_field_replaces_a_declared_time(tmp_path):
    write(tmp_path, packet_metadata(), stream=packet([(1000, 40), (2000, 42)]))
    assert [e["ts"] for e in events(f"m={tmp_path}", "--time-field", "m=n@us")] == [40_000, 42_000]


def test_a_likely_field_is_proposed_and_a_wrong_one_refused(tmp_path):
    trace = f"m={write(tmp_path, one_event('u32 timestamp; string s;'), stream=bytes(5))}"
    assert "--time-field m=timestamp@UNIT" in run("check", trace).stderr
    for value, words in [("s", "nearest names: timestamp"), ("timestamp@3ms", "expected a unit")]:
        assert words in run("check", trace, "--time-field", f"m={value}", status=2).stderr


def test_zephyrs_function_tracer_is_known(tmp_path):
    metadata = two_events("func_entry_with_context", "profile", "u32 callee; u64 timestamp;")
    write(tmp_path, metadata, stream=struct.pack("<BIQBIQ", 0, 1, 500, 0, 2, 800))
    assert [event["ts"] for event in events(tmp_path)] == [500, 800]
    # babeltrace2 sees no time in it, and this format promises its text.
    assert run("print", tmp_path, "--format", "babeltrace").stdout.startswith("func_entry")


@needs_corpus
def test_the_real_trace_of_zephyrs_function_tracer():
    found = events(CORPUS / "ctf" / "valid" / "zephyr-instrumentation")
    assert len(found) == 417
    assert all((e["ts"], e["err"]) == (e["fields"]["timestamp"], 0) for e in found)
