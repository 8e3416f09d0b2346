"""Tables that polars reads on demand: lazy frames and large Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.text import say
from leastwise.tables.frames import Frame
from leastwise.tables.origin import naming
from leastwise.tables.table import BATCH_CELLS, MOST_HELD_CELLS, Table


def held(frame: pl.DataFrame) -> Frame:
    return Frame(frame.columns, frame.height, frame.to_series, owned=True)


class Scanned(Table):
    """A query may give its rows in another order each time, so the columns of one fit come from one run of it."""

    may_be_large = True

    def __init__(self, query: pl.LazyFrame, path: str | None = None) -> None:
        self._query, self.path = query, path
        self._frame: Frame | None = None
        with self._reading():
            self.names = tuple(query.collect_schema())

    def _reading(self) -> AbstractContextManager[None]:
        return naming(self.path or say("the lazy frame"))

    def _collect(self, query: pl.LazyFrame) -> Frame:
        with self._reading():
            return held(query.collect())

    def _with(self, wanted: Sequence[str]) -> Frame:
        known = self._frame.names if self._frame else ()
        if self._frame is None or not set(wanted) <= set(known):
            self._frame = self._collect(self._query.select(*{*known, *wanted}) if self.path and wanted else self._query)
        return self._frame

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        if not self.path:
            return self._with(()).length
        with self._reading():
            return int(self._query.select(pl.len()).collect().item())

    @cached_property
    def head(self) -> Table:
        return self._collect(self._query.head(1000))

    def is_large(self, wanted: Sequence[str]) -> bool:
        most = MOST_HELD_CELLS // len(wanted)
        if self.path or self._frame:
            return self.length > most
        some = self._collect(self._query.select(wanted).head(most + 1))
        self._frame = some if some.length <= most else None
        return self._frame is None

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        size, count = max(1, BATCH_CELLS // len(wanted)), 0
        with self._reading():
            for frame in self._query.select(wanted).collect_batches(chunk_size=size):
                batch, count = held(frame), count + frame.height
                batch.done = count / self.length if self.path else None
                yield batch
        if not count:
            yield self._collect(self._query.head(0))

    def columns(self, wanted: Sequence[str], as_text: frozenset[str] = frozenset()) -> dict[str, Column]:
        return self._with(wanted).columns(wanted, as_text)

    def column(self, name: str, as_text: bool = False) -> Column:
        return self._with([name]).column(name, as_text)

    def spelt(self, name: str) -> pl.Series:
        return self._with([name]).spelt(name)

    def original(self, name: str) -> pl.Series:
        return self._with([name]).original(name)

    def key_type(self, name: str) -> Any:
        return self._query.collect_schema()[name]
