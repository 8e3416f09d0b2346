"""Parts of a sheet as a table, whose columns are typed when they are asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from leastwise.base.advice import reading
from leastwise.base.arrays import Ints
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.records import Finding, note
from leastwise.base.text import say
from leastwise.tables import cells
from leastwise.tables.cells import Style, without_marks
from leastwise.tables.files.parts import Part, line_numbers
from leastwise.tables.numbering import numbered
from leastwise.tables.numerals import Ambiguous, first_index
from leastwise.tables.series import from_polars, to_series
from leastwise.tables.table import Lines, Table
from leastwise.tables.vocabulary import UNCALCULATED, is_label


class TextTable(Table):
    """Parts whose columns are text, or numbers where every cell of the part was plainly one."""

    owned = True
    _is_stacked = False

    def __init__(self, parts: Sequence[Part], names: Sequence[str], style: Style, has_lines: bool = True) -> None:
        self._parts = parts
        self.names = tuple(names)
        self._style = style
        self._has_lines = has_lines
        self._decisions: dict[str, dict[str, str]] = {}

    @classmethod
    def typed_in(cls, rows: Sequence[dict[str, str]]) -> TextTable:
        frame = pl.DataFrame(rows)
        return cls([Part(frame, range(frame.height))], frame.columns, Style("."), has_lines=False)

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        return sum(part.cells.height for part in self._parts)

    @cached_property
    def lines(self) -> Lines | None:  # type: ignore[override]
        if not self._has_lines:
            return None
        lines = [part.lines for part in self._parts if part.cells.height]
        if lines and lines[-1][-1] - lines[0][0] + 1 == self.length and not self._is_stacked:
            return range(int(lines[0][0]), int(lines[-1][-1]) + 1)
        return np.concatenate([line_numbers(part.lines) for part in self._parts])

    def _position(self, name: str) -> int:
        return self.names.index(name)

    def _pieces(self, name: str) -> list[pl.Series]:
        return [part.cells.to_series(self._position(name)) for part in self._parts]

    def _spelt(self, name: str) -> pl.Series:
        return pl.concat([piece.cast(pl.String) for piece in self._pieces(name)])

    def _has_parsed_commas(self) -> bool:
        """Whether the parts that came as fractions had a decimal comma."""
        return False

    def _numbers(self, name: str) -> pl.Series | None:
        """The cells that a workbook holds as numbers; null for its others."""
        return None

    def _text_column(self, name: str) -> Column:
        """Each distinct cell is tidied once."""
        pieces = self._pieces(name)
        if all(piece.dtype == pl.Int64 and not piece.has_nulls() for piece in pieces) and self.length:
            codes, levels = numbered(pl.concat(pieces).to_numpy())  # far quicker than telling their texts apart
            return Column(name, "category", codes, None, tuple(map(str, levels.tolist())))
        raw = cells.categories(name, self._spelt(name))
        if len(raw.levels) < 2000 and all(is_label(level) for level in raw.levels) and not self._style.missing:
            return raw
        texts = without_marks(pl.Series([*raw.levels, None], dtype=pl.String), self._style.missing)
        tidy = self._categories(name, texts, raw)
        return tidy.only(raw.values if raw.missing is None else np.where(raw.missing, -1, raw.values))

    def _categories(self, name: str, texts: pl.Series, raw: Column | None = None) -> Column:
        if (is_garbled := texts.str.contains("\ufffd", literal=True)).any():
            first = first_index(is_garbled)
            raise DataError(
                "In {place}, the column '{name}' has characters that cannot be decoded. Give {how}.",
                place=self.place(first if raw is None else int(np.argmax(raw.values == first))),
                name=name,
                how=reading("encoding", "NAME"),
            )
        return cells.categories(name, texts)

    def spelt(self, name: str) -> pl.Series:
        return self._spelt(name).str.strip_chars().alias(name)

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
            pieces = [piece for piece in self._pieces(name) if piece.dtype == pl.String]
            if not pieces or is_label(pieces[0].first() or ""):  # type: ignore[arg-type]
                return False
            texts = without_marks(pl.concat(pieces)).drop_nulls()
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
        pieces = self._pieces(name)
        numbers = self._numbers(name)
        if numbers is not None and (is_lacking := pieces[0] == UNCALCULATED).any():
            raise DataError(
                "In {place}, the column '{name}' has a formula that was never calculated. Open the workbook in a "
                "spreadsheet program, recalculate it, and save it.",
                place=self.place(first_index(is_lacking)),
                name=name,
            )
        if as_text:
            return self._text_column(name)
        if numbers is not None and numbers.count():
            pieces = _by_type(without_marks(pieces[0], self._style.missing), numbers)
        return self._typed(name, pieces)

    def _typed(self, name: str, pieces: Sequence[pl.Series]) -> Column:
        decisions = self._decisions.setdefault(name, {})
        if self._has_parsed_commas() and any(piece.dtype == pl.Float64 for piece in pieces):
            decisions["decimal"] = ","
        if len(kinds := {piece.dtype for piece in pieces}) == 1 and pl.String not in kinds and self.length:
            return from_polars(name, pl.concat(pieces, rechunk=self.start is not None))
        texts = pl.concat([pl.Series(dtype=pl.String), *(piece for piece in pieces if piece.dtype == pl.String)])
        is_text = len(texts) == self.length
        if is_text and (labels := cells.as_labels(name, texts, self._style.missing)):
            return labels
        texts = without_marks(texts, self._style.missing)
        places = np.flatnonzero(np.repeat([one.dtype == pl.String for one in pieces], list(map(len, pieces))))
        try:
            column = cells.typed(name, texts, self._style, decisions)
        except Ambiguous as doubt:
            raise _ambiguous(doubt.kind, self.place(int(places[doubt.index])), name, texts[doubt.index]) from None
        if is_text:
            return column or self._categories(name, texts)
        if column is not None and column.kind != "number":  # then it is the numbers that are out of place
            return self._typed(name, [self._spelt(name)])
        return _merged(
            column or cells.from_numbers(name, texts.clear(len(texts)).cast(pl.Float64), texts), texts, pieces, places
        )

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
        return [*found, note("read_as_missing", marks=self._style.missing)] if self._style.missing else found


def _by_type(texts: pl.Series, numbers: pl.Series) -> list[pl.Series]:
    """A workbook's column, cut into runs of text and runs of numbers."""
    numbers = numbers.set(texts.is_null(), None)
    whole = texts.set(numbers.is_null(), None).cast(pl.Int64, strict=False)
    numbers = whole if whole.count() == numbers.count() and (whole == numbers).all() else numbers
    is_text = (numbers.is_null() & texts.is_not_null()).to_numpy()
    cuts = [0, *(np.flatnonzero(np.diff(is_text)) + 1).tolist(), len(texts)]
    return [(texts if is_text[start] else numbers)[start:stop] for start, stop in pairwise(cuts)]


def _merged(column: Column, texts: pl.Series, pieces: Sequence[pl.Series], places: Ints) -> Column:
    """The column that the text made, with the parts that came as numbers put in between."""
    is_whole = (column.values.dtype.kind == "i" or not texts.count()) and all(one.dtype != pl.Float64 for one in pieces)
    kind = pl.Int64 if is_whole else pl.Float64
    own = to_series(column).cast(kind)
    chunks = []
    for piece in pieces:
        chunks.append(own.head(len(piece)) if piece.dtype == pl.String else piece.cast(kind))
        own = own.slice(len(piece)) if piece.dtype == pl.String else own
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
