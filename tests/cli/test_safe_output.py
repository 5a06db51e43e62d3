"""Output appears whole or not at all, and a trace's text stays text."""

import csv
import io
import os
import pty
import signal
import subprocess
import time

import pytest
from support import PROGRAM, capped, events, run
from support.notes_trace import write_notes

FORMATS = ["text", "jsonl", "csv", "babeltrace"]
HOSTILE = b'\x1b]0;title\x07\r\n"\\\xff\xc2\x9b</script>'


@pytest.fixture
def trace(tmp_path):
    return write_notes(tmp_path / "trace", range(1000, 301_000, 10), b"a note", streams=5)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def on_a_terminal(*arguments, **environment):
    leader, follower = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    subprocess.run([PROGRAM, *arguments], stdout=follower, env=environment, check=True)
    shown = os.read(leader, 1 << 16)
    os.close(leader)
    os.close(follower)
    return shown.replace(b"\r\n", b"\n").decode()


@pytest.mark.slow
def test_an_input_is_never_written_over(trace, tmp_path):
    before = (trace / "stream0").read_bytes()
    (tmp_path / "alias").symlink_to(trace / "stream0")
    rig = tmp_path / "rig.toml"
    rig.write_text('version = 1\n[[input]]\npath = "trace"\n')
    for target in [trace / "stream0", tmp_path / "alias", rig]:
        assert "is an input" in run("merge", rig, "-o", target, status=1).stderr
        assert "is an input" in run("clocks", rig, "--html", target, status=1).stderr
    assert "not empty" in run("merge", trace, "--format", "ctf", "-o", trace, status=1).stderr
    assert (trace / "stream0").read_bytes() == before


@pytest.mark.parametrize("form", ["perfetto", "ctf"])
def test_a_full_disk_leaves_nothing(trace, out, form):
    limit = capped(file_bytes=50_000)
    failed = run("merge", trace, "--format", form, "-o", out / "new", status=1, preexec_fn=limit)
    assert "cannot write it" in failed.stderr
    assert list(out.iterdir()) == []


def test_a_failed_merge_keeps_the_old_output(trace, out):
    (out / "merged").write_text("old")
    os.truncate(trace / "stream0", 1001)
    run("merge", trace, "--strict", "-o", out / "merged", status=1)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("merged", "old")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_scratch_data(out, number):
    with subprocess.Popen(
        [PROGRAM, "merge", "-", "-o", out / "merged"],
        stdin=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(out)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not list(out.glob("*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert list(out.iterdir()) == []


def test_merge_can_write_to_a_pipe(trace, out):
    run("merge", trace, "-o", out / "merged")
    piped = run("merge", trace, "-o", "/dev/stdout", text=False).stdout
    assert piped == (out / "merged").read_bytes()


def test_a_closed_pipe_ends_quietly(trace):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "print", trace], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("command", ["print", "info", "dump"])
def test_a_full_standard_output_is_an_error(trace, command):
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, command, trace], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"No space left" in result.stderr


@pytest.mark.parametrize(
    "command", [*(["print", "--format", form] for form in FORMATS), ["info"], ["clocks"], ["dump"]]
)
def test_no_control_character_reaches_a_terminal(tmp_path, command):
    trace = write_notes(tmp_path / "a\x1b[31m", [1], HOSTILE, name=r"=\033[2J")
    shown = on_a_terminal(*command, trace, NO_COLOR="1")
    assert shown.strip()
    assert all(line.expandtabs().isprintable() for line in shown.split("\n"))


def test_json_keeps_hostile_text_and_csv_holds_no_formula(tmp_path):
    trace = write_notes(tmp_path / "@source", [1], HOSTILE, name="=cmd()")
    assert events(trace)[0]["fields"]["note"] == HOSTILE.decode(errors="replace")
    [row] = csv.DictReader(io.StringIO(run("print", "--format", "csv", trace).stdout))
    assert (row["source"], row["name"]) == ("'@source", "'=cmd()")


def test_colour_is_for_terminals_only(tmp_path):
    trace = write_notes(tmp_path / "trace", [1])
    assert "\x1b[1meven" in on_a_terminal("print", trace)
    assert "\x1b" not in run("print", trace).stdout


@pytest.mark.parametrize("form", FORMATS)
def test_print_is_the_same_for_any_number_of_threads(trace, form):
    outputs = {run("print", trace, "--format", form, "--threads", n).stdout for n in [1, 2, 8]}
    assert len(outputs) == 1
    assert outputs.pop().count("a note") == 30_000


@pytest.mark.slow
def test_two_thousand_streams_need_few_descriptors(tmp_path):
    trace = write_notes(tmp_path / "trace", range(1000, 21_000), streams=2000)
    limit = capped(descriptors=256)
    for threads in [1, 2, 8]:
        read = events(trace, "--threads", threads, preexec_fn=limit)
        assert [event["ts"] for event in read] == list(range(1000, 21_000))
