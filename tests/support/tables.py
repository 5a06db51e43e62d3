"""Asks a timeline's tables."""

import json

import pytest

from support import BUILD, run


def rows(sql, *arguments):
    """The result of `tracebraid query`, with a tuple for each row."""
    if not (BUILD / "libduckdb.so").exists():
        pytest.skip("DuckDB is absent: run ./dev duckdb")
    output = run("query", "--format", "jsonl", sql, *arguments).stdout
    return [tuple(json.loads(line).values()) for line in output.splitlines()]
