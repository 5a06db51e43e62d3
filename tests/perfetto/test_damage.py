"""Damaged traces: each loss is one warning and a gap, and all that is readable comes out."""

import gzip
import lzma
import random
import zlib
from collections import Counter
from itertools import accumulate

import pytest
from support import capped, events, run, sweep
from support.perfetto import (
    BOOTTIME,
    CLEARED,
    NEEDS_STATE,
    atrace,
    deflated,
    field,
    ftrace,
    merged,
    message,
    packet,
    saved,
    snapshot,
    track_event,
    varint,
    zstd_stored,
)
from support.perfetto_traces import busy

GAP = "tracebraid:gap"
PACKETS = [track_event(1000 + n, "tick", args={"n": n}) for n in range(100)]
WHOLE = b"".join(PACKETS)


def offset_of(number):
    return len(b"".join(PACKETS[:number]))


def warnings_of(trace, status):
    lines = run("check", trace, status=status).stderr.splitlines()
    return [line for line in lines if line.startswith("tracebraid: warning")]


class Outcome:
    def __init__(self, folder, *data, status=1):
        trace = saved(folder, *data)
        found = events(trace, synthetic=True)
        self.events = [event for event in found if event["name"] != GAP]
        self.numbers = [event["fields"].get("n") for event in self.events]
        self.gaps = [event for event in found if event["name"] == GAP]
        self.messages = warnings_of(trace, status)
        self.merged = events(merged(folder, trace), synthetic=True)
        assert len([event for event in self.merged if event["name"] != GAP]) == len(self.events)

    def check_one_loss(self, offset, words, lost_bytes=0):
        [warning], [gap] = self.messages, self.gaps
        assert f"trace, offset {offset}: " in warning and words in warning
        assert gap["fields"]["lost_bytes"] == lost_bytes
        assert not lost_bytes or f"({lost_bytes} byte" in warning
        [shown] = [event for event in self.merged if event["name"] == GAP]
        assert shown["fields"]["reason"] == gap["fields"]["reason"]
        assert abs(shown["ts"] - gap["ts"]) <= 1


@pytest.mark.parametrize("kept", [1, 2, 9])
def test_cut_inside_a_packet(tmp_path, kept):
    outcome = Outcome(tmp_path, WHOLE[: offset_of(60) + kept])
    assert outcome.numbers == list(range(60))
    outcome.check_one_loss(offset_of(60), "the file ends inside a packet", kept)
    assert outcome.gaps[0]["ts"] == 1059


@pytest.mark.parametrize(
    "garbage",
    [random.Random(1).randbytes(5000), bytes(4096), b"\n" * 300, b"login:\r\n\nPassword:\r\n"],
    ids=["random", "zeros", "newlines", "text"],
)
@pytest.mark.parametrize("before", [0, 40])
def test_garbage_between_packets(tmp_path, garbage, before):
    outcome = Outcome(tmp_path, *PACKETS[:before], garbage, *PACKETS[before:])
    assert outcome.numbers == list(range(100))
    outcome.check_one_loss(offset_of(before), "no trace packets", len(garbage))


@pytest.mark.parametrize("length", [b"\x7f", b"\x03", varint(2**27), varint(2**63)])
def test_a_false_length_costs_one_packet(tmp_path, length):
    broken = b"\n" + length + PACKETS[40][2:]
    outcome = Outcome(tmp_path, *PACKETS[:40], broken, *PACKETS[41:])
    assert outcome.numbers == [n for n in range(100) if n != 40]
    assert len(outcome.messages) == len(outcome.gaps) == 1


@pytest.mark.parametrize("pack", [bytes, deflated])
def test_a_packet_that_lost_its_tail_does_not_cost_the_next(tmp_path, pack):
    outcome = Outcome(tmp_path, *PACKETS[:40], PACKETS[40][:-3], pack(b"".join(PACKETS[41:])))
    assert outcome.numbers == [n for n in range(100) if n != 40]
    outcome.check_one_loss(offset_of(40), "breaks off", len(PACKETS[40]) - 3)


