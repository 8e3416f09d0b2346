"""What every source of data looks like once it is open."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import polars as pl

from leastwise.base.advice import reading
from leastwise.base.arrays import Ints
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.names import formula_words, match
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.tables.origin import naming
from leastwise.tables.series import to_column, to_series
from leastwise.tables.threads import require_polars
from leastwise.tables.vocabulary import is_word

type Lines = range | Ints  # where each row stands in the user's file
BATCH_CELLS = 1 << 22
MOST_HELD_CELLS = 1 << 24


class Table(ABC):
    """Columns are typed only when asked for, so that those a model does not use cannot cause trouble."""

    names: tuple[str, ...]
    length: int
    owned = False  # nobody else can change the values
    implicit: tuple[str, ...] = ()  # columns that count only where they are named
    has_header = True  # if not, the names are made up
    lines: Lines | None = None
    path: str | None = None
    alternatives: Callable[[str], Iterable[Table]] | None = None  # for a formula, other ways to read the same file
    reopen: Callable[[], Table] | None = None
    may_be_large = False  # then only `names`, `head` and `batches` can be had without reading it all
    is_remote = False  # its rows are on a cluster
    start: int | None = None  # for a batch, the number of rows before it
    done: float | None = None  # for a batch, the share of the whole that it completes

    @property
    def head(self) -> Table:
        """Enough of the first rows to tell what the columns hold."""
        return self

    def is_large(self, wanted: Sequence[str]) -> bool:
        """Whether these columns are better read in batches."""
        return self.may_be_large

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        """The rows in order, with at least these columns."""
        yield copy(self)

    def columns(self, wanted: Sequence[str], as_text: frozenset[str] = frozenset()) -> dict[str, Column]:
        """Those in `as_text` are wanted as categories, so a file's spelling of them is kept."""
        if len(set(self.names)) < len(self.names):
            for name in wanted:
                if self.names.count(name) > 1:
                    raise DataError(
                        "Two columns are called '{name}'. Write {name}_1 or {name}_2; or if they are replicates, "
                        "give {how}."
                        if f"{name}_1" in self.names
                        else "Two columns are called '{name}'. Rename one of them.",
                        name=name,
                        how=reading("replicates", [name]),
                    )
        found = {name: self.column(name, name in as_text) for name in wanted}
        return found if self.start is None else {name: replace(one, is_partial=True) for name, one in found.items()}

    @abstractmethod
    def column(self, name: str, as_text: bool = False) -> Column: ...

    @abstractmethod
    def spelt(self, name: str) -> pl.Series:
        """A column as text, for showing."""

    def original(self, name: str) -> pl.Series:
        """A column as it was given, for passing on."""
        return self.spelt(name)

    def key_type(self, name: str) -> Any:
        """The polars type to give a column's distinct values; None if they are text that may be whole numbers."""
        return None

    def keys_among(self, names: Sequence[str]) -> frozenset[str]:
        """The columns that hold codes such as 007, which look like numbers but are not."""
        return frozenset()

    def mentions(self, formula: str) -> int:
        """How many of the columns a formula seems to name."""
        spelt_out = {name for name in self.names if name in formula and not name.isidentifier() and is_word(name)}
        return len(spelt_out.union(filter(None, (match(word, self.names) for word in formula_words(formula)))))

    def for_formula(self, formula: str) -> Table:
        """This table, if it has the response and another name; or else the way to read its file that has most."""
        if self.alternatives is None:
            return self
        response = formula.partition("~")[0]
        if (
            self.has_header
            and self.mentions(response)
            and self.mentions(formula) >= min(2, len(formula_words(formula)))
        ):
            return self
        with naming(self.path):
            table = max([self, *self.alternatives(formula)], key=lambda one: (one.mentions(formula), one.has_header))
        if table is not self:
            table.reopen = self.reopen and partial(opened_for, formula, self.reopen)
        return table

    def unreadable_advice(self, cell: str) -> str:
        return say("Or exclude such rows, which can bias the fit.")

    def reserving(self, *names: str) -> Self:
        """The same table, with these columns kept out of a formula's dot."""
        table = copy(self)
        table.implicit = self.implicit + names
        return table

    def to_polars(self) -> pl.DataFrame:
        """The table as a fit would see it. A column that cannot be used stays text."""
        require_polars()
        return pl.DataFrame({name: self._as_seen(name) for name in self.names if self.names.count(name) == 1})

    def _as_seen(self, name: str) -> pl.Series:
        try:
            column = self.column(name, name in self.keys_among([name]))
        except DataError:
            return self.spelt(name)
        return self.spelt(name).replace("", None) if column.unreadable is not None else to_series(column)

    def joined(self, results: pl.DataFrame) -> pl.DataFrame:
        """The table's own columns, followed by some results."""
        own = {
            f"{name}_given" if name in results else name: self.original(name)
            for name in self.names
            if name and self.names.count(name) == 1
        }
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
        return place_of(row + 1 + (self.start or 0), None if self.lines is None else self.lines[row])


def opened_for(formula: str, opener: Callable[..., Table], *arguments: str) -> Table:
    return opener(*arguments).for_formula(formula)


def lines_at(lines: Lines, indices: Ints) -> Ints:
    return indices + lines.start if isinstance(lines, range) else lines[indices]


def place_of(row: int, line: int | None) -> str:
    return say("row {row}", row=row) if line is None else say("row {row} (line {line})", row=row, line=int(line))
