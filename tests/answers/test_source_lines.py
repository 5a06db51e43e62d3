"""Files, lines and inlined functions on events, and the search for debug files."""

import re
import shutil
from pathlib import Path

import pytest
from answers import traced
from answers.traced import addr2line, needs_tools, tool
from output.recording import Hex, Recording
from support import events, run

pytestmark = needs_tools


def place(fields, prefix=""):
    return Path(fields[prefix + "file"]).name, fields[prefix + "line"]


def assert_agrees_with_addr2line(program):
    (elf,) = program.steps
    frames = addr2line(elf, program.runs(elf))
    found = events(*program.arguments, "--detail", "instructions")
    last = None
    for event in found:
        fields = event["fields"]
        if event["name"] in ("instruction", "range"):
            expected = frames[fields["address" if event["name"] == "instruction" else "start"]]
            assert place(fields) == expected[-1][1:]
            assert fields["inlined"] == [function for function, _, _ in expected[1:]]
            last = expected if event["name"] == "instruction" else last
        elif event["name"] == "call":
            assert place(fields) == frames[fields["address"]][0][1:]
            assert place(fields, "call_") == last[-1][1:]
            assert fields["inlined"] == [function for function, _, _ in last[1:]]
    inlined = {(event["name"], *event["fields"].get("inlined", ())) for event in found}
    assert {("instruction", "stir", "rotate"), ("call", "stir")} <= inlined


def test_events_have_the_lines_that_addr2line_gives(firmware):
    assert_agrees_with_addr2line(firmware)


@pytest.mark.parametrize("flags", ["-gdwarf-3 -O1", "-gz -Os"])
def test_other_forms_of_dwarf(tmp_path, flags):
    assert_agrees_with_addr2line(traced.firmware(tmp_path, *flags.split()))


def calls(firmware, image, *options):
    return events(*firmware.inputs, "--image", image, "--event", "call", *options)


def test_an_image_without_dwarf_adds_no_fields(firmware, tmp_path):
    tool("strip", "-g", firmware.folder / "app.elf", "-o", tmp_path / "app.elf")
    assert "file" not in calls(firmware, tmp_path / "app.elf")[0]["fields"]


def split(elf, stripped, debug_file, link=False):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", elf, debug_file)
    tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, elf, stripped)


@pytest.mark.parametrize(
    ("place", "link"),
    [
        ("symbols/.build-id/{head}/{rest}.debug", False),
        ("symbols/usr/lib/debug/.build-id/{head}/{rest}.debug", False),
        ("symbols/.build-id/{head}/{rest}/debug", False),
        ("symbols/{head}{rest}/debuginfo", False),
        ("symbols/out/arm/app.elf.debug", False),
        ("symbols/opt/bin/linked.dbg", True),
        ("linked.dbg", True),
        (".debug/linked.dbg", True),
    ],
)
def test_a_debug_file_gives_what_was_stripped(firmware, tmp_path, place, link):
    elf = firmware.folder / "app.elf"
    head, rest = re.search(r"Build ID: (..)(\w+)", tool("readelf", "-n", elf)).groups()
    (tmp_path / "symbols").mkdir()
    split(elf, tmp_path / "app.elf", tmp_path / place.format(head=head, rest=rest), link)
    options = ["--symbols", tmp_path / "symbols"] * place.startswith("symbols")
    assert calls(firmware, tmp_path / "app.elf", *options) == calls(firmware, elf)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_the_debug_file_of_another_build_is_refused(tmp_path, build_id):
    for name, flag in (("other", "-O1"), ("ran", "-O2")):
        (tmp_path / name).mkdir()
        built = traced.firmware(tmp_path / name, flag, f"-Wl,--build-id={build_id}")
        split(built.folder / "app.elf", built.folder / "bare", built.folder / "dbg/app.debug", True)
    arguments = ["print", *built.inputs, "--image", tmp_path / "ran/bare", "--symbols"]
    wrong = run(*arguments, tmp_path / "other")
    assert "app.debug: this file is of another build" in wrong.stderr
    assert "leaf" not in wrong.stdout
    right = run(*arguments, tmp_path / "other", "--symbols", tmp_path / "ran/dbg")
    assert "another build" not in right.stderr
    assert 'function="leaf"' in right.stdout and "app.c" in right.stdout


def test_a_rig_file_names_the_folder_from_where_it_lies(firmware, tmp_path):
    split(firmware.folder / "app.elf", tmp_path / "app.elf", tmp_path / "dbg" / "app.elf.debug")
    (tmp_path / "rig.toml").write_text('version = 1\nsymbols = ["dbg"]\n')
    assert calls(firmware, tmp_path / "app.elf", tmp_path / "rig.toml")[0]["fields"]["line"]


def test_a_debug_file_also_names_the_functions_that_lttng_traced(firmware, tmp_path):
    elf = firmware.folder / "app.elf"
    split(elf, tmp_path / "app.elf", tmp_path / "dbg" / "app.elf.debug")
    address = Hex(int(re.search(r"(\w+) T halve", tool("nm", elf))[1], 16))
    log = Recording(domain="ust", tracer_name="lttng-ust")
    for time, edge in [(10, "entry"), (30, "exit")]:
        log(time, f"lttng_ust_cyg_profile:func_{edge}", addr=address, call_site=Hex(0))
    options = ["--image", tmp_path / "app.elf", "--symbols", tmp_path / "dbg", "--format", "folded"]
    assert run("profile", log.write(tmp_path / "ust"), *options).stdout.endswith(";halve 20\n")


def test_a_missing_folder_is_named(firmware):
    failure = run("print", *firmware.arguments, "--symbols", "nowhere", status=1)
    assert "nowhere: there is no such folder" in failure.stderr


def test_damaged_dwarf_costs_only_the_lines(firmware, tmp_path):
    shutil.copy(firmware.folder / "app.elf", tmp_path / "app.elf")
    (tmp_path / "junk").write_bytes(b"\xee" * 64)
    tool("objcopy", f"--update-section=.debug_line={tmp_path / 'junk'}", tmp_path / "app.elf")
    result = run("print", *firmware.inputs, "--image", tmp_path / "app.elf")
    assert "its DWARF cannot be read" in result.stderr
    assert 'function="leaf"' in result.stdout and "app.c" not in result.stdout
