"""Recordings that perf and simpleperf wrote, against the manifest, perf script and OpenCSD."""

import csv
import os
import re
import struct
import subprocess
from collections import Counter

import pytest
from etm.units import write_snapshot
from support import CORPUS, events, needs_corpus, needs_program, opencsd, run, sweep

FOLDER = CORPUS / "perf"
LISTING = (FOLDER / "MANIFEST.tsv").read_text() if FOLDER.is_dir() else ""
MANIFEST = list(csv.DictReader(LISTING.splitlines(), delimiter="\t"))
READ_BY_PERF = [row["path"] for row in MANIFEST if row["oracle"].startswith("perf script")]
WITH_ETM = [f"simpleperf-perf_{name}.data" for name in ("etm", "kernel", "with_unformatted_trace")]

HEAD = re.compile(r" *(.*?) +(-?\d+)/(-?\d+) +(?:\[(\d+)\] +)?(\d+)\.(\d+): +(\d+) +(\S+): *")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)$", re.MULTILINE)


def samples_of(*arguments):
    return [event for event in events(*arguments) if not event["name"].startswith("perf:")]


def perf_script(path, has_cpu):
    """Each sample's fields, and its frames as (address, function, file), innermost first."""
    fields = "comm,pid,tid,time,period,event,ip,sym,dso" + ",cpu" * has_cpu
    command = [
        "perf",
        "script",
        "-f",
        "-i",
        path,
        "--ns",
        "--no-itrace",
        "--no-inline",
        "-F",
        fields,
    ]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    for entry in re.findall(r"^[^\t\n].*(?:\n\t.*)*", text, re.MULTILINE):
        head = HEAD.match(entry)
        comm, pid, tid, cpu, seconds, nanoseconds, period, event = head.groups()
        numbers = (int(seconds + nanoseconds), int(pid), int(tid), cpu and int(cpu), int(period))
        comm = "" if comm == f":{tid}" else comm
        yield (*numbers, comm, event), FRAME.findall(entry[head.end() :])


def fields_of(sample):
    context, fields = sample["context"], sample["fields"]
    numbers = (sample["ts"], context["pid"], context["tid"], context.get("cpu"), fields["period"])
    return (*numbers, context["comm"], fields["event"])


def in_pairs(path, *options):
    """Our samples beside perf's frames, once their fields are seen to be equal."""
    ours = sorted(samples_of(path, *options), key=fields_of)
    theirs = sorted(perf_script(path, "cpu" in ours[0]["context"]))
    # A file that does not name its events leaves it to the reader to spell their modifiers.
    plain = [(*fields[:-1], fields[-1].split(":")[0]) for fields, _ in theirs]
    assert [(*one[:-1], one[-1].split(":")[0]) for one in map(fields_of, ours)] == plain
    return [(sample["fields"], frames) for sample, (_, frames) in zip(ours, theirs, strict=True)]


@needs_corpus
@pytest.mark.parametrize("row", MANIFEST, ids=[row["path"] for row in MANIFEST])
def test_every_row_of_the_manifest(row):
    run("check", FOLDER / row["path"])
    if row["events"] != "-":
        samples = samples_of(FOLDER / row["path"])
        assert len(samples) == int(row["events"])
    if row["first_ns"] != "-":
        assert (samples[0]["ts"], samples[-1]["ts"]) == (int(row["first_ns"]), int(row["last_ns"]))


@needs_corpus
@needs_program("perf")
@pytest.mark.parametrize("name", sweep(READ_BY_PERF, 3))
def test_fields_and_stacks_equal_perf_script(name):
    for fields, frames in in_pairs(FOLDER / name):
        if "callgraph" not in name:
            ((address, _, file),) = frames
            assert int(address, 16) == fields["ip"]
            # perf has a name of its own for a module, and for what is not mapped.
            assert file == fields["image"] or file.startswith("[")
            continue
        # In a chain, perf shows an address as an offset in its file, as we do in a frame's name.
        for frame, (shown, _, file) in zip(fields["stack"][::-1], frames, strict=True):
            if frame.partition("+")[0].endswith(".ko"):
                assert frame.partition("+")[0][:-3].replace("-", "_") in file.replace("-", "_")
            else:
                assert frame in (f"{os.path.basename(file)}+0x{shown}", f"0x{shown}")


