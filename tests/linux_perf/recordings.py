"""Small perf.data files of our own, and the programs that they were recorded from."""

import json
import random
import subprocess
import sys

from coresight.machine import elf
from coresight.pft_encoder import frames
from etm.etm4_model import Setup, TraceUnit, long_address
from etm.units import words
from support import ROOT, events, run

sys.path.append(str(ROOT / "tools" / "workloads"))
import perf_data as pd  # noqa: E402
from perf_data import At, Event, Recording  # noqa: E402

MS = 1_000_000
LINKED, LOADED, CODE_OFFSET = 0x1054, 0x7F00_0000_0054, 0x54
MAIN, F, G = LOADED, LOADED + 0x10, LOADED + 0x20
KERNEL = 0xFFFF_0000_8100_0000
BL_16, B_BACK_4, NOP, RET = 0x94000004, 0x17FFFFFF, 0xD503201F, 0xD65F03C0
# In A64: main calls f for ever, and f calls g.
CODE = words(BL_16, B_BACK_4, NOP, NOP, BL_16, RET, NOP, NOP, NOP, RET, NOP, NOP)

COMMON_FIELDS = (
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
)


def tracepoint_format(name, number, *fields):
    """`fields` are (declaration, size, is_signed), packed after the common ones."""
    text, offset = f"name: {name}\nID: {number}\nformat:\n{COMMON_FIELDS}", 8
    for declaration, size, is_signed in fields:
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{is_signed};\n"
        offset += size
    return text + '\nprint fmt: ""\n'


def write_program(path, prefix="", base=LINKED):
    path.parent.mkdir(parents=True, exist_ok=True)
    names = [(prefix + name, base + 16 * n, 16) for n, name in enumerate(["main", "f", "g"])]
    path.write_bytes(elf(CODE, base, names))
    return path


def load(data, at, path="/bin/app"):
    data.mmap(at, LOADED - CODE_OFFSET, 0x1000, path)


def started(*kinds, order="<", pids=(10,)):
    """A recording that finds these processes running /bin/app."""
    data = Recording(kinds or [Event()], order)
    for pid in pids:
        data.comm(At(pid=pid), "app")
        load(data, At(pid=pid))
    return data


def profile(count, order="<"):
    """Two CPUs, whose buffers are written out in turns."""
    data = started(Event(sample_type=pd.USUAL | pd.CALLCHAIN), order=order)
    for first in range(0, count, 100):
        for n in sorted(range(first, min(first + 100, count)), key=lambda n: n % 2):
            chain = [pd.USER_FRAMES, G + 4, F + 4, MAIN + 4][: 2 + n % 3]
            data.sample(At(MS + n, n % 2, 10), G + 4, chain, period=n + 1)
    return data


def compressed(data, kind=81, piece=1000):
    """One zstd stream, cut anywhere."""
    zstd = subprocess.run(["zstd"], input=b"".join(data.records), capture_output=True, check=True)
    pieces = [zstd.stdout[at : at + piece] for at in range(0, len(zstd.stdout), piece)]
    if kind == 83:
        pieces = [pd.padded(data.words([len(one)]) + one) for one in pieces]
    data.records = [data.record(kind, one) for one in pieces]
    return data


def saved(folder, data, name="perf.data"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.as_file())
    return folder / name


def named(name, *arguments):
    return [event for event in events(*arguments, synthetic=True) if event["name"] == name]


def problems(*arguments, status=0):
    return run("check", *arguments, status=status).stderr


def table(sql, *arguments):
    lines = run("query", "--format", "jsonl", sql, *arguments).stdout.splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


# ------------------------------------------------------------------------ CoreSight

CONTEXT_IDS, VMIDS_AS_IDS, TIMESTAMPS = 1 << 6, 1 << 7 | 1 << 15, 1 << 11
ZERO = 5 * MS  # perf's clock when the counter, of 500 MHz, reads 0.
TRACE_IDS = (0x10, 0x12)

# Each is where it starts, and then for each waypoint its target if that is indirect.
WHOLE_CALL = (MAIN, None, None, F + 4, MAIN + 4)
INTO_G = (MAIN, None, None)
OUT_OF_G = (G, F + 4, MAIN + 4)


def etm_recording(config=CONTEXT_IDS | TIMESTAMPS, ids=TRACE_IDS, source=1, converts=True, **event):
    data = started(Event("cs_etm//", pd.CORESIGHT_PMU, **event), pids=(10, 11))
    if converts:
        data.conversion(1, 4, ZERO)
    registers = [(config | 1, n, 0x28018EA1, 0x4100F440, 0x1088, 0, 0xCC, source) for n in ids]
    data.trace_units([(pd.ETM4, one) for one in registers])
    return data


def burst(way, tid=10, times=(), vmid=0):
    """From trace on to trace off. `times` are those of its ends, on perf's clock."""
    unit = TraceUnit(Setup(), random.Random(1))
    unit.synchronise()
    unit.put(0x04)
    unit.context(0, vmid, tid)
    unit.put(0x9D, long_address(way[0], size=8))
    unit.recent[0] = way[0]
    for time in times[:1]:
        unit.timestamp((time - ZERO) // 2)
    for target in way[1:]:
        unit.atom(True)
        if target:
            unit.address(target)
    for time in times[1:]:
        unit.timestamp((time - ZERO) // 2)
    unit.put()  # Sends the last atoms.
    return bytes(unit.bytes)


def framed(streams):
    return frames(random.Random(1), streams)


class Rings:
    """Announces fragments as the kernel does, and copies them as perf does."""

    def __init__(self, data, by_thread=False):
        self.data, self.by_thread, self.rings = data, by_thread, {}

    def add(self, trace, start, end, cpu=0, tid=10, flags=0):
        ring = self.rings.setdefault(tid if self.by_thread else cpu, bytearray())
        self.data.trace_start(At(start, cpu, tid))
        self.data.announce(At(end, cpu, tid), len(ring), len(trace), flags)
        ring += trace

    def run(self, way, start, cpu=0, tid=10, stamps=True, flags=0, trace_id=None):
        """It takes a millisecond, and the driver a microsecond at each end."""
        trace = burst(way, tid, (start, start + MS) if stamps else ())
        trace = trace if flags & pd.UNFRAMED else framed({trace_id or TRACE_IDS[cpu]: trace})
        self.add(trace, start - 1000, start + MS + 1000, cpu, tid, flags)

    def finish(self):
        for key, ring in self.rings.items():
            self.data.copy(0, bytes(ring), **{"tid" if self.by_thread else "cpu": key})
        return self.data


def migrating(count, stamps=True, **options):
    """Two threads swap their CPUs inside g, again and again."""
    rings = Rings(etm_recording(CONTEXT_IDS | TIMESTAMPS * stamps, **options))
    for n in range(count):
        for cpu in (0, 1):
            way = OUT_OF_G if n % 2 else INTO_G
            rings.run(way, (10 + 2 * n) * MS, cpu, 10 + (cpu + n) % 2, stamps)
    return rings.finish()