@pytest.mark.parametrize("pack, at", [(deflated, 30), (zstd_stored, 11)])
def test_a_broken_compressed_block_costs_that_block(tmp_path, pack, at):
    first, second, third = (pack(b"".join(PACKETS[n : n + 30])) for n in (0, 30, 60))
    outcome = Outcome(tmp_path, first, second[:at], b"\xff" * 4, second[at + 4 :], third)
    assert outcome.numbers == [*range(30), *range(60, 90)]
    outcome.check_one_loss(len(first), "a compressed packet is damaged", len(second))


def test_bytes_missing_from_a_compressed_block_cost_only_that_block(tmp_path):
    first, second, third = (deflated(b"".join(PACKETS[n : n + 30])) for n in (0, 30, 60))
    outcome = Outcome(tmp_path, first, second[:40], second[60:], third)
    assert outcome.numbers == [*range(30), *range(60, 90)]
    outcome.check_one_loss(len(first), "a compressed packet is damaged", len(second) - 20)


@pytest.mark.parametrize("pack", [deflated, gzip.compress])
def test_cut_compressed_data_gives_the_packets_before_the_cut(tmp_path, pack):
    data = pack(WHOLE)
    outcome = Outcome(tmp_path, data[: len(data) * 3 // 4])
    assert len(outcome.numbers) > 50 and outcome.numbers == list(range(len(outcome.numbers)))
    assert len(outcome.messages) == len(outcome.gaps) == 1


@pytest.mark.parametrize("pack, ending", [(gzip.compress, "gz"), (lzma.compress, "xz")])
def test_a_cut_compressed_file_in_a_folder_is_one_loss(tmp_path, pack, ending):
    data = pack(b"".join(busy(3000)))
    saved(tmp_path, data[: len(data) * 3 // 4], name=f"trace.{ending}")
    [warning] = warnings_of(tmp_path, 1)
    assert "cannot unpack all of it" in warning
    assert len(events(tmp_path, "--event", GAP, synthetic=True)) == 1


def test_a_gzip_that_is_cut_between_packets_has_a_gap_too(tmp_path):
    packer = zlib.compressobj(wbits=31)
    outcome = Outcome(tmp_path, packer.compress(WHOLE), packer.flush(zlib.Z_SYNC_FLUSH))
    assert outcome.numbers == list(range(100))
    assert len(outcome.messages) == len(outcome.gaps) == 1


@pytest.mark.parametrize(
    "broken",
    [
        packet({11: message({23: "tick"}) + b"\x22\x7f"}, ts=1),
        packet({1: message({1: 0}) + b"\x12\x7f"}),
        packet({39: b"\x0a\x7f"}),
    ],
    ids=["track_event", "ftrace", "log"],
)
def test_a_malformed_payload(tmp_path, broken):
    outcome = Outcome(tmp_path, *PACKETS[:40], broken, *PACKETS[40:])
    assert outcome.numbers == list(range(100))
    outcome.check_one_loss(offset_of(40), "malformed")


def by_id(ts, iid, text=None, flags=NEEDS_STATE, dropped=None):
    interned = text and {2: {1: iid, 2: text}}
    return packet({12: interned, 42: dropped, 11: {9: 3, 10: iid}}, ts=ts, flags=flags)


def test_a_ring_buffer_has_overwritten_the_state(tmp_path):
    lost = [by_id(n, 1) for n in range(1, 21)]
    outcome = Outcome(tmp_path, *lost, by_id(30, 1, "a", CLEARED), by_id(31, 1), status=0)
    assert [(event["ts"], event["name"]) for event in outcome.events] == [(30, "a"), (31, "a")]
    outcome.check_one_loss(0, "sequence 1 are lost, so 20 events are skipped")
    assert outcome.gaps[0]["fields"]["lost_events"] == 20


def test_the_tracer_dropped_packets(tmp_path):
    first = by_id(1, 1, "a", CLEARED, dropped=1)
    rest = [by_id(5, 1, dropped=1), by_id(6, 1), by_id(9, 1, "b", CLEARED)]
    outcome = Outcome(tmp_path, first, *rest, status=0)
    assert [(event["ts"], event["name"]) for event in outcome.events] == [(1, "a"), (9, "b")]
    outcome.check_one_loss(len(first), "dropped packets of sequence 1, and without them 2 events")
    assert outcome.gaps[0]["fields"]["lost_events"] == 2


def test_the_kernel_dropped_events(tmp_path):
    outcome = Outcome(tmp_path, ftrace(2, [atrace(50, 1, "I|1|x")], {3: True}), status=0)
    outcome.check_one_loss(0, "the kernel's buffer of CPU 2 overflowed")


def test_old_names_do_not_outlive_a_lost_clearing(tmp_path):
    before = [by_id(1, 1, "same", CLEARED), by_id(2, 2, "old"), by_id(3, 3, "older")]
    after = [by_id(5, 1, "same"), by_id(6, 2, "new"), by_id(7, 1), by_id(8, 2), by_id(9, 3)]
    outcome = Outcome(tmp_path, *before, bytes(20), *after)
    names = ["same", "old", "older", "same", "new", "same", "new", "unnamed"]
    assert [event["name"] for event in outcome.events] == names
    assert [event["name"] for event in outcome.merged if event["name"] != GAP] == names


def test_sums_of_steps_have_no_bound_from_a_loss_to_the_next_snapshot(tmp_path):
    def steps(start):
        clocks = snapshot({64: {2: start, 3: True}, BOOTTIME: start})
        return [clocks, track_event(10, "a", clock=64), track_event(10, "b", clock=64)]

    first = steps(1000)
    data = [*first[:2], bytes(20), first[2], *steps(2000)]
    outcome = Outcome(tmp_path, *data)
    assert [event["err"] is None for event in outcome.events] == [False, True, False, False]
    warnings = run("merge", saved(tmp_path, *data), "-o", tmp_path / "merged").stderr
    assert "1 event may be too early" in warnings


def test_repeats_are_summed(tmp_path):
    trace = saved(tmp_path, *(packet + bytes(10) for packet in PACKETS))
    messages = warnings_of(trace, 1)
    assert len(messages) == 5 and "and 95 more like it (960 bytes skipped)" in messages[-1]
    assert run("print", "--strict", trace, status=1).stdout == ""


def damaged(data, noise):
    """The damaged bytes, and the offset of the first that was touched."""
    at, size = noise.randrange(len(data) // 10, len(data)), noise.choice([1, 3, 40, 1000])
    rests = [
        b"",
        data[at + size :],
        noise.randbytes(size) + data[at:],
        noise.randbytes(size) + data[at + size :],
        bytes(size) + data[at + size :],
    ]
    return data[:at] + noise.choice(rests), at


def essence(found):
    """A time that a false snapshot has moved is still that of the same event."""
    return Counter(str((e["stream"], e["name"], e["fields"])) for e in found)


@pytest.mark.parametrize("seed", sweep(range(600), 24))
def test_all_events_before_random_damage_come_out(tmp_path, seed):
    units = busy(30)
    if pack := [None, deflated, None, zstd_stored][seed % 4]:
        units = [pack(b"".join(units[at : at + 12])) for at in range(0, len(units), 12)]
    data, at = damaged(b"".join(units), random.Random(seed))
    ends = accumulate(map(len, units))
    untouched = [unit for unit, end in zip(units, ends, strict=True) if end <= at]
    wanted = events(saved(tmp_path, *untouched))
    trace = saved(tmp_path, data)
    assert wanted and not essence(wanted) - essence(events(trace, timeout=30))
    run("merge", trace, "--begin", "+5ms", "-o", tmp_path / "merged", timeout=30)


@pytest.mark.slow
def test_the_same_bytes_on_any_number_of_threads(tmp_path):
    packets = busy(3000)
    parts = [b"".join(packets[at : at + 4000]) for at in range(0, len(packets), 4000)]
    trace = saved(tmp_path, parts[0], parts[1][:-7], deflated(parts[2]), *parts[3:], b"\n\x40")

    def results(threads):
        options = [trace, "--threads", threads]
        printed = run("print", *options, text=False)
        whole = merged(tmp_path, *options, "--clock-model", "perfetto").read_bytes()
        cut = merged(tmp_path, *options, "--begin", "+1s", "--end", "+2s", "--compress")
        return printed.stdout, printed.stderr, whole, cut.read_bytes()

    one = results(1)
    assert one[0].count(b"\n") > 32_000
    assert one == results(2) == results(8)


def run_capped(*arguments, **options):
    cap = capped(memory_mib=512)
    return run(*arguments, "--threads", 1, preexec_fn=cap, timeout=60, **options)


def zstd_of_zeros(head, blocks):
    """A zstd packet of `head` and so many times 128 KiB of zeros."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(head) << 3).to_bytes(3, "little") + head
    return field(1, {133: frame + b"\x02\x00\x10\x00" * blocks + b"\x01\x00\x00"})


def large_packet(mebibytes):
    size = mebibytes << 20
    head = varint(1500 << 3 | 2) + varint(size)
    return zstd_of_zeros(b"\n" + varint(len(head) + size) + head, mebibytes * 8)


@pytest.mark.release_only
@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: large_packet(4096), "holds more than 64 MiB"),
        (lambda: deflated(deflated(WHOLE)), "holds another"),
        (lambda: deflated(packet({39: b"\x0a\x00" * 20_000_000})), "more than 4 MiB of events"),
        (lambda: large_packet(60) * 100, "past the limit of 512 MiB plus 200 times"),
    ],
    ids=["block", "nested", "events", "file"],
)
def test_limits_on_decompression(tmp_path, make, cause):
    trace = saved(tmp_path, WHOLE, make(), WHOLE)
    assert cause in run_capped("check", trace, status=1).stderr


@pytest.mark.parametrize("number", [12, 14], ids=["arrays", "messages"])
def test_what_nests_too_deep_is_shown_as_hexadecimal(tmp_path, number):
    heads, size = [], 2
    for _ in range(20_000):
        heads.append(varint(number << 3 | 2) + varint(size))
        size += len(heads[-1])
    deep = message({10: "deep"}) + b"".join(reversed(heads)) + message({4: 1})
    [event] = events(saved(tmp_path, track_event(1, "e", fields={4: deep})), timeout=60)
    value, depth = event["fields"]["deep"], 0
    while not isinstance(value, str):
        value, depth = value[0] if number == 12 else value["14"], depth + 1
    assert depth == 65 and value.endswith("2001")


@pytest.mark.exhaustive
@pytest.mark.release_only
def test_names_past_the_limit_become_a_field(tmp_path):
    trace = saved(tmp_path, *(track_event(n, f"name{n}") for n in range(200_001)))
    last = events(trace, "--begin", 199_999)
    assert [(event["name"], event["fields"]) for event in last] == [
        ("name199999", {}),
        ("track_event", {"name": "name200000"}),
    ]


@pytest.mark.parametrize(
    "damaged",
    [track_event(100, "e", fields={4: b"\x52\x09cut"}), ftrace(0, [(100, 1, 3, b"\x12\x09cut")])],
    ids=["annotation", "ftrace"],
)
def test_a_malformed_field_is_found_whether_or_not_fields_are_read(tmp_path, damaged):
    trace = saved(tmp_path, track_event(50, "first"), damaged, track_event(200, "last"))
    assert len(events(trace)) == 3
    assert "perfetto.malformed_fields" in run("print", trace).stderr
    assert "perfetto.malformed_fields" in run("check", trace, status=1).stderr
