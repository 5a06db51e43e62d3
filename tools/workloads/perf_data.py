"""Writes perf.data files, in the layout of Linux's perf_event.h and of perf's own records."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# The bits of sample_type.
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
BRANCHES, USER_REGISTERS, USER_STACK, WEIGHT, DATA_SOURCE, IDENTIFIER = (
    1 << n for n in range(11, 17)
)
USUAL = IP | TID | TIME | CPU | PERIOD | IDENTIFIER

KERNEL, USER = 1, 2
KERNEL_FRAMES, USER_FRAMES = 2**64 - 128, 2**64 - 512
TRUNCATED, OVERWRITE, UNFRAMED = 0x01, 0x02, 0x100
ETM3, ETM4, ETE = (byte * 0x0101_0101_0101_0101 for byte in (0x30, 0x40, 0x50))
CORESIGHT_PMU = 8


@dataclass(frozen=True)
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    sample_type: int = USUAL
    read_format: int = 0
    clock_id: int | None = None


@dataclass(frozen=True)
class At:
    """When and where a record is written. The time 0 is that of what was there before."""

    time: int = 0
    cpu: int = 0
    pid: int = 0
    tid: int | None = None

    @property
    def task(self) -> tuple[int, int]:
        return self.pid, self.pid if self.tid is None else self.tid


def padded(data: bytes, multiple: int = 8) -> bytes:
    return data + bytes(-len(data) % multiple)


class Recording:
    """Add records in the order of the file. All but samples are of the first event."""

    def __init__(self, events: Sequence[Event] = (Event(),), order: str = "<") -> None:
        self.events, self.order = events, order
        self.records: list[bytes] = []
        self.features = {3: self.sized_text("board"), 6: self.sized_text("aarch64")}
        self.copies: list[int] = []  # Places in `records`.

    def pack(self, layout: str, *values: int | bytes) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, values: Iterable[int]) -> bytes:
        return b"".join(self.pack("Q", value % 2**64) for value in values)

    def sized_text(self, text: str) -> bytes:
        data = padded(text.encode() + b"\0", 64)
        return self.pack("I", len(data)) + data

    def record(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def chosen(self, event: int, parts: Iterable[tuple[int, bytes]]) -> bytes:
        return b"".join(data for bit, data in parts if self.events[event].sample_type & bit)

    def side_band(self, kind: int, at: At, body: bytes, misc: int = 0) -> None:
        identifier = self.words([1 if at.time else 0])
        parts = [(TID, self.pack("ii", *at.task)), (TIME, self.words([at.time])), (ID, identifier)]
        parts += [(CPU, self.pack("iI", at.cpu, 0)), (IDENTIFIER, identifier)]
        self.records.append(self.record(kind, padded(body) + self.chosen(0, parts), misc))

    def sample(
        self,
        at: At,
        ip: int,
        chain: Sequence[int] = (),
        *,
        event: int = 0,
        period: int = 1,
        mode: int = USER,
        counts: bytes = b"",
        raw: bytes = b"",
        rest: bytes = b"",
    ) -> None:
        identifier, raw = self.words([event + 1]), padded(bytes(4) + raw)[4:]
        parts = [(IDENTIFIER, identifier), (IP, self.words([ip])), (TID, self.pack("ii", *at.task))]
        parts += [(TIME, self.words([at.time])), (ADDR, self.words([ip + 1])), (ID, identifier)]
        parts += [(CPU, self.pack("iI", at.cpu, 0)), (PERIOD, self.words([period])), (READ, counts)]
        parts += [(CALLCHAIN, self.words([len(chain), *chain]))]
        parts += [(RAW, self.pack("I", len(raw)) + raw)]
        self.records.append(self.record(9, self.chosen(event, parts) + rest, mode))

    def mmap(
        self, at: At, address: int, size: int, path: str, offset: int = 0, mode: int = USER
    ) -> None:
        body = self.pack("iiQQQ24xII", *at.task, address, size, offset, 5, 2)
        self.side_band(10, at, body + path.encode() + b"\0", mode)

    def kernel(self, address: int, size: int) -> None:
        self.mmap(At(pid=-1), address, size, "[kernel.kallsyms]_text", address, KERNEL)

    def comm(self, at: At, name: str, is_exec: bool = False) -> None:
        self.side_band(3, at, self.pack("ii", *at.task) + name.encode() + b"\0", is_exec << 13)

    def fork(self, at: At, pid: int, tid: int) -> None:
        self.side_band(7, at, self.pack("iiiiQ", pid, at.pid, tid, at.task[1], at.time))

    def exit(self, at: At) -> None:
        self.side_band(4, at, self.pack("iiiiQ", at.pid, 1, at.task[1], 1, at.time))

    def lost(self, at: At, count: int) -> None:
        self.side_band(2, at, self.words([1, count]))

    def switch(self, at: At, out: bool, other: int | None = None, preempted: bool = False) -> None:
        """With `other`, as a recording of whole CPUs has it."""
        body = b"" if other is None else self.pack("ii", other, other)
        self.side_band(14 if other is None else 15, at, body, out << 13 | preempted << 14)

    def tracepoints(self, formats: Sequence[str], strings: str = "") -> None:
        def block(text: str) -> bytes:
            return self.words([len(text)]) + text.encode()

        page = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
        page += "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
        data += b"header_page\0" + block(page) + b"header_event\0" + block("\n")
        data += self.pack("II", 0, 1) + b"test\0" + self.pack("I", len(formats))
        data += b"".join(map(block, formats)) + self.pack("II", 0, len(strings))
        self.features[1] = data + strings.encode() + block("")

    def trace_units(self, units: Sequence[tuple[int, Sequence[int]]], version: int = 1) -> None:
        """For each CPU in turn: a magic number, and the unit's registers."""
        values = [version, CORESIGHT_PMU << 32 | len(units), 0]
        for cpu, (magic, registers) in enumerate(units):
            values += [magic, cpu, *([len(registers)] if version else []), *registers]
        self.records.append(self.record(70, self.pack("II", 3, 0) + self.words(values)))

    def conversion(self, shift: int, multiplier: int, zero: int) -> None:
        self.records.append(self.record(79, self.words([shift, multiplier, zero])))

    def trace_start(self, at: At) -> None:
        self.side_band(12, at, self.pack("ii", *at.task))

    def trace_id(self, at: At, trace_id: int, sink: int = 0) -> None:
        self.side_band(21, at, self.words([bool(sink) << 56 | sink << 8 | trace_id]))

    def announce(self, at: At, offset: int, size: int, flags: int = 0) -> None:
        self.side_band(11, at, self.words([offset, size, flags]))

    def copy(self, offset: int, trace: bytes, cpu: int = -1, tid: int = -1) -> None:
        """From the ring buffer of a CPU or of a thread."""
        body = self.pack("QQQIiiI", len(padded(trace)), offset, 0, max(cpu, 0), tid, cpu, 0)
        self.copies.append(len(self.records))
        self.records.append(self.record(71, body) + padded(trace))

    def attribute(self, event: Event) -> bytes:
        flags = [18] + ([] if event.clock_id is None else [25])  # sample_id_all, use_clockid
        bits = sum(1 << (63 - flag if self.order == ">" else flag) for flag in flags)
        formats = (event.sample_type, event.read_format, bits)
        return self.pack(
            "IIQQQQQ44xi16x", event.type, 112, event.config, 1, *formats, event.clock_id or 0
        )

    def sections(self) -> dict[int, bytes]:
        names = self.pack("II", len(self.events), 112)
        for number, event in enumerate(self.events, start=1):
            names += self.attribute(event) + self.pack("I", 1) + self.sized_text(event.name)
            names += self.words([number])
        return {**self.features, 12: names}

    def magic(self) -> bytes:
        return self.words([int.from_bytes(b"PERFILE2", "little")])

    def as_file(self, is_finished: bool = True) -> bytes:
        count, data, sections = len(self.events), b"".join(self.records), self.sections()
        table, start = 104 + 8 * count, 104 + 136 * count
        if self.copies:
            index, offset = [len(self.copies)], start
            for place, record in enumerate(self.records):
                index += [offset, 48] if place in self.copies else []
                offset += len(record)
            sections[18] = self.words(index)
        bits = sum(1 << number for number in sections)
        head = self.magic() + self.words([104, 128, table, 128 * count, start])
        head += self.words([len(data) * is_finished, 0, 0, bits, 0, 0, 0, *range(1, count + 1)])
        for number, event in enumerate(self.events):
            head += self.attribute(event) + self.words([104 + 8 * number, 8])
        places, tail = b"", b""
        for _, section in sorted(sections.items()):
            places += self.words([start + len(data) + 16 * len(sections) + len(tail), len(section)])
            tail += section
        return head + data + (places + tail) * is_finished

    def as_pipe(self) -> bytes:
        head = self.magic() + self.words([16])
        for number, event in enumerate(self.events, start=1):
            head += self.record(64, self.attribute(event) + self.words([number]))
        for number, section in sorted(self.sections().items()):
            if number == 1:
                head += self.record(66, self.pack("II", len(padded(section)), 0)) + padded(section)
            else:
                head += self.record(80, self.words([number]) + padded(section))
        return head + b"".join(self.records)
