"""What can be told of Perfetto output without the trace processor."""

import re
import subprocess
import sys

import pytest
from output.recording import Hex, Recording
from output.tracers import kernel, write_rig
from support import PROGRAM, ROOT, needs_program, run
from support.perfetto import parse

SOC = ROOT / "examples" / "soc" / "rig.toml"
FTRACE_EVENTS, INTERNED_DATA, EVENT_NAMES = 1, 12, 2


@pytest.mark.parametrize("options", ["", "--compress --begin +425ns --end +5us", "--format ctf"])
@pytest.mark.slow
def test_output_is_the_same_for_any_number_of_threads(tmp_path, options):
    inputs = [write_rig(tmp_path / "rig"), SOC]
    outputs = []
    for threads in (1, 2, 8):
        out = tmp_path / str(threads)
        run("merge", *inputs, "--threads", threads, "-o", out, *options.split())
        files = [file for file in (out, *sorted(out.rglob("*"))) if file.is_file()]
        outputs.append([(file.relative_to(out), file.read_bytes()) for file in files])
    assert outputs[0] == outputs[1] == outputs[2]
    assert sum(len(data) for _, data in outputs[0]) > 10_000


def kernel_event_times(trace):
    packets = (dict(parse(packet)) for _, packet in parse(trace.read_bytes()))
    bundles = (parse(packet[FTRACE_EVENTS]) for packet in packets if FTRACE_EVENTS in packet)
    return sorted(dict(parse(event))[1] for bundle in bundles for key, event in bundle if key == 2)


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ("--begin 5 --end 1039", []),
        ("--begin 1150 --end 1210", [1150, 1150]),  # The running thread, and the frequency.
        ("--begin 1150 --end 1210 --event irq*", []),
    ],
)
def test_a_cut_tells_only_what_the_whole_trace_would(tmp_path, options, times):
    run("merge", kernel().write(tmp_path / "kernel"), "-o", tmp_path / "cut", *options.split())
    assert kernel_event_times(tmp_path / "cut") == times


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ('[[slice]]\nbegin = "go"\nend = "stpo"', 0, "the event 'stpo', which no source"),
        ('[[thread]]\nsource = "ap"\nevent = "go"\nfield = "n"', 2, 'no source is named "ap"'),
        ('[[counter]]\nevent = "go"\nvalue = "m"', 0, "Its fields are: cpu_id, n"),
        ('[[flow]]\nfrom = "go"\nto = "go"\nkey = "n"\nname = "x"', 2, 'no key "name"'),
    ],
)
def test_a_declaration_that_does_nothing_is_reported(tmp_path, table, status, message):
    log = Recording()
    log(1, "go", n=1)
    log.write(tmp_path / "app")
    (tmp_path / "rig.toml").write_text(f'version = 1\n[[input]]\npath = "app"\n{table}\n')
    result = run("merge", tmp_path / "rig.toml", "-o", tmp_path / "out", status=status)
    assert message in result.stderr


def test_declarations_that_apply_cause_no_warning(tmp_path):
    assert "a declaration" not in run("merge", write_rig(tmp_path), "-o", tmp_path / "out").stderr


def interned_names(trace):
    packets = (dict(parse(packet)) for _, packet in parse(trace.read_bytes()))
    tables = (dict(parse(packet[INTERNED_DATA])) for packet in packets if INTERNED_DATA in packet)
    return [dict(parse(table[EVENT_NAMES]))[2].decode() for table in tables if EVENT_NAMES in table]


@needs_program("cc")
def test_an_image_names_functions_where_the_state_dump_places_it(tmp_path):
    library = tmp_path / "libwork.so"
    source = "int grind(int n) { return n + 1; }"
    subprocess.run(["cc", "-shared", "-o", library, "-xc", "-"], input=source.encode(), check=True)
    symbols = subprocess.check_output(["nm", library], text=True)
    offset = int(re.search(r"(\w+) T grind", symbols)[1], 16)

    log = Recording()
    for pid, base, path in [(1, 0x7000_0000, "/lib/libwork.so.1"), (2, 0x7000_0000, "/lib/other")]:
        context = {"vpid": pid, "vtid": pid}
        log(pid * 10, "lttng_ust_lib:load", 0, context, baddr=Hex(base), memsz=0x9000, path=path)
        log(pid * 10 + 1, "lttng_ust_cyg_profile:func_entry", 0, context, addr=Hex(base + offset))
    run("merge", log.write(tmp_path / "app"), "--image", library, "-o", tmp_path / "out")
    assert interned_names(tmp_path / "out") == ["lttng_ust_lib:load", "grind", f"other+{offset:#x}"]


@pytest.mark.release_only
def test_slices_that_never_end_take_bounded_memory(tmp_path):
    log = Recording()
    for time in range(100_000):
        log(time, "leak_begin", id=time, note="x" * 1000)
    command = [PROGRAM, "merge", log.write(tmp_path / "leak"), "-o", tmp_path / "out"]
    # A child starts with its parent's peak, so a small one stands in between.
    peak = "import sys, resource as r, subprocess as s; s.run(sys.argv[1:], check=True);"
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    # The slices hold 100 MB, of which only those of the last 16,384 may stay.
    assert int(subprocess.check_output([sys.executable, "-c", peak, *command])) < 80 * 1024
    assert (tmp_path / "out").read_bytes().count(b"x" * 1000) == 100_000
