"""A small kernel's events, as a trace.dat of version 6 and as the kernel's text."""

import struct
from dataclasses import dataclass, field

PAGE = 4096
TEXT, FORMAT, CONSTANT = 0xC0001000, 0xC0800000, 0xC0800100
FUNCTIONS = ["tracing_mark_write", "vfs_read", "rw_verify_area", "kfree", "_etext"]
TASKS = {10: "Web Content", 11: "kworker/0:1", 12: "a-b [1]"}
DATE, BUFFER, TRACE_CLOCK, UNAME, OFFSET, TRACE_ID, TIME_SHIFT, TSC2NSEC = 1, 3, 4, 5, 7, 11, 12, 14

SWITCH = (
    '"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%ld ==> next_comm=%s next_pid=%d '
    'next_prio=%d", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state, '
    "REC->next_comm, REC->next_pid, REC->next_prio"
)
# By name: the fields in C, with "|" between them, and how to print them.
TYPES = {
    "function": (
        "unsigned long ip|unsigned long parent_ip",
        '" %ps <-- %ps", REC->ip, REC->parent_ip',
    ),
    "funcgraph_entry": ("unsigned long func|int depth", '"--> %ps (%d)", REC->func, REC->depth'),
    "funcgraph_exit": (
        "unsigned long func|int depth|int overrun|u64 calltime|u64 rettime",
        '"<-- %ps (%d)", REC->func, REC->depth',
    ),
    "print": ("unsigned long ip|char buf[]", '"%ps: %s", (void *)REC->ip, REC->buf'),
    "bprint": (
        "unsigned long ip|const char * fmt|u32 buf[]",
        '"%ps: %s", (void *)REC->ip, REC->fmt',
    ),
    "bputs": ("unsigned long ip|const char * str", '"%ps: %s", (void *)REC->ip, REC->str'),
    "sched_switch": (
        "char prev_comm[16]|int prev_pid|int prev_prio|long prev_state|char next_comm[16]"
        "|int next_pid|int next_prio",
        SWITCH,
    ),
    "sched_waking": (
        "char comm[16]|int pid|int prio|int target_cpu",
        '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu',
    ),
    "cpu_idle": ("u32 state|u32 cpu_id", '"state=%lu cpu_id=%lu", REC->state, REC->cpu_id'),
}
SYSTEMS = {"sched": ["sched_switch", "sched_waking"], "power": ["cpu_idle"]}
OWN_TYPES = [name for name in TYPES if not any(name in names for names in SYSTEMS.values())]


def address(function):
    return TEXT + 0x100 * FUNCTIONS.index(function)


@dataclass(frozen=True)
class Event:
    ts: int
    cpu: int
    tid: int
    name: str
    values: tuple
    lost_before: int = 0


