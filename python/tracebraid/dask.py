"""Dask DataFrames over one large rig or over many. The workers must see the same files.

Reading takes two rounds of tasks. The first surveys each rig once: it solves the clocks, finds the
columns, and picks the times at which to cut. Each task of the second round gets those clocks and
decodes one window. It depends on nothing else, so any worker can do it again.
"""

from __future__ import annotations

import json
import os
import threading
import uuid
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import dask
import dask.dataframe
import pandas
import pyarrow

from tracebraid._core import UsageError
from tracebraid._opened import TraceWarning
from tracebraid._rig import Inputs, OptionValue, Rig
from tracebraid._tables import Table, as_pandas, each_batch, read_all
from tracebraid._timeline import Timeline

__all__ = ["read", "read_rigs"]

_ROWS_PER_PARTITION = 1_000_000
# These depend on all that came before, or on the solving itself, so they are not cut.
_WHOLE_TABLES = ("slices", "messages", "clocks")
# Nor are these. An event of such a name comes first, and "model.NAME" is always the table.
_MODEL_TABLES = ("threads", "sched", "thread_states", "counters", "flows", "samples")
_JSON = {b"tracebraid.encoding": b"json"}
_ORIGIN = b"tracebraid.origin"


def read(
    *inputs: Inputs,
    table: str = "events",
    rows_per_partition: int = _ROWS_PER_PARTITION,
    **options: OptionValue,
) -> dask.dataframe.DataFrame:
    """One rig, cut by time. Inputs and options are those of `tracebraid.open`.

    `table` is the name of a table in SQL, or an event name or glob for typed columns.
    """
    return _read({None: inputs}, table, rows_per_partition, options)


def read_rigs(
    rigs: Mapping[str, Inputs] | Iterable[str | os.PathLike[str]],
    table: str = "events",
    rows_per_partition: int = _ROWS_PER_PARTITION,
    **options: OptionValue,
) -> dask.dataframe.DataFrame:
    """Many rigs, each on its own timeline, with the rig's name or path in the column `rig`."""
    if isinstance(rigs, str | os.PathLike):
        raise UsageError("give a list of rigs, or a dictionary from their names to their inputs")
    named = rigs if isinstance(rigs, Mapping) else {os.fspath(rig): rig for rig in rigs}
    return _read(dict(named.items()), table, rows_per_partition, options)


@dataclass(frozen=True)
class _Job:
    """One table of one rig. The token keeps a worker from reusing what an earlier read opened."""

    name: str | None
    rig: Rig
    table: str
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class _Survey:
    job: _Job
    schema: pyarrow.Schema
    windows: list[tuple[int | None, int | None]]
    warnings: list[str]


@dataclass(frozen=True)
class _Part:
    job: _Job
    begin: int | None
    end: int | None


def _read(
    rigs: Mapping[str | None, Inputs],
    table: str,
    rows_per_partition: int,
    options: Mapping[str, OptionValue],
) -> dask.dataframe.DataFrame:
    if not rigs or rows_per_partition < 1:
        raise UsageError("there must be at least one rig, and one row for each partition")
    options = {"threads": 1, **options}  # Dask keeps the cores busy.
    jobs = [
        _Job(name, Rig.of(inputs, options).with_absolute_paths(), table)
        for name, inputs in rigs.items()
    ]
    surveys = dask.compute(
        *(
            dask.delayed(_survey)(dask.delayed(job, traverse=False), rows_per_partition)
            for job in jobs
        )
    )
    for survey in surveys:
        for message in survey.warnings:
            warnings.warn(message, TraceWarning, stacklevel=3)
    parts = [_Part(each.job, *window) for each in surveys for window in each.windows]
    if not parts:
        raise UsageError(f'no rig has an event named "{table}"')
    schema = _union([survey.schema for survey in surveys], with_rig=None not in rigs)
    return dask.dataframe.from_map(
        _load, parts, schema=schema, meta=as_pandas(schema.empty_table()), label="tracebraid"
    )


def _table_of(timeline: Timeline, name: str) -> Table:
    return (
        Table(timeline._opened, name)
        if name == "events" or _is_whole(name)
        else timeline.event(name)
    )


def _is_whole(name: str) -> bool:
    model = [f"model.{each}" for each in ("slices", *_MODEL_TABLES)]
    return name in (*_WHOLE_TABLES, *model)


