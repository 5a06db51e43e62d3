"""Folders that claim to be of one trace: overlapping snapshots, and UUIDs that are hard-coded."""

import itertools
import shutil
import struct

import pytest
from support import CORPUS, events, needs_corpus, run
from support.ctf_traces import TYPES, UUID, packet, packet_metadata, steady_packets, write

CLOCK = f'uuid = "{UUID}";'
LTTNG = packet_metadata(CLOCK, 'tracer_name = "lttng-ust"; hostname = "host";')
# Like GstShark's: one packet without a size, which claims to begin at 0.
ONE_PACKET = f"""{TYPES}
    trace {{ major = 1; minor = 8; byte_order = le; uuid = "{UUID}"; }};
    clock {{ name = monotonic; {CLOCK} }};
    stream {{ packet.context := struct {{ u64 timestamp_begin; u64 timestamp_end; }};
              event.header := struct {{ u32 timestamp; }}; }};
    event {{ name = frame; fields := struct {{ u32 n; }}; }};"""


def numbers(*arguments):
    return [event["fields"]["n"] for event in events(*arguments)]


def snapshots(folder, *ranges, metadata=LTTNG):
    packets = steady_packets(6)
    return [
        write(folder / f"snapshot-{number}", metadata, chan_0=b"".join(packets[begin:end]))
        for number, (begin, end) in enumerate(ranges)
    ]


@pytest.mark.parametrize(
    "ranges",
    [
        [(0, 4), (2, 6)],
        [(2, 6), (0, 4)],
        [(2, 4), (0, 6)],
        [(0, 6), (0, 6)],
        [(0, 3), (1, 5), (2, 6)],
    ],
    ids=str,
)
def test_packets_that_snapshots_share_count_once(tmp_path, ranges):
    inputs = snapshots(tmp_path, *ranges)
    found = events(*inputs, synthetic=True)
    assert [(e["fields"].get("n"), e["err"]) for e in found] == [(n, 0) for n in range(240)]
    assert numbers(tmp_path) == list(range(240))
    notes = run("check", *inputs).stderr.splitlines()
    assert len(notes) == len(ranges) - 1 and all("count once" in note for note in notes)


def test_a_snapshot_and_a_folder_of_snapshots(tmp_path):
    [alone] = snapshots(tmp_path / "alone", (1, 3))
    snapshots(tmp_path / "all", (0, 4), (2, 6))
    assert numbers(alone, tmp_path / "all") == list(range(240))


@pytest.mark.parametrize(
    "size", [90, 512 * 3 + 5, *range(512 * 3 + 196, 512 * 3 + 205), 512 * 6 - 150]
)
def test_a_copy_that_was_taken_too_soon(tmp_path, size):
    early, later, whole = snapshots(tmp_path, (0, 6), (0, 6), (0, 6))
    data = (whole / "chan_0").read_bytes()
    (early / "chan_0").write_bytes(data[:size])
    (later / "chan_0").write_bytes(data[: size + 30])
    for inputs in itertools.permutations([early, later, whole]):
        found = events(*inputs)
        assert [event["fields"]["n"] for event in found] == list(range(240))
        assert [event["ts"] for event in found] == [event["ts"] for event in events(whole)]


def test_an_early_copy_of_a_stream_without_packet_sizes(tmp_path):
    times = range(1000, 9000, 100)
    early, whole = one_packet(tmp_path / "a", times[:30], 0), one_packet(tmp_path / "b", times, 0)
    assert numbers(early, whole) == numbers(whole, early) == list(range(80))


@needs_corpus
def test_two_copies_of_a_real_trace(tmp_path):
    real = CORPUS / "ctf" / "valid" / "lttng-ust-2.13-bench"
    copy = shutil.copytree(real, tmp_path / "copy", copy_function=shutil.copyfile)
    assert run("check", real, copy).stdout.startswith("20000 events")


def one_packet(folder, times, first):
    data = b"".join(struct.pack("<II", time, first + n) for n, time in enumerate(times))
    return write(folder, ONE_PACKET, stream=bytes(16) + data)


def with_stream_ids(folder, times, first):
    data = packet([(time, first + n) for n, time in enumerate(times)], span=(0, times[-1]))
    return write(folder, packet_metadata(CLOCK), stream=data)


@pytest.mark.parametrize("is_one_input", [False, True])
@pytest.mark.parametrize("record", [one_packet, with_stream_ids])
def test_recordings_with_a_hard_coded_uuid_are_not_on_one_clock(tmp_path, record, is_one_input):
    days = [
        record(tmp_path / "1-monday", [500, 1500, 2500], 0),
        record(tmp_path / "2-tuesday", [700, 1700], 10),
        record(tmp_path / "3-wednesday", [9000], 20),
    ]
    inputs = [tmp_path] if is_one_input else days
    errors = {event["fields"]["n"]: event["err"] for event in events(*inputs)}
    assert errors == {0: 0, 1: 0, 2: 0, 10: None, 11: None, 20: None}
    assert run("check", *inputs).stderr.count("two histories of the same time") == 2
    same = events(*inputs, "--same-clock", "1-monday=2-tuesday", "--source", "2-tuesday")
    assert [(event["ts"], event["err"]) for event in same] == [(700, 0), (1700, 0)]


def test_runs_of_one_firmware_that_begin_alike_keep_all_their_events(tmp_path):
    start = packet([(1000, 0)])
    a = write(tmp_path / "a", packet_metadata(CLOCK), s=start + packet([(2000, 1), (4000, 2)], 1))
    b = write(tmp_path / "b", packet_metadata(CLOCK), s=start + packet([(3000, 3), (5000, 4)], 1))
    assert sorted(numbers(a, b)) == [0, 0, 1, 2, 3, 4]


def test_the_streams_of_one_recording_are_named_alike(tmp_path):
    other = UUID.replace("2a", "3b")
    streams = {f"channel0_{n}": packet([(1000, n)], stream=n) for n in range(2)}
    write(tmp_path / "kernel", LTTNG, **streams)
    metadata = LTTNG.replace(UUID, other, 1)
    write(tmp_path / "ust", metadata, channel0_0=packet([(1000, 2)], uuid=other), channel0_1=b"")
    assert [event["stream"] for event in events(tmp_path)] == [
        "kernel/channel0_0",
        "kernel/channel0_1",
        "ust/channel0_0",
    ]
    assert run("check", tmp_path).stderr == ""