PROGRAM = """
#include <sys/wait.h>
#include <unistd.h>
#define APART __attribute__((noipa))
volatile unsigned sink;
APART void inner(void) { for (int i = 0; i < 20000; i++) sink += i; }
APART void middle(int depth) { depth ? middle(depth - 1) : inner(); sink++; }
int main(void) { fork(); for (int i = 0; i < 300; i++) middle(i % 4); wait(0); }
"""


@needs_program("perf")
@needs_program("gcc")
@pytest.mark.release_only
@pytest.mark.parametrize("options", sweep(["-z", "", "--threads", "--buildid-mmap", "-k mono"], 1))
def test_a_recording_made_here_has_the_function_names_of_perf_script(
    tmp_path, monkeypatch, options
):
    monkeypatch.setenv("HOME", str(tmp_path))  # For perf's cache.
    monkeypatch.chdir(tmp_path)
    subprocess.run(["gcc", "-xc", "-", "-o", "busy"], input=PROGRAM, text=True, check=True)
    command = ["perf", "record", "-e", "cpu-clock:u", "-g", "-o", "perf.data"]
    command += [*options.split(), "./busy"]
    if subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("perf cannot record here")
    compared = Counter()
    for fields, frames in in_pairs("perf.data", "--symbols", tmp_path):
        for name, (_, function, file) in zip(fields["stack"][::-1], frames, strict=True):
            if file.endswith("/busy") and function in ("main", "middle", "inner"):
                compared[function] += 1
                assert name == function
    assert compared["middle"] > compared["main"] > 10


def etm_fragments(data):
    """Each stretch that the kernel announced, as a snapshot's unit and buffer."""
    offset, size = struct.unpack_from("<QQ", data, 40)
    end, units, copies, announced = offset + size, [], [], []
    while offset < end:
        kind, _, length = struct.unpack_from("<IHH", data, offset)
        if kind == 70:
            words = list(struct.unpack_from(f"<{length // 8 - 5}Q", data, offset + 40))
            while words:
                units.append(words[: 3 + words[2]])
                del words[: 3 + words[2]]
        elif kind == 71:
            count, start, cpu = struct.unpack_from("<QQ16xi", data, offset + 8)
            copies.append((cpu, start, data[offset + length :][:count]))
            length += count
        elif kind == 11:
            announced.append(struct.unpack_from("<QQQ24xi", data, offset + 8))
        offset += length
    for start, count, flags, cpu in announced:
        for ring, first, content in copies:
            if ring == cpu and count and first <= start < first + len(content):
                yield cpu, units[cpu], bool(flags & 0x100), content[start - first :][:count]


def packets_in(listing):
    """Their bytes and addresses. Like Arm's specification, we count its address to an exception."""
    listed = iter(re.findall(r"ID:\w+; \[(.*?) ?\];\s+(\w+)(.*)", listing.replace("0x", "")))
    for shown, kind, meaning in listed:
        if kind == "I_EXCEPT":
            yield f"{shown} {next(listed)[0]}", None
        elif kind not in ("I_NOT_SYNC", "I_INCOMPLETE_EOT"):
            address = re.search(r"Addr=(\w+)", meaning)
            yield shown, address and int(address[1], 16)


@needs_corpus
@needs_program("trc_pkt_lister")
@pytest.mark.parametrize("name", WITH_ETM)
def test_packets_equal_opencsd(tmp_path, name):
    theirs = {}
    for cpu, unit, is_raw, trace in etm_fragments((FOLDER / name).read_bytes()):
        names = ["CONFIGR", "TRACEIDR", "IDR0", "IDR1", "IDR2", "IDR8", "AUTHSTATUS", "DEVARCH"]
        registers = {f"TRC{name}": value for name, value in zip(names, unit[3:], strict=False)}
        write_snapshot(tmp_path, "ETE" if len(registers) == 8 else "ETM4", registers, trace)
        if not is_raw:
            index = tmp_path / "trace.ini"
            index.write_text(index.read_text().replace("source_data", "coresight"))
        theirs.setdefault(cpu, []).extend(packets_in(opencsd.listing(tmp_path)))
    ours = {}
    for part in run("dump", FOLDER / name).stdout.split("\netm/cpu")[1:]:
        listed = re.findall(r"^ *\d+  (\w\w(?: \w\w)*)  +(.*)", part, re.MULTILINE)
        ours[int(part.partition(":")[0])] = [
            (shown, opencsd.hex_after("address ", meaning))
            for shown, meaning in listed
            if meaning != "an unfinished packet"
        ]
    assert sum(map(len, theirs.values())) > 10
    assert ours == theirs
