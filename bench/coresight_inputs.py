"""Makes long CoreSight captures: out of short ones, and as a walk that never repeats."""

import random
import re
import shutil
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BASE = 0x10_0000
BLOCKS = 350_000  # Some 8 MB of code.
NEAR_BLOCKS, FAR_BLOCKS = 16, 20_000
FAR_SHARE = 0.1
PACKETS_BETWEEN_SYNCS = 4096


@dataclass(frozen=True)
class Protocol:
    core: str
    unit: str
    registers: str
    nop: int
    branch: Callable[[int], int]  # A conditional one, by so many instructions.
    atoms_in_a_packet: int
    atoms: Callable[[list[bool]], int]
    sync: Callable[[int], bytes]


PROTOCOLS = {
    "PFT": Protocol(
        core="Cortex-A15",
        unit="PFT1.1",
        registers="ETMCR=0 ETMIDR=0x411CF312 ETMCCER=0x34C01AC2 ETMTRACEIDR=0x10",
        nop=0xE320F000,
        branch=lambda distance: 0x1A000000 | (distance - 2) & 0xFFFFFF,
        atoms_in_a_packet=5,
        atoms=lambda taken: 0xC0 | sum((not one) << 5 - at for at, one in enumerate(taken)),
        sync=lambda address: bytes(5) + struct.pack("<BBIB", 0x80, 0x08, address, 0x01),
    ),
    "ETMv4": Protocol(
        core="Cortex-A53",
        unit="ETM4",
        registers="TRCCONFIGR=1 TRCTRACEIDR=0x10 TRCIDR0=0x28000EA1 TRCIDR1=0x4100F403 "
        "TRCIDR2=0x488 TRCIDR8=0",
        nop=0xD503201F,
        branch=lambda distance: 0x54000001 | (distance & 0x7FFFF) << 5,
        atoms_in_a_packet=3,
        atoms=lambda taken: 0xF8 | sum(one << at for at, one in enumerate(taken)),
        sync=lambda address: (
            bytes(11)
            + bytes([0x80, 0x01, 0x00, 0x85, address >> 2 & 0x7F, address >> 9 & 0x7F])
            + (address >> 16).to_bytes(6, "little")
            + b"\x30"
        ),
    ),
}


def repeat_snapshot(source: Path, times: int, out: Path) -> None:
    """Copies the snapshot folder `source` to `out`, with each trace buffer `times` times over."""
    metadata = (source / "trace.ini").read_text()
    buffers = set(re.findall(r"^file\s*=\s*(\S+)", metadata, re.MULTILINE))
    out.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        if file.name in buffers:
            trace = file.read_bytes()
            with (out / file.name).open("wb") as repeated:
                for _ in range(times):
                    repeated.write(trace)
        elif file.suffix in (".ini", ".bin"):
            shutil.copyfile(file, out / file.name)


def random_walk(protocol: Protocol, packets: int, out: Path) -> None:
    """A snapshot of a large program in which a coin decides each branch."""
    rng = random.Random(1)
    starts = [0]
    for _ in range(BLOCKS):
        starts.append(starts[-1] + rng.randint(2, 10))
    code, targets = [protocol.nop] * starts[-1], []
    for block in range(BLOCKS):
        reach = FAR_BLOCKS if rng.random() < FAR_SHARE else NEAR_BLOCKS
        targets.append(rng.randint(max(block - reach, 0), min(block + reach, BLOCKS - 2)))
        end = starts[block + 1] - 1
        code[end] = protocol.branch(starts[targets[block]] - end)

    trace, block = bytearray(), 0
    for packet in range(packets):
        if packet % PACKETS_BETWEEN_SYNCS == 0:
            trace += protocol.sync(BASE + 4 * starts[block])
        taken: list[bool] = []
        for _ in range(protocol.atoms_in_a_packet):
            taken.append(rng.random() < 0.5 or block == BLOCKS - 1)
            block = targets[block] if taken[-1] else block + 1
        trace.append(protocol.atoms(taken))
    write_snapshot(protocol, struct.pack(f"<{len(code)}I", *code), bytes(trace), out)


def write_snapshot(protocol: Protocol, code: bytes, trace: bytes, out: Path) -> None:
    settings = {
        "snapshot.ini": "[snapshot] version=1.0 [device_list] device0=cpu.ini device1=unit.ini "
        "[trace] metadata=trace.ini",
        "trace.ini": "[trace_buffers] buffers=buffer0 [buffer0] name=ETB file=trace.bin "
        "format=source_data [source_buffers] unit=ETB [core_trace_sources] cpu=unit",
        "cpu.ini": f"[device] name=cpu class=core type={protocol.core} "
        f"[dump1] file=code.bin address={BASE:#x}",
        "unit.ini": f"[device] name=unit class=trace_source type={protocol.unit} "
        f"[regs] {protocol.registers}",
    }
    out.mkdir()
    for name, words in settings.items():
        (out / name).write_text(words.replace(" ", "\n") + "\n")
    (out / "code.bin").write_bytes(code)
    (out / "trace.bin").write_bytes(trace)
