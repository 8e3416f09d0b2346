"""Rows of a file before anything is known of their meaning."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Ints, Mask
from leastwise.base.errors import DataError
from leastwise.base.records import Finding
from leastwise.tables.table import Lines

MOST_COLUMNS = 20_000
HEAD_LINES = 300  # how far down the header is looked for, unless a formula's names lead to it
SEARCHED_LINES = 10_000
type Row = list[str]


class Part(NamedTuple):
    """Some rows. In a column of text, a cell is null if its row is too short to have it."""

    cells: pl.DataFrame
    lines: Lines

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[int, Row]], width: int) -> Part:
        """From each row's line and cells. What a row has past `width` cells is joined by line breaks."""
        cut = [row if len(row) <= width else [*row[:width], "\n".join(row[width:])] for _, row in rows]
        columns: list[Any] = list(zip_longest(*cut))
        columns += [[None] * len(rows)] * (width - len(columns))
        cells = pl.DataFrame([pl.Series(str(index), column, pl.String) for index, column in enumerate(columns)])
        return cls(cells, np.array([line for line, _ in rows], np.int64))

    def only(self, keep: Mask) -> Part:
        return self if keep.all() else Part(self.cells.filter(keep), line_numbers(self.lines)[keep])

    def row(self, index: int) -> Row:
        return ["" if cell is None else str(cell).strip() for cell in self.cells.row(index)]


class Wanted(NamedTuple):
    """The rows in some lines, with these types where every cell allows them. A Null column may come empty."""

    lines: range
    types: Mapping[int, Any]
    decimal: str | None = None


class Sheet(ABC):
    """A text file, or one sheet of a workbook, within the range that was asked for."""

    findings: Sequence[Finding] = ()
    separator: str | None = None  # None in a workbook
    is_large = False
    ends_line: bool | None = None  # for text, whether its last line is closed
    has_commas = False  # whether a number near the top may have a comma in it
    done = 0.0  # the share that `parts` has read
    hidden: Sequence[int] = ()  # lines

    @abstractmethod
    def rows(self) -> Iterator[tuple[int, Row]]:
        """The first rows, each with its line, as stripped text. A workbook leaves out those that are blank."""

    @abstractmethod
    def texts(self) -> Iterator[tuple[int, str]]:
        """Many more lines, uncut, in which to look for names."""

    @abstractmethod
    def parts(self, wanted: Wanted) -> Iterator[Part]: ...

    def numbers(self, column: int, lines: Lines) -> pl.Series | None:
        """Where cells have types, the values of those that are numbers."""
        return None

    def merged(self, column: int) -> Sequence[int]:
        """The lines whose cell is merged with the one above."""
        return ()


def require_size(width: int, height: int, filled: int) -> None:
    """Memory must stay in proportion to `filled`, the cells or bytes that are really there."""
    if width > MOST_COLUMNS:
        raise DataError("A line has {count:,} cells; the limit is {most:,}.", count=width, most=MOST_COLUMNS)
    if width * height > max(4_000_000, 20 * filled):
        raise DataError(
            "It spans {height:,} rows and {width:,} columns, but nearly all those cells are empty. "
            "Delete what is not part of the table.",
            height=height,
            width=width,
        )


def line_numbers(lines: Lines) -> Ints:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
