"""Captures, dumps and logs of a given size, made on first use."""

from __future__ import annotations

import random
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from inputs import kept

MEGABYTE = 1_000_000
Records = Callable[[random.Random], Iterator[bytes]]

WORDS = [
    "sensor",
    "queue",
    "ready",
    "timeout",
    "retry",
    "buffer",
    "state",
    "changed",
    "connection",
    "channel",
    "read",
    "done",
]


def filled(name: str, megabytes: int, records: Records) -> Path:
    def make(out: Path) -> None:
        with out.open("wb") as file:
            for record in records(random.Random(1)):
                file.write(record)
                if file.tell() >= megabytes * MEGABYTE:
                    return

    return kept(f"{megabytes}MB-{name}", make)


def packets(rng: random.Random) -> Iterator[bytes]:
    """TCP and UDP among 40 hosts, in the sizes of the usual internet mix."""
    yield struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
    filler, sent, time = rng.randbytes(1460), [0] * 40, 1_700_000_000_000_000
    while True:
        time += rng.randrange(200)
        host, size = rng.randrange(40), rng.choice([6] * 7 + [536] * 4 + [1460])
        if host % 4:
            transport = struct.pack(">HHIIHH4x", 40000 + host, 9000, sent[host], 1, 0x5018, 512)
        else:
            transport = struct.pack(">HHH2x", 40000 + host, 9001, 8 + size)
        sent[host] = (sent[host] + size) % 2**32
        total, protocol = 20 + len(transport) + size, 6 if host % 4 else 17
        ip = struct.pack(">HHHHBB2x", 0x4500, total, time % 65536, 0, 64, protocol)
        ip += bytes([10, 0, 1, host, 10, 0, 0, 1])
        header = struct.pack("<4I", *divmod(time, 10**6), 14 + total, 14 + total)
        yield header + bytes(12) + b"\x08\x00" + ip + transport + filler[:size]


def value_changes(rng: random.Random) -> Iterator[bytes]:
    """A clock, six pins and a bus, as a simulator writes them."""
    pins = "".join(f"$var wire 1 {chr(33 + pin)} D{pin} $end\n" for pin in range(7))
    yield f"$timescale 1 ns $end\n{pins}$var wire 16 B bus $end\n$enddefinitions $end\n".encode()
    time, levels = 0, [0] * 7
    while True:
        time += 50
        lines = [f"#{time}\n"]
        for pin in [0, *rng.sample(range(1, 7), rng.randrange(3))]:
            levels[pin] ^= 1
            lines.append(f"{levels[pin]}{chr(33 + pin)}\n")
        if rng.random() < 0.25:
            lines.append(f"b{rng.getrandbits(16):b} B\n")
        yield "".join(lines).encode()


def log_lines(form: str) -> Records:
    def lines(rng: random.Random) -> Iterator[bytes]:
        time = 0
        while True:
            time += rng.randrange(2000)
            seconds, micros = divmod(time, 10**6)
            clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            text = " ".join(rng.choices(WORDS, k=rng.randrange(3, 10))) + f" {rng.getrandbits(20)}"
            yield form.format(
                seconds=seconds,
                micros=micros,
                ms=micros // 1000,
                us=micros % 1000,
                clock=clock,
                pid=rng.randrange(100, 130),
                tag=rng.choice(WORDS),
                text=text,
            ).encode()

    return lines


LOG_FORMS = {
    "dmesg": "[{seconds:5}.{micros:06}] {tag}: {text}\n",
    "logcat": "06-19 {clock}.{ms:03} {pid:5} {pid:5} I {tag:8}: {text}\n",
    "Zephyr": "[{clock}.{ms:03},{us:03}] \x1b[0m<inf> {tag}: {text}\x1b[0m\r\n",
}
