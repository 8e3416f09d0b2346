"""Rows of a file before anything is known of their meaning."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Ints, Mask
from leastwise.base.errors import DataError
from leastwise.base.records import Finding
from leastwise.tables.table import Lines

MOST_COLUMNS = 20_000


class Part(NamedTuple):
    """Some rows. In a column of text, a cell is null if its row is too short to have it."""

    cells: pl.DataFrame
    lines: Lines

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Part:
        width = max(map(len, rows), default=0)
        if width > MOST_COLUMNS or width * len(rows) > 10**8:
            raise DataError("A line has {count:,} cells; the limit is {most:,}.", count=width, most=MOST_COLUMNS)
        columns: dict[str, Any] = {
            str(index): [cell and cell.strip() for cell in column] for index, column in enumerate(zip_longest(*rows))
        } or {"0": [None] * len(rows)}
        return cls(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), np.array(lines, np.int64))

    def only(self, keep: Mask) -> Part:
        return self if keep.all() else Part(self.cells.filter(keep), line_numbers(self.lines)[keep])


def is_text_type(kind: Any) -> bool:
    return kind in (pl.String, pl.Categorical)


def line_numbers(lines: Lines) -> Ints:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines


@dataclass
class Sheet:
    """`head` is text: the whole sheet, unless it is large.

    Then `rest` gives the other rows, at the width asked for, with the types asked for where every cell allows it. Its
    last part is text. A column whose type is Null may come empty.
    """

    head: Part
    findings: list[Finding] = field(default_factory=list)
    rest: Callable[[int, Mapping[int, Any], str], Iterator[Part]] | None = None
    separator: str | None = None  # None in a workbook
    is_large: bool = False
    done: Callable[[], float] = float  # the share that `rest` has read
    ends_line: bool | None = None  # for text, whether its last line is closed
