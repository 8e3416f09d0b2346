"""A sheet as a table: its rows tidied, and its columns typed when they are asked for."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.advice import reading
from leastwise.base.arrays import Ints
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.lazy import lazy
from leastwise.base.records import Finding, note
from leastwise.base.text import say
from leastwise.tables import cells
from leastwise.tables.cells import Style, without_marks
from leastwise.tables.files.layout import Layout
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part, Sheet, is_text_type, line_numbers
from leastwise.tables.files.tidying import Tidier
from leastwise.tables.numerals import Ambiguous, bare, firm_marks, first_index
from leastwise.tables.screening import MOST_NAMED
from leastwise.tables.series import from_polars, to_series
from leastwise.tables.table import Lines, Table

_SEPARATORS = {";": "semicolons", "；": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}


class TextTable(Table):
    """Parts whose columns are text, or numbers where every cell of the part was plainly one."""

    owned = True

    def __init__(self, parts: Sequence[Part], names: Sequence[str], style: Style, has_lines: bool = True) -> None:
        self._parts, self.names, self._style, self._has_lines = parts, tuple(names), style, has_lines
        self._decisions: dict[str, dict[str, str]] = {}

    @classmethod
    def typed_in(cls, rows: Sequence[dict[str, str]]) -> "TextTable":
        frame = pl.DataFrame(rows)
        return cls([Part(frame, range(frame.height))], frame.columns, Style("."), has_lines=False)

    @lazy
    def length(self) -> int:
        return sum(part.cells.height for part in self._parts)

    @lazy
    def lines(self) -> Lines | None:
        if not self._has_lines:
            return None
        first, last = (
            (int(part.lines[end]) for end, part in ((0, self._filled[0]), (-1, self._filled[-1])))
            if self.length
            else (0, -1)
        )
        if last - first + 1 == self.length and not self._is_stacked:
            return range(first, last + 1)
        return np.concatenate([line_numbers(part.lines) for part in self._parts])

    @property
    def _filled(self) -> list[Part]:
        return [part for part in self._parts if part.cells.height]

    _is_stacked = False

    def _position(self, name: str) -> int:
        return self.names.index(name)

    def _pieces(self, name: str, as_text: bool) -> list[pl.Series]:
        pieces = [part.cells.to_series(self._position(name)) for part in self._parts]
        return [piece.cast(pl.String) if piece.dtype == pl.Categorical else piece for piece in pieces]

    def spelt(self, name: str) -> pl.Series:
        return pl.concat([piece.cast(pl.String) for piece in self._pieces(name, True)]).str.strip_chars().alias(name)

    def original(self, name: str) -> pl.Series:
        """Numbers become numbers again, unless that would change how a label reads."""
        texts = self.spelt(name).replace("", None)
        try:
            column = self.column(name)
        except DataError:
            return texts
        is_label = texts.str.contains(r"^[+0]\d|^\d{16}|[^-−\d.,eE]|^\d+[eE]\d+$").any()
        if column.kind != "number" or column.unreadable is not None or is_label or self._style.missing:
            return texts
        return to_series(column)

    def keys_among(self, names: Sequence[str]) -> frozenset[str]:
        def is_key(name: str) -> bool:
            texts = without_marks(self._pieces(name, False)[0]).drop_nulls()
            return bool(
                texts.str.starts_with("0").any()
                and texts.str.contains(r"^0\d+$").any()
                and texts.str.contains(r"^\d+$").all()
                and texts.n_unique() < len(texts)
            )

        keys = frozenset(filter(is_key, names))
        self._decisions |= {name: {"keys": ""} for name in keys}
        return keys

    def column(self, name: str, as_text: bool = False) -> Column:
        pieces, decisions = self._pieces(name, as_text), self._decisions.setdefault(name, {})
        texts = without_marks(pl.concat([piece for piece in pieces if piece.dtype == pl.String]), self._style.missing)
        # Where the rows that came as text stand among all.
        places = (
            None
            if len(texts) == self.length
            else np.flatnonzero(np.repeat([p.dtype == pl.String for p in pieces], [len(p) for p in pieces]))
        )
        try:
            column = None if as_text else cells.typed(name, texts, self._style, decisions)
        except Ambiguous as doubt:
            raise _ambiguous(
                doubt.kind,
                self.place(doubt.index if places is None else int(places[doubt.index])),
                name,
                texts[doubt.index],
            ) from None
        if column is None:
            if (is_garbled := texts.str.contains("\ufffd", literal=True)).any():
                raise DataError(
                    "In {place}, the column '{name}' has characters that cannot be decoded. Give {how}.",
                    place=self.place(first_index(is_garbled)),
                    name=name,
                    how=reading("encoding", "NAME"),
                )
            return cells.categories(name, texts)
        return column if places is None else _merged(column, texts, pieces, places)

    def unreadable_advice(self, cell: str) -> str:
        return say("To leave such rows out, which can bias the fit, give {how}.", how=reading("missing", [cell]))

    def findings(self, used: Sequence[str]) -> list[Finding]:
        groups: dict[tuple[str, str], list[str]] = {}
        for name in used:
            for decision in self._decisions.get(name, {}).items():
                groups.setdefault(decision, []).append(name)
        found = [
            note("read_cells", kind=kind, value=value, columns=columns) for (kind, value), columns in groups.items()
        ]
        return found + [note("read_as_missing", marks=self._style.missing)] * bool(self._style.missing)


def _merged(column: Column, texts: pl.Series, pieces: Sequence[pl.Series], places: Ints) -> Column:
    """The column that the text made, with the parts that came as numbers put in between."""
    kind = next(piece.dtype for piece in pieces if piece.dtype != pl.String)
    kind = kind if column.values.dtype.kind == "i" else pl.Float64()
    own, done, chunks = to_series(column).cast(kind), 0, []
    for piece in pieces:
        chunks.append(own.slice(done, len(piece)) if piece.dtype == pl.String else piece.cast(kind))
        done += len(piece) * (piece.dtype == pl.String)
    merged = from_polars(column.name, pl.concat(chunks, rechunk=False))
    if column.unreadable is None:
        return merged
    unreadable = np.zeros(len(merged), bool)
    unreadable[places] = column.unreadable
    spellings = dict(zip(places[column.unreadable].tolist(), texts.filter(column.unreadable), strict=True))
    return replace(merged, unreadable=unreadable, spelling=spellings.__getitem__)


def _ambiguous(kind: str, place: str, name: str, cell: str) -> DataError:
    if kind == "decimal":
        why = say(
            "its mark could be for decimals or for thousands. Give {one} or {other}.",
            one=reading("decimal", "point"),
            other=reading("decimal", "comma"),
        )
    elif kind == "date":
        why = say(
            "the day or the month could come first. Give {one} or {other}.",
            one=reading("date_order", "dmy"),
            other=reading("date_order", "mdy"),
        )
    else:
        why = say("other cells have a percent sign, and it has none. Write them all alike.")
    return DataError(
        "In {place}, the column '{name}' has '{cell}', which is ambiguous: {why}",
        place=place,
        name=name,
        cell=cell,
        why=why,
    )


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

    def _position(self, name: str) -> int:
        return self._twins[name] if name in self._twins else self.names.index(name)

    @lazy
    def _shown(self) -> set[str]:
        some = self._head.cells.head(5000)
        return {mark for index in self.layout.numeric for mark in firm_marks(bare(some.to_series(index)))}

    def _marks(self) -> set[str]:
        return self._shown

    @lazy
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

    def tidy_parts(self, as_text: set[int]) -> Iterator[Part]:
        """`as_text` has positions among the table's columns."""
        tidy, sheet = Tidier(self.layout, self._style), self.sheet
        waiting = self._head
        if sheet.rest:
            types, mark = self._types
            wanted = {
                index: kind
                for index, kind in types.items()
                if self.layout.columns.index(index) not in as_text or is_text_type(kind)
            }
            width = self.layout.width or max(self.layout.columns) + 1
            for part in sheet.rest(width, wanted, mark):
                yield tidy(waiting, False)
                waiting = part
        yield tidy(waiting, True)
        self._skipped = tidy.skipped

    @lazy
    def _parts(self) -> list[Part]:  # type: ignore[override]
        with naming(self.path):
            return list(self.tidy_parts(self._as_text))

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


@contextmanager
def naming(path: str | None) -> Iterator[None]:
    """Errors in reading say which file it was."""
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError, DataError) as error:
        reason = (
            error.message
            if isinstance(error, DataError)
            else f"{getattr(error, 'strerror', None) or str(error).splitlines()[0]}."
        )
        raise DataError("Cannot read {path}. {reason}", path=path or say("standard input"), reason=reason) from None
