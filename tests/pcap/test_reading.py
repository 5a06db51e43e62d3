"""Captures and candump logs as events, and back as pcapng."""

import json
import struct
import subprocess

import pytest
from pcap.captures import (
    EPOCH,
    ETHERNET,
    MS,
    PUSH,
    US,
    Pcapng,
    S,
    chatter,
    cooked,
    ethernet,
    ip,
    pcap,
    saved,
    tcp,
    udp,
)
from support import CORPUS, events, needs_corpus, needs_program, run
from support.manifests import assert_as_listed, cases, manifest

A, B = "10.0.0.1", "10.0.0.2"
DATAGRAM = udp(A, B, 4000, 53, b"hi", id=9)


def tshark(path, *fields):
    command = ["tshark", "-n", "-r", path, "-T", "fields", *(f"-e{field}" for field in fields)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split("\t") for line in output.splitlines()]


def only_event(folder, data, link):
    (event,) = events(saved(folder, pcap([(EPOCH, data)], link)))
    return event


def gaps(*arguments):
    found = events(*arguments, synthetic=True)
    return [event for event in found if event["name"] == "tracebraid:gap"]


@needs_corpus
@pytest.mark.parametrize("row", cases(manifest("pcap")))
def test_the_corpus_has_its_counts_and_times(row):
    if row["oracle"].startswith("lines"):  # That count takes comments for frames.
        lines = row["path"].read_text().splitlines()
        row = {**row, "events": int(row["events"]) - sum(line.startswith("#") for line in lines)}
    assert_as_listed(row, "pcap")


@needs_corpus
@needs_program("tshark")
@pytest.mark.release_only
def test_fields_are_those_of_tshark():
    path = CORPUS / "pcap" / "tunnel-proxy_eth0.pcap"
    theirs = tshark(path, "frame.len", "_ws.col.Source", "udp.srcport", "udp.length", "eth.type")
    ours = sorted(events(path), key=lambda event: event["context"]["frame"])
    for event, (length, source, port, size, type) in zip(ours, theirs, strict=True):
        fields = event["fields"]
        assert (fields["length"], event["name"] == "udp") == (int(length), bool(port))
        assert type == "0x0806" or fields["src"] == source
        assert not port or (fields["sport"], fields["size"]) == (int(port), int(size) - 8)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("tick", [1, US])
