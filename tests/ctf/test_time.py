"""Clocks, short timestamps, narrow counters, resets, and the tracers' quirks."""

import json

import pytest
from support import events, run, sweep, workload
from support.ctf_traces import (
    UUID,
    bare_events,
    bare_metadata,
    busy_times,
    packet,
    packet_metadata,
    steady_packets,
    write,
)

SECOND = 10**9
OTHER_UUID = UUID.replace("2a", "3b")


def times_of(*arguments):
    return [event["ts"] for event in events(*arguments)]


def bare_trace(folder, times, time_bits=32, counter_bits=64):
    readings = [time % 2**counter_bits for time in times]
    data = b"".join(bare_events(readings, time_bits))
    return write(folder, bare_metadata(time_bits), stream=data)


def sources_of(*arguments):
    return json.loads(run("info", "--json", *arguments).stdout)["sources"]


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("", 3000),
        ("offset_s = 5;", 5 * SECOND + 3000),
        ("offset_s = -5; offset = -1000;", -5 * SECOND + 2000),
        ("freq = 1000; offset_s = 1; offset = 500;", 4_500_000_000),
        ("freq = 3000000000; offset = 5100000000000000003;", 1_700_000_000_000_001_001),
    ],
)
def test_offset_is_seconds_plus_cycles(tmp_path, clock, expected):
    write(tmp_path, packet_metadata(clock), stream=packet([(3000, 0)]))
    assert times_of(tmp_path) == [expected]


def test_precision_is_accepted_and_frequency_defaults_to_a_gigahertz(tmp_path):
    metadata = packet_metadata("precision = 10;").replace("freq = 1000000000;", "")
    assert times_of(write(tmp_path, metadata, stream=packet([(3000, 0)]))) == [3000]


def test_an_offset_beyond_64_bits_of_nanoseconds_is_dropped(tmp_path):
    write(tmp_path, packet_metadata("offset_s = 1351530929945824323;"), stream=packet([(7, 0)]))
    assert times_of(tmp_path) == [7]
    assert "beyond 64 bits" in run("check", tmp_path).stderr


@pytest.mark.parametrize(
    ("clocks", "second_time", "is_bounded"),
    [
        ([f'uuid = "{UUID}";'] * 2, 9000, True),
        ([f'uuid = "{uuid}"; absolute = true;' for uuid in (UUID, OTHER_UUID)], 9000, False),
        ([f'uuid = "{uuid}";' for uuid in (UUID, OTHER_UUID)], 1000, False),
    ],
    ids=["same uuid", "absolute", "unrelated"],
)
def test_which_clocks_compare(tmp_path, clocks, second_time, is_bounded):
    a = write(tmp_path / "a", packet_metadata(clocks[0]), stream=packet([(1000, 0)]))
    b = write(tmp_path / "b", packet_metadata(clocks[1]), stream=packet([(9000, 1)]))
    second = events(a, b)[1]
    assert (second["ts"], second["err"] is not None) == (second_time, is_bounded)


def test_traces_of_one_machine_are_one_source_and_keep_their_offsets(tmp_path):
    for path, host, uuid, offset in [
        ("alpha/kernel", "alpha", UUID, 5),
        ("alpha/ust/uid/0", "alpha", OTHER_UUID, 7),
        ("beta/ust/uid/0", "beta", UUID, 0),
    ]:
        clock = f'uuid = "{UUID if host == "alpha" else OTHER_UUID}"; offset = {offset};'
        metadata = packet_metadata(clock, f'hostname = "{host}";', uuid)
        write(tmp_path / path, metadata, chan=packet([(1000, 0)], uuid=uuid))
    found = {(event["source"], event["stream"]): event["ts"] for event in events(tmp_path)}
    assert found.keys() == {("alpha", "kernel/chan"), ("alpha", "ust/uid/0/chan"), ("beta", "chan")}
    assert (found["alpha", "kernel/chan"], found["alpha", "ust/uid/0/chan"]) == (1005, 1007)


