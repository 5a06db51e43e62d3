"""An input by which a format joins the tests in tests/conformance."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import ROOT


@dataclass(frozen=True)
class Sample:
    format: str
    # Writes one source of several chunks into the folder, and returns the path to read.
    write: Callable[[Path], Path]
    # The source is named "sample".
    options: tuple[str, ...] = ()
    # Of "cut" and "overwritten", those that leave a file of this format well formed.
    unnoticed: tuple[str, ...] = ()


def all_samples():
    return [
        sample
        for path in sorted(ROOT.glob("tests/*/reader_samples.py"))
        for sample in importlib.import_module(f"{path.parent.name}.reader_samples").SAMPLES
    ]
