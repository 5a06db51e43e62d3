"""The rows of perf.data: beside perf script, and its CoreSight trace beside a snapshot's."""

from __future__ import annotations

import configparser
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import inputs
from inputs import PROGRAM
from measure import measure_in_turn
from rows import ONE_THREAD, REPEATS, Row, by_cpu, by_wall

sys.path.append(str(inputs.ROOT / "tools" / "workloads"))
import perf_data  # noqa: E402

MEGABYTES = 100
SAMPLE, FINISHED_ROUND = 9, struct.pack("<IHH", 68, 0, 8)
ETM_REGISTERS = {
    perf_data.ETM3: "etmcr etmtraceidr etmccer etmidr",
    perf_data.ETM4: "trcconfigr trctraceidr trcidr0 trcidr1 trcidr2 trcidr8 trcauthstatus",
}


def repeat_samples(source: Path, out: Path) -> None:
    """A recording whose samples come again and again, each round later than the one before."""
    data = source.read_bytes()
    attribute, _, start, size = struct.unpack_from("<4Q", data, 24)
    (sampled,) = struct.unpack_from("<Q", data, attribute + 24)
    before_time = sampled & (perf_data.IDENTIFIER | perf_data.IP | perf_data.TID)
    samples, times, offset = bytearray(), [], start
    while offset < start + size:
        kind, _, length = struct.unpack_from("<IHH", data, offset)
        if kind == SAMPLE:
            times.append(len(samples) // 8 + 1 + before_time.bit_count())
            samples += data[offset : offset + length]
        offset += length
    words = memoryview(samples).cast("Q")
    period = max(words[at] for at in times) - min(words[at] for at in times) + 1
    rounds = MEGABYTES * 10**6 // len(samples) + 1
    added = rounds * (len(samples) + len(FINISHED_ROUND))

    tail = bytearray(data[start + size :])
    sections = int.from_bytes(data[72:104], "little").bit_count()
    for at in range(0, 16 * sections, 16):
        struct.pack_into("<Q", tail, at, struct.unpack_from("<Q", tail, at)[0] + added)
    with out.open("wb") as file:
        file.write(data[:48] + struct.pack("<Q", size + added) + data[56 : start + size])
        for _ in range(rounds):
            for at in times:
                words[at] += period
            file.write(FINISHED_ROUND + samples)
        file.write(tail)


def record_compiler(out: Path) -> None:
    """A profile with perf's cache of its programs, so that both sides look up their symbols."""
    out.mkdir()
    short = out.with_name("short")
    record: list[str | Path] = ["perf", "--buildid-dir", out / "cache", "record", "-o", short]
    record += ["-e", "cpu-clock:u", "-g"]
    work = ["g++", "-std=c++20", "-fsyntax-only", "-xc++", "-include", "regex", "/dev/null"]
    if subprocess.run([*record, *work], capture_output=True).returncode != 0:
        raise inputs.MissingInputError("perf cannot record here")
    repeat_samples(short, out / "perf.data")


def as_program(code: bytes, address: int) -> bytes:
    """An ELF file with nothing but this segment, at offset 120."""
    header = struct.pack("<HHIQQQIHHH6x", 2, 183, 1, address, 64, 0, 0, 64, 56, 1)
    segment = struct.pack("<IIQQQQQQ", 1, 5, 120, address, address, len(code), len(code), 1)
    return b"\x7fELF\2\1\1" + bytes(9) + header + segment + code


def as_recording(snapshot: Path, times: int, out: Path) -> None:
    """One process that has a snapshot's dumps mapped, and its buffer as `times` fragments."""
    out.mkdir()
    data = perf_data.Recording([perf_data.Event("cs_etm//", perf_data.CORESIGHT_PMU)])
    files = {
        path.stem: configparser.ConfigParser(strict=False, delimiters="=")
        for path in snapshot.glob("*.ini")
    }
    units = []
    dumps: dict[str, str] = {}
    for name, ini in files.items():
        ini.read(snapshot / f"{name}.ini")
        dumps |= {ini[key]["file"]: ini[key]["address"] for key in ini if key.startswith("dump")}
    index = files["trace"]
    for _, ini in sorted(files.items()):
        if ini.get("device", "name", fallback="?") in index["source_buffers"]:
            values = {key.split("(")[0]: int(value, 0) for key, value in ini["regs"].items()}
            magic = perf_data.ETM3 if "etmcr" in values else perf_data.ETM4
            units.append((magic, [values[name] for name in ETM_REGISTERS[magic].split()]))
    data.trace_units(units)
    data.comm(perf_data.At(pid=1), "program")
    for name, address in sorted(dumps.items()):
        code = (snapshot / name).read_bytes()
        (out / name).write_bytes(as_program(code, int(address, 0)))
        data.mmap(perf_data.At(pid=1), int(address, 0), len(code), f"/{name}", 120)
    trace = (snapshot / index["buffer0"]["file"]).read_bytes()
    flags = perf_data.UNFRAMED * (index["buffer0"]["format"] == "source_data")
    for n in range(times):
        data.trace_start(perf_data.At((n + 1) * 10**7, pid=1))
        data.announce(perf_data.At((n + 2) * 10**7, pid=1), n * len(trace), len(trace), flags)
        data.copy(n * len(trace), trace, tid=1)
    (out / "perf.data").write_bytes(data.as_file())


def beside_perf_script(name: str, recording: Path, *options: object) -> Row:
    commands = [(PROGRAM, "print", recording, *options), ("perf", "script", "-f", "-i", recording)]
    ours, theirs = measure_in_turn(commands, REPEATS)
    return by_wall(f"`print`, perf.data {name}", "`perf script`", ours, theirs, 10)


def repeated(name: str) -> Path:
    return inputs.kept(name, lambda out: repeat_samples(inputs.shared(f"corpus/perf/{name}"), out))


def beside_snapshot(protocol: str, name: str, times: int) -> Row:
    [index] = inputs.shared("corpus/coresight").rglob(f"{name}/snapshot.ini")
    folder = inputs.kept(f"{name}-{times}-perf", lambda out: as_recording(index.parent, times, out))
    images = [f"--image={path}" for path in sorted(folder.glob("*.bin"))]
    commands = [
        (PROGRAM, "check", *ONE_THREAD, folder / "perf.data", *images),
        (PROGRAM, "check", *ONE_THREAD, inputs.coresight(name, times)),
    ]
    ours, theirs = measure_in_turn(commands, REPEATS)
    return by_cpu(f"`check --threads 1`, {protocol} in perf.data", "a snapshot", ours, theirs, 0.8)


def perf_rows() -> Iterator[Row]:
    yield beside_perf_script("with call chains", repeated("quipper-callgraph-3.8"))
    yield beside_perf_script("without call chains", repeated("quipper-armv7.perf_3.14-3.8"))
    yield beside_snapshot("PFT", "tc2-ptm-rstk-t32", 3600)
    yield beside_snapshot("ETMv4", "bugfix-exact-match", 96)
    compiler = inputs.kept("perf-of-compiler", record_compiler)
    yield beside_perf_script(
        "with symbols", compiler / "perf.data", "--symbols", compiler / "cache"
    )