def test_frequency_option_replaces_the_stated_one(tmp_path):
    write(tmp_path, packet_metadata("offset = 2500000000;"), stream=packet([(50, 0)]))
    assert times_of(f"m={tmp_path}", "--frequency", "m=50MHz") == [2_500_001_000]


@pytest.mark.parametrize(("silence", "is_noted"), [(SECOND, False), (3 * SECOND, True)])
def test_32_bit_time_wraps_and_a_long_silence_gets_a_note(tmp_path, silence, is_noted):
    times = busy_times(300, mean_step=100_000_000)
    times[150:] = [time + silence for time in times[150:]]
    assert times_of(bare_trace(tmp_path, times)) == times
    note = "wrap every 4.29 s, so a longer silence hides"
    assert (note in run("check", tmp_path).stderr) == is_noted


def test_the_next_packet_recovers_hidden_wraps_and_the_bound_covers_them(tmp_path):
    true_times = [1000, 10 * SECOND, 11 * SECOND]
    first = packet([(true_times[0], 0), (true_times[1], 1)])
    write(tmp_path, packet_metadata(), stream=first + packet([(true_times[2], 2)], 1))
    found = events(tmp_path)
    assert (found[2]["ts"], found[2]["err"]) == (true_times[2], 0)
    assert all(abs(e["ts"] - time) <= e["err"] for e, time in zip(found, true_times, strict=True))
    assert "up to 8.59 s later" in run("check", tmp_path).stderr


def test_the_bound_covers_a_hidden_wrap_that_looks_like_a_step_back(tmp_path):
    true_times = [1000, 5000, 2**32 + 2500]
    first = packet([(1000, 0), (5000, 1)], span=(1000, 2000))
    second = packet([(true_times[2], 2)], 1, span=(2000, 5 * SECOND))
    write(tmp_path, packet_metadata(), stream=first + second)
    found = events(tmp_path)
    assert len(found) == 3
    assert all(abs(e["ts"] - true_times[e["fields"]["n"]]) <= e["err"] for e in found)


@pytest.mark.parametrize(
    ("bits", "back", "words"), [(64, 500, ""), (32, 10, ", which is likelier")]
)
def test_a_step_back_is_kept_and_flagged(tmp_path, bits, back, words):
    times = [1000 * n for n in range(1, 101)]
    times[50] = times[49] - back
    found = events(bare_trace(tmp_path, times, bits))
    assert [event["ts"] for event in found] == sorted(times)
    assert [(e["fields"]["n"], e["err"]) for e in found if e["err"] != 0] == [(50, back)]
    assert f"steps back by {back} ns{words}" in run("check", tmp_path).stderr


