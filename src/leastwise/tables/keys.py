"""Sorting rows into groups by key columns of any type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Ints
from leastwise.base.columns import ALL, Column
from leastwise.base.zones import is_in_database, polars_zone
from leastwise.tables.numbering import numbered
from leastwise.tables.series import from_polars, to_series
from leastwise.tables.table import Table


@dataclass(eq=False)
class Keys:
    """`table` has a row for each group, in sorted order. `codes` has each row's group; -1 if it lacks a key."""

    table: pl.DataFrame
    codes: Array
    has_gaps: bool


def _numbered(values: Any, gaps: Array | None) -> tuple[Array, Array]:
    """Each value's index among the distinct ones, and those."""
    codes, distinct = numbered(values[ALL] if gaps is None else values[ALL][~gaps])
    if gaps is None:
        return codes, distinct
    spread = np.full(len(gaps), -1, np.int32)
    spread[~gaps] = codes
    return spread, distinct


def keys_of(columns: Mapping[str, Column], types: Mapping[str, Any]) -> Keys:
    gaps: Any = None
    for column in columns.values():
        if (column.missing is not None or column.values.dtype.kind == "f") and (absent := column.absent()).any():
            gaps = absent if gaps is None else gaps | absent
    codes = np.zeros(0, np.int32)
    found = dict[str, Array]()
    for name, column in columns.items():
        own, distinct = _numbered(column.values, gaps)
        if found:
            own, pairs = _numbered(codes.astype(np.int64) * len(distinct) + own, gaps)
            found = {other: values[pairs // len(distinct)] for other, values in found.items()}
            distinct = distinct[pairs % len(distinct)]
        codes = own
        found[name] = distinct
    series = [_key_series(columns[name], values).alias(name) for name, values in found.items()]
    return Keys(pl.DataFrame([_retyped(one, types.get(one.name)) for one in series]), codes, gaps is not None)


def _key_series(column: Column, values: Array) -> pl.Series:
    """Times with offsets of their own are given in UTC, so that every batch has keys of the same type."""
    zone = column.zone if column.offsets is None else "UTC"
    series = to_series(replace(column, values=values, missing=None, zone=zone, offsets=None))
    # With no database of zones, polars can spell a zoned time, but not hand it to Python.
    return series if zone is None or is_in_database(polars_zone(zone)) else series.cast(pl.String)


def _in_utc(keys: pl.DataFrame) -> pl.DataFrame:
    zoned = [one.name for one in keys if isinstance(one.dtype, pl.Datetime) and one.dtype.time_zone]
    return keys.with_columns(pl.col(zoned).dt.convert_time_zone("UTC")) if zoned else keys


def _retyped(series: pl.Series, kind: Any) -> pl.Series:
    if kind == pl.Time:
        return series.dt.total_nanoseconds().cast(kind)
    return series.cast(kind) if kind in (pl.Date, pl.Boolean) and series.dtype != pl.String else series


def keyed(table: Table, by: Sequence[str], as_text: frozenset[str]) -> Keys:
    return keys_of(table.columns(by, as_text), {name: table.key_type(name) for name in by})


def keys_in(frame: pl.DataFrame) -> Keys:
    return keys_of({column.name: from_polars(column.name, column, True) for column in frame}, frame.schema)


def with_whole_numbers(keys: pl.DataFrame) -> pl.DataFrame:
    """Keys from a file are text; they become numbers if that changes no spelling, as it would that of 007."""

    def typed(column: pl.Series) -> pl.Series:
        numbers = column.cast(pl.Int64, strict=False) if column.dtype == pl.String else column
        return numbers if numbers.cast(column.dtype).equals(column) else column

    return pl.DataFrame([*map(typed, keys)])


class Directory:
    """Finds groups by their keys, even if those now come as text, or as numbers, and did not before."""

    def __init__(self, keys: pl.DataFrame) -> None:
        self._keys = keys
        self.names = keys.columns

    @cached_property
    def indices(self) -> dict[tuple[Any, ...], int]:
        return {key: index for index, key in enumerate(self._keys.iter_rows())}

    def find(self, wanted: pl.DataFrame) -> Ints:
        """-1 for a key that no group has."""
        differing = [one.name for one, other in zip(self._keys, wanted, strict=True) if one.dtype != other.dtype]
        spelt = pl.col(differing).cast(pl.String).str.replace(r"( 00:00:00)?(\.0+)?$", "").str.to_lowercase()
        known, asked = (
            _in_utc(frame).with_columns(spelt).rename(lambda name: f"key {name}")
            for frame in (self._keys, pl.DataFrame(dict(zip(self._keys.columns, wanted, strict=True))))
        )
        known = known.with_row_index("index").unique(known.columns, keep="none")
        found = asked.join(known, asked.columns, "left", maintain_order="left")["index"]
        return found.cast(pl.Int64).fill_null(-1).to_numpy()
