import pytest
from support import events, run
from support.notes_trace import write_notes

RIG = """version = 1
event = ["even"]

[[input]]
path = "traces/host"

[[input]]
name = "mcu"
path = "traces/board"
offset = "+1.5us"
"""


@pytest.fixture
def rig(tmp_path):
    write_notes(tmp_path / "traces" / "host", [100, 200, 5000])
    write_notes(tmp_path / "traces" / "board", [10, 20, 30], clock=2)
    return tmp_path / "rig.toml"


def placed(*arguments):
    return [(event["source"], event["ts"]) for event in events(*arguments)]


@pytest.mark.parametrize("text", [RIG, "\ufeff" + RIG.replace("\n", "\r\n")])
def test_paths_count_from_the_file_and_options_apply(rig, text):
    rig.write_bytes(text.encode())
    assert placed(rig) == [("host", 100), ("mcu", 1510), ("mcu", 1530), ("host", 5000)]


def test_the_command_line_overrides_the_file(rig):
    rig.write_text(RIG)
    assert placed(rig, "--offset", "mcu=0")[:2] == [("mcu", 10), ("mcu", 30)]


@pytest.mark.parametrize(
    "old, new, line, says",
    [
        ("version = 1", "", 1, "version = 1"),
        ("version = 1", "version = 2", 1, "newer tracebraid"),
        ("event =", "evnt =", 2, 'Did you mean "event"'),
        ('event = ["even"]', 'match = [\n  "tcp",\n  "a(b) => c",\n]', 4, "a(b) => c"),
        ('"+1.5us"', '"soon"', 10, "duration"),
        ('"+1.5us"', '"+1.5us', 10, "string"),
        ("offset =", "ofset =", 10, "Its keys are"),
        ('path = "traces/board"', "", 7, 'needs the key "path"'),
        ('event = ["even"]', '[[slice]]\nbegin = "a"', 2, 'needs the key "end"'),
        ('event = ["even"]', "a." * 50_000 + "a = 1", 2, "dots"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_line(rig, old, new, line, says):
    rig.write_text(RIG.replace(old, new))
    message = run("print", rig, status=2).stderr
    assert f"rig.toml, line {line}: " in message
    assert says in message


def test_a_missing_path_names_its_line(rig):
    rig.write_text(RIG.replace("traces/board", "gone"))
    assert "line 9: " in run("print", rig, status=1).stderr


@pytest.mark.parametrize("version", ['"1"', "1.0", "0"])
def test_a_misspelt_version_does_not_ask_for_a_newer_release(tmp_path, version):
    (tmp_path / "rig.toml").write_text(f"version = {version}\n")
    message = run("print", tmp_path / "rig.toml", status=2).stderr
    assert "Write: version = 1" in message and "newer" not in message