@pytest.mark.parametrize("counter_bits", [24, 32])
def test_a_narrow_counter_in_a_wide_field_is_found(tmp_path, counter_bits):
    times = busy_times(400, mean_step=2**counter_bits // 100)
    assert times_of(bare_trace(tmp_path, times, 64, counter_bits)) == times
    assert f"a counter of {counter_bits} bits" in run("check", tmp_path).stderr


def test_counter_bits_option_settles_what_the_data_cannot(tmp_path):
    times = [2**31, 2**31 + 5, 2**32 + 2**30, 2**32 + 2**30 + 5]
    assert times_of(f"m={bare_trace(tmp_path, times, 64, 32)}", "--counter-bits", "m=32") == times


@pytest.mark.parametrize("bits", [32, 64])
def test_a_reset_in_a_bare_stream_begins_a_new_epoch(tmp_path, bits):
    lives = busy_times(500), busy_times(200, seed=2)
    found = events(bare_trace(tmp_path, lives[0] + lives[1], bits))
    by_number = sorted(found, key=lambda event: event["fields"]["n"])
    assert [event["ts"] for event in by_number[:500]] == lives[0]
    assert all(event["err"] is None for event in by_number[500:])
    assert by_number[-1]["ts"] - by_number[500]["ts"] == lives[1][-1] - lives[1][0]
    assert run("check", tmp_path).stderr.count("the clock begins again") == 1


@pytest.mark.release_only
@pytest.mark.parametrize("seed", sweep(range(1, 41), 1))
def test_wraps_and_resets_of_a_simulated_microcontroller(tmp_path, seed):
    def microcontroller(name, *scenario):
        workload("make-rig", "--seed", seed, *scenario, tmp_path / name)
        return tmp_path / name / "mcu"

    raw = microcontroller("raw", "--raw-counter", "pair")
    counted, wrapped = times_of(microcontroller("pair", "pair")), times_of(raw)
    assert len({a - b for a, b in zip(counted, wrapped, strict=True)}) == 1
    assert "begins again" not in run("check", raw).stderr
    assert run("check", microcontroller("reboot", "reboot")).stderr.count("begins again") == 1


@pytest.mark.parametrize(
    ("span", "env"),
    [
        (lambda begin, end: (begin, end - 1500), ""),
        (lambda begin, end: (begin + 1500, end), 'tracer_name = "barectf"; tracer_major = 2;'),
        (lambda begin, end: (begin + 1500, end), ""),
        (lambda begin, end: (begin, 0), ""),
    ],
    ids=["event after packet", "event before packet", "the same, unknown tracer", "never closed"],
)
def test_a_window_finds_events_outside_their_packets(tmp_path, span, env):
    groups = [[(1000 * n + 1000, n) for n in range(at, at + 5)] for at in range(0, 30, 5)]
    packets = [
        packet(group, number, span=span(group[0][0], group[-1][0]), size=300_000)
        for number, group in enumerate(groups)
    ]
    write(tmp_path, packet_metadata(env=env), stream=b"".join(packets))
    run("check", tmp_path)
    for time in (1000, 10_000, 11_000, 20_000, 21_000, 30_000):
        assert times_of(tmp_path, "--begin", time, "--end", time) == [time]


def test_lttng_with_a_bare_metal_trace_is_merged_and_told_how_to_align(tmp_path):
    env = 'tracer_name = "lttng-ust"; hostname = "host";'
    metadata = packet_metadata("offset_s = 1700000000;", env)
    host = write(tmp_path / "host", metadata, stream=steady_packets(1)[0])
    board = bare_trace(tmp_path / "board", busy_times(10))
    assert [source["clocks"][0]["absolute"] for source in sources_of(host, board)] == [True, False]
    assert min(times_of(host, board)) == 1_700_000_000 * SECOND + 1000
    assert "--offset" in run("check", host, board).stderr


def test_two_boards_in_one_folder_are_not_taken_for_one_clock(tmp_path):
    for name in ("left", "right"):
        bare_trace(tmp_path / name, busy_times(10))
    assert [source["name"] for source in sources_of(tmp_path)] == ["left", "right"]
    assert "right/default is unrelated" in run("check", tmp_path).stderr


@pytest.mark.parametrize("wrong_by", [2**30, 2**31 + 2**29, -(2**28)])
def test_one_garbled_timestamp_moves_no_other_event(tmp_path, wrong_by):
    times = busy_times(400, start=2**29)
    garbled = [*times[:200], times[200] + wrong_by, *times[201:]]
    # A neighbour on each side goes with it, as damage could reach into them.
    assert times_of(bare_trace(tmp_path, garbled)) == times[:199] + times[202:]
    assert "fits neither the events before it" in run("check", tmp_path, status=1).stderr


def test_after_a_boot_banner_any_fall_is_a_reset(tmp_path):
    """Without the banner, this fall would pass for a wrap."""
    before = busy_times(100, start=2**32 - 210_000_000)
    parts = bare_events([time for time in before if time < 2**32] + busy_times(50))
    parts.insert(-50, b"*** Booting Zephyr OS build v3.7.0 ***\r\n")
    found = events(write(tmp_path, bare_metadata(), stream=b"".join(parts)))
    assert [event["err"] is None for event in found] == [False] * (len(found) - 50) + [True] * 50


def test_unused_buffer_with_an_event_of_class_0_gives_no_events_at_time_0(tmp_path):
    metadata = bare_metadata() + "event { name = blank; id = 0; fields := struct { u32 n; }; };"
    times = busy_times(100)
    data = b"".join(bare_events(times)) + bytes(900)
    assert times_of(write(tmp_path, metadata, stream=data)) == times
