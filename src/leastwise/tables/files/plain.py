"""Text as programs write it: a header, then rows of plain numerals, times and labels, which polars can take whole."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.tables.files.layout import Layout, find_layout
from leastwise.tables.files.options import NO_READ_OPTIONS, ReadOptions
from leastwise.tables.files.parts import Part, Sheet, line_numbers
from leastwise.tables.files.separators import delimited, find_separator
from leastwise.tables.files.table import FileTable
from leastwise.tables.files.text import count_of, encoding_notes
from leastwise.tables.files.tidying import Tidier
from leastwise.tables.numbering import numbered
from leastwise.tables.table import Table
from leastwise.tables.vocabulary import ISO_TIME, MISSING_MARKS, is_text

_OPENING = re.compile(rb"(?:[^\r\n]{0,100000}\r?\n){3,9}")
_WHOLE, _DECIMAL = re.compile(r"-?[0-9]+"), re.compile(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
_BYTES_AT_ONCE = 1 << 18


def open_plain(content: bytes, encoding: str, options: ReadOptions, path: str | None) -> FileTable | None:
    """None at the first sign of anything else. Where it gives a table, the general reader would give the same."""
    is_unguided = replace(options, encoding=None, date_order=None, replicates=(), is_part=False) == NO_READ_OPTIONS
    opening = _OPENING.match(content) if is_unguided else None
    ends_line = content.endswith(b"\n")
    if not opening or any(sign in content for sign in b"\0\x1a\x1b") or (options.is_part and not ends_line):
        return None
    findings, start = encoding_notes(encoding), content.index(b"\n") + 1
    if findings and not content[start:].isascii():
        return None
    lines = re.split(r"\r?\n", opening[0].decode(encoding, "replace").lstrip("\ufeff"))[:-1]
    with suppress(DataError):
        if (separator := find_separator(lines)) not in ",\t" or any(f"{separator} " in line for line in lines[1:]):
            return None
        rows, numbers = delimited(lines, separator)
        sheet = Sheet(Part.of_rows(rows, numbers), findings, separator=separator, ends_line=ends_line)
        layout = find_layout(sheet.head, options, True)
        if len(rows) == len(lines) and (types := _types(rows, layout)):
            table = _PlainTable(sheet, layout, options, path)
            return table if table.take(content, types) else None
    return None


def _types(rows: list[list[str]], layout: Layout) -> list[Any] | None:
    """What the first rows suggest for each column."""
    width = len(layout.columns)
    if layout.first != 1 or layout.findings or any(len(row) != width for row in rows):
        return None
    if not all(map(is_text, layout.header[not layout.header[0] :])):
        return None
    types: list[Any] = [pl.String] * width
    for index in layout.numeric:
        cells = [row[index] for row in rows[1:] if row[index] not in MISSING_MARKS]
        if all(map(_DECIMAL.fullmatch, cells)):
            types[index] = pl.Int64 if all(map(_WHOLE.fullmatch, cells)) else pl.Float64
        elif not all(re.fullmatch(ISO_TIME, cell) for cell in cells):
            return None
    return types if types.count(pl.String) < width else None


def _has_padded_numbers(content: bytes) -> bool:
    """Whether a cell starts like 007 or +7, so that its number would not give back its spelling."""
    signs = np.frombuffer(content, np.uint8)
    for start in range(0, len(signs), _BYTES_AT_ONCE):
        some = signs[start : start + _BYTES_AT_ONCE + 2]
        before, first, second = some[:-2], some[1:-1], some[2:]
        is_padded = ((first == ord("0")) | (first == ord("+"))) & (second - ord("0") < 10)
        if (is_padded & (before <= ord(",")) & (before != ord(" ")) & (before != ord("+"))).any():
            return True
    return False


class _PlainTable(FileTable):
    def take(self, content: bytes, types: list[Any]) -> bool:
        """Whether all the rows are as the first ones promised, with one to a line."""
        self._content = content
        count = count_of(content, "\n") - content.endswith(b"\n")
        guarded = [pl.String if kind == pl.Int64 else kind for kind in types]
        types = guarded if types != guarded and _has_padded_numbers(content) else types
        attempts = [(types, None), (types, MISSING_MARKS), *[(guarded, MISSING_MARKS)] * (types != guarded)]
        for wanted, marks in attempts:
            with suppress(pl.exceptions.PolarsError):
                self._cells = self._read(wanted, marks)
                return self._cells.height == count and (marks is None or self._restore_marks())
        return False

    def _restore_marks(self) -> bool:
        """Text keeps its spelling. False if a row has nothing but marks, since it would pass for a blank line."""
        is_empty = self._cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
        self._cells = self._cells.with_columns(self._texts[one.name] for one in self._cells if one.dtype == pl.String)
        return not is_empty.any()

    def _read(self, types: list[Any], marks: list[str] | None) -> pl.DataFrame:
        content = self._content
        if self.sheet.findings:  # the header is not UTF-8
            content = content[content.index(b"\n") :]
        return pl.read_csv(
            content,
            has_header=False,
            skip_lines=1,
            separator=str(self.sheet.separator),
            quote_char='"' if b'"' in content else None,
            schema={str(index): kind for index, kind in enumerate(types)},
            null_values=marks,
        )

    @cached_property
    def _texts(self) -> pl.DataFrame:
        return self._read([pl.String] * self._cells.width, None)

    def tidy_parts(self, as_text: set[int], used: set[int] | None = None) -> Iterator[Part]:
        tidy = Tidier(self.layout, self._style)
        yield tidy(Part(self._cells, range(2, self._cells.height + 2)), True)
        self._skipped = tidy.skipped

    batches = Table.batches  # it is held whole, so it is its own one batch

    def _pieces(self, name: str, as_text: bool) -> list[pl.Series]:
        pieces = super()._pieces(name, False)
        if not as_text or pieces[0].dtype == pl.String:
            return pieces
        return [self._texts.to_series(self._position(name)).gather(line_numbers(self._parts[0].lines) - 2)]

    def _text_column(self, name: str) -> Column:
        """Whole numbers are spelt in only one way here, and are far quicker to tell apart than their texts."""
        values = self._pieces(name, False)[0]
        if values.dtype != pl.Int64 or values.has_nulls():
            return super()._text_column(name)
        codes, levels = numbered(values.to_numpy())
        return Column(name, "category", codes, None, tuple(map(str, levels.tolist())))
