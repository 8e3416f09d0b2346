"""Deciding what a column of text holds: numbers, times or categories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Mask
from leastwise.base.columns import TICKS_PER_SECOND, Column, number_label
from leastwise.base.errors import DataError
from leastwise.formula.tree import quote
from leastwise.tables.dates import in_own_offsets, read_times
from leastwise.tables.numbering import numbered_texts, reordered
from leastwise.tables.numerals import Ambiguous, read_numerals
from leastwise.tables.vocabulary import DASHES, MISSING_MARKS, TIME, VALUE, is_label


@dataclass(frozen=True)
class Style:
    """What is known of how a table's cells are written. `elsewhere` gives the decimal marks that its columns show."""

    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    elsewhere: Callable[[], set[str]] = set
    doubt_points: bool = False


def nulls(series: pl.Series) -> Mask | None:
    return series.is_null().to_numpy() if series.has_nulls() else None


def level_label(level: Any) -> str:
    return number_label(level) if isinstance(level, float | np.floating) else str(level)


def level_order(levels: pl.Series) -> pl.Series:
    """The order that sorts text: by value if it is all numbers."""
    values = levels.cast(pl.Float64, strict=False)
    if values.has_nulls():
        return levels.arg_sort()
    return pl.DataFrame({"value": values, "text": levels}).select(pl.arg_sort_by("value", "text")).to_series()


def categories(name: str, series: pl.Series) -> Column:
    """An Enum keeps its order, and anything else is sorted."""
    if isinstance(series.dtype, pl.Enum):
        codes = series.to_physical().fill_null(0).to_numpy()
        return Column(name, "category", codes, nulls(series), tuple(series.dtype.categories.to_list()))
    codes, levels = numbered_texts(series)
    if not levels.has_nulls():
        order = level_order(levels).to_numpy()
        return Column(name, "category", reordered(codes, order), None, tuple(levels.gather(order).to_list()))
    present = levels.is_not_null()
    order = np.append(present.arg_true().gather(level_order(levels.drop_nulls())), (~present).arg_true())
    codes = reordered(codes, order)
    missing = series.is_null().to_numpy()
    codes[missing] = 0
    return Column(name, "category", codes, missing, tuple(levels.gather(order).drop_nulls().to_list()))


def as_labels(name: str, texts: pl.Series, missing: Sequence[str] = ()) -> Column | None:
    """The categories, if every cell is plainly one. This looks at each distinct cell only once."""
    if missing or not len(texts) or not is_label(texts[0] or ""):
        return None
    column = categories(name, texts)
    return column if all(map(is_label, column.levels)) else None


def times(name: str, series: pl.Series) -> Column:
    if series.dtype == pl.Date:
        series = series.cast(pl.Datetime("ms"))
    dtype = series.dtype
    return Column(
        name,
        "time" if isinstance(dtype, pl.Datetime) else "duration",
        series.to_physical().fill_null(0).to_numpy(),
        nulls(series),
        ticks_per_second=TICKS_PER_SECOND[getattr(dtype, "time_unit", "ns")],
        zone=getattr(dtype, "time_zone", None),
    )


def from_frame(name: str, texts: pl.Series, as_text: bool, mixed: bool = False) -> Column:
    """A frame's text is taken as it stands if it is categories. `mixed` says that some cells were numbers."""
    column = None
    if not as_text:
        if labels := as_labels(name, texts):
            return labels
        try:
            column = typed(name, without_marks(texts), Style(), {})
        except Ambiguous as doubt:
            raise DataError(
                "In row {row}, the column '{name}' has the text '{cell}', which can be read in two ways. Convert the "
                "column to numbers or times.",
                row=doubt.index + 1,
                name=name,
                cell=texts[doubt.index],
            ) from None
    if column is None:
        return categories(name, texts)
    if column.kind == "number" and column.values.dtype == np.int64 and not mixed and column.unreadable is None:
        raise DataError(
            "The column '{name}' holds whole numbers as text. Write C({spelt}) if they are categories; "
            "if not, convert the column to numbers.",
            name=name,
            spelt=quote(name),
        )
    return column


def without_marks(texts: pl.Series, more: Sequence[str] = ()) -> pl.Series:
    """Stripped, and null where a value is missing."""
    texts = texts.str.strip_chars()
    is_sign = (texts == "+").any()  # beside a plus, a minus is a result
    return texts.set(texts.is_in([*MISSING_MARKS, *more, *([] if is_sign else DASHES)]).fill_null(False), None)


def typed(name: str, texts: pl.Series, style: Style, decisions: dict[str, str]) -> Column | None:
    """None for categories. One number among the cells is enough to rule those out."""
    if not texts.count():
        return from_numbers(name, texts.cast(pl.Float64), texts)
    if not texts.str.contains(r"\d").any():
        lowered = texts.str.to_lowercase()
        return (
            from_numbers(name, (lowered == "true").cast(pl.UInt8), texts)
            if lowered.is_in(["true", "false"]).all()
            else None
        )
    some = texts.drop_nulls().head(200)
    if not some.cast(pl.Float64, strict=False).count() * 2 > len(some) and some.str.contains(
        f"^(?:{TIME})$"
    ).sum() * 2 >= len(some):
        moments, order = read_times(texts, style.date_order)
        decisions |= {"date_order": order} if order else {}
        return _with_unreadable(in_own_offsets(times(name, moments), texts), texts)
    numerals = read_numerals(texts, style.decimal, style.elsewhere, style.doubt_points)
    if numerals.values.is_finite().any() or 2 * texts.str.contains(VALUE).sum() > texts.count():
        decisions |= numerals.decisions
        return from_numbers(name, numerals.values, texts)
    return None


def from_numbers(name: str, numbers: pl.Series, texts: pl.Series) -> Column:
    return _with_unreadable(Column(name, "number", numbers.fill_null(0).to_numpy(), nulls(numbers)), texts)


def _with_unreadable(column: Column, texts: pl.Series) -> Column:
    if column.missing is None or column.missing.sum() == texts.null_count():
        return column
    return replace(column, unreadable=column.missing & texts.is_not_null().to_numpy(), spelling=texts.item)
