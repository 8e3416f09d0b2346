"""A sheet as a table, with its rows tidied: all at once, or in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from leastwise.base.records import Finding, note
from leastwise.tables.cells import Style, without_marks
from leastwise.tables.files.layout import Layout
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part, Sheet, is_text_type
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.files.tidying import Tidier
from leastwise.tables.numerals import bare, firm_marks
from leastwise.tables.origin import naming
from leastwise.tables.screening import MOST_NAMED
from leastwise.tables.table import BATCH_CELLS, Table

_SEPARATORS = {";": "semicolons", "；": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class FileTable(TextTable):
    """The rows are read when they are first needed."""

    def __init__(
        self, sheet: Sheet, layout: Layout, options: ReadOptions, path: str | None, has_lines: bool = True
    ) -> None:
        self.sheet, self.layout, self.path, self._has_lines, self._decisions = sheet, layout, path, has_lines, {}
        self._head = Part(sheet.head.cells.slice(layout.first), sheet.head.lines[layout.first :])
        # A workbook's numbers have no marks to misread, only those of its cells that are text.
        self._style = Style(
            options.decimal,
            options.date_order,
            options.missing,
            self._marks,
            sheet.separator in (";", "；"),
            sheet.separator is None,
        )
        twins = {
            f"{name}_{layout.names[: i + 1].count(name)}": i
            for i, name in enumerate(layout.names)
            if layout.names.count(name) > 1
        }
        self._twins = {name: index for name, index in twins.items() if name not in layout.names}
        self.names, self.implicit = (*layout.names, *self._twins), (*layout.unnamed, *self._twins)
        self._skipped: dict[str, list[int]] = {}
        self._as_text: set[int] = set()
        self.may_be_large = sheet.is_large

    def _position(self, name: str) -> int:
        return self._twins[name] if name in self._twins else self.names.index(name)

    @cached_property
    def _shown(self) -> set[str]:
        some = self._head.cells.head(5000)
        return {mark for index in self.layout.numeric for mark in firm_marks(bare(some.to_series(index)))}

    def _marks(self) -> set[str]:
        return self._shown

    @cached_property
    def _types(self) -> tuple[dict[int, Any], str]:
        """For the columns whose first cells are plain numbers, the type; and the decimal mark."""
        mark = self._style.decimal or ("," if self._marks() == {","} else ".")
        types: dict[int, Any] = {}
        for index in self.layout.numeric:
            texts = without_marks(self._head.cells.to_series(index), self._style.missing).drop_nulls()
            is_plain = texts.str.contains(rf"^[-+]?\d*[{mark}]?\d*([eE][-+]?\d+)?$").mean() or 0.0
            if is_plain > 0.99 and not texts.str.contains(r"^0\d+$").any():  # type: ignore[operator]
                types[index] = pl.Int64 if texts.str.contains(r"^-?\d{16,19}$").any() else pl.Float64
        for index in set(self.layout.columns).difference(self.layout.numeric):
            types[index] = pl.Categorical if self._head.cells.to_series(index).n_unique() < 100 else pl.String
        return types, mark

    def tidy_parts(self, as_text: set[int], used: set[int] | None = None) -> Iterator[Part]:
        """`as_text` and `used` have positions among the table's columns."""
        tidy, sheet = Tidier(self.layout, self._style), self.sheet
        waiting = self._head
        if sheet.rest:
            types, mark = self._types
            wanted = {
                index: kind
                for index, kind in types.items()
                if self.layout.columns.index(index) not in as_text or is_text_type(kind)
            }
            if used is not None:  # the first number and the first label show which rows are not data
                labels = [index for index in self.layout.columns if index not in self.layout.numeric]
                kept = {*self.layout.numeric[:1], *labels[:1], *(self.layout.columns[position] for position in used)}
                wanted |= dict.fromkeys(set(self.layout.columns) - kept, pl.Null)
            width = self.layout.width or max(self.layout.columns) + 1
            for part in sheet.rest(width, wanted, mark):
                yield tidy(waiting, False)
                waiting = part
        yield tidy(waiting, True)
        self._skipped = tidy.skipped

    def _batch(self, parts: Sequence[Part], style: Style) -> _Batch:
        batch = _Batch(parts, self.names, style, self._has_lines)
        batch.whole, batch.implicit, batch.done = self, self.implicit, self.sheet.done()
        return batch

    @cached_property
    def head(self) -> Table:
        if not self.sheet.rest:
            return self
        with naming(self.path):
            return self._batch([Tidier(self.layout, self._style)(self._head, False)], self._style)

    def batches(self, wanted: Sequence[str], as_text: frozenset[str]) -> Iterator[Table]:
        parts: list[Part] = []
        style, self._skipped = self._style, {}
        with naming(self.path):
            for part in self.tidy_parts({*map(self._position, as_text)}, {*map(self._position, wanted)}):
                if sum(one.cells.height for one in parts) * max(len(wanted), part.cells.width // 2) >= BATCH_CELLS:
                    yield (batch := self._batch(parts, style))
                    # What one batch has shown of the dates holds for the next, which may not show it.
                    orders = (one["date_order"] for one in batch._decisions.values() if "date_order" in one)
                    parts, style = [], replace(style, date_order=next(orders, style.date_order))
                parts.append(part)
        yield self._batch(parts, style)

    @cached_property
    def _parts(self) -> list[Part]:  # type: ignore[override]
        with naming(self.path):
            return list(self.tidy_parts(self._as_text))

    def expect_labels(self, name: str) -> None:
        if self.sheet.rest and self.names.count(name) == 1:
            self._as_text.add(self._position(name))

    def _pieces(self, name: str, as_text: bool) -> list[pl.Series]:
        if as_text and any(piece.dtype != pl.String for piece in super()._pieces(name, as_text)):
            self._as_text.add(self._position(name))
            del self._parts
        return super()._pieces(name, as_text)

    def findings(self, used: Sequence[str]) -> list[Finding]:
        separator, units = _SEPARATORS.get(self.sheet.separator or ""), self.layout.units
        skipped = [
            note("read_skipped", kind=kind, count=len(lines), lines=lines[:MOST_NAMED] * self._has_lines)
            for kind, lines in self._skipped.items()
        ]
        named = [name for name in used if name in units]
        found = [note("units", columns=named, units=[units[name] for name in named])] if named else []
        first = [note("read_separator", name=separator)] if separator else []
        return [*self.sheet.findings, *first, *self.layout.findings, *found, *skipped, *super().findings(used)]


class _Batch(TextTable):
    whole: FileTable

    def _position(self, name: str) -> int:
        return self.whole._position(name)

    def findings(self, used: Sequence[str]) -> list[Finding]:
        """The lines that were skipped are known only at the end, and so come with the last batch."""
        return [*self.whole.findings(used), *super().findings(used)]
