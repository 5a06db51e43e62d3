"""Damaged and awkward streams: all that is readable comes out, and nothing else."""

import random

import pytest
from support import CORPUS, capped, events, needs_corpus, run, sweep
from support.ctf_traces import (
    EVENT,
    HEAD,
    PACKET_SIZE,
    bare_events,
    bare_metadata,
    busy_times,
    one_event,
    packet,
    packet_metadata,
    packetized,
    steady_packets,
    write,
)

PACKETS = steady_packets(6)
WHOLE = b"".join(PACKETS)
BANNER = b"*** Booting Zephyr OS build v3.7.0 ***\r\n"


class Outcome:
    def __init__(self, *arguments, status):
        found = events(*arguments, synthetic=True)
        self.numbers = [event["fields"]["n"] for event in found if "n" in event["fields"]]
        self.gaps = [event["fields"] for event in found if event["name"] == "tracebraid:gap"]
        lines = run("check", *arguments, status=status).stderr.splitlines()
        self.messages = [line for line in lines if "error: the input is damaged" not in line]

    def says_once(self, words):
        return [words in message for message in self.messages].count(True) == 1


def read(folder, stream, status, metadata=None):
    return Outcome(write(folder, metadata or packet_metadata(), stream=stream), status=status)


def all_but(*packets):
    return [n for n in range(240) if n // 40 not in packets]


def test_last_packet_cut_short(tmp_path):
    outcome = read(tmp_path, WHOLE[: 5 * PACKET_SIZE + HEAD.size + 10 * EVENT.size + 4], 1)
    assert outcome.numbers == list(range(210))
    assert len(outcome.messages) == 1 and outcome.says_once("stream, offset 2560: a packet of 512")
    assert [gap["lost_bytes"] for gap in outcome.gaps] == [30 * EVENT.size - 4]


def test_zeros_at_the_end_are_padding(tmp_path):
    outcome = read(tmp_path, WHOLE + bytes(65536), 0)
    assert (outcome.numbers, outcome.gaps) == (all_but(), [])
    assert outcome.says_once("65536 bytes of zero padding")


def test_zeros_inside_a_packet_are_no_events(tmp_path):
    kept = 5 * PACKET_SIZE + HEAD.size + 10 * EVENT.size
    outcome = read(tmp_path, WHOLE[:kept].ljust(len(WHOLE), b"\0"), 1)
    assert outcome.numbers == list(range(210))
    assert outcome.says_once("zeros stand in place of an event")


@pytest.mark.parametrize("number", [0, 2, 5])
def test_wiped_magic_costs_one_packet(tmp_path, number):
    at = number * PACKET_SIZE
    outcome = read(tmp_path, WHOLE[:at] + bytes(4) + WHOLE[at + 4 :], 1)
    assert outcome.numbers == all_but(number)
    assert outcome.says_once(f"offset {at}: a packet begins with 0x00000000")
    assert sum(gap["lost_bytes"] for gap in outcome.gaps) == PACKET_SIZE


@pytest.mark.parametrize("size", [2 * PACKET_SIZE + 8, 2**40])
def test_a_wrong_packet_size_does_not_hide_the_next_packets(tmp_path, size):
    at = PACKET_SIZE + 52
    stream = WHOLE[:at] + (8 * size).to_bytes(8, "little") + WHOLE[at + 8 :]
    assert read(tmp_path, stream, 1).numbers == all_but()


def test_packets_without_a_magic_field(tmp_path):
    metadata = packet_metadata().replace("u32 magic", "u32 other")
    assert read(tmp_path, WHOLE, 0, metadata).numbers == all_but()
    stream = PACKETS[0] + b"\xff" * PACKET_SIZE + b"".join(PACKETS[2:])
    assert read(tmp_path, stream, 1, metadata).numbers == all_but(1)


def test_missing_stream_is_known_by_its_index(tmp_path):
    (tmp_path / "index").mkdir()
    for name in ("stream", "gone"):
        (tmp_path / "index" / f"{name}.idx").write_bytes(b"\xc1\xf1\xdc\xc1")
    outcome = read(tmp_path, WHOLE, 0)
    assert outcome.numbers == all_but()
    assert len(outcome.messages) == 1 and outcome.says_once("gone: this stream file is missing")


def test_lost_packets(tmp_path):
    outcome = read(tmp_path, b"".join(PACKETS[:2] + PACKETS[4:]), 0)
    assert outcome.numbers == all_but(2, 3)
    assert outcome.says_once("2 packets were lost in the 81 us before")
    assert [gap["lost_packets"] for gap in outcome.gaps] == [2]


def test_discarded_events_are_a_running_total_that_wraps(tmp_path):
    metadata = packet_metadata().replace("u64 events_discarded;", "u8 events_discarded; u8 x[7];")
    totals = [3, 3, 250, 4]
    stream = b"".join(packet([(n + 1, n)], n, discarded=total) for n, total in enumerate(totals))
    assert [gap["lost_events"] for gap in read(tmp_path, stream, 0, metadata).gaps] == [3, 247, 10]


@pytest.mark.parametrize("order", [(0, 1, 3, 2, 4, 5), (1, 0, 2, 3, 4, 5), (0, 4, 2, 3, 1, 5)])
@pytest.mark.parametrize("counter", ["packet_seq_num", "unnumbered"])
def test_swapped_packets_are_put_in_order(tmp_path, order, counter):
    metadata = packet_metadata().replace("packet_seq_num", counter)
    outcome = read(tmp_path, b"".join(PACKETS[number] for number in order), 1, metadata)
    assert (outcome.numbers, outcome.gaps) == (all_but(), [])
    assert all("older than the one before" in message for message in outcome.messages)


def test_rotation_over_files_and_folders_with_a_packet_twice(tmp_path):
    write(tmp_path / "10", packet_metadata(), chan_0=b"".join(PACKETS[3:]))
    write(tmp_path / "9", packet_metadata(), chan_1=PACKETS[0], chan_0=b"".join(PACKETS[1:4]))
    outcome = Outcome(tmp_path, status=0)
    assert (outcome.numbers, outcome.gaps, outcome.messages) == (all_but(), [], [])
    assert {event["stream"] for event in events(tmp_path)} == {"chan_1"}


def test_two_streams_in_one_file(tmp_path):
    pairs = zip(PACKETS, steady_packets(6, stream=1), strict=True)
    outcome = read(tmp_path, b"".join(a + b for a, b in pairs), 0)
    assert (outcome.numbers, outcome.messages) == (sorted(all_but() * 2), [])


@pytest.mark.parametrize("is_bare", [False, True])
@pytest.mark.parametrize("stray", [b"Captured on Tuesday!\n" * 9, random.Random(1).randbytes(999)])
def test_a_stray_file_is_skipped_and_named(tmp_path, is_bare, stray):
    (tmp_path / "notes.txt").write_bytes(stray)
    bare = b"".join(bare_events(busy_times(240)))
    outcome = read(tmp_path, bare, 0, bare_metadata()) if is_bare else read(tmp_path, WHOLE, 0)
    assert outcome.numbers == all_but()
    assert outcome.says_once("notes.txt")


@pytest.mark.parametrize("form", [packetized, str.encode])
def test_metadata_cut_short_keeps_its_whole_declarations(tmp_path, form):
    metadata = form(packet_metadata() + "event { name = unused; id = 2; fields := struct { }; };")
    outcome = read(tmp_path, WHOLE, 1, metadata[:-20])
    assert outcome.numbers == all_but()
    assert outcome.says_once("its whole declarations are used")


def test_one_unreadable_trace_does_not_cost_the_others(tmp_path):
    write(tmp_path / "bad", "/* CTF 1.8 */ nonsense;", stream=WHOLE)
    write(tmp_path / "good", packet_metadata(), stream=WHOLE)
    outcome = Outcome(tmp_path, status=1)
    assert outcome.numbers == all_but()
    assert outcome.says_once("bad/metadata: line 1")


def test_a_stream_on_its_own_needs_the_metadata_option(tmp_path):
    (tmp_path / "capture.bin").write_bytes(WHOLE)
    assert "--metadata" in run("check", tmp_path / "capture.bin", status=1).stderr
    (tmp_path / "uart.bin").write_bytes(b"".join(bare_events(busy_times(240))))
    for stream, metadata in [("capture.bin", packet_metadata()), ("uart.bin", bare_metadata())]:
        (tmp_path / "tsdl").write_text(metadata)
        outcome = Outcome(tmp_path / stream, "--metadata", tmp_path / "tsdl", status=0)
        assert outcome.numbers == all_but()


def test_dump_lists_metadata_packets_and_damage(tmp_path):
    write(tmp_path, packetized(packet_metadata()), stream=PACKETS[0] + b"junk" + PACKETS[1])
    lines = [line.split(maxsplit=1) for line in run("dump", tmp_path).stdout.splitlines()]
    assert ["/*", "CTF 1.8 */"] in lines
    assert lines[-2:] == [
        ["512", "skipped size=4"],
        [
            "516",
            "packet size=512 content_bits=3520 stream_class=0 stream=0 number=1 begin=41000 "
            'end=80000 discarded=0 {"cpu_id":0}',
        ],
    ]


@pytest.mark.parametrize("tail", [b"\x01\x02\x03\x04\x10\x05", bytes(5000)], ids=["cut", "zeros"])
def test_bare_stream_with_a_bad_end(tmp_path, tail):
    whole = b"".join(bare_events(busy_times(240)))
    outcome = read(tmp_path, whole + tail, 1, bare_metadata())
    assert outcome.numbers == all_but()
    assert outcome.says_once(f"stream, offset {len(whole)}: ")


@pytest.mark.parametrize("before", [0, 100])
def test_a_banner_costs_no_event(tmp_path, before):
    parts = bare_events(busy_times(240))
    outcome = read(
        tmp_path, b"".join([*parts[:before], BANNER, *parts[before:]]), 1, bare_metadata()
    )
    assert outcome.numbers == all_but()
    assert [gap["lost_bytes"] for gap in outcome.gaps] == [len(BANNER)]


def lose_byte(data, at, rng):
    return data[:at] + data[at + 1 :]


def lose_bytes(data, at, rng):
    return data[:at] + data[at + rng.randrange(2, 40) :]


def insert_noise(data, at, rng):
    return data[:at] + rng.randbytes(rng.randrange(1, 200)) + data[at:]


def overwrite(data, at, rng):
    noise = rng.randbytes(rng.randrange(1, 200))
    return data[:at] + noise + data[at + len(noise) :]


def cut(data, at, rng):
    return data[:at]


def begin_late(data, at, rng):
    return data[at % 29 + 1 :]


def assert_salvaged(folder, metadata, data, damage, seed):
    def facts(stream):
        found = events(write(folder, metadata, stream=stream))
        return [(event["ts"], event["name"], str(event["fields"])) for event in found]

    rng = random.Random(seed)
    clean, salvaged = facts(data), facts(damage(data, rng.randrange(len(data) - 300), rng))
    assert set(salvaged) <= set(clean), "an event was invented"
    # These two take up to five whole events away themselves.
    assert len(salvaged) >= len(clean) - (9 if damage in (lose_bytes, begin_late) else 4)


@pytest.mark.parametrize("damage", [lose_byte, insert_noise, begin_late])
@pytest.mark.parametrize("seed", sweep(range(100), 8))
def test_a_bare_stream_is_found_again(tmp_path, damage, seed):
    bits = 64 if seed % 4 == 3 else 32
    data = b"".join(bare_events(busy_times(300, seed=seed), bits, seed))
    assert_salvaged(tmp_path, bare_metadata(bits), data, damage, seed)


@needs_corpus
@pytest.mark.parametrize("damage", [lose_byte, insert_noise, begin_late])
@pytest.mark.parametrize("seed", sweep(range(100), 8))
def test_a_real_zephyr_stream_is_found_again(tmp_path, damage, seed):
    trace = CORPUS / "ctf" / "valid" / "zephyr-threads-2"
    metadata, data = ((trace / name).read_bytes() for name in ("metadata", "channel0_0"))
    assert_salvaged(tmp_path, metadata, data, damage, seed)


@pytest.mark.parametrize("damage", [lose_byte, lose_bytes, insert_noise, overwrite, cut])
@pytest.mark.parametrize("seed", sweep(range(200), 10))
def test_untouched_packets_survive_any_damage(tmp_path, damage, seed):
    rng = random.Random(seed)
    at = rng.randrange(len(WHOLE))
    write(tmp_path, packet_metadata(), stream=damage(WHOLE, at, rng))
    found = {(event["fields"]["n"], event["ts"]) for event in events(tmp_path, timeout=20)}
    last_touched = len(PACKETS) if damage is cut else (at + 200) // PACKET_SIZE
    for n in all_but(*range(at // PACKET_SIZE, last_touched + 1)):
        assert (n, 1000 * n + 1000) in found


def test_2000_stream_files_with_few_descriptors(tmp_path):
    streams = {
        f"chan_{cpu}": packet([(2000 * i + cpu + 1, 2000 * i + cpu) for i in range(3)], stream=cpu)
        for cpu in range(2000)
    }
    write(tmp_path, packet_metadata(), **streams)
    found = events(tmp_path, preexec_fn=capped(descriptors=256))
    assert [event["fields"]["n"] for event in found] == list(range(6000))


@pytest.mark.parametrize("is_bare", [False, True])
@pytest.mark.slow
def test_many_chunks_give_the_same_output_on_any_number_of_threads(tmp_path, is_bare):
    count = 100_000
    if is_bare:
        data = b"".join(bare_events([1000 * n + 1000 for n in range(count)]))
    else:
        data = b"".join(steady_packets(count // 40))
    write(tmp_path, bare_metadata() if is_bare else packet_metadata(), stream=data + b"\1\2")
    results = [run("print", tmp_path, "--threads", threads) for threads in (1, 2, 8)]
    assert len({(result.stdout, result.stderr) for result in results}) == 1
    assert results[0].stdout.count(" n=") == count
    window = events(tmp_path, "--begin", 70_001_000, "--end", 70_003_000)
    assert [event["fields"]["n"] for event in window] == [70_000, 70_001, 70_002]


@pytest.mark.release_only
def test_a_packet_larger_than_memory_is_read_through_a_window(tmp_path):
    metadata = one_event("integer { size = 8; encoding = UTF8; } text[100000];")
    with (write(tmp_path, metadata) / "stream").open("wb") as stream:
        stream.truncate(400_000_000)
    result = run("check", "--threads=1", tmp_path, preexec_fn=capped(memory_mib=200))
    assert result.stdout.startswith("4000 events")
