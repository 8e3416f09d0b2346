"""A sheet as a table, with its rows tidied: all at once, or in batches."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.records import MOST_NAMED, Finding, note
from leastwise.tables.cells import Style
from leastwise.tables.files.layout import Layout
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import SEARCHED_LINES, Part, Sheet, Wanted, line_numbers
from leastwise.tables.files.text import TextSheet, cut_short
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.files.tidying import Tidier, marker_columns
from leastwise.tables.numerals import bare, firm_marks
from leastwise.tables.origin import naming
from leastwise.tables.table import BATCH_CELLS, Table
from leastwise.tables.vocabulary import is_value

_SEPARATORS = frozendict({";": "semicolons", "；": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"})
_WHOLE = re.compile(r"-?[0-9]+")
_DECIMAL = frozendict({mark: re.compile(rf"[-+]?[0-9]*[{mark}]?[0-9]+(?:[eE][-+]?[0-9]+)?") for mark in ".,"})


class FileTable(TextTable):
    """The rows are read when they are first needed."""

    def __init__(
        self, sheet: Sheet, layout: Layout, options: ReadOptions, path: str | None, has_lines: bool = True
    ) -> None:
        self.sheet = sheet
        self.layout = layout
        self.path = path
        self.may_be_large = sheet.is_large
        self.has_header = bool(layout.headings)
        self._has_lines = has_lines
        self._is_part = options.is_part
        self._decisions = {}
        self._skipped: dict[str, list[int]] = {}
        self._spellings: dict[int, pl.Series] = {}
        doubts_points = sheet.separator in (";", "；")
        self._style = Style(options.decimal, options.date_order, options.missing, self._marks, doubts_points)
        totals = Counter(layout.names)
        seen: Counter[str] = Counter()
        self._positions = dict(zip(layout.names, layout.columns, strict=True))
        for name, position in zip(layout.names, layout.columns, strict=True):
            if totals[name] > 1:  # twins are told apart by a number
                seen[name] += 1
                self._positions.setdefault(f"{name}_{seen[name]}", position)
        twins = list(self._positions)[len(totals) :]
        self.names = (*layout.names, *twins)
        self.implicit = (*layout.unnamed, *twins)

    def _position(self, name: str) -> int:
        return self._positions[name]

    @cached_property
    def _shown(self) -> set[str]:
        """The decimal marks that the text of the first rows shows beyond doubt."""
        rows = [(line, row) for line, row in self.sheet.rows() if line >= self.layout.first_line]
        first = Part.of_rows(rows, self.layout.columns[-1] + 1)
        marks: set[str] = set()
        for index in self.layout.numeric[:50]:
            texts = first.cells.to_series(index)
            numbers = self.sheet.numbers(index, first.lines)
            marks.update(firm_marks(bare(texts if numbers is None else texts.filter(numbers.is_null()))))
        return marks

    def _marks(self) -> set[str]:
        return self._shown

    @cached_property
    def _wanted(self) -> Wanted:
        """A column is asked for as numbers if its first cells are plain ones, under a decimal mark that is sure."""
        layout = self.layout
        mark = self._style.decimal or "."
        if not self._style.decimal and (self.sheet.has_commas or self._style.doubt_points):
            mark = next(iter(self._shown)) if len(self._shown) == 1 else ""
        types: dict[int, Any] = dict.fromkeys(range(max([layout.columns[-1] + 1, *map(len, layout.rows[:2])])))
        for index in () if self._style.missing else layout.numeric:
            cells = [row[index] for row in layout.rows if index < len(row) and is_value(row[index])]
            if all(map(_WHOLE.fullmatch, cells)):
                types[index] = pl.Int64
            elif mark and all(map(_DECIMAL[mark].fullmatch, cells)):
                types[index] = pl.Float64
        return Wanted(range(layout.first_line, sys.maxsize), types, mark or None)

    def _tidy_parts(self, wanted: Wanted) -> Iterator[Part]:
        tidy = Tidier(self.layout, self._style)
        parts = self.sheet.parts(wanted)
        waiting = next(parts, None) or Part.of_rows([], len(wanted.types))
        for part in parts:
            yield tidy(waiting, is_last=False)
            waiting = part
        last = tidy(waiting, is_last=True)
        if (
            isinstance(self.sheet, TextSheet)
            and not self.sheet.ends_line
            and list(waiting.lines[-1:]) == list(last.lines[-1:]) != []
        ):
            if len(self.sheet.last_row()) < min(map(len, self.layout.rows[:-1]), default=0):
                raise cut_short()
            if self.sheet.is_large or self._is_part:
                tidy.skipped["unended"] = list(map(int, last.lines[-1:]))
        self._skipped = tidy.skipped
        yield last

    @cached_property
    def _parts(self) -> list[Part]:  # type: ignore[override]
        with naming(self.path):
            parts = list(self._tidy_parts(self._wanted))
            for chosen in (one for one in self.sheet.findings if one.code == "read_sheet" and not len(parts[0].lines)):
                raise DataError("The sheet '{name}' has no rows.", name=chosen.details["name"])
        return parts

    def _batch(self, parts: Sequence[Part], style: Style) -> _Batch:
        batch = _Batch(parts, self.names, style, self._has_lines)
        batch.whole = self
        batch.implicit = self.implicit
        batch.done = self.sheet.done
        return batch

    @cached_property
    def head(self) -> Table:
        if not self.sheet.is_large:
            self._parts  # noqa: B018 (read now, so that copies of the table share the rows)
            return self
        with naming(self.path):
            tidy = Tidier(self.layout, self._style)
            parts = self.sheet.parts(self._wanted._replace(lines=self._wanted.lines[:SEARCHED_LINES]))
            return self._batch([tidy(part, is_last=False) for part in parts], self._style)

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        if not self.sheet.is_large:
            yield from super().batches(wanted, as_text)
            return
        unused = set(self.layout.columns).difference(marker_columns(self.layout), map(self._position, wanted))
        types = {**self._wanted.types, **dict.fromkeys(unused, pl.Null), **dict.fromkeys(map(self._position, as_text))}
        parts: list[Part] = []
        style = self._style
        self._skipped = {}
        with naming(self.path):
            for part in self._tidy_parts(self._wanted._replace(types=types)):
                if sum(one.cells.height for one in parts) * max(len(wanted), part.cells.width // 2) >= BATCH_CELLS:
                    yield (batch := self._batch(parts, style))
                    # What one batch has shown of the dates holds for the next, which may not show it.
                    orders = (one["date_order"] for one in batch._decisions.values() if "date_order" in one)
                    style = replace(style, date_order=next(orders, style.date_order))
                    parts = []
                parts.append(part)
        yield self._batch(parts, style)

    def _spelt(self, name: str) -> pl.Series:
        """Fractions have lost their spelling, so the file is read again: for one column, and then for all."""
        position = self._position(name)
        if all(piece.dtype != pl.Float64 for piece in self._pieces(name)):
            return super()._spelt(name)
        if position not in self._spellings:
            read = self.layout.columns if self._spellings else [position]
            types = dict.fromkeys(self._wanted.types, pl.Null) | dict.fromkeys(read, pl.String)
            with naming(self.path):
                parts = list(self.sheet.parts(self._wanted._replace(types=types)))
            lines = np.concatenate([line_numbers(part.lines) for part in parts])
            rows = lines.searchsorted(np.concatenate([line_numbers(part.lines) for part in self._parts]))
            for index in read:
                self._spellings[index] = pl.concat(part.cells.to_series(index) for part in parts).gather(rows)
        return self._spellings[position]

    def _has_parsed_commas(self) -> bool:
        return self.sheet.separator is not None and self._wanted.decimal == ","

    def _numbers(self, name: str) -> pl.Series | None:
        return self.sheet.numbers(self._position(name), self._parts[0].lines)

    def columns(self, wanted: Sequence[str], as_text: frozenset[str] = frozenset()) -> dict[str, Column]:
        found = super().columns(wanted, as_text)
        if repeats := set.intersection(
            *(set(self.sheet.merged(self._position(name))) for name in wanted or self.names)
        ):
            # A row in which all these cells are merged with those above only says the same again.
            is_repeat = np.isin(self._parts[0].lines, list(repeats))
            return {name: replace(column, missing=column.absent() | is_repeat) for name, column in found.items()}
        return found

    def findings(self, used: Sequence[str]) -> list[Finding]:
        found = [*self.sheet.findings]
        if separator := _SEPARATORS.get(self.sheet.separator or ""):
            found.append(note("read_separator", name=separator))
        found += self.layout.findings
        if named := [name for name in used if name in self.layout.units]:
            found.append(note("units", columns=named, units=[self.layout.units[name] for name in named]))
        marked = dict(self._skipped)
        if self.sheet.separator is None and self._has_lines:
            merged = [line for name in used for line in self.sheet.merged(self._position(name))]
            marked["merged"] = np.intersect1d(merged, self._parts[0].lines).astype(int).tolist()
            marked["hidden"] = np.intersect1d(self.sheet.hidden, self._parts[0].lines).astype(int).tolist()
        for kind, lines in marked.items():
            if lines:
                shown = sorted(lines)[:MOST_NAMED] if self._has_lines else []
                code = f"read_{kind}" if kind in ("merged", "hidden", "unended") else "read_skipped"
                found.append(note(code, kind=kind, count=len(lines), lines=shown))
        return found + super().findings(used)


class _Batch(TextTable):
    whole: FileTable

    def _position(self, name: str) -> int:
        return self.whole._position(name)

    def _has_parsed_commas(self) -> bool:
        return self.whole._has_parsed_commas()

    def findings(self, used: Sequence[str]) -> list[Finding]:
        """The lines that were skipped are known only at the end, and so come with the last batch."""
        return [*self.whole.findings(used), *super().findings(used)]
