"""Deciding what a column of text holds: numbers, times or categories."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Mask
from leastwise.base.columns import Column, number_label
from leastwise.base.errors import DataError
from leastwise.formula.tree import quote

MISSING_MARKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!"]
_DASHES = ["-", "--", "—", "–", "."]
# Cells that were surely meant as numbers or times, whether or not they can be read.
_NUMBER_LIKE = r"^[<>≤≥=~$€¥£]*\s*[-+−]?(\d[\d.,' ]*%?|\d*[.,]\d+\s*\D{1,8}|\d+[-/.:]\d+[-/.:]\d+.*|\d+:\d\d)$"
_TIME_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S%.f"]


def nulls(series: pl.Series) -> Mask | None:
    return series.is_null().to_numpy() if series.has_nulls() else None


def level_label(level: Any) -> str:
    return number_label(level) if isinstance(level, float | np.floating) else str(level)


def categories(name: str, series: pl.Series) -> Column:
    """An Enum keeps its order. Text is sorted: by value if it is all numbers."""
    if not isinstance(series.dtype, pl.Enum):
        levels = series.drop_nulls().unique().sort()
        values = levels.cast(pl.Float64, strict=False)
        series = series.cast(pl.Enum(levels if values.has_nulls() else levels.gather(values.arg_sort())))
    assert isinstance(series.dtype, pl.Enum)
    codes = series.to_physical().fill_null(0).to_numpy()
    return Column(name, "category", codes, nulls(series), tuple(series.dtype.categories))


def times(name: str, series: pl.Series) -> Column:
    if series.dtype == pl.Date:
        series = series.cast(pl.Datetime("ms"))
    dtype = series.dtype
    return Column(
        name,
        "time" if isinstance(dtype, pl.Datetime) else "duration",
        series.to_physical().fill_null(0).to_numpy(),
        nulls(series),
        ticks_per_second={"ms": 10**3, "us": 10**6, "ns": 10**9}[getattr(dtype, "time_unit", "ns")],
        zone=getattr(dtype, "time_zone", None),
    )


def from_frame(name: str, texts: pl.Series, as_text: bool, mixed: bool = False) -> Column:
    """A frame's text is taken as it stands if it is categories. `mixed` says that some cells were numbers."""
    column = None if as_text else _typed(name, _without_marks(texts.str.strip_chars()))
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


def from_file(name: str, texts: pl.Series, as_text: bool) -> Column:
    texts = _without_marks(texts.str.strip_chars())
    return (None if as_text else _typed(name, texts)) or categories(name, texts)


def _without_marks(texts: pl.Series) -> pl.Series:
    is_sign = (texts == "+").any()  # beside a plus, a minus is a result
    return texts.set(texts.is_in(MISSING_MARKS + ([] if is_sign else _DASHES)).fill_null(False), None)


def _typed(name: str, texts: pl.Series) -> Column | None:
    """None for categories. One number among the cells is enough to rule those out."""
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.is_finite().any() or not texts.count():
        whole = texts.cast(pl.Int64, strict=False)
        numbers = whole if whole.count() == numbers.count() > 0 else numbers
        return _with_unreadable(Column(name, "number", numbers.fill_null(0).to_numpy(), nulls(numbers)), texts)
    lowered = texts.str.to_lowercase()
    if lowered.is_in(["true", "false"]).all():
        return Column(name, "number", (lowered == "true").fill_null(False).to_numpy().view(np.uint8), nulls(texts))
    moments = _moments(texts)
    if moments.count():
        return _with_unreadable(times(name, moments), texts)
    if 2 * texts.str.contains(_NUMBER_LIKE).sum() > texts.count():
        return _with_unreadable(Column(name, "number", np.zeros(len(texts)), np.ones(len(texts), bool)), texts)
    return None


def _moments(texts: pl.Series) -> pl.Series:
    spaced = pl.first().str.replace("T", " ", literal=True)
    readings = [spaced.str.to_datetime(pattern, time_unit="us", strict=False) for pattern in _TIME_FORMATS]
    dated = texts.set(~texts.str.contains(r"^\d{4}-").fill_null(False), None)
    plain = dated.to_frame().select(pl.coalesce(readings)).to_series()
    return plain if plain.count() else dated.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)


def _with_unreadable(column: Column, texts: pl.Series) -> Column:
    if column.missing is None or column.missing.sum() == texts.null_count():
        return column
    return replace(column, unreadable=column.missing & texts.is_not_null().to_numpy(), spelling=texts.item)
