"""What every source of data looks like once it is open."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, Self, TypeAlias

import polars as pl

from leastwise.base.arrays import Ints
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.tables.series import to_column

Lines: TypeAlias = range | Ints  # where each row stands in the user's file


class Table(ABC):
    """Columns are typed only when asked for, so that those a model does not use cannot cause trouble."""

    names: tuple[str, ...]
    length: int
    owned = False  # nobody else can change the values
    implicit: tuple[str, ...] = ()  # columns that count only where they are named
    lines: Lines | None = None
    path: str | None = None

    def columns(self, wanted: Sequence[str], as_text: frozenset[str] = frozenset()) -> dict[str, Column]:
        """Those in `as_text` are wanted as categories, so a file's spelling of them is kept."""
        if len(set(self.names)) < len(self.names):
            for name in wanted:
                if self.names.count(name) > 1:
                    raise DataError("Two columns are called '{name}'. Rename one of them.", name=name)
        return {name: self.column(name, name in as_text) for name in wanted}

    @abstractmethod
    def column(self, name: str, as_text: bool = False) -> Column: ...

    @abstractmethod
    def spelt(self, name: str) -> pl.Series:
        """A column as text, for showing."""

    def original(self, name: str) -> pl.Series:
        """A column as it was given, for passing on."""
        return self.spelt(name)

    def reserving(self, *names: str) -> Self:
        """The same table, with these columns kept out of a formula's dot."""
        table = copy(self)
        table.implicit = self.implicit + names
        return table

    def joined(self, results: pl.DataFrame) -> pl.DataFrame:
        """The table's own columns, followed by some results."""
        own = {f"{name}_given" if name in results else name: self.original(name) for name in self.names if name}
        return pl.DataFrame(own).hstack(results)

    def beside(self, name: str, values: Any, as_text: bool = False) -> Column:
        """Values from elsewhere as a column, with one for each row of the table."""
        column = to_column(name, values, as_text)
        if len(column.values) != self.length:
            raise DataError(
                "'{name}' has {count} values, but the data have {length} rows.",
                name=name,
                count=len(column),
                length=self.length,
            )
        return column

    def findings(self, used: Sequence[str]) -> list[Finding]:
        """What had to be decided in order to read these columns."""
        return []

    def place(self, row: int) -> str:
        return place_of(row, self.lines)


def place_of(row: int, lines: Lines | None) -> str:
    """How to find the row with this index."""
    if lines is None:
        return say("row {row}", row=row + 1)
    return say("row {row} (line {line})", row=row + 1, line=int(lines[row]))
