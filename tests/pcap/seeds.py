"""Seeds for the fuzz target: whole files."""

from pathlib import Path

from pcap.captures import EPOCH, ETHERNET, Pcapng, cooked, ethernet, ip, ntp, pcap, ptp, tcp, udp


def write_seeds(folder: Path) -> None:
    a, b, port = "10.0.0.1", "10.0.0.2", bytes(range(10))
    frames = [
        ethernet(tcp(a, b, 1, 2, 3, 4, b"data"), vlans=[7]),
        ethernet(ip("::1", "::2", 0, b"\x3a" + bytes(7) + b"\x80" + bytes(11))),
        ethernet(udp(a, b, 5, 123, ntp(3, transmit=EPOCH))),
        ethernet(udp(b, a, 123, 5, ntp(4, EPOCH, EPOCH, EPOCH))),
        *(ethernet(ptp(type, 1, port, EPOCH, 5, 0x20C, port), 0x88F7) for type in (0, 8, 1, 9, 11)),
    ]
    blocks = Pcapng(">").interface(113, resolution=0x8A, offset=5).interface(220).statistics(3)
    blocks.packet(9, cooked(bytes(16), 0x0C), options=[(1, b"note"), (2, bytes(4)), (4, bytes(8))])
    blocks.packet(9, bytes(80), 1).section("<").interface().block(3, b"\4\0\0\0data")
    seeds = [
        pcap([(EPOCH, frame) for frame in frames], ETHERNET),
        bytes(blocks.data),
        b"(1.000001) can0 123#11.22 R\n(2.5) can1 12345678##1AABB\n(3.0) can0 123#R2\n"
        b"DROPCOUNT: dropped 3 CAN frames on 'can0' socket (total drops 3)\n",
        b" (2024-01-01 12:00:00.5)  can0  RX - -  123   [2]  11 22\n<0x18eeff01> [1] 05\n",
    ]
    (folder / "pcap").mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(seeds):
        (folder / "pcap" / str(number)).write_bytes(data)
