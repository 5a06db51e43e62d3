"""Includes run one way, and formats do not know each other, as docs/architecture.md says."""

import os
import re

import pytest
from support import ROOT

# The public headers that the pipeline implements. The others only hold plain types.
TOP_HEADERS = {"event.hpp", "timeline.hpp", "tracebraid.hpp"}
BELOW_FORMATS = {"base", "model", "reader", "program", "hardware", "tracepoints", "meaning"}
MAY_INCLUDE = {
    "types": set(),
    "api": set(),
    "base": set(),
    "model": {"base"},
    "reader": {"base", "model"},
    "program": {"base"},
    "hardware": {"base", "model", "program"},
    "tracepoints": {"base", "model", "program"},
    "clock": {"base", "model"},
    "match": {"base", "model", "clock"},
    "meaning": {"base", "model", "program"},
    "analysis": {*BELOW_FORMATS, "match"},
    "view": {"base", "model"},
    "pipeline": {
        *BELOW_FORMATS,
        "clock",
        "match",
        "analysis",
        "view",
        "formats/text",
        "formats/tables",
        "api",
    },
    "cli": {"api"},
    "python": {"api"},
    "examples": {"api"},
}


def layer_of(path):
    """Of a path from the root of the tree."""
    top, *rest = path.split("/")
    if top == "include":
        return "api" if rest[-1] in TOP_HEADERS else "types"
    if top != "src":
        return top
    return "/".join(rest[:2]) if rest[0] == "formats" else rest[0]


def includes(root):
    """Pairs of a file and a file of this tree that it includes, however that is spelt."""
    for folder in ("include", "src", "python", "examples"):
        for file in sorted((root / folder).rglob("*.[ch]pp*")):
            for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', file.read_text(), re.M):
                places = (base / name for base in (file.parent, root / "src", root / "include"))
                if found := next((place for place in places if place.is_file()), None):
                    yield os.path.relpath(file, root), os.path.relpath(found, root)


def is_allowed(file, included):
    layer = layer_of(file)
    below = {*BELOW_FORMATS, "analysis"} if layer.startswith("formats/") else MAY_INCLUDE[layer]
    return layer_of(included) in {layer, "types", *below}


def breaches(root):
    return [pair for pair in includes(root) if not is_allowed(*pair)]


def test_each_layer_includes_only_those_below_it():
    assert len(list(includes(ROOT))) > 500
    assert breaches(ROOT) == []


@pytest.mark.parametrize(
    ("file", "spelling", "included"),
    [
        ("src/base/a.hpp", '"model/b.hpp"', "src/model/b.hpp"),
        ("src/base/a.hpp", "<model/b.hpp>", "src/model/b.hpp"),
        ("src/formats/one/a.cpp", '"../two/b.hpp"', "src/formats/two/b.hpp"),
        ("src/formats/one/a.cpp", '"clock/b.hpp"', "src/clock/b.hpp"),
        ("src/pipeline/a.cpp.in", '"formats/ctf/b.hpp"', "src/formats/ctf/b.hpp"),
        ("src/model/a.cpp", '"tracebraid/timeline.hpp"', "include/tracebraid/timeline.hpp"),
        ("src/cli/a.cpp", '"../base/b.hpp"', "src/base/b.hpp"),
        ("python/a.cpp", '"model/b.hpp"', "src/model/b.hpp"),
        ("include/tracebraid/event.hpp", '"model/b.hpp"', "src/model/b.hpp"),
    ],
)
def test_a_breach_is_found(tmp_path, file, spelling, included):
    for path, text in [(file, f"#include {spelling}\n"), (included, "")]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert breaches(tmp_path) == [(file, included)]
