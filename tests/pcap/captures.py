"""Packets and capture files, built byte by byte."""

import ipaddress
import struct

S, MS, US = 10**9, 10**6, 10**3
EPOCH = 1_700_000_000 * S
ETHERNET, RAW = 1, 101
SYN, PUSH, ACK = 0x02, 0x08, 0x10


def ip(src, dst, protocol, body, id=0, ttl=64, fragment=0):
    src, dst = (ipaddress.ip_address(address).packed for address in (src, dst))
    if len(src) == 16:
        return struct.pack(">IHBB", 6 << 28, len(body), protocol, ttl) + src + dst + body
    head = struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(body), id, fragment, ttl, protocol, 0)
    return head + src + dst + body


def udp(src, dst, sport, dport, payload, **more):
    return ip(src, dst, 17, struct.pack(">4H", sport, dport, 8 + len(payload), 0) + payload, **more)


def tcp(src, dst, sport, dport, seq, ack, payload=b"", flags=ACK, **more):
    head = struct.pack(">HHIIBBHHH", sport, dport, seq, ack, 0x50, flags, 512, 0, 0)
    return ip(src, dst, 6, head + payload, **more)


def ethernet(body, type=None, vlans=()):
    type = type or (0x0800 if body[0] >> 4 == 4 else 0x86DD)
    tags = b"".join(struct.pack(">HH", 0x8100, vlan) for vlan in vlans)
    frame = bytes.fromhex("020000000002 020000000001") + tags + struct.pack(">H", type) + body
    return frame.ljust(60, b"\0")


def cooked(body, type, outgoing=False):
    return struct.pack(">HHH8sH", 4 * outgoing, 1, 6, b"\2\0\0\0\0\1", type) + body


def pcap(packets, link=RAW, order="<", tick=US, snap=65535):
    """`packets` are pairs of nanoseconds and bytes."""
    magic = 0xA1B2C3D4 if tick == US else 0xA1B23C4D
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, snap, link)]
    for time, data in packets:
        sizes = len(data[:snap]), len(data)
        parts += [struct.pack(order + "4I", time // S, time % S // tick, *sizes), data[:snap]]
    return b"".join(parts)


def unpack_pcap(data):
    """The packets of a little-endian file in microseconds."""
    packets, at = [], 24
    while at < len(data):
        seconds, micros, size, _ = struct.unpack_from("<4I", data, at)
        packets.append((seconds * S + micros * US, data[at + 16 : at + 16 + size]))
        at += 16 + size
    return packets


def padded(data):
    return data + bytes(-len(data) % 4)


class Pcapng:
    def __init__(self, order="<"):
        self.data = bytearray()
        self.section(order)

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def block(self, type, body, options=()):
        body = padded(body) + b"".join(
            self.pack("HH", code, len(value)) + padded(value) for code, value in options
        )
        self.data += self.pack("II", type, len(body) + 12) + body + self.pack("I", len(body) + 12)
        return self

    def section(self, order):
        self.order = order
        return self.block(0x0A0D0D0A, self.pack("IHHq", 0x1A2B3C4D, 1, 0, -1))

    def interface(self, link=RAW, name="eth0", resolution=9, offset=0):
        options = [(2, name.encode()), (9, bytes([resolution])), (14, self.pack("q", offset))]
        return self.block(1, self.pack("HHI", link, 0, 0), options)

    def packet(self, ticks, data, interface=0, options=()):
        head = self.pack("5I", interface, *divmod(ticks, 2**32), len(data), len(data))
        return self.block(6, head + data, options)

    def statistics(self, drops, interface=0):
        return self.block(5, self.pack("3I", interface, 0, 0), [(5, self.pack("Q", drops))])


def chatter(count):
    return [
        (EPOCH + n * 137 * US, udp("10.0.0.1", "10.0.0.2", 4000, 53, b"%40d" % n, id=n % 65536))
        for n in range(count)
    ]


def chatter_as_pcapng(count):
    file = Pcapng().interface()
    for time, data in chatter(count):
        file.packet(time, data)
    return file.data


def saved(folder, data, name="capture"):
    (folder / name).write_bytes(data)
    return folder / name


def ntp(mode, origin=0, receive=0, transmit=0, stratum=2):
    stamps = [
        ((time + 2_208_988_800 * S) << 32) // S % 2**64 for time in (origin, receive, transmit)
    ]
    return struct.pack(">BBbb20x3Q", 0x20 | mode, stratum, 6, -20, *stamps)


def ptp(type, sequence, port, time=0, correction=0, flags=0, tail=b""):
    size = 44 + len(tail)
    head = struct.pack(
        ">BBHBxHq4x10sHxx", type, 2, size, 0, flags, correction << 16, port, sequence
    )
    return head + (time // S).to_bytes(6, "big") + struct.pack(">I", time % S) + tail