def test_classic_files_in_each_byte_order_and_resolution(tmp_path, order, tick):
    path = saved(tmp_path, pcap([(EPOCH + 123_456_789, DATAGRAM)], order=order, tick=tick))
    assert [event["ts"] for event in events(path)] == [EPOCH + 123_456_789 // tick * tick]


def test_each_interface_has_its_link_type_resolution_and_offset(tmp_path):
    file = Pcapng().interface(ETHERNET, "a", 3).interface(name="b", resolution=0x80 | 10, offset=7)
    file.packet(512, DATAGRAM, 1).packet(7250, ethernet(DATAGRAM))
    file.section(">").interface(name="c", resolution=12).packet(8 * 10**12 + 1999, DATAGRAM)
    found = [(e["stream"], e["ts"], e["name"]) for e in events(saved(tmp_path, file.data))]
    assert found == [("a", 7250 * MS, "udp"), ("b", 7500 * MS, "udp"), ("c", 8 * S + 1, "udp")]


@pytest.mark.parametrize(
    ("link", "data", "more"),
    [
        (ETHERNET, ethernet(DATAGRAM), {}),
        (ETHERNET, ethernet(DATAGRAM, vlans=[5, 0x2007]), {"vlan": 7}),
        (0, b"\2\0\0\0" + DATAGRAM, {}),
        (108, b"\0\0\0\2" + DATAGRAM, {}),
        (113, cooked(DATAGRAM, 0x0800), {}),
        (276, struct.pack(">HHIHBB8x", 0x0800, 0, 2, 1, 4, 0) + DATAGRAM, {}),
        (228, DATAGRAM, {}),
    ],
)
def test_link_layers(tmp_path, link, data, more):
    inner = {"src": A, "dst": B, "sport": 4000, "dport": 53, "id": 9, "ttl": 64, "size": 2}
    fields = only_event(tmp_path, data, link)["fields"]
    assert fields == {"length": len(data), **inner, "payload": "6869", **more}


@pytest.mark.parametrize(
    ("link", "data", "name", "fields"),
    [
        (101, tcp("::1", "fe80::2", 1, 2, 2**32 - 1, 4, b"x", PUSH), "tcp", {"seq": 2**32 - 1}),
        (101, ip("::1", "::2", 60, b"\x11" + bytes(7) + DATAGRAM[20:]), "udp", {"dport": 53}),
        (101, ip(A, B, 17, DATAGRAM[20:], fragment=100), "packet", {"size": 10}),
        (101, ip(A, B, 1, b"\x08\0\0\0\0\7\0\3"), "icmp", {"type": 8, "id": 7, "seq": 3}),
        (101, tcp(A, B, 1, 2, 3, 4)[:30], "packet", {"protocol": 6}),
        (1, ethernet(bytes(28), 0x0806), "packet", {"src": "02:00:00:00:00:01", "ethertype": 2054}),
        (227, b"\x80\0\1\x23\2\0\0\0abcdefgh", "can", {"id": 0x123, "payload": "6162"}),
        (113, cooked(b"\x23\1\0\x40\2\0\0\0abcdefgh", 0x0C), "can", {"kind": "remote", "size": 0}),
        (189, struct.pack("<QcBBBH34x", 5, b"C", 3, 0x81, 4, 2) + b"k", "usb", {"payload": "6b"}),
        (147, b"private", "packet", {"length": 7}),
    ],
)
def test_protocols(tmp_path, link, data, name, fields):
    event = only_event(tmp_path, data, link)
    assert (event["name"], {key: event["fields"][key] for key in fields}) == (name, fields)


def test_a_payload_is_kept_as_far_as_asked_and_captured(tmp_path):
    path = saved(tmp_path, pcap([(EPOCH, udp(A, B, 1, 2, bytes(900)))], snap=128))
    for options, kept in [((), 64), (("--payload-bytes", "capture=500"), 100)]:
        (event,) = events(path, *options)
        assert (event["fields"]["size"], len(event["fields"]["payload"]) // 2) == (900, kept)


def test_drops_are_gaps_and_count_once(tmp_path):
    file = Pcapng().interface().packet(EPOCH, DATAGRAM)
    file.packet(EPOCH + S, DATAGRAM, options=[(4, struct.pack("<Q", 3))]).statistics(3)
    path = saved(tmp_path, file.packet(EPOCH + 2 * S, DATAGRAM).statistics(10).data)
    expected = [(EPOCH + S, 3), (EPOCH + 2 * S, 7)]
    assert [(gap["ts"], gap["fields"]["lost_events"]) for gap in gaps(path)] == expected
    run("merge", path, "-o", tmp_path / "out.pcapng")
    assert [
        (g["ts"], g["fields"]["lost_events"]) for g in gaps(tmp_path / "out.pcapng")
    ] == expected


def test_damage_costs_only_the_packets_that_it_hits(tmp_path):
    data = bytearray(pcap(chatter(20)))
    record = (len(data) - 24) // 20
    data[24 + 5 * record : 24 + 5 * record + 16] = b"\xff" * 16
    path = saved(tmp_path, data[:-1])
    assert [event["fields"]["id"] for event in events(path)] == [*range(5), *range(6, 19)]
    assert [gap["fields"]["lost_bytes"] for gap in gaps(path)] == [record, record - 1]
    assert f"offset {24 + 5 * record}" in run("check", path, status=1).stderr


@pytest.mark.parametrize(
    ("line", "ts", "id", "kind", "payload"),
    [
        ("(1.000002) can0 123#11.22 T", S + 2 * US, 0x123, "standard", "1122"),
        ("(1.5) can0 00000123##1" + "AB" * 12, 1500 * MS, 0x123, "extended", "ab" * 12),
        ("(1.5) can0 7FF#R4", 1500 * MS, 0x7FF, "remote", ""),
        ("(1.5) can0 20000004#0004", 1500 * MS, 4, "error", "0004"),
        (
            " (000.250000)  can0  TX - -  123   [2]  11 22   '..'",
            250 * MS,
            0x123,
            "standard",
            "1122",
        ),
        ("  can0  123   [3]  remote request", None, 0x123, "remote", ""),
        ("<0x18eeff01> [2] 05 a0", None, 0x18EEFF01, "extended", "05a0"),
    ],
)
def test_the_forms_of_candump(tmp_path, line, ts, id, kind, payload):
    (event,) = events(saved(tmp_path, f"# A title\r\n{line}\r\n".encode()))
    found = [event["fields"][key] for key in ("id", "kind", "payload")]
    assert [event["ts"], *found] == [ts, id, kind, payload]


def test_candump_intervals_are_summed_and_its_drops_are_gaps(tmp_path):
    lines = [f" (000.00{step}000)  can0  123   [1]  00\n" for step in (0, 5, 2, 7, 1)]
    lines.append("DROPCOUNT: dropped 4 CAN frames on 'can0' socket (total drops 4)\n")
    path = saved(tmp_path, "".join(lines).encode())
    assert [event["ts"] // MS for event in events(path)] == [0, 5, 7, 14, 15]
    assert [gap["fields"]["lost_events"] for gap in gaps(path)] == [4]


@needs_program("tshark")
@pytest.mark.release_only
def test_wireshark_reads_a_merge_with_the_timelines_times(tmp_path):
    long = udp(A, B, 1, 2, bytes(range(200)))
    file = Pcapng(">").interface().interface(189, "usb")
    file.packet(EPOCH + 5, long, options=[(1, b"look")])
    file.packet(EPOCH + 3 * S, struct.pack(">QcBBBHcc32x", 5, b"C", 3, 0x81, 4, 2, b"-", b"<"), 1)
    can = saved(tmp_path, b"(1700000000.000001) can0 123#AABB\n", "can")
    log = saved(tmp_path, b"[    1.000000] not a packet\n", "log")
    inputs = saved(tmp_path, file.data, "net"), can, log
    result = run("merge", *inputs, "--offset", "can=+2s", "-o", tmp_path / "all.pcapng")
    assert "leaves out log" in result.stderr
    fields = "frame.time_epoch frame.interface_name frame.comment udp.payload can.id usb.bus_id"
    assert tshark(tmp_path / "all.pcapng", *fields.split()) == [
        ["1700000000.000000005", "net/eth0", "look", bytes(range(200)).hex(), "", ""],
        ["1700000002.000001000", "can/can0", "", "", "291", ""],
        ["1700000003.000000000", "net/usb", "", "", "", "2"],
    ]


def test_a_merge_heeds_the_window_and_is_no_input_of_its_folder(tmp_path):
    packets = chatter(3000)
    path = saved(tmp_path, pcap(packets[1500:] + packets[:1500]))
    window = "--begin", packets[1000][0], "--end", packets[2500][0]
    run("merge", path, *window, "-o", tmp_path / "out.pcapng")
    ids = [event["fields"]["id"] for event in events(tmp_path / "out.pcapng")]
    assert ids == list(range(1000, 2501))
    assert len(json.loads(run("info", "--json", tmp_path).stdout)["sources"]) == 1


def test_pcapng_needs_a_capture(tmp_path):
    log = saved(tmp_path, b"[    1.000000] a line\n")
    assert (
        "no source is a capture" in run("merge", log, "-o", tmp_path / "x.pcapng", status=2).stderr
    )