@dataclass
class Dat:
    order: str = "<"
    long: int = 8
    options: list = field(default_factory=list)  # Pairs of id and bytes.
    clock: str | None = None
    printk: str = ""

    def pack(self, codes, *values):
        return struct.pack(self.order + codes.replace("L", "IQ"[self.long == 8]), *values)

    def code(self, declaration):
        if declaration.endswith("]"):
            return declaration[declaration.index("[") + 1 : -1].rjust(1, "0") + "s"
        codes = {"int": "i", "u32": "I", "u64": "Q", "long": "iq"[self.long == 8]}
        return codes.get(declaration.split()[0], "IQ"[self.long == 8])

    def format(self, name):
        common = ["unsigned short common_type", "unsigned char common_flags"]
        common += ["unsigned char common_preempt_count", "int common_pid"]
        own = TYPES[name][0].split("|")
        lines, offset = [], 0
        for declaration, code in zip(common + own, [*"HBBi", *map(self.code, own)], strict=True):
            size = struct.calcsize(self.order + code)
            place = f"offset:{offset};\tsize:{size};\tsigned:{int(code in 'iq')};"
            lines.append(f"\tfield:{declaration};\t{place}\n")
            offset += size
        head = f"name: {name}\nID: {list(TYPES).index(name) + 1}\nformat:\n"
        return f"{head}{''.join(lines[:4])}\n{''.join(lines[4:])}\nprint fmt: {TYPES[name][1]}\n"

    def record(self, event):
        data = self.pack("HBBi", list(TYPES).index(event.name) + 1, 0, 0, event.tid)
        for declaration, value in zip(TYPES[event.name][0].split("|"), event.values, strict=True):
            value = value.encode() + b"\0" if isinstance(value, str) else value
            data += value if "[]" in declaration else self.pack(self.code(declaration), value)
        return data + bytes(-len(data) % 4)

    def head(self, kind, delta):
        return self.pack("I", delta << 5 | kind if self.order == "<" else kind << 27 | delta)

    def entry(self, event, delta):
        data, extension = self.record(event), b""
        if delta >> 27:
            extension, delta = self.head(30, delta % 2**27) + self.pack("I", delta >> 27), 0
        if len(data) > 112:
            return extension + self.head(0, delta) + self.pack("I", len(data) + 4) + data
        return extension + self.head(len(data) // 4, delta) + data

    def page(self, start, content, lost=0):
        head = self.pack("QL", start, len(content) | (3 << 30 if lost else 0))
        return (head + content + self.pack("L", lost)).ljust(PAGE, b"\0")

    def pages(self, events):
        pages, last = [], 0
        for event in events:
            entry = self.entry(event, event.ts - last) if pages else b""
            if not pages or event.lost_before or len(pages[-1][1] + entry) > PAGE - 24:
                pages.append([event.ts, self.entry(event, 0), event.lost_before])
            else:
                pages[-1][1] += entry
            last = event.ts
        return b"".join(self.page(*page) for page in pages)

    def counted(self, code, text):
        return self.pack(code, len(text)) + text.encode()

    def formats(self, names):
        return self.pack("I", len(names)) + b"".join(
            self.counted("Q", self.format(n)) for n in names
        )

    def header(self):
        layout = "".join(
            f"\tfield: {declaration};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
            for declaration, offset, size in [
                ("u64 timestamp", 0, 8),
                ("local_t commit", 8, self.long),
                ("int overwrite", 8, 1),
                ("char data", 8 + self.long, PAGE - 8 - self.long),
            ]
        )
        parts = [
            b"\x17\x08\x44tracing6\0" + self.pack("BBI", self.order == ">", self.long, PAGE),
            b"header_page\0"
            + self.counted("Q", layout)
            + b"header_event\0"
            + self.counted("Q", ""),
            self.formats(OWN_TYPES) + self.pack("I", len(SYSTEMS)),
            *(name.encode() + b"\0" + self.formats(names) for name, names in SYSTEMS.items()),
            self.counted("I", "".join(f"{address(name):x} T {name}\n" for name in FUNCTIONS)),
            self.counted("I", self.printk),
            self.counted("Q", "".join(f"{tid} {name}\n" for tid, name in TASKS.items())),
        ]
        return b"".join(parts)

    def flyrecord(self, offset, cpus):
        """What lies at `offset`: the list of the CPUs, and then their pages."""
        start = (offset // PAGE + 2) * PAGE
        out, position = b"flyrecord\0", start
        for pages in cpus:
            out += self.pack("QQ", position, len(pages))
            position += len(pages)
        out += self.counted("Q", f"local [{self.clock}] counter\n") if self.clock else b""
        return out.ljust(start - offset, b"\0") + b"".join(cpus)

    def of_pages(self, cpus, **instances):
        """`cpus` and each instance are a list with the pages of each CPU."""

        def start(offsets):
            options = [*self.options, *([(TRACE_CLOCK, b"")] if self.clock else [])]
            for name, offset in zip(instances, offsets, strict=True):
                options.append((BUFFER, self.pack("Q", offset) + name.encode() + b"\0"))
            listed = b"".join(self.pack("HI", id, len(data)) + data for id, data in options)
            return self.header() + self.pack("I", len(cpus)) + b"options  \0" + listed + bytes(2)

        size = len(start([0] * len(instances)))
        body, offsets = self.flyrecord(size, cpus), []
        for pages in instances.values():
            offsets.append(size + len(body))
            body += self.flyrecord(offsets[-1], pages)
        return start(offsets) + body

    def by_cpu(self, events):
        return [self.pages(event for event in events if event.cpu == cpu) for cpu in range(2)]

    def of(self, events, **instances):
        named = {name: self.by_cpu(its) for name, its in instances.items()}
        return self.of_pages(self.by_cpu(events), **named)


def marker(ts, text, cpu=0, tid=10):
    return Event(ts, cpu, tid, "print", (address("tracing_mark_write"), text + "\n"))


def busy(rounds, start=5_000_000_000):
    """On each of two CPUs, a task that wakes, works and sleeps. Times are whole microseconds."""
    events = []
    for number in range(rounds):
        for cpu, tid in enumerate((10, 11 + number % 2)):
            ts, idle, task = start + 100_000 * number + 1000 * cpu, f"swapper/{cpu}", TASKS[tid]
            state = (1, 2, 256)[number % 3]
            events += [
                Event(ts, cpu, 0, "sched_waking", (task, tid, 120, cpu)),
                Event(ts + 2000, cpu, 0, "cpu_idle", (2**32 - 1, cpu)),
                Event(ts + 4000, cpu, 0, "sched_switch", (idle, 0, 120, 0, task, tid, 120)),
                marker(ts + 10_000, f"B|{tid}|draw {number % 5}", cpu, tid),
                marker(ts + 30_000, f"E|{tid}", cpu, tid),
                Event(ts + 40_000, cpu, tid, "sched_switch", (task, tid, 120, state, idle, 0, 120)),
                Event(ts + 42_000, cpu, 0, "cpu_idle", (1, cpu)),
            ]
    return sorted(events, key=lambda event: event.ts)


def body(event):
    if event.name == "print":
        return "tracing_mark_write: " + event.values[1].rstrip()
    names = [each.split()[-1].split("[")[0] for each in TYPES[event.name][0].split("|")]
    values = dict(zip(names, event.values, strict=True))
    if event.name == "sched_switch":
        values["prev_state"] = {0: "R", 1: "S", 2: "D", 256: "R+"}[values["prev_state"]] + " ==>"
    return f"{event.name}: " + " ".join(f"{name}={value}" for name, value in values.items())


def as_text(events, columns="{task:>16}-{tid:<7} [{cpu:03}] d..2. {time:>12}: "):
    lines = ["# tracer: nop\n#\n"]
    for event in events:
        time = f"{event.ts // 10**9}.{event.ts % 10**9 // 1000:06}"
        task = TASKS.get(event.tid, "<idle>")
        lines.append(columns.format(task=task, tid=event.tid, cpu=event.cpu, time=time))
        lines.append(body(event) + "\n")
    return "".join(lines)


def saved(folder, content, name="trace"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name
