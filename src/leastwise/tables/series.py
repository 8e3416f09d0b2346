"""One column from NumPy, pandas, polars, Arrow or a list, copied only where its type demands it."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Mask
from leastwise.base.columns import TICKS_PER_SECOND, Column, Kind
from leastwise.base.errors import DataError
from leastwise.base.zones import polars_zone, zone_of
from leastwise.tables import arrow, cells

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
        (start, stop, step) = rows.indices(len(self))
        starts = self._starts
        parts = [
            self._views[i][max(start - starts[i], (start - starts[i]) % step) : stop - starts[i] : step]
            for i in range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
        ]
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, self.dtype), *parts])


def is_pandas(value: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(attrgetter(name)(pandas) for name in classes))


def to_column(name: str, values: Any, as_text: bool = False) -> Column:
    if type(values) is np.ndarray:
        return _from_numpy(name, values, as_text)
    if isinstance(values, pl.Series):
        return from_polars(name, values, as_text)
    if is_pandas(values, "Series", "Index", "api.extensions.ExtensionArray"):
        return _from_pandas(name, values, as_text)
    if isinstance(values, np.ma.MaskedArray):
        column = _from_numpy(name, np.asarray(values.data), as_text)
        return replace(column, missing=np.ma.getmaskarray(values).ravel() | column.absent())
    if is_pandas(values, "DataFrame") and values.shape[1] == 1:
        return _from_pandas(name, values.iloc[:, 0], as_text)
    if arrow.is_array(values):
        return _from_arrow(name, values, as_text)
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
        return _from_numpy_times(name, values)
    if kind == "S":
        try:
            values = np.strings.decode(values, "utf-8")
        except UnicodeDecodeError:
            raise _unusable(name, "bytes") from None
    if kind in "OUST":
        return _from_objects(name, values.tolist(), as_text)
    raise _unusable(name, values.dtype)


def _from_numpy_times(name: str, values: Array) -> Column:
    """A unit such as `10ms` or `D` becomes a plain one, of a second or less."""
    unit = np.datetime_data(values.dtype)[0]
    missing = np.isnat(values)
    if unit == "generic" and not missing.all():
        raise _unusable(name, values.dtype)
    plain_unit = unit if unit in TICKS_PER_SECOND else "s"
    try:
        ticks = values.astype(f"{values.dtype.kind}8[{plain_unit}]", copy=False)
        is_exact = ticks is values or unit == "generic" or ((ticks.astype(values.dtype) == values) | missing).all()
    except OverflowError:
        is_exact = False
    if not is_exact:
        raise DataError("The column '{name}' holds a time outside the years 1 to 9999.", name=name)
    kind: Kind = "time" if values.dtype.kind == "M" else "duration"
    return Column(name, kind, ticks.view(np.int64), _any(missing), ticks_per_second=TICKS_PER_SECOND[plain_unit])


def _from_datetimes(name: str, items: list[datetime | None]) -> Column:
    """Times of which some have a zone."""
    zones = [item.tzinfo for item in items if item]
    if None in zones:
        raise DataError("Only some of the times in the column '{name}' have a time zone.", name=name)
    column = cells.times(name, pl.Series([item and item.astimezone(UTC).replace(tzinfo=None) for item in items]))
    if zones[0] and zones.count(zones[0]) == len(zones):
        return replace(column, zone=zone_of(zones[0]))
    offsets = [(item and item.utcoffset()) or timedelta(0) for item in items]
    return column.with_offsets(np.array([offset.total_seconds() for offset in offsets], np.int32))


def plain_items(items: Iterable[Any]) -> list[Any]:
    """Python's own values for NumPy's, and None for every way of marking a gap."""
    blank = ("NoneType", "NAType", "NaTType")
    return [None if _kind(item) in blank or item != item else item for item in map(_plain, items)]


def _from_objects(name: str, items: list[Any], as_text: bool) -> Column:
    items = plain_items(items)
    kinds = {_kind(item) for item in items} - {"NoneType"}
    if "str" in kinds:
        texts = pl.Series([item if item is None else str(item) for item in items], dtype=pl.String)
        return cells.from_frame(name, texts, as_text, mixed=len(kinds) > 1)
    if not kinds <= {"int", "bool"} and kinds <= {"int", "bool", "float", "Decimal", "Fraction"}:
        return Column(name, "number", np.array([np.nan if item is None else float(item) for item in items]))
    try:
        if kinds in ({"datetime64"}, {"timedelta64"}):
            return _from_numpy_times(name, np.array(items, kinds.copy().pop()))
        if kinds <= {"datetime", "Timestamp"} and any(item and item.tzinfo for item in items):
            return _from_datetimes(name, items)
        if "date" in kinds and len(kinds) > 1:  # polars would cut every time down to its date
            items = [datetime.combine(item, time()) if type(item) is date else item for item in items]
            return _from_objects(name, items, as_text)
        return from_polars(name, pl.Series(items), as_text)
    except TypeError, OverflowError, pl.exceptions.PolarsError:
        raise _unusable(name, ", ".join(sorted(kinds))) from None


def _plain(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return item.tolist()
    is_plain = isinstance(item, np.number | np.bool_ | np.str_) and not isinstance(item, np.timedelta64)
    return item.item() if is_plain else item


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
        return replace(column, zone=zone_of(zone))
    if is_pandas(array, "arrays.ArrowExtensionArray"):
        return _from_arrow(name, array.__arrow_array__(), as_text)
    if dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):
        column = _from_numpy(name, array.to_numpy(dtype.numpy_dtype, na_value=0), as_text)
        return replace(column, missing=_any(array.isna()))
    return _from_numpy(name, np.asarray(array), as_text)


def _from_arrow(name: str, values: Any, as_text: bool) -> Column:
    try:
        series, zone = arrow.to_polars(values)
    except arrow.UnusableType as problem:
        raise _unusable(name, problem) from None
    column = from_polars(name, series, as_text)
    return replace(column, zone=zone) if zone else column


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


def with_known_zone(series: pl.Series) -> pl.Series:
    """A Parquet file can give polars an offset that it can hold, but not compute with."""
    if isinstance(series.dtype, pl.Datetime) and (zone := series.dtype.time_zone) and polars_zone(zone) != zone:
        return series.dt.convert_time_zone(polars_zone(zone))
    return series


def to_series(column: Column) -> pl.Series:
    values = pl.Series(column.name, np.array(column.values[:]))
    if column.kind == "category":
        values = pl.Series(column.name, column.levels or [""]).gather(values.clip(0))
    elif column.kind != "number":
        unit: Any = "ms" if column.ticks_per_second <= 10**3 else "us" if column.ticks_per_second == 10**6 else "ns"
        if column.ticks_per_second == 1:
            values = values * 1000
        elif column.ticks_per_second > 10**9:
            values = values // (column.ticks_per_second // 10**9)
        zone = None if column.zone is None else polars_zone(column.zone)
        values = values.cast(pl.Duration(unit) if column.kind == "duration" else pl.Datetime(unit, zone))
    return values.scatter(np.flatnonzero(column.absent()), None)
