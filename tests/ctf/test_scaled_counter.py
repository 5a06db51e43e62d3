"""Timestamps that were scaled from a counter after it had wrapped, as Zephyr's are."""

import pytest
from support import events, run
from support.ctf_traces import (
    bare_events,
    bare_metadata,
    busy_times,
    packet,
    packet_metadata,
    write,
)

SECOND = 10**9
MHZ = 10**6


def stamp(cycles, rate):
    """k_cyc_to_ns_floor64(k_cycle_get_32())"""
    return cycles % 2**32 * SECOND // rate


def capture(folder, cycles, rate, bits):
    data = b"".join(bare_events([stamp(each, rate) for each in cycles], bits))
    return f"mcu={write(folder, bare_metadata(bits), stream=data)}"


def ticks(rate, begin, end, step):
    return list(range(int(begin * rate) + 7, int(end * rate), int(step * rate)))


def placed(*arguments):
    found = sorted(events(*arguments), key=lambda event: event["fields"]["n"])
    return [(event["ts"], event["err"]) for event in found]


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("begin", [0, 30])
@pytest.mark.parametrize("rate", [24 * MHZ, 64 * MHZ, 168 * MHZ])
def test_the_width_and_the_rate_give_the_true_times(tmp_path, rate, begin, bits):
    begin = begin if begin * rate < 2**32 else 9  # Within the counter's first period.
    cycles = busy_times(2000, begin * rate + 5, mean_step=rate // 5)
    mcu = capture(tmp_path, cycles, rate, bits)
    option = ("--counter-bits", f"mcu=32@{rate}")
    assert placed(mcu, *option) == [(each * SECOND // rate, 0) for each in cycles]
    assert "warning" not in run("check", mcu, *option).stderr


def test_a_watch_crystal_wraps_after_a_day_and_a_half(tmp_path):
    cycles = ticks(32768, 131_000, 131_200, 0.3)
    found = placed(capture(tmp_path, cycles, 32768, 32), "--counter-bits", "mcu=32@32.768kHz")
    true = [each * SECOND // 32768 for each in cycles]
    assert [time - found[0][0] for time, _ in found] == [time - true[0] for time in true]


def test_stamps_between_cycles_are_followed_by_their_wraps_alone(tmp_path):
    period = 2**32 * SECOND // (64 * MHZ)
    times = busy_times(1000, 50 * SECOND, mean_step=100_000_000)
    write(tmp_path, bare_metadata(), stream=b"".join(bare_events([t % period for t in times])))
    assert placed(f"m={tmp_path}", "--counter-bits", "m=32@64MHz") == [(t, 0) for t in times]


def test_a_wrap_inside_a_packet(tmp_path):
    cycles = ticks(64 * MHZ, 60, 75, 0.1)
    stamps = [(stamp(each, 64 * MHZ), n) for n, each in enumerate(cycles)]
    packets = [packet(stamps[at : at + 10], at // 10) for at in range(0, len(stamps), 10)]
    write(tmp_path, packet_metadata(), stream=b"".join(packets))
    true = [(each * SECOND // (64 * MHZ), 0) for each in cycles]
    assert placed(f"m={tmp_path}", "--counter-bits", "m=32@64MHz") == true


@pytest.mark.parametrize(
    ("rate", "bits", "span", "words"),
    [
        (24, 64, (178, 180, 0.01), "the clock begins again"),
        (64, 32, (0, 70, 0.01), "the clock begins again"),
        (64, 32, (0, 100, 0.5), "jump ahead"),
    ],
    ids=["64 bits", "dense", "sparse"],
)
def test_without_the_option_the_warning_proposes_it(tmp_path, rate, bits, span, words):
    mcu = capture(tmp_path, ticks(rate * MHZ, *span), rate * MHZ, bits)
    [line] = [line for line in run("check", mcu).stderr.splitlines() if words in line]
    assert "warning" in line and f"--counter-bits mcu=32@{rate}MHz [ctf." in line


def test_a_long_trace_that_could_hide_a_jump_gets_a_note_and_a_short_one_none(tmp_path):
    long = capture(tmp_path / "long", ticks(24 * MHZ, 0, 100, 0.5), 24 * MHZ, 32)
    [note] = run("check", long).stderr.splitlines()
    assert "note" in note and "--counter-bits mcu=32@RATE" in note
    short = capture(tmp_path / "short", ticks(24 * MHZ, 0, 6, 0.5), 24 * MHZ, 32)
    assert run("check", short).stderr == ""


@pytest.mark.parametrize("bits", [32, 64])
def test_a_restart_is_still_a_restart(tmp_path, bits):
    lives = ticks(64 * MHZ, 0, 78, 0.05), ticks(64 * MHZ, 0, 70, 0.05)
    mcu = capture(tmp_path, lives[0] + lives[1], 64 * MHZ, bits)
    found = placed(mcu, "--counter-bits", "mcu=32@64MHz")
    first, second = found[: len(lives[0])], found[len(lives[0]) :]
    assert first == [(each * SECOND // (64 * MHZ), 0) for each in lives[0]]
    assert {error for _, error in second} == {None}
    assert second[-1][0] - second[0][0] == 69_950_000_000


def test_a_counter_that_the_stamps_contradict_is_not_used(tmp_path):
    mcu = capture(tmp_path, ticks(24 * MHZ, 100, 101, 0.1), 24 * MHZ, 64)
    option = ("--counter-bits", "mcu=32@64MHz")
    assert placed(mcu, *option) == placed(mcu)
    assert "wraps after 67.1 s, so that option is not used" in run("check", mcu, *option).stderr
