"""`coverage` against QEMU's log, addr2line, objdump and genhtml."""

import collections
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from answers import traced
from answers.traced import addr2line, make_soc, needs_tools, tool
from support import events, needs_program, run

pytestmark = needs_tools
both = pytest.mark.parametrize("program", ["soc", "firmware"], indirect=True)


def records(kind, *arguments):
    """The lcov records of one kind: the name of the file, then the record's own values."""
    for line in run("coverage", "--format", "lcov", *arguments).stdout.splitlines():
        key, _, value = line.partition(":")
        if key == "SF":
            file = Path(value).name
        elif key == kind:
            yield file, *(int(word) if word.isdigit() else word for word in value.split(","))


def lines(*arguments):
    return {(file, line): count for file, line, count in records("DA", *arguments)}


def expected_lines(program):
    """The most that an instruction of a line ran, summed over the line's inlined copies."""
    copies = collections.Counter()
    for elf in program.steps:
        runs = program.runs(elf)
        for address, frames in addr2line(elf, make_soc().disassemble(elf)).items():
            copies[*frames] = max(copies[*frames], runs[address])
    counts = collections.Counter()
    for frames, count in copies.items():
        counts[frames[-1][1:]] += count
    return {(file, line): count for (file, line), count in counts.items() if line}


@both
def test_lines_are_those_that_qemu_ran(program):
    assert lines(*program.arguments) == expected_lines(program)


@both
def test_branches_went_the_ways_that_qemu_did(program):
    expected = []
    for elf, steps in program.steps.items():
        listing, runs = make_soc().disassemble(elf), program.runs(elf)
        for address, frames in addr2line(elf, listing).items():
            at = listing[address]
            condition = r"cbn?z|.+(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)(\.[nw])?"
            if at.is_waypoint and re.fullmatch(condition, at.mnemonic):
                fell = steps[address, address + at.size]
                counts = (runs[address] - fell, fell) if runs[address] else "--"
                expected += [(*frames[-1][1:], *direction) for direction in enumerate(counts)]
    found = [(file, line, *rest) for file, line, _, *rest in records("BRDA", *program.arguments)]
    assert len(expected) > 10
    assert collections.Counter(found) == collections.Counter(expected)


def test_perf_data_gives_the_same(soc):
    assert lines(*soc.as_perf_data) == expected_lines(soc)


def test_code_that_never_ran_is_listed_and_discarded_code_is_not(firmware):
    functions = {name: count for _, count, name in records("FNDA", *firmware.arguments)}
    assert functions.keys() == {"leaf", "never", "halve", "job", "_start"}
    assert (functions["never"], functions["halve"]) == (0, 40)
    text = run("coverage", *firmware.arguments).stdout
    assert re.search(r"app\.c .* 3/5 +60\.0% +8-12, 22, 27-30\n", text)
    assert re.search(r"had no code +0\.0%", text) and "further lines" not in text


@needs_program("genhtml")
def test_genhtml_takes_it(soc, tmp_path):
    assert "Of the trace" in run("coverage", *soc.arguments, "-o", tmp_path / "run.info").stderr
    command = ["genhtml", "--branch-coverage", tmp_path / "run.info", "-o", tmp_path / "html"]
    result = subprocess.run(command, cwd=soc.folder, capture_output=True, text=True, check=True)
    counts = expected_lines(soc).values()
    assert f"({sum(map(bool, counts))} of {len(counts)} lines)" in result.stdout
    assert result.stderr == ""


def basis(*arguments):
    rows = re.findall(r"  (\w[\w ]*?) +\S+% +(\d+) of (\d+)", run("coverage", *arguments).stdout)
    return {label: (int(part), int(whole)) for label, part, whole in rows}


@pytest.mark.slow
def test_the_share_without_code_or_lines_is_told(soc, tmp_path):
    ranges = events(*soc.arguments, "--detail", "ranges", "--event", "range")
    motor = [event["fields"] for event in ranges if event["fields"]["start"] >> 20 == 2]
    others = [word for word in soc.arguments[2:] if "motor" not in word]
    from_dump = basis(*soc.inputs, *others)
    assert from_dump["had no code"] == (0, len(ranges))
    assert from_dump["had no line"][0] == sum(fields["instructions"] for fields in motor)

    shutil.copytree(soc.folder / "soc", tmp_path / "soc")
    (tmp_path / "soc" / "motor.bin").unlink()
    for threads in (1, 4):
        missing, steps = basis(tmp_path / "soc", *others, "--threads", threads)["had no code"]
        assert missing == pytest.approx(len(motor), abs=20)
        assert steps == pytest.approx(len(ranges), abs=20)


def test_the_share_that_is_damaged_is_told(firmware, tmp_path):
    trace = firmware.inputs[0].read_bytes()
    (tmp_path / "trace.bin").write_bytes(trace + b"\x04" * 100 + trace)
    found = basis(tmp_path / "trace.bin", *firmware.arguments[1:])
    assert found["damaged"] == (100, 2 * len(trace) + 100)


def test_windows_add_up(firmware):
    middle = events(*firmware.arguments)[60]["ts"]
    halves = [("--end", middle), ("--begin", middle + 1), ()]
    early, late, whole = (lines(*firmware.arguments, *half)["app.c", 4] for half in halves)
    assert early > 0 and late > 0 and early + late == whole


def test_a_debug_file_serves_as_well(firmware, tmp_path):
    tool("objcopy", "--only-keep-debug", firmware.folder / "app.elf", tmp_path / "app.debug")
    tool("strip", firmware.folder / "app.elf", "-o", tmp_path / "app")
    stripped = [*firmware.inputs, "--image", tmp_path / "app"]
    whole = run("coverage", "--format", "lcov", *firmware.arguments).stdout
    assert run("coverage", "--format", "lcov", *stripped, "--symbols", tmp_path).stdout == whole
    assert "no image has source lines" in run("coverage", *stripped).stdout
    assert "Build with -g" in run("coverage", "--format", "lcov", *stripped, status=1).stderr


def test_it_needs_an_instruction_trace(soc):
    assert "needs an instruction trace" in run("coverage", soc.folder / "mcu", status=1).stderr


def test_it_never_writes_over_an_input(firmware):
    failure = run("coverage", *firmware.arguments, "-o", firmware.folder / "app.elf", status=1)
    assert "this file is an input" in failure.stderr


def test_discarded_code_does_not_cover_a_program_that_begins_at_0(tmp_path):
    (tmp_path / "unused.c").write_text("void unused(volatile int *p) {\n" + "++*p;\n" * 50 + "}\n")
    for name, address in [("ran", 0x10000), ("zero", 0)]:
        script = f"SECTIONS {{ .text {address} : {{ *(.text .text.*) }} }}"
        (tmp_path / f"{name}.ld").write_text(script)
    flags = ("unused.c", "-Wl,-u,discarded,-e,_start,--build-id=none")
    ran = traced.firmware(tmp_path, *flags, "-Wl,-T,ran.ld")
    traced.compile_firmware(tmp_path / "zero.elf", *flags, "-Wl,-T,zero.ld")
    at_zero = lines(*ran.inputs, "--image", tmp_path / "zero.elf@address=0x10000")
    assert at_zero == expected_lines(ran)
