"""Numbers from text, in the many ways that people write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from leastwise.tables.vocabulary import NUMBER, UNIT

_LOOKALIKES = dict(zip("０１２３４５６７８９．，％＋－−–ｅＥ", "0123456789.,%+---eE", strict=True))
_RAISED = dict(zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True))
_END = r"(?:e[-+]?\d+)?$"
_OTHER = frozendict({".": ",", ",": "."})


def _grouped(mark: str) -> str:
    """A whole number whose thousands are set off by this mark; in India, then hundreds."""
    return rf"^[-+]?[1-9]\d{{0,2}}(?:(?:[{mark}]\d\d)*|(?:[{mark}]\d{{3}})*)[{mark}]\d{{3}}"


def _doubtful(mark: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"


@dataclass
class Numerals:
    """`values` is null where a cell is no number. `decisions` are what had to be taken as meant."""

    values: pl.Series
    decisions: dict[str, str] = field(default_factory=dict)


class Ambiguous(Exception):
    """The cell at an index could be read in two ways."""

    def __init__(self, kind: Literal["decimal", "percent", "date"], index: int) -> None:
        self.kind = kind
        self.index = index


def first_index(marked: pl.Series) -> int:
    return int(marked.fill_null(False).arg_max() or 0)


def bare(texts: pl.Series) -> pl.Series:
    """Digits, marks and an exponent alone, with any percent sign. Null where a cell is no number."""
    cell = pl.first()
    if not texts.str.contains(r"[^-+0-9.,%]").any():
        return texts
    cell = pl.when(cell.str.contains(f"^{NUMBER}$")).then(cell.str.replace_many(_LOOKALIKES))
    cell = (
        cell.str.replace(r"\s*[×x*]\s*10\^?|[dDE]", "e")
        .str.replace_many(_RAISED)
        .str.replace(r"^\((.*)\)$|^(.*)-$", "-$1$2")
    )
    cell = (
        cell.str.replace_all(r"['’\s](\d{3})", "$1")
        .str.replace_all(r"[$€¥£￥]\s?|\s[$€¥£]", "")
        .str.replace(r"\s%", "%")
    )
    return texts.to_frame().select(cell).to_series()


def evidence(cells: pl.Series) -> dict[str, int]:
    """For each mark, how many bare cells can be read only with it as the decimal mark."""
    cells = cells.str.strip_suffix("%")
    counts = {}
    for mark, other in _OTHER.items():
        is_shown = cells.str.contains(rf"^[-+]?\d*[{mark}]\d+{_END}") | cells.str.contains(
            rf"{_grouped(other)}(?:[{mark}]\d+)?$"
        )
        counts[mark] = int((is_shown & ~cells.str.contains(_doubtful(".,"))).sum())
    return counts


def firm_marks(cells: pl.Series) -> list[str]:
    """The decimal mark that bare cells show beyond doubt, if any. One slip of the finger is not enough."""
    shown = evidence(cells)
    is_plain = cells.str.contains(r"[.,]\d{3}[.,]").any()
    rivals = {
        mark: shown[other] + (0 if is_plain else cells.str.contains(_doubtful(other)).sum())
        for mark, other in _OTHER.items()
    }
    return [mark for mark in ".," if shown[mark] >= max(1, rivals[mark]) and shown[mark] > shown[_OTHER[mark]]]


def shared_unit(texts: pl.Series) -> str | None:
    """A unit that follows the number in every cell."""
    first = texts.drop_nulls().head(1).to_list()
    found = (
        re.fullmatch(rf"{NUMBER}\s?({UNIT})", first[0])
        if first and len(first[0]) < 80 and first[0][-1:] != "%"
        else None
    )
    return (
        found[1]
        if found and texts.str.contains(rf"^{NUMBER}\s?{re.escape(found[1]).replace(chr(92) + ' ', ' ')}$").all()
        else None
    )


def read_numerals(
    texts: pl.Series, decimal: str | None, elsewhere: Callable[[], set[str]], doubt_points: bool
) -> Numerals:
    """A cell such as 1,234 is read by `decimal`; or by what the column shows, or else what other columns show.

    A point is taken for the decimal mark unless something speaks against it, or `doubt_points` is set.
    """
    plain = texts.cast(pl.Float64, strict=False)
    if plain.null_count() == texts.null_count() and decimal != ",":
        pointed = texts.str.contains(".", literal=True)
        if decimal or not pointed.any() or (pointed & ~texts.str.contains(_doubtful("."))).any():
            return Numerals(_whole_if_possible(texts, plain))
    decisions = {}
    if unit := shared_unit(texts) if not plain.count() else None:
        texts = texts.str.strip_suffix(unit).str.strip_chars()
        decisions["unit"] = unit
    cells = bare(texts)
    is_percent = cells.str.ends_with("%")
    cells = cells.str.strip_suffix("%")
    shown = evidence(cells)
    marks = [decimal] if decimal else [mark for mark in ".," if shown[mark]]
    if not decimal and (doubtful := cells.str.contains(_doubtful(".,"))).any():
        marks = [_settle(cells, doubtful, shown, elsewhere, doubt_points)]
        marks += [other for other in _OTHER[marks[0]] if shown[other]]
    digits = pl.Series([None] * len(cells), dtype=pl.String) if marks else cells
    for mark in marks:
        ungrouped = cells
        if (is_grouped := cells.str.contains(rf"{_grouped(_OTHER[mark])}(?:[{mark}]\d*)?$")).any():
            ungrouped = cells.str.replace_all(_OTHER[mark], "", literal=True).zip_with(is_grouped, cells)
            decisions["thousands"] = _OTHER[mark]
        if mark == ",":
            if ungrouped.str.contains(",", literal=True).any():
                decisions["decimal"] = ","
            ungrouped = ungrouped.str.replace_many({",": ".", ".": "!"})
        digits = digits.fill_null(ungrouped.set(ungrouped.cast(pl.Float64, strict=False).is_null(), None))
    values = digits.cast(pl.Float64, strict=False)
    if is_percent.any():
        if (lacking := ~is_percent & (values != 0)).any():
            raise Ambiguous("percent", first_index(lacking))
        decisions["percent"] = "%"
        return Numerals((digits + "e-2").cast(pl.Float64, strict=False).fill_null(values / 100), decisions)
    return Numerals(
        _whole_if_possible(digits, values.fill_null(plain.set(plain.is_finite().fill_null(True), None))), decisions
    )


def _settle(
    cells: pl.Series, doubtful: pl.Series, shown: dict[str, int], elsewhere: Callable[[], set[str]], doubt_points: bool
) -> str:
    """The decimal mark for cells that do not show it themselves."""
    used = {mark: int(cells.filter(doubtful).str.contains(mark, literal=True).sum()) for mark in ".,"}
    own = [mark for mark in ".," if shown[mark]]
    if len(own) == 1 and firm_marks(cells):
        return own[0]
    others = elsewhere()
    if len(others) == 1 and set(own) <= others:
        return next(iter(others))
    is_lone_point = not used[","] and "," not in others and not (doubt_points and doubtful.sum() < cells.count())
    if is_lone_point and (not own or "." in own):
        return "."
    raise Ambiguous("decimal", first_index(doubtful))


def _whole_if_possible(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    whole = texts.cast(pl.Int64, strict=False)
    return whole if whole.count() == numbers.count() > 0 else numbers
