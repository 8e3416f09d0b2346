"""A sheet that is held whole, and whose cells may have types."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from leastwise.base.arrays import Ints
from leastwise.base.records import Finding, note
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import HEAD_LINES, SEARCHED_LINES, Part, Row, Sheet, Wanted, line_numbers
from leastwise.tables.table import Lines
from leastwise.tables.vocabulary import is_comment, is_rule, is_text, is_value


@dataclass
class Grid(Sheet):
    """`cells` shows each cell as text, and `values` has those that are numbers. Columns are named by position."""

    cells: pl.DataFrame
    values: pl.DataFrame | None
    lines: Ints
    hidden: Sequence[int] = ()
    covered: Mapping[str, Sequence[int]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    separator: str | None = None

    def rows(self) -> Iterator[tuple[int, Row]]:
        for line, row in zip(self.lines[:HEAD_LINES].tolist(), self.cells.iter_rows(), strict=False):
            yield line, [cell or "" for cell in row]

    def texts(self) -> Iterator[tuple[int, str]]:
        for line, row in zip(self.lines[:SEARCHED_LINES].tolist(), self.cells.iter_rows(), strict=False):
            yield line, " ".join(filter(None, row))

    def parts(self, wanted: Wanted) -> Iterator[Part]:
        yield Part(self.cells, self.lines).only(self.lines >= wanted.lines.start)

    def numbers(self, column: int, lines: Lines) -> pl.Series | None:
        return None if self.values is None else self.values[self.lines.searchsorted(line_numbers(lines)), column]

    def merged(self, column: int) -> Sequence[int]:
        return self.covered.get(self.cells.to_series(column).name, ())

    def within(self, options: ReadOptions) -> Grid:
        """The part that the range takes in, from the header down if that is given."""
        columns, lines = options.window()
        first = max(lines.start, options.header or 0)
        rows = slice(*self.lines.searchsorted([first, lines.stop]).tolist())
        names = [name for name in self.cells.columns if columns.start <= int(name) < columns.stop]
        values = None if self.values is None else self.values[names][rows]
        return replace(self, cells=self.cells[names][rows], values=values, lines=self.lines[rows])

    def with_merges(self, merges: Sequence[tuple[int, int, int]]) -> Grid:
        """A cell that is merged down a column, from one line to another, stands in each of those rows."""
        sources: dict[str, Ints] = {}
        for column, top, bottom in merges:
            start, stop = self.lines.searchsorted([top, bottom + 1])
            if stop > start + 1 and self.lines[start] == top and str(column) in self.cells:
                if str(column) not in sources:
                    sources[str(column)] = np.arange(len(self.lines))
                sources[str(column)][start:stop] = start
        filled = [pl.col(name).gather(rows) for name, rows in sources.items()]
        covered = {name: self.lines[self.lines[rows] < self.lines].tolist() for name, rows in sources.items()}
        values = None if self.values is None else self.values.with_columns(filled)
        return replace(self, cells=self.cells.with_columns(filled), values=values, covered=covered)


def turned(sheet: Sheet) -> Grid | None:
    """The table with its rows as columns, if it could be one that lies on its side. A repeated label continues."""
    rows = dict(sheet.rows())
    if not rows or max(rows) - min(rows) + 1 >= HEAD_LINES:
        return None
    starts = [next(i for i, cell in enumerate(row) if cell) for row in rows.values() if sum(map(is_value, row)) > 1]
    left = min(starts, default=0)
    rows = {line: row[left:] for line, row in rows.items() if not is_rule(row) and not is_comment(row)}
    rows = {line: row for line, row in rows.items() if sum(map(bool, row[1:])) > 1}
    most = max((sum(map(bool, row)) for row in rows.values()), default=0)
    rows = {line: row for line, row in rows.items() if any(map(is_value, row)) or sum(map(bool, row)) >= most - 1}
    if len(rows) < 2:
        return None
    is_labelled = all(is_text(row[0]) or not row[0] for row in rows.values())
    values = sheet.values if isinstance(sheet, Grid) else None
    variables: dict[object, list[tuple[str, float | None]]] = {}
    for line, row in rows.items():
        numbers = [None] * len(row) if values is None else values.row(int(sheet.lines.searchsorted(line)))[left:]  # type: ignore[attr-defined]
        cells = list(zip(row, numbers, strict=True))
        variables.setdefault(row[0] if is_labelled else line, cells[:1]).extend(cells[1:])
    length = max(map(len, variables.values()))
    columns = {str(index): own + [("", None)] * (length - len(own)) for index, own in enumerate(variables.values())}
    grid = of_columns(columns, np.arange(1, length + 1))
    findings = [*sheet.findings, note("read_sideways")]
    return replace(grid, values=None if values is None else grid.values, findings=findings, separator=sheet.separator)


def of_columns(columns: Mapping[str, Sequence[tuple[str, float | None]]], lines: Ints) -> Grid:
    """From each cell's text and number."""
    cells = [pl.Series(name, [text for text, _ in own], pl.String) for name, own in columns.items()]
    values = [pl.Series(name, [number for _, number in own], pl.Float64) for name, own in columns.items()]
    return Grid(pl.DataFrame(cells), pl.DataFrame(values), lines)