def _survey(job: _Job, rows_per_partition: int) -> _Survey:
    timeline = Timeline(job.rig.open())
    if job.table in _MODEL_TABLES:
        sources = timeline.info()["sources"]
        if not any(job.table in source["event_counts"] for source in sources):
            job = replace(job, table=f"model.{job.table}")
    table = _table_of(timeline, job.table)
    windows: list[tuple[int | None, int | None]]
    try:
        schema = table.batches().schema
    except UsageError:  # This rig has no such event.
        schema, windows = pyarrow.schema([]), []
    else:
        cuts = [] if _is_whole(job.table) else _cuts(table, rows_per_partition)
        windows = list(zip([None, *cuts], [*(cut - 1 for cut in cuts), None], strict=True))
    if job.table == "slices" or job.table.startswith("model."):
        timeline.info()  # Finds damage now, when it can still be told to the user.
    if not _is_whole(job.table):
        job = replace(job, rig=replace(job.rig, solved_clocks=timeline._native.solved_clocks()))
    prefix = "" if job.name is None else f"{job.name}: "
    found = [prefix + each.message for each in timeline.problems() if each.severity != "note"]
    return _Survey(job, schema, windows, found)


def _cuts(table: Table, rows_per_partition: int) -> list[int]:
    """The times at which the partitions after the first begin. Rows of one time stay together."""
    cuts = set()
    position = rows_per_partition
    for batch in each_batch(table.select("ts").batches()):
        while position < batch.num_rows:
            cuts.add(batch["ts"][position].as_py())
            position += rows_per_partition
        position -= batch.num_rows
    return sorted(cuts - {None})


_opening = threading.Lock()


@lru_cache(maxsize=1)
def _open_job(job: _Job) -> Timeline:
    return Timeline(job.rig.open())


def _load(
    part: _Part, schema: pyarrow.Schema, columns: Sequence[str] | None = None
) -> pandas.DataFrame:
    """Dask passes `columns` when a computation needs only some."""
    with _opening:
        timeline = _open_job(part.job)
    table = _table_of(timeline, part.job.table).between(part.begin, part.end)
    wanted = list(schema) if columns is None else [schema.field(name) for name in columns]
    # A window has only the fields of its own events, so their names can differ from the whole's.
    present = table.batches().schema
    names = {_key(each): each.name for each in present}
    needed = [names[_key(each)] for each in wanted if _key(each) in names]
    rows = read_all(table.select(*(needed or present.names[:1])))

    result = rows.select([])
    for each in wanted:
        if _key(each) in names:
            name = names[_key(each)]
            column = _converted(rows[name], present.field(name), each)
        else:
            value = part.job.name if _key(each) == b"rig" else None
            column = pyarrow.repeat(pyarrow.scalar(value, each.type), rows.num_rows)
        result = result.append_column(each, column)
    return as_pandas(result)


def _key(column: pyarrow.Field) -> bytes:
    """What a column holds, whatever it had to be called."""
    key: bytes = (column.metadata or {}).get(_ORIGIN, column.name.encode())
    return key


def _is_json(column: pyarrow.Field) -> bool:
    return bool(_JSON.items() <= (column.metadata or {}).items())


def _union(schemas: Iterable[pyarrow.Schema], with_rig: bool) -> pyarrow.Schema:
    columns = {b"rig": pyarrow.field("rig", pyarrow.large_string())} if with_rig else {}
    for column in (each for schema in schemas for each in schema):
        if (key := _key(column)) in columns:
            columns[key] = _widened(columns[key], column)
        else:
            taken = any(column.name == other.name for other in columns.values())
            columns[key] = column.with_name(key.decode()) if taken else column
    return pyarrow.schema(columns.values())


def _widened(column: pyarrow.Field, other: pyarrow.Field) -> pyarrow.Field:
    """By the rules for the shapes of one event name."""
    types = {column.type, other.type}
    wide_integer = pyarrow.decimal128(20, 0)
    if len(types) == 1 and _is_json(column) == _is_json(other):
        return column
    if types <= {pyarrow.int64(), pyarrow.uint64(), wide_integer}:
        return column.with_type(wide_integer)
    if types == {pyarrow.float32(), pyarrow.float64()}:
        return column.with_type(pyarrow.float64())
    return column.with_type(pyarrow.large_string()).with_metadata({**column.metadata, **_JSON})


def _converted(
    values: pyarrow.ChunkedArray, column: pyarrow.Field, wanted: pyarrow.Field
) -> pyarrow.ChunkedArray:
    if _is_json(column) or not _is_json(wanted):
        return values.cast(wanted.type)
    encoder = json.JSONEncoder(
        separators=(",", ":"),
        ensure_ascii=False,
        default=lambda value: value.hex() if isinstance(value, bytes) else int(value),
    )
    texts = [None if value is None else encoder.encode(value) for value in values.to_pylist()]
    return pyarrow.chunked_array([texts], wanted.type)
