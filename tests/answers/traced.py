"""Arm programs with DWARF, their traces, and what QEMU and binutils say of them."""

import collections
import csv
import importlib.machinery
import importlib.util
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support import ROOT, needs_program, workload

TOOLS = "arm-linux-gnueabihf-"
needs_tools = [needs_program(TOOLS + "gcc"), needs_program("qemu-arm")]

HEADER = """\
static inline __attribute__((always_inline)) unsigned rotate(unsigned v) {
    return v << 7 | v >> 25;
}
static inline __attribute__((always_inline)) unsigned stir(unsigned v) {
    if (v & 4)
        v = leaf(v);
    return rotate(v) + 0x12345;
}
"""
SOURCE = """\
#define KEEP __attribute__((noipa))
unsigned leaf(unsigned);
#include "stir.h"
KEEP unsigned leaf(unsigned v) { return v * 31 + 7; }
KEEP unsigned discarded(unsigned v) {
    return stir(v) * stir(v + 1);
}
KEEP unsigned never(unsigned v) {
    while (v & 1)
        v = leaf(v) >> 1;
    return v;
}
KEEP __attribute__((target("arm"))) unsigned halve(unsigned v) {
    if (v & 2)
        return v;
    return leaf(v) / 2;
}
KEEP unsigned job(unsigned v) {
    for (int i = 0; i < 40; i++) {
        v = stir(v);
        if (v == 99)
            v = never(v);
        v = stir(halve(v) + i);
    }
    return v;
}
void _start(void) {
    job(1);
    __asm__ volatile("movs r0, #0\\n movs r7, #1\\n svc 0");
}
"""


def tool(name, *arguments, **options):
    command = [TOOLS + name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def make_soc():
    path = ROOT / "tools" / "workloads" / "make-soc"
    loader = importlib.machinery.SourceFileLoader("make_soc", str(path))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("make_soc", loader))
    sys.modules["make_soc"] = module
    loader.exec_module(module)
    return module


@dataclass
class Traced:
    folder: Path
    inputs: list  # Without images.
    steps: dict  # By ELF file: how often QEMU went from one address to another.

    @property
    def arguments(self):
        return [*self.inputs, *(f"--image={elf}" for elf in self.steps)]

    @property
    def as_perf_data(self):
        return [self.folder / "perf.data", "--symbols", self.folder / "root"]

    def runs(self, elf):
        counts = collections.Counter()
        for (address, _), count in self.steps[elf].items():
            counts[address] += count
        return counts


def soc(folder):
    workload("make-soc", folder, "--seed", 1, "--seconds", 1, "-g", "--perf")
    steps = collections.defaultdict(collections.Counter)
    for row in csv.DictReader((folder / "executed.csv").read_text().splitlines()):
        address, following = int(row["address"], 16), int(row["next_address"], 16)
        name = {1: "camera", 2: "motor"}.get(address >> 20, "hypervisor")
        steps[folder / f"{name}.elf"][address, following] += int(row["count"])
    return Traced(folder, [folder / "host.pftrace", folder / "soc"], steps)


def compile_firmware(elf, *flags):
    flags = ("-O2", "-g", "-nostdlib", "-static", "-fno-pic", "-mcpu=cortex-a15", *flags)
    flags += ("-ffunction-sections", "-Wl,--gc-sections")
    tool("gcc", *flags, "app.c", "-o", elf, cwd=elf.parent)


def firmware(folder, *flags):
    """One program with inlined functions, code that never runs and code that is discarded."""
    (folder / "stir.h").write_text(HEADER)
    (folder / "app.c").write_text(SOURCE)
    elf, simulator = folder / "app.elf", make_soc()
    compile_firmware(elf, *flags)
    (path,) = simulator.record_jobs(elf)
    counter = simulator.rig.Oscillator(10**6, hz=simulator.TIMESTAMP_HZ)
    core = simulator.Core(simulator.Ptm(False, False), counter, random.Random(1))
    core.ptm.trace_on(path[0], 0, 0)
    core.stamp()
    core.execute(path)
    core.stamp()
    (folder / "trace.bin").write_bytes(core.ptm.out)
    inputs = [folder / "trace.bin", "--trace-unit=pft,etmcr=0x5000c000,etmccer=0x34c01ac2"]
    inputs += ["--frequency=trace.bin=50MHz"]
    steps = collections.Counter({(at, to): count for (_, at, to), count in core.steps.items()})
    return Traced(folder, inputs, {elf: steps})


def addr2line(elf, addresses):
    """By address: (function, file name, line) of each inlined frame, outermost first."""
    frames = {}
    for block in tool("addr2line", "-afi", "-e", elf, *map(hex, addresses)).split("0x")[1:]:
        address, *lines = block.splitlines()
        places = [re.match(r"(?:.*/)?(.*?):(\d+|\?)", line).groups() for line in lines[1::2]]
        frames[int(address, 16)] = [
            (function, file, int(line.replace("?", "0")))
            for function, (file, line) in zip(lines[::2], places, strict=True)
        ][::-1]
    return frames
