"""The manual's pages, taken apart into code blocks, commands and links."""

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

FENCED = re.compile(r"^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
# A command goes on after a backslash, a pipe or `do`, and while a quotation is open.
COMMAND = r"""(?:#[^\n]*|\\\n|\|\n|\bdo\n.*?\bdone\b|'[^']*'|"[^"]*"|[^\n])+\n"""
SESSION_STEP = re.compile(
    rf"^\$ (?P<command>{COMMAND})(?P<output>(?:(?!\$ )[^\n]*\n)*)", re.M | re.S
)


def name_of(page):
    return str(page.relative_to(ROOT))


@dataclass
class Step:
    """A command of a `console` block, and the output that stands at `start` in its page."""

    command: str
    output: str
    start: int


def session_steps(text):
    steps = []
    for block in FENCED.finditer(text):
        if block["language"] == "console":
            assert block["text"].startswith("$ "), f"no command opens this:\n{block[0]}"
            for step in SESSION_STEP.finditer(text, block.start("text"), block.end("text")):
                steps.append(Step(step["command"], step["output"], step.start("output")))
    return steps


def blocks_of(text, language):
    return [block["text"] for block in FENCED.finditer(text) if block["language"] == language]


def prose_of(text):
    return FENCED.sub("", text)


def own_file_commands(text):
    """The commands that are shown without a prompt: in `sh` blocks, and in indented ones."""
    blocks = blocks_of(text, "sh") + INDENTED.findall(prose_of(text))
    return [found.strip() for block in blocks for found in re.findall(COMMAND, block, re.DOTALL)]


def links_of(text):
    without_code = re.sub(r"`[^`\n]*`", "code", prose_of(text))
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", without_code)


def anchors_of(text):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
