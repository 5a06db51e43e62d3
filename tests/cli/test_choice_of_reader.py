"""Which reader gets a file, and how the user overrules that."""

import json

import pytest
from chrome_json import traces as chrome
from ftrace import recordings
from support import run
from support.notes_trace import write_notes
from support.perfetto_traces import busy

PACKETS = b"".join(busy(3))
FTRACE = recordings.as_text(recordings.busy(1))


def formats(*arguments):
    sources = json.loads(run("info", "--json", *arguments).stdout)["sources"]
    return {source["name"]: source["format"] for source in sources}


@pytest.mark.parametrize(
    ("magic", "name"), [(b"SQLite format 3\0", "SQLite"), (b"\x7fELF", "ELF"), (b"PAR1", "Parquet")]
)
@pytest.mark.parametrize("options", [(), ("--trace-unit", "itm")])
def test_a_known_format_is_refused_by_name_whatever_it_holds(tmp_path, magic, name, options):
    (tmp_path / "file").write_bytes(magic + PACKETS)
    assert name in run("check", tmp_path / "file", *options, status=1).stderr


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"a": 1}', "JSON"),
        ("Some notes\n", "text"),
        ("a-1 [000] 1.0: b:".encode("utf-16"), "UTF-16"),
    ],
)
def test_text_is_no_hardware_trace(tmp_path, content, name):
    file = recordings.saved(tmp_path, content)
    assert name in run("check", file, "--trace-unit", "itm", status=1).stderr


def test_a_trace_unit_is_not_applied_to_other_formats(tmp_path):
    files = {"json": chrome.as_object(chrome.busy(1)), "ftrace": FTRACE, "perfetto": PACKETS}
    for name, content in files.items():
        file = recordings.saved(tmp_path, content, name)
        assert formats(file, "--trace-unit", "itm") == {name: name}


def test_a_folder_gives_its_traces_and_not_its_stray_text(tmp_path):
    write_notes(tmp_path / "board", [1, 2])
    chrome.saved(tmp_path, chrome.busy(1))
    recordings.saved(tmp_path, FTRACE, "kernel.txt")
    recordings.saved(tmp_path, PACKETS, "phone")
    recordings.saved(tmp_path, f"Notes\nI saw this:\n{FTRACE.splitlines()[2]}\n", "notes.txt")
    recordings.saved(tmp_path, '{"trace": "on"}', "config.json")
    assert list(formats(tmp_path).items()) == [
        ("board", "ctf"),
        ("phone", "perfetto"),
        ("trace.json", "json"),
        ("kernel.txt", "ftrace"),
    ]


def test_the_user_may_state_the_format(tmp_path):
    file = recordings.saved(tmp_path, b"PAR1" + PACKETS)
    assert formats(f"a={file}", "--input-format", "a=perfetto") == {"a": "perfetto"}
    rig = tmp_path / "rig.toml"
    rig.write_text('version = 1\n[[input]]\npath = "trace"\nformat = "perfetto"\n')
    assert formats(rig) == {"trace": "perfetto"}
    refusal = run("check", rig, "--input-format", "trace=ftrace", status=1).stderr
    assert 'not in the format "ftrace"' in refusal


def test_a_wrong_statement_is_a_usage_error(tmp_path):
    file = recordings.saved(tmp_path, FTRACE)
    assert "Choose one of: ctf" in run("check", file, "--input-format", "trace=x", status=2).stderr
    assert "no source is named" in run("check", file, "--input-format", "x=json", status=2).stderr
    assert "SOURCE=NAME" in run("check", file, "--input-format", "json", status=2).stderr


def test_an_option_of_a_format_is_a_key_of_its_own_input(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        recordings.saved(tmp_path / name, FTRACE)
    rig = tmp_path / "rig.toml"
    inputs = '[[input]]\npath = "a/trace"\n[[input]]\npath = "b/trace"\ntrace_clock = "boot"\n'
    rig.write_text("version = 1\n" + inputs)
    sources = json.loads(run("info", "--json", rig).stdout)["sources"]
    assert [source["clocks"][0]["name"] for source in sources] == ["trace_clock", "BOOTTIME"]
    rig.write_text(rig.read_text().replace("boot", "wall"))
    assert "line 6: --trace-clock" in run("info", rig, status=2).stderr
