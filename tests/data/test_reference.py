"""The manual page and the completions cover what `--help` lists."""

import re
import subprocess

import pytest
from support import needs_program, run

COMMANDS = [
    "merge",
    "view",
    "profile",
    "coverage",
    "print",
    "info",
    "clocks",
    "check",
    "dump",
    "query",
]


def options_of(command):
    return set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(command, "--help").stdout, re.MULTILINE))


def complete_in_bash(*words):
    script = run("--completion", "bash").stdout + (
        'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _tracebraid; echo "${COMPREPLY[@]}"'
    )
    command = ["bash", "-c", script, "bash", "tracebraid", *words]
    return set(subprocess.check_output(command, text=True).split())


@needs_program("groff")
def test_the_manual_renders_and_has_every_option():
    groff = ["groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=200n"]
    page = subprocess.run(groff, input=run("--manual").stdout, capture_output=True, text=True)
    assert page.stderr == ""
    for command in COMMANDS:
        assert f"tracebraid {command} " in page.stdout
        assert (
            {"--threads"} < options_of(command) <= {"--help", *re.findall(r"--[\w-]+", page.stdout)}
        )


@pytest.mark.parametrize("command", ["merge", "query"])
def test_bash_completes_commands_and_options(command):
    assert complete_in_bash(command[:2]) == {command}
    assert complete_in_bash(command, "--") == options_of(command)


def test_bash_completes_choices_and_leaves_paths_to_the_shell():
    assert complete_in_bash("query", "--format", "") == {"table", "csv", "jsonl"}
    assert complete_in_bash("print", "trace", "--detail", "r") == {"ranges"}
    assert complete_in_bash("print", "tra") == set()


@pytest.mark.parametrize(
    "shell", [pytest.param(name, marks=needs_program(name)) for name in ["zsh", "fish"]]
)
def test_other_shells_parse_their_scripts(shell):
    script = run("--completion", shell).stdout
    assert "max-wander" in script
    subprocess.run([shell, "-n"], input=script, text=True, check=True)
