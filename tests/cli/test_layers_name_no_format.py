"""No layer above the readers names a format, as docs/architecture.md says."""

import os
import re

import pytest
from support import ROOT

# Readers and writers may know formats, and so may the table that names what we do not read.
KNOW_FORMATS = ("src/formats/", "src/hardware/", "src/pipeline/foreign.cpp")
ABOVE_THE_READERS_TOO = ("src/formats/tables/", "src/formats/text/")
# These are also the name of an output, or of an event.
COMMON_WORDS = {"json", "log", "tables", "text"}


def format_names(root):
    """Pairs of a file above the readers, and a line in which it tells formats apart."""
    names = {folder.name for folder in (root / "src" / "formats").iterdir()} - COMMON_WORDS
    naming = re.compile(rf'"({"|".join(names)})"|(description|source)\.format\s*[=!]=')
    for file in sorted((root / "src").rglob("*.[ch]pp")):
        path = os.path.relpath(file, root)
        if not path.startswith(KNOW_FORMATS) or path.startswith(ABOVE_THE_READERS_TOO):
            for line in file.read_text().splitlines():
                # `--clock-model perfetto` names a way to convert clocks, for any format.
                if naming.search(line.split("//")[0]) and "ClockModel" not in line:
                    yield path, line.strip()


def test_no_layer_above_the_readers_names_a_format():
    assert list(format_names(ROOT)) == []


@pytest.mark.parametrize("line", ['f("perfetto");', "if (source.format != other) {"])
def test_the_name_of_a_format_is_found(tmp_path, line):
    for folder in ("formats/perfetto", "meaning"):
        (tmp_path / "src" / folder).mkdir(parents=True)
        (tmp_path / "src" / folder / "a.cpp").write_text(line)
    assert list(format_names(tmp_path)) == [("src/meaning/a.cpp", line)]
