"""The benchmark's rows for matching: many pairs, and many devices."""

from __future__ import annotations

import random
import struct
from collections.abc import Iterator
from pathlib import Path

from inputs import PROGRAM, kept
from measure import measure_in_turn
from rows import Row

RULE = "send(id) -> recv(id)"
METADATA = """/* CTF 1.8 */
typealias integer { size = 64; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; };
stream {
  event.header := struct {
    integer { size = 8; } id;
    integer { size = 64; map = clock.c.value; } timestamp;
  };
};
event { id = 0; name = send; fields := struct { u64 id; }; };
event { id = 1; name = recv; fields := struct { u64 id; }; };
"""
EXCHANGE = struct.Struct("<BQQBQQ")


def hub(devices: int, requests: int) -> list[Path]:
    """A host that asks its devices in turn, each with a drifting clock, and then those devices."""
    names = ["host", *(f"d{number}" for number in range(devices))]

    def make(out: Path) -> None:
        rng, now = random.Random(1), 0
        starts = [rng.randrange(10**12) for _ in range(devices)]
        streams = [bytearray() for _ in names]
        for key in range(requests):
            sent = now + int(rng.expovariate(1e-6))
            arrived = sent + 20_000 + int(rng.expovariate(1 / 30_000))
            now = arrived + 70_000 + int(rng.expovariate(1 / 30_000))
            own = starts[key % devices] + arrived + arrived // 30_000
            streams[0] += EXCHANGE.pack(0, sent, key, 1, now, key)
            streams[1 + key % devices] += EXCHANGE.pack(1, own, key, 0, own + 50_000, key)
        for name, stream in zip(names, streams, strict=True):
            (out / name).mkdir(parents=True)
            (out / name / "metadata").write_text(METADATA)
            (out / name / "stream").write_bytes(stream)

    folder = kept(f"hub-{devices}-{requests}", make)
    return [folder / name for name in names]


def growth(work: str, peer: str, times: int, rule: str, *rigs: list[Path]) -> Row:
    commands = [(PROGRAM, "clocks", "--threads", 2, "--match", rule, *rig) for rig in rigs]
    large, small = measure_in_turn(commands, 3, seconds=60)
    return Row(f"`clocks`, {work}, CPU", peer, large.cpu, times * small.cpu, 1, large.peak_mib)


def clock_rows() -> Iterator[Row]:
    pairs = hub(1, 5_000_000), hub(1, 500_000)
    yield growth("10 million pairs", "12 times that of 1 million", 12, RULE, *pairs)
    hubs = hub(1000, 100_000), hub(200, 20_000)
    for work, rule in (("1,000 devices", RULE), ("1,000 devices, `--match auto`", "auto")):
        yield growth(work, "8 times that of 200", 8, rule, *hubs)
