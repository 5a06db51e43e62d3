"""STM on traces of our own."""

import pytest
from etm.small_traces import stm, stm_start
from support import events


def decode(folder, *packets, options=(), **keywords):
    (folder / "stm").write_bytes(stm(*packets))
    arguments = ["--trace-unit", "stm", "--frequency", "stm=1GHz", *options, folder / "stm"]
    return events(*arguments, **keywords)


def values(found):
    return [tuple(event["fields"].values()) for event in found]


@pytest.mark.parametrize("lead", ["", "7", "7F"])
def test_data_of_each_size_from_either_half_of_a_byte(tmp_path, lead):
    packets = ["1 41", "F3 1200", "3 07", "C 9", "4 01", "F9 0102", "6 01020304", "FB", "01" * 8]
    assert values(decode(tmp_path, lead, stm_start(), *packets, options=["--strict"])) == [
        (0x41, 0x1207, 9, 4, False),
        (0x41, 0x1207, 1, 8, False),
        (0x41, 0x1207, 0x102, 16, True),
        (0x41, 0x1207, 0x1020304, 32, False),
        (0x41, 0x1207, 0x0101010101010101, 64, True),
    ]


def test_a_version_packet_resets_master_and_channel(tmp_path):
    """OpenCSD before 1.4.2 keeps them."""
    found = decode(tmp_path, stm_start(), "1 41 3 07 4 01", stm_start(), "4 02")
    assert [event[:3] for event in values(found)] == [(0x41, 7, 1), (0, 0, 2)]


@pytest.mark.parametrize("version", [3, 4])
def test_timestamps_replace_low_bits_in_binary_or_gray_code(tmp_path, version):
    times = [0x123456700, 0x123456720]
    first, second = (time ^ time >> 1 if version == 4 else time for time in times)
    packets = [f"F4 01 E {first:016X}", "4 02", f"E 2 {second & 0xFF:02X}"]
    found = decode(tmp_path, stm_start(version), *packets)
    assert [(event["ts"], event["err"]) for event in found[::2]] == [(time, 0) for time in times]
    assert (
        found[1]["ts"] - found[1]["err"] <= times[0] < times[1] <= found[1]["ts"] + found[1]["err"]
    )


def test_a_flag_ends_a_line_of_text(tmp_path):
    packets = ["3 05", "6", b"hell"[::-1].hex(), "4", b"o".hex(), "FE"]
    found = decode(tmp_path, stm_start(), *packets, options=["--event", "stm_text"])
    assert values(found) == [(0, 5, "hello")]


def test_an_error_packet_is_a_gap(tmp_path):
    found = decode(tmp_path, stm_start(), "1 41 3 07 4 01", "2 00", "4 02", synthetic=True)
    assert [event["name"] for event in found] == ["stm_write", "tracebraid:gap", "stm_write"]
    assert values(found)[2][:2] == (0x41, 0)


def test_a_frequency_packet_gives_the_rate_of_the_timestamps(tmp_path):
    packets = [f"F08 {20_000_000:08X}", f"F4 01 E {100:016X}", "F4 02 2 C8"]
    (tmp_path / "stm").write_bytes(stm(stm_start(), *packets))
    found = events("--trace-unit", "stm", "--event", "stm_write", tmp_path / "stm")
    assert [event["ts"] for event in found] == [5_000, 10_000]


def test_packets_that_other_units_than_arms_write(tmp_path):
    packets = ["F02 2 ABC", "F0A 07", f"F0F0 {5 * 10**9:010X}", "F0F3 00", "4 01"]
    found = decode(tmp_path, stm_start(), "3 05", *packets, options=["--strict"], synthetic=True)
    assert [(event["name"], *event["fields"].values()) for event in found] == [
        ("stm_user", 0, 5, 0xABC, 12),
        ("stm_cross_sync", 7),
        ("stm_frequency", 5 * 10**9),
        ("tracebraid:gap", "trace overflow", 0, 0, 0),
        ("stm_write", 0, 5, 1, 8, False),
    ]


@pytest.mark.parametrize(("more", "value"), [("01", 0x1234), ("81", 0x4321)])
def test_the_version_packet_of_stp_2_2_gives_the_order_of_nibbles(tmp_path, more, value):
    [write] = decode(tmp_path, stm_start("B"), more, "5 1234", options=["--strict"])
    assert write["fields"]["value"] == value
