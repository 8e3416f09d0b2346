"""A block of text as rows: by polars wherever each line is plainly one row, and otherwise line by line."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array
from leastwise.base.errors import DataError
from leastwise.tables.files.parts import Part, Wanted, line_numbers, require_size
from leastwise.tables.files.separators import Cutter
from leastwise.tables.table import Lines
from leastwise.tables.vocabulary import MISSING_MARKS

_TAIL_BYTES = 1 << 13  # where totals and notes stand
_CACHED_BYTES = 1 << 18  # so many are compared at a time
_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # as output copied from a terminal has
_GROUPED_BY_POINT = re.compile(rb"\.\d{3}(?!\d)")


class BlockReader:
    """A column comes as numbers only where its text would give the same; whole numbers give back that text."""

    def __init__(self, cutter: Cutter, encoding: str, wanted: Wanted, size: int) -> None:
        self._cutter = cutter
        self._encoding = encoding
        self._types = dict(wanted.types)
        self._decimal = wanted.decimal
        self._size = size
        self._width = len(wanted.types)
        self._has_marks = False  # looking for them is slow, so it waits until one has been seen

    def read(self, item: tuple[bytes, range, int]) -> tuple[list[Part], int]:
        block, lines, end = item
        require_text(block, lines.start)
        kept: Lines = lines
        if len(lines) * (self._width + 2) > len(block):  # too few bytes for full rows: leave out the blank lines
            blank = b" \t\r" + self._cutter.separator.encode("ascii", "ignore")
            kept = lines.start + np.flatnonzero(_line_lengths(block, blank))
            block = re.sub(b"\n[\n%b]*\n" % re.escape(blank), b"\n", b"\n" + block.removesuffix(b"\n") + b"\n")[1:]
            require_size(self._width, len(kept), len(block))
        if not len(kept):
            return [], end
        if part := self._typed(block, kept):
            return [part], end
        cut = block.rfind(b"\n", 0, -_TAIL_BYTES) + 1
        if end == self._size and cut > _TAIL_BYTES and block.count(b'"', cut) % 2 == 0:
            count = count_of(block[:cut], "\n")
            if part := self._typed(block[:cut], kept[:count]):
                return [part, self._as_text(block[cut:], kept[count:])], end
        return [self._as_text(block, kept)], end

    def _typed(self, block: bytes, lines: Lines) -> Part | None:
        types = self._types
        decimal = self._decimal
        # With a decimal comma polars would take a point for one too, where it may stand for thousands.
        if not any(types.values()) or (decimal == "," and b"." in block and _GROUPED_BY_POINT.search(block)):
            return None
        guarded = {index: pl.String if kind == pl.Int64 else kind for index, kind in types.items()}
        if guarded != types and _has_padded_numbers(block, self._cutter.separator):
            types = dict(guarded)
        attempts = [(types, False), (types, True), (guarded, True)][1 if self._has_marks else 0 :]
        for tried, with_marks in attempts[: None if guarded != types else -1]:
            if (cells := self._by_polars(block, len(lines), tried, with_marks)) is not None:
                self._has_marks = with_marks
                if tried is guarded and decimal:  # whole numbers at the top may have fractions below
                    self._types = self._types | {
                        index: pl.Float64
                        for index, kind in types.items()
                        if kind == pl.Int64 and cells[:, index].str.contains(decimal, literal=True).any()
                    }
                return _without_blank_lines(Part(cells, lines), block)
        return None

    def _as_text(self, block: bytes, lines: Lines) -> Part:
        cells = self._by_polars(block, len(lines), {}, False)
        if cells is not None:
            return Part(cells, lines)
        texts = decoded_lines(block, self._encoding, int(lines[0]))
        if self._cutter.aligned:
            return Part(self._cutter.aligned.frame(texts, self._width), lines)
        rows = list(self._cutter.rows(texts, int(lines[0])))
        cells, counted = Part.of_rows(rows, self._width)
        return Part(cells, line_numbers(lines)[line_numbers(counted) - lines[0]])

    def _by_polars(self, block: bytes, count: int, types: Mapping[int, Any], with_marks: bool) -> pl.DataFrame | None:
        """None unless it gives `count` rows, none of them too long, with cells of these types."""
        separator = self._cutter.separator
        has_quotes = b'"' in block
        is_foreign = self._encoding != "utf-8" and not block.isascii()
        if separator not in ",;\t|\x1f" or b"\x1b" in block or (has_quotes and f'{separator} "'.encode() in block):
            return None
        # Decoding only the distinct texts is far quicker. It is safe unless the separator can be half of a character.
        is_deferred = is_foreign and separator != "|"
        content = (
            block.decode("latin-1" if is_deferred else self._encoding, "replace").encode() if is_foreign else block
        )
        used = [index for index in range(self._width) if types.get(index) != pl.Null]
        # Left to skip columns, polars would not notice a line with too many cells.
        can_skip = len(used) < self._width and count_of(block, separator) == (self._width - 1) * count
        schema = {str(index): pl.String for index in range(self._width)}
        schema |= {str(index): types.get(index) or pl.String for index in used}
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                content,
                has_header=False,
                separator=separator,
                quote_char='"' if has_quotes else None,
                schema=schema,
                columns=used if can_skip else None,
                null_values=[*MISSING_MARKS, "-"] if with_marks else None,
                decimal_comma=self._decimal == "," != separator,
                encoding="utf8" if types else "utf8-lossy",
            )
            if cells.height != count:
                return None
            if is_deferred:
                cells = pl.DataFrame([self._decoded(column) for column in cells])
            if with_marks and (labels := [one.name for one in cells if one.dtype == pl.String and one.has_nulls()]):
                spelt = self._by_polars(block, count, {i: pl.Null for i in range(self._width) if i not in used}, False)
                cells = cells if spelt is None else cells.with_columns(spelt[labels])
            if can_skip:
                cells = cells.select(cells.get_column(name, default=pl.lit(None).alias(name)) for name in schema)
            return cells
        return None

    def _decoded(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column
        distinct = column.unique()
        old = distinct.filter(distinct.str.contains(r"[^\x00-\x7f]"))
        new = [text.encode("latin-1").decode(self._encoding, "replace") for text in old]
        return column.replace(old, new) if new else column


def require_text(block: bytes, first_line: int) -> None:
    """A disk or a copy that fails leaves zero bytes in place of rows, and splices the two at its ends."""
    if 0 <= (place := block.find(b"\0")) < len(block) - 1:  # a last one is how some programs end a text
        line = first_line + block.count(b"\n", 0, place)
        raise DataError("It is damaged, or is not text: line {line} holds zero bytes.", line=line)


def decoded_lines(block: bytes, encoding: str, first_line: int) -> list[str]:
    """A byte that makes no sense matters only if it is in a column that is used."""
    require_text(block, first_line)
    text = _COLOURS.sub("", block.decode(encoding, "replace").lstrip("\ufeff"))
    if "\r" in text:
        text = re.sub(r"\r+(?=\n|\Z)", "", text.replace("\r\n", "\n")).replace("\r", " ")
    return text.removesuffix("\n").rstrip("\0\x1a").split("\n") if block else []


def count_of(block: bytes, character: str) -> int:
    signs = np.frombuffer(block, np.uint8)
    starts = range(0, len(signs), _CACHED_BYTES)
    return sum(int(np.count_nonzero(signs[start : start + _CACHED_BYTES] == ord(character))) for start in starts)


def _line_lengths(block: bytes, uncounted: bytes = b"\r") -> Array:
    signs = np.frombuffer(block.removesuffix(b"\n").translate(None, uncounted) + b"\n", np.uint8)
    return np.diff(np.flatnonzero(signs == ord("\n")).astype(np.int32), prepend=np.int32(-1)) - 1


def _without_blank_lines(part: Part, block: bytes) -> Part:
    """A row of marks for missing values is all null too, but is longer than its separators."""
    if not all(column.has_nulls() for column in part.cells):
        return part
    is_null = part.cells.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
    return part.only(~is_null | (_line_lengths(block) >= part.cells.width)) if is_null.any() else part


def _has_padded_numbers(block: bytes, separator: str) -> bool:
    """Whether a cell starts like 007 or +7, so that its number would not give back its spelling."""
    signs = np.frombuffer(block, np.uint8)
    for start in range(0, len(signs), _CACHED_BYTES):
        some = signs[start : start + _CACHED_BYTES + 2]
        is_padded = ((some[1:-1] == ord("0")) | (some[1:-1] == ord("+"))) & (some[2:] - ord("0") < 10)
        before = some[:-2]
        if (is_padded & ((before == ord(separator[0]) % 256) | (before == ord("\n")) | (before == ord('"')))).any():
            return True
    return re.match(rb"[0+]\d", block) is not None
