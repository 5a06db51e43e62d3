"""Turns Python's arguments into inputs and options as the command line spells them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeAlias

from tracebraid import _core

Path: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Path | Mapping[str, Path] | Sequence["Inputs"]
Scalar: TypeAlias = Path | bool | int | float | datetime | timedelta
OptionValue: TypeAlias = Scalar | Mapping[str, Scalar] | Iterable[Scalar] | None


@dataclass(frozen=True)
class Rig:
    """All that it takes to open a timeline, here or in another process."""

    inputs: tuple[tuple[bytes, bytes], ...]
    settings: tuple[tuple[str, bytes], ...]
    solved_clocks: bytes = b""

    @staticmethod
    def of(inputs: Inputs, options: Mapping[str, OptionValue]) -> Rig:
        settings = (
            (option.removesuffix("_").replace("_", "-"), os.fsencode(text))
            for option, value in options.items()
            for text in _spell_all(value)
        )
        return Rig(tuple(_names_and_paths(inputs)), tuple(settings))

    def with_absolute_paths(self) -> Rig:
        return replace(
            self,
            inputs=tuple((name, os.path.abspath(path)) for name, path in self.inputs),
            settings=tuple(
                (option, _with_absolute_path(option, value)) for option, value in self.settings
            ),
        )

    def open(self) -> _core.Timeline:
        if not self.inputs:
            raise _core.UsageError("name at least one input")
        return _core.Timeline(self.inputs, self.settings, self.solved_clocks)


def _with_absolute_path(option: str, value: bytes) -> bytes:
    form = next((form for name, form, _ in _core.option_help() if name == option), "")
    if not form.removeprefix("SOURCE=").startswith(("FILE", "FOLDER")):
        return value
    source, equals, path = (
        value.partition(b"=") if form.startswith("SOURCE=") else (b"", b"", value)
    )
    return source + equals + os.path.join(os.getcwdb(), path)


def _names_and_paths(inputs: Inputs) -> Iterator[tuple[bytes, bytes]]:
    if isinstance(inputs, str):
        yield _core.parse_input(os.fsencode(inputs))
    elif isinstance(inputs, os.PathLike | bytes):
        yield b"", os.fsencode(inputs)
    elif isinstance(inputs, Mapping):
        yield from ((name.encode(), os.fsencode(path)) for name, path in inputs.items())
    else:
        for each in inputs:
            yield from _names_and_paths(each)


def _spell_all(value: OptionValue) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{key}={_spell(each)}" for key, each in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_spell(each) for each in value]
    return [_spell(value)]


def _spell(value: Scalar | bytes) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1):+}us"
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)
