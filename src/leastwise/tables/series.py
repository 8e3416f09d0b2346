"""One column from NumPy, pandas, polars, Arrow or a list, copied only where its type demands it."""

import sys
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Mask
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.tables import cells

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MOST_CONVERTED = 1 << 18


class _Pieces:
    """A polars series in several chunks or with nulls, turned into NumPy a slice at a time."""

    def __init__(self, series: pl.Series) -> None:
        self._series = series
        self._views = [] if series.has_nulls() else [chunk.to_numpy() for chunk in series.get_chunks()]
        self._starts = [*accumulate(map(len, self._views), initial=0)]
        self.dtype = (self._views[0] if self._views else series.clear().to_numpy()).dtype

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, rows: Any) -> Array:
        if not (self._views and isinstance(rows, slice)):
            part = self._series[rows]
            return (part.fill_null(0) if part.has_nulls() else part).to_numpy()
        (start, stop, step), starts = rows.indices(len(self)), self._starts
        parts = [
            self._views[i][max(start - starts[i], (start - starts[i]) % step) : stop - starts[i] : step]
            for i in range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
        ]
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, self.dtype), *parts])


def is_pandas(value: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, name) for name in classes))


def to_column(name: str, values: Any, as_text: bool = False) -> Column:
    if type(values) is np.ndarray:
        return _from_numpy(name, values, as_text)
    if isinstance(values, pl.Series):
        return from_polars(name, values, as_text)
    if is_pandas(values, "Series", "Index", "Categorical"):
        return _from_pandas(name, values, as_text)
    if isinstance(values, np.ma.MaskedArray):
        column = _from_numpy(name, np.asarray(values.data), as_text)
        return replace(column, missing=np.ma.getmaskarray(values).ravel() | column.absent())
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return from_polars(name, pl.Series(values), as_text)
    if isinstance(values, set | frozenset | dict | str) or not hasattr(values, "__len__"):
        raise DataError("'{name}' must be a list or an array of values, not {kind}.", name=name, kind=_kind(values))
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError("'{name}' must be a list or an array of values, not {kind}.", name=name, kind="lists") from None
    return _from_numpy(name, np.array(values, dtype=object) if array.dtype.kind in "US" else array, as_text)


def _kind(value: object) -> str:
    return type(value).__name__


def _from_numpy(name: str, values: Array, as_text: bool) -> Column:
    if values.ndim != 1:
        if values.ndim != 2 or values.shape[1] != 1:
            raise DataError("'{name}' must be one column, but has the shape {shape}.", name=name, shape=values.shape)
        values = values[:, 0]
    kind = values.dtype.kind
    if kind in "fi":
        return Column(name, "number", values)
    if kind == "b":
        return Column(name, "number", values.view(np.uint8))
    if kind == "u":
        fits = values.dtype == np.uint64 and values.max(initial=0) < 2**63
        return Column(name, "number", values.view(np.int64) if fits else values)
    if kind in "mM":
        unit = np.datetime_data(values.dtype)[0]
        ticks = values if unit in _TICKS_PER_SECOND else values.astype(f"{kind}8[s]")
        return Column(
            name,
            "time" if kind == "M" else "duration",
            ticks.view(np.int64),
            _any(np.isnat(ticks)),
            ticks_per_second=_TICKS_PER_SECOND.get(unit, 1),
        )
    if kind in "OUST":
        return _from_objects(name, (values.astype(str) if kind == "S" else values).tolist(), as_text)
    raise _unusable(name, values.dtype)


def _from_objects(name: str, items: list[Any], as_text: bool) -> Column:
    blank = ("NoneType", "NAType", "NaTType")
    items = [None if _kind(item) in blank or item != item else item for item in map(_plain, items)]
    kinds = {_kind(item) for item in items} - {"NoneType"}
    if "str" in kinds:
        texts = pl.Series([item if item is None else str(item) for item in items], dtype=pl.String)
        return cells.from_frame(name, texts, as_text, mixed=len(kinds) > 1)
    if not kinds <= {"int", "bool"} and kinds <= {"int", "bool", "float", "Decimal", "Fraction"}:
        return Column(name, "number", np.array([np.nan if item is None else float(item) for item in items]))
    try:
        return from_polars(name, pl.Series(items), as_text)
    except TypeError, OverflowError, pl.exceptions.PolarsError:
        raise _unusable(name, ", ".join(sorted(kinds))) from None


def _plain(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return item.tolist()
    return item.item() if isinstance(item, np.number | np.bool_ | np.str_) else item


def _from_pandas(name: str, values: Any, as_text: bool) -> Column:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(name, values.to_numpy(), as_text)
    array = getattr(values, "array", values)
    if dtype.name == "category":
        levels = tuple(cells.level_label(level) for level in dtype.categories)
        return Column(name, "category", array.codes, _any(array.codes < 0), levels)
    if zone := getattr(dtype, "tz", None):
        column = _from_numpy(name, array.tz_convert(None).to_numpy(), as_text)
        return replace(column, zone=getattr(zone, "key", "UTC"))
    if hasattr(array, "_pa_array"):
        return from_polars(name, pl.Series(array.__arrow_array__()), as_text)
    if dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):
        column = _from_numpy(name, array.to_numpy(dtype.numpy_dtype, na_value=0), as_text)
        return replace(column, missing=_any(array.isna()))
    return _from_numpy(name, np.asarray(array), as_text)


def from_polars(name: str, series: pl.Series, as_text: bool = False) -> Column:
    dtype = series.dtype
    if dtype == pl.Float64 and series.n_chunks() == 1 and not series.has_nulls():
        return Column(name, "number", series.to_numpy())
    if dtype == pl.String:
        return cells.from_frame(name, series, as_text)
    if isinstance(dtype, pl.Enum | pl.Categorical):
        return cells.categories(name, series)
    if dtype.is_temporal():
        return cells.times(name, series)
    if dtype == pl.Boolean:
        series = series.cast(pl.UInt8)
    elif dtype.is_integer() and dtype in (pl.UInt64, pl.Int128, pl.UInt128):
        narrow = series.cast(pl.Int64, strict=False)
        series = narrow if narrow.null_count() == series.null_count() else series.cast(pl.Float64)
    elif dtype.is_decimal() or dtype == pl.Null:
        series = series.cast(pl.Float64)
    elif not dtype.is_numeric():
        raise _unusable(name, dtype)
    if series.n_chunks() == 1 and not series.has_nulls():
        return Column(name, "number", series.to_numpy())
    if series.dtype.is_float() and series.has_nulls() and len(series) <= _MOST_CONVERTED:
        return Column(name, "number", values := series.to_numpy(), np.isnan(values))
    return Column(name, "number", _Pieces(series), cells.nulls(series))


def _any(mask: Mask) -> Mask | None:
    return mask if mask.any() else None


def _unusable(name: str, kind: object) -> DataError:
    return DataError("The column '{name}' holds {kind}, not numbers, categories or times.", name=name, kind=str(kind))


def to_series(column: Column) -> pl.Series:
    values = pl.Series(column.name, np.array(column.values[:]))
    if column.kind == "category":
        values = pl.Series(column.name, column.levels or [""]).gather(values.clip(0))
    elif column.kind != "number":
        unit: Any = {10**3: "ms", 10**6: "us", 10**9: "ns"}.get(column.ticks_per_second, "ms")
        values = values * (1000 if column.ticks_per_second == 1 else 1)
        values = values.cast(pl.Duration(unit) if column.kind == "duration" else pl.Datetime(unit, column.zone))
    return values.scatter(np.flatnonzero(column.absent()), None)
