"""Several files with the same columns, as one table."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.names import find_column
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.tables.files.table import FileTable
from leastwise.tables.files.text import cut_short
from leastwise.tables.joining import joined_columns, joined_findings, require_same_scales, without_lines
from leastwise.tables.origin import Origin, Origins, naming
from leastwise.tables.table import Table, opened_for

MOST_HELD_BYTES = 1 << 25


def matching(pattern: str) -> Origins:
    """In the order that people count in: part-2 comes before part-10."""

    def counted(name: str) -> list[Any]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", name))]

    folder = next(parent for parent in Path(pattern).parents if parent.is_dir())  # its name is no pattern
    escaped = os.path.join(glob.escape(str(folder)), Path(pattern).relative_to(folder))
    names = [pattern] if os.path.exists(pattern) else filter(os.path.isfile, glob.glob(escaped, recursive=True))
    origins = Origins(pattern)
    origins.files = [Origin(os.path.abspath(name)) for name in sorted(names, key=counted)]
    if not origins.files:
        raise DataError("No file matches {pattern}.", pattern=pattern)
    for file in origins.files:
        file.note(None)
    return origins


@contextmanager
def within(path: str | None) -> Iterator[None]:
    """An error about one part of the data says which."""
    try:
        yield
    except DataError as error:
        if path is None or path in error.message:
            raise
        raise DataError("In {place}: {problem}", place=path, problem=error.message) from None


class Several(Table):
    """Rows are counted through all the files."""

    owned = may_be_large = True
    path: Origins

    def __init__(self, origins: Origins, open_one: Callable[[str], Table]) -> None:
        self.path = origins
        self._open_one = open_one
        self.openers = [partial(open_one, file) for file in origins.files]
        self._first = self.openers[0]()
        self.names = self._first.names
        self.implicit = self._first.implicit

    def for_formula(self, formula: str) -> Table:
        """Each file finds its own header."""
        table = Several(self.path, partial(opened_for, formula, self._open_one))
        table.reopen = self.reopen and partial(opened_for, formula, self.reopen)
        return table

    @property
    def head(self) -> Table:
        return self._first.head

    def _opened(self) -> Iterator[Table]:
        endings: dict[bool | None, str | None] = {}
        for opener in self.openers:
            table = opener()
            endings[table.sheet.ends_line if isinstance(table, FileTable) else None] = table.path
            if True in endings and False in endings:
                with naming(endings[False]):
                    raise cut_short()
            yield table

    @cached_property
    def _tables(self) -> list[Table]:
        return list(self._opened())

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        return sum(table.length for table in self._tables)

    def is_large(self, wanted: Sequence[str]) -> bool:
        return sum(map(os.path.getsize, self.path.files)) > MOST_HELD_BYTES

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        for number, table in enumerate(self._opened()):
            require_columns(table, wanted)
            for batch in table.batches(wanted, as_text):
                batch.path = table.path
                batch.done = (number + (batch.done or 1.0)) / len(self.openers)
                yield batch

    def _each(self, name: str, read: Callable[[Table], Any]) -> Iterator[Any]:
        for table in self._tables:
            require_columns(table, [name])
            with within(table.path):
                yield read(table)

    def column(self, name: str, as_text: bool = False) -> Column:
        as_text = as_text or (self._first.length > 0 and self._first.column(name).kind == "category")
        texts = frozenset([name] if as_text else [])
        return joined_columns(list(self._each(name, lambda table: table.columns([name], texts)[name])))

    def spelt(self, name: str) -> pl.Series:
        return pl.concat(self._each(name, lambda table: table.spelt(name)))

    def original(self, name: str) -> pl.Series:
        return pl.concat(self._each(name, lambda table: table.original(name).to_frame(name)), how="vertical_relaxed")[
            name
        ]

    def key_type(self, name: str) -> Any:
        return self._first.key_type(name)

    def keys_among(self, names: Sequence[str]) -> frozenset[str]:
        return self._first.keys_among(names)

    def unreadable_advice(self, cell: str) -> str:
        return self._first.unreadable_advice(cell)

    def findings(self, used: Sequence[str]) -> list[Finding]:
        found: tuple[Finding, ...] = ()
        for table in (table for table in self._tables if table.length):
            with within(table.path):
                require_same_scales(found if table is not self._first else table.findings(used), table.findings(used))
            found = joined_findings(found, table.findings(used), 0)
        return list(without_lines(found))

    def place(self, row: int) -> str:
        for table in self._tables:
            if row < table.length:
                break
            row -= table.length
        return say("{path}, {place}", path=table.path, place=table.place(row))


def require_columns(table: Table, wanted: Sequence[str]) -> None:
    for name in set(wanted).difference(table.names):
        with within(table.path):
            found = find_column(name, table.names)
            raise DataError("The column '{name}' is spelt '{found}' here.", name=name, found=found)
