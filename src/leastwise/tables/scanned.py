"""Tables that polars reads on demand: lazy frames and large Parquet files."""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.text import say
from leastwise.tables.frames import Frame
from leastwise.tables.origin import naming
from leastwise.tables.table import BATCH_CELLS, MOST_HELD_CELLS, Table

MOST_ROWS = 2**32 - 1  # polars numbers rows with 32 bits


def held(frame: pl.DataFrame) -> Frame:
    return Frame(frame.columns, frame.height, frame.to_series, owned=True)


class Scanned(Table):
    """A query may give its rows in another order each time, so the columns of one fit come from one run of it."""

    may_be_large = True

    def __init__(self, query: pl.LazyFrame, path: str | None = None) -> None:
        self._query = query
        self.path = path
        self._frame: Frame | None = None
        with self._reading():
            self.names = tuple(query.collect_schema())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with naming(self.path or say("the lazy frame")):
            try:
                yield
            except pl.exceptions.PolarsError as error:
                if "bigidx" not in str(error):
                    raise
                raise DataError(
                    "It has more than the limit of {most:,} rows. Split it into several files, and give a pattern "
                    "such as part-*.parquet.",
                    most=MOST_ROWS,
                ) from None

    def _collect(self, query: pl.LazyFrame) -> Frame:
        with self._reading():
            return held(query.collect())

    def _collected(self, wanted: Sequence[str]) -> Frame:
        known = self._frame.names if self._frame else ()
        if self._frame is None or not set(wanted) <= set(known):
            self._frame = self._collect(self._query.select(*{*known, *wanted}) if self.path and wanted else self._query)
        return self._frame

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        if not self.path:
            return self._collected(()).length
        with self._reading():
            return int(self._query.select(pl.len()).collect().item())

    @cached_property
    def head(self) -> Table:
        """Of a file, even these rows are read only in the columns that are asked for."""
        first = self._query.head(1000)
        return Scanned(first, self.path) if self.path else self._collect(first)

    def is_large(self, wanted: Sequence[str]) -> bool:
        most = MOST_HELD_CELLS // len(wanted)
        if self.path or self._frame:
            return self.length > most
        some = self._collect(self._query.select(wanted).head(most + 1))
        self._frame = some if some.length <= most else None
        return self._frame is None

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        size = max(1, BATCH_CELLS // len(wanted))
        count = 0
        with self._reading():
            for frame in self._query.select(wanted).collect_batches(chunk_size=size):
                batch = held(frame)
                count = count + frame.height
                batch.done = count / self.length if self.path else None
                yield batch
        if not count:
            yield self._collect(self._query.head(0))

    def columns(self, wanted: Sequence[str], as_text: frozenset[str] = frozenset()) -> dict[str, Column]:
        return self._collected(wanted).columns(wanted, as_text)

    def column(self, name: str, as_text: bool = False) -> Column:
        return self._collected([name]).column(name, as_text)

    def spelt(self, name: str) -> pl.Series:
        return self._collected([name]).spelt(name)

    def original(self, name: str) -> pl.Series:
        return self._collected([name]).original(name)

    def to_polars(self) -> pl.DataFrame:
        return self._collected(self.names).to_polars()

    def joined(self, results: pl.DataFrame) -> pl.DataFrame:
        return self._collected(self.names).joined(results)

    def key_type(self, name: str) -> Any:
        return self._query.collect_schema()[name]


def open_parquet(source: str | IO[bytes], path: str | None) -> Table:
    """`source` is the name of a large file, or the content of a small one, which is read at once if it can be."""
    _allow_any_offset(source)
    if isinstance(source, str):
        return Scanned(pl.scan_parquet(source, glob=False, hive_partitioning=False), path)
    query = pl.scan_parquet(source)
    # A small file may unpack to many rows, or have a column that polars cannot read and no model needs.
    with suppress(pl.exceptions.PolarsError):
        most = MOST_HELD_CELLS // max(1, len(query.collect_schema()))
        if (frame := query.head(most + 1).collect()).height <= most:
            table = held(frame)
            table.path = path
            return table
    return Scanned(query, path)


def _allow_any_offset(source: str | IO[bytes]) -> None:
    """Polars panics on opening a file with times at an offset such as +05:30, unless this switch of its own is set."""
    schema = base64.b64decode(pl.read_parquet_metadata(source).get("ARROW:schema", ""))
    if re.search(rb"[-+]\d\d:\d\d", schema):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
