"""Damage costs the bytes up to the next place where decoding can start, and says so."""

import random

import pytest
from etm.etm4_model import A_SYNC, Run, Setup
from etm.small_traces import (
    SYNC,
    arm_branch,
    etm3_registers,
    hardware,
    i_sync,
    passed,
    stimulus,
    stm,
    stm_start,
)
from etm.units import BASE, words, write_snapshot
from support import events, opencsd, run


def etm3_case(index):
    period = SYNC + i_sync(BASE + 4 * (index % 8)) + (passed(8) + arm_branch(BASE)) * 4
    return period, "ETM3.5", etm3_registers(), words(0xE1A00000) * 16, b"\x1a"


def itm_case(index):
    period = (stimulus(1, words(index)) + hardware(2, 0x0800_0000 + 2 * index, 4)) * 8
    return period, "ITM", {"ITMTCR": 0}, b"", b"\x04"


def stm_case(index):
    return stm(stm_start(), *[f"6 {index:08X}"] * 8), "STM", {"STMTCSR": 0}, b"", b"\x0f\xff"


class Periods:
    """A trace of 12 parts, each of which can be decoded without the others."""

    def __init__(self, protocol):
        if protocol == "etm4":
            truth = Run(Setup(blocks=600, sync_period=50, depth=12))
            self.parts = [A_SYNC + part for part in truth.trace.split(A_SYNC)[1:]]
            self.write, self.bad_packet = truth.write, b"\x08"
        else:
            case = {"etm3": etm3_case, "itm": itm_case, "stm": stm_case}[protocol]
            self.parts = [case(index)[0] for index in range(12)]
            _, kind, settings, code, self.bad_packet = case(0)
            self.write = lambda folder, trace: write_snapshot(folder, kind, settings, trace, code)

    def decode(self, folder, trace):
        found = events("--detail", "ranges", self.write(folder, trace))
        wanted = ("range", "itm_write", "pc_sample", "stm_write")
        return [opencsd.step_of(e) or e["fields"] for e in found if e["name"] in wanted]


PROTOCOLS = ["etm3", "etm4", "itm", "stm"]


def contains(whole, part):
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.slow
def test_what_lies_before_and_after_random_damage_comes_out(tmp_path, protocol):
    periods = Periods(protocol)
    head, middle, tail = (b"".join(periods.parts[at : at + 4]) for at in (0, 4, 8))
    before = periods.decode(tmp_path, head)
    after = periods.decode(tmp_path, b"".join(periods.parts[10:]))
    assert before and after
    rng = random.Random(1)
    for _ in range(6):
        at = rng.randrange(len(middle))
        assert periods.decode(tmp_path, head + middle[:at])[: len(before)] == before
        damaged = middle[:at] + rng.randbytes(rng.randrange(40)) + middle[at + rng.randrange(9) :]
        found = periods.decode(tmp_path, head + damaged + tail)
        # A damaged timestamp may move events, so their place in the whole is not checked.
        assert contains(found, before)
        assert contains(found, after)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_bad_packets_are_gaps_and_their_warnings_are_summed(tmp_path, protocol):
    periods = Periods(protocol)
    folder = periods.write(tmp_path, periods.bad_packet.join(periods.parts))
    gaps = events("--event", "tracebraid:gap", folder, synthetic=True)
    assert [gap["fields"]["lost_bytes"] for gap in gaps] == [len(periods.bad_packet)] * 11
    warnings = [
        line for line in run("check", folder, status=1).stderr.splitlines() if "reserved" in line
    ]
    assert f"trace.bin, offset {len(periods.parts[0])}" in warnings[0]
    assert len(warnings) < 11
    assert "more like it" in warnings[-1]


def test_a_commit_of_too_much_costs_one_period_and_not_the_trace(tmp_path):
    """As where pieces of a perf recording are joined. OpenCSD stops with a commit overrun."""
    periods = Periods("etm4")
    head, tail = b"".join(periods.parts[:6]), b"".join(periods.parts[6:])
    found = periods.decode(tmp_path, head + b"\x2d\x7f" + tail)
    assert "TRCIDR8" in run("check", tmp_path, status=1).stderr
    assert found == periods.decode(tmp_path, head) + periods.decode(tmp_path, tail)


@pytest.mark.parametrize(
    ("file", "words"),
    [("snapshot.ini", "snapshot.ini: no trace to read: it is empty"), ("trace.ini", "is empty")],
)
def test_an_empty_ini_file_is_named(tmp_path, file, words):
    write_snapshot(tmp_path, "ETM4", {}, bytes(11) + b"\x80")
    (tmp_path / file).write_text("")
    assert words in run("check", tmp_path, status=1).stderr
