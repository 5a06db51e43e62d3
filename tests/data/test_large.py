"""Memory does not grow with the size of events, nor time with the square of their names."""

import os
import struct
import subprocess

import pytest
from data.samples import needs_duckdb, query
from support import PROGRAM, run
from support.ctf_traces import TRACE, TYPES, write
from support.notes_trace import write_notes

pytestmark = [needs_duckdb, pytest.mark.release_only]


def peak_mib(*arguments):
    command = [PROGRAM, *map(str, arguments), "--threads", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss >> 10


def write_large(folder, count, size):
    """Event by event: a child's peak counts the memory that its parent had."""
    write_notes(folder, [])
    with (folder / "stream0").open("wb") as stream:
        for number in range(count):
            note = (b"%08d" % number) * (size // 8)
            stream.write(struct.pack("<QQQ", 0, 1000 + number, number) + note + b"\0")
    return folder


@pytest.mark.parametrize(
    ("count", "size", "output"),
    [
        (200, 1 << 20, "x.pftrace"),
        pytest.param(300, 1 << 20, "x.ctf", marks=pytest.mark.exhaustive),
        pytest.param(300, 1 << 20, "x.parquet", marks=pytest.mark.exhaustive),
        pytest.param(160_000, 2048, "x.parquet", marks=pytest.mark.exhaustive),
    ],
)
def test_large_events_are_merged_in_little_memory(tmp_path, count, size, output):
    trace = write_large(tmp_path / "trace", count, size)
    allowance = 250 if output.endswith(".parquet") else 60
    at_rest = peak_mib("check", write_notes(tmp_path / "small", [1]))
    assert peak_mib("merge", trace, "-o", tmp_path / output) < at_rest + allowance


def test_a_row_group_of_parquet_ends_by_its_bytes_and_keeps_the_order(tmp_path):
    output = tmp_path / "x.parquet"
    run("merge", write_large(tmp_path / "trace", 20_000, 2048), "-o", output)
    [found] = query(
        f"""SELECT (SELECT num_row_groups FROM parquet_file_metadata('{output}')) AS groups,
                   count(*) FILTER (ts = 1000 + file_row_number) AS in_order
            FROM read_parquet('{output}', file_row_number = true)"""
    )
    assert found["groups"] > 1 and found["in_order"] == 20_000


def test_show_tables_lists_more_names_than_the_catalog_takes(tmp_path):
    names = [f"e{number}" for number in range(6000)]
    metadata = f"{TYPES}{TRACE}stream {{ event.header := struct {{ u16 id; }}; }};" + "".join(
        f"event {{ name = {name}; id = {number}; }};" for number, name in enumerate(names)
    )
    write(tmp_path, metadata, stream=struct.pack("<6000H", *range(6000)))
    assert {row["name"] for row in query("SHOW TABLES", tmp_path)} > {*names, "events"}
    assert "Use SHOW TABLES" in run("query", "SHOW ALL TABLES", tmp_path, status=1).stderr
