"""Rows that reach other libraries through the Arrow C stream interface."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from tracebraid._core import Error
from tracebraid._opened import Opened

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


@dataclass(frozen=True)
class Rows(ABC):
    """Rows that are decoded anew, in bounded memory, each time that they are read.

    pyarrow, Polars and DuckDB take this object as it is.
    """

    _opened: Opened = field(repr=False)

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream, always in the table's own schema."""

    def batches(self) -> pyarrow.RecordBatchReader:
        """A few thousand rows at a time, for more than fits in memory."""
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self)

    def to_arrow(self) -> pyarrow.Table:
        table = read_all(self)
        self._opened.warn()
        return table

    def to_pandas(self) -> pandas.DataFrame:
        return as_pandas(self.to_arrow())

    def to_polars(self) -> polars.DataFrame:
        import polars

        try:
            frame = polars.DataFrame(self)
        except polars.exceptions.ComputeError as failure:
            raise Error(str(failure)) from None
        self._opened.warn()
        return frame


@dataclass(frozen=True)
class Query(Rows):
    sql: str

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._opened.native.query(self.sql)


@dataclass(frozen=True)
class Table(Rows):
    """One of a timeline's tables, or a part of it."""

    name: str
    _typed: bool = field(default=False, repr=False)
    _columns: tuple[str, ...] = field(default=(), repr=False)
    _begin: int | None = field(default=None, repr=False)
    _end: int | None = field(default=None, repr=False)

    def select(self, *columns: str) -> Table:
        """Only these columns. The others are never made."""
        return replace(self, _columns=columns)

    def between(self, begin: int | None, end: int | None) -> Table:
        """Only the rows from `begin` to `end`, both included. None leaves that side open.

        As with the options of these names, a typed table has the fields of those events alone.
        """
        return replace(self, _begin=begin, _end=end)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        native = self._opened.native
        return native.table(self.name, self._typed, self._columns, self._begin, self._end)


def read_all(rows: Rows) -> pyarrow.Table:
    import pyarrow

    with rows.batches() as reader:
        return pyarrow.Table.from_batches(list(each_batch(reader)), reader.schema)


def each_batch(reader: pyarrow.RecordBatchReader) -> Iterator[pyarrow.RecordBatch]:
    """Passing through Python between batches lets Ctrl-C stop a long read."""
    try:
        for batch in reader:  # noqa: UP028 (`yield from` does not look for signals.)
            yield batch
    except OSError as failure:
        raise Error(str(failure)) from None


def as_pandas(table: pyarrow.Table) -> pandas.DataFrame:
    """Keeps Arrow's types. In NumPy's, one null would round a column of times to floats."""
    import pandas

    return table.to_pandas(types_mapper=pandas.ArrowDtype)
