"""An input by which a format joins the tests in tests/conformance."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    format: str
    # Writes one source of several chunks into the folder, and returns the path to read.
    write: Callable[[Path], Path]
    # The source is named "sample".
    options: tuple[str, ...] = ()
    # Of "cut" and "overwritten", those that leave a file of this format well formed.
    unnoticed: tuple[str, ...] = ()
