"""What `Timeline.profile`, `coverage` and `view` return. Each shows itself in Jupyter."""

from __future__ import annotations

from html import escape
from typing import Literal, NamedTuple

from tracebraid import _core

Weight = Literal["time", "instructions", "samples"]
WEIGHTS: tuple[Weight, ...] = ("time", "instructions", "samples")


def in_frame(page: str, height: int = 560) -> str:
    """A whole page as part of a notebook, whose styles and scripts it cannot touch."""
    style = f"width:100%;height:{height}px;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


class Function(NamedTuple):
    """What one function weighs in one thread. `line` is its heaviest."""

    source: str
    thread: str
    function: str
    file: str | None
    line: int | None
    inlined: bool
    self: int
    total: int


class Profile:
    """Weight by call stack. Printed, it is the text of `tracebraid profile`."""

    def __init__(self, native: _core.Profile) -> None:
        self._native = native

    @property
    def weight(self) -> Weight:
        return WEIGHTS[self._native.weight()]

    def functions(self) -> list[Function]:
        """Those with the most of their own first. `pandas.DataFrame` takes the list."""
        return [
            Function(source, thread, name, file or None, line or None, inlined, own, total)
            for source, thread, (name, file, line, inlined), own, total in self._native.functions()
        ]

    def to_text(self, top: int = 20) -> str:
        return self._native.text(top)

    def to_folded(self) -> str:
        return self._native.folded()

    def to_pprof(self) -> bytes:
        return self._native.pprof()

    def to_html(self) -> str:
        return self._native.html()

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return in_frame(self.to_html())


class Branch(NamedTuple):
    line: int
    address: int
    taken: int
    not_taken: int


class SourceFile(NamedTuple):
    """How often each function began and each line ran, and where each branch went."""

    functions: dict[str, int]
    lines: dict[int, int]
    branches: list[Branch]


class Basis(NamedTuple):
    """How much of the traces could be followed. A step leads from one branch to the next."""

    instructions: int
    instructions_without_lines: int
    steps: int
    steps_without_code: int
    steps_lost: int
    bytes: int
    damaged_bytes: int
    overflows: int


class Coverage:
    """Executed lines and branches. Printed, it is the text of `tracebraid coverage`."""

    def __init__(self, native: _core.Coverage) -> None:
        self._native = native
        self.basis = Basis._make(native.basis())
        self.files = {
            path: SourceFile(functions, lines, list(map(Branch._make, branches)))
            for path, functions, lines, branches in native.files()
        }

    def to_lcov(self) -> str:
        return self._native.lcov()

    def __repr__(self) -> str:
        return self._native.text()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


class View:
    """A merged trace that is served until a viewer has fetched it, or for ten minutes."""

    def __init__(self, native: _core.View) -> None:
        self._native = native
        self.address = native.address()

    def wait(self) -> bool:
        """Waits until serving has ended, and returns whether a viewer fetched the trace."""
        while not self._native.wait_for(100):  # Python sees a Ctrl-C only in between.
            pass
        return self._native.was_fetched()

    def __repr__(self) -> str:
        return self.address

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.address)}" target="_blank">Open the trace in Perfetto</a>'
