"""Every command that the manual shows runs, and prints what the manual quotes.

A `console` block is a session in a fresh checkout: its commands run in the order of their page,
and their output is compared. A command that is meant to fail ends in `# exit status N`. Commands
with no prompt need the reader's own files, so they must be accepted up to the first missing file.

With TRACEBRAID_REWRITE_MANUAL=1, the pages get the output that their commands print now.
"""

import os
import re
import shlex
import subprocess

import pytest
from manual.pages import PAGES, blocks_of, name_of, own_file_commands, session_steps
from support import BUILD, PROGRAM, ROOT, run

REWRITE = bool(os.environ.get("TRACEBRAID_REWRITE_MANUAL"))
SETTINGS = {"PATH": f"{BUILD}:{os.environ['PATH']}", "TZ": "UTC", "LC_ALL": "C.UTF-8"}
# Only a build with the C++ tests has this program, so its page also runs under the sanitizers.
TICKLOG = "tracebraid-ticklog"
MISSING_FILE = re.compile(r"error: .*(No such file|does not exist)")


def pages_with(find):
    return [
        pytest.param(
            page, id=name_of(page), marks=[] if TICKLOG in text else pytest.mark.release_only
        )
        for page in PAGES
        if find(text := page.read_text())
    ]


@pytest.fixture
def checkout(tmp_path):
    """What the manual's commands see of a clone that has been built."""
    for folder in ("examples", "tests", "tools"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "tracebraid").symlink_to(PROGRAM)
    (tmp_path / "build-quick").symlink_to(BUILD)
    return tmp_path


def output_of(command, folder):
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | SETTINGS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    stated = re.search(r"# exit status (\d+)$", command)
    assert result.returncode == int(stated[1] if stated else 0), f"$ {command}{result.stdout}"
    return "".join(f"{line.rstrip()}\n" for line in result.stdout.splitlines())


@pytest.mark.parametrize("page", pages_with(session_steps))
def test_a_session_prints_what_its_page_quotes(page, checkout):
    text = page.read_text()
    if TICKLOG in text and not (BUILD / TICKLOG).exists():
        pytest.skip("this build has no C++ tests")
    current, copied = "", 0
    for step in session_steps(text):
        current += text[copied : step.start] + output_of(step.command, checkout)
        copied = step.start + len(step.output)
    current += text[copied:]
    if REWRITE:
        page.write_text(current)
    else:
        assert current == text, "if the new output is right, set TRACEBRAID_REWRITE_MANUAL=1"


def tracebraid_calls(text):
    """The arguments of each call in the commands with no prompt, up to a pipe or a redirection."""
    calls = []
    for command in own_file_commands(text):
        if re.search(r"(^|[\s/])tracebraid ", command):
            line = shlex.join(shlex.split(command.replace("\\\n", " "), comments=True))
            for call in re.split(r" '(?:\||&&)' ", line):
                program, *arguments = shlex.split(call.split(" '>' ")[0])
                calls += [arguments] if os.path.basename(program) == "tracebraid" else []
    return calls


def assert_accepted(arguments, folder):
    result = run(*arguments, status=(0, 1, 2), cwd=folder, stdin=subprocess.DEVNULL)
    is_missing = MISSING_FILE.search(result.stderr) and "examples/" not in result.stderr
    assert result.returncode == 0 or is_missing, f"{shlex.join(arguments)}\n{result.stderr}"


@pytest.mark.parametrize("page", pages_with(tracebraid_calls))
def test_a_command_for_the_readers_own_files_is_accepted(page, checkout):
    for arguments in tracebraid_calls(page.read_text()):
        # `view` would wait for a browser, and "-" for a pipe.
        arguments = ["absent" if word == "-" else word for word in arguments]
        arguments += ["absent"] * (arguments[0] == "view")
        assert_accepted(arguments, checkout)


def rig_files(text):
    return [block for block in blocks_of(text, "toml") if "[[" in block]


@pytest.mark.parametrize("page", pages_with(rig_files))
def test_a_rig_file_is_accepted(page, checkout):
    for rig in rig_files(page.read_text()):
        version = "" if "version = " in rig else "version = 1\n"
        (checkout / "rig.toml").write_text(version + rig)
        assert_accepted(["check", "rig.toml", "absent"], checkout)


def test_the_projects_own_scripts_exist():
    verbs = re.findall(r"^do_(\w+)\(\)", (ROOT / "dev").read_text(), re.MULTILINE)
    for page in PAGES:
        text = page.read_text()
        for verb in re.findall(r"\./dev ([a-z][\w-]*)", text):
            assert verb.replace("-", "_") in verbs, name_of(page)
        for path in re.findall(r"(?<![\w/.-])(?:tools|bench|examples)/[\w/.-]*\w", text):
            assert (ROOT / path).exists(), name_of(page)
