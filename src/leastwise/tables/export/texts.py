"""Columns as text, where a file has no cell of their type."""

import json

import polars as pl

from leastwise.base.columns import TICKS_PER_SECOND


def is_text_in_files(column: pl.Series) -> bool:
    """Whether neither CSV nor a workbook has anything but text for this type."""
    kind = column.dtype
    return not (kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean)


def as_texts(column: pl.Series) -> pl.Series:
    """With nothing lost: times in ISO 8601, durations as h:mm:ss, lists with semicolons, and records as JSON."""
    match column.dtype:
        case pl.Duration(time_unit=unit):
            return _durations(column, TICKS_PER_SECOND[unit])
        case pl.Datetime(time_zone=zone):
            return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zone else ""))
        case pl.Time():
            return column.dt.to_string("%H:%M:%S%.f")
        case pl.Binary():
            return column.bin.encode("hex")
        case pl.Array():
            return as_texts(column.arr.to_list())
        case pl.List(inner=inner) if inner.is_numeric() or inner == pl.String:
            return column.list.eval(pl.element().cast(pl.String).fill_null("")).list.join("; ")
        case kind if kind.is_nested():
            texts = [
                None if one is None else json.dumps(one, ensure_ascii=False, default=str) for one in column.to_list()
            ]
            return pl.Series(column.name, texts, pl.String)
    return column.cast(pl.String)


def _durations(column: pl.Series, ticks_in_second: int) -> pl.Series:
    def padded(number: pl.Expr, digits: int) -> pl.Expr:
        return number.cast(pl.String).str.zfill(digits)

    ticks = pl.first().to_physical()
    seconds = ticks.abs() // ticks_in_second
    decimals = padded(ticks.abs() % ticks_in_second, len(str(ticks_in_second)) - 1)
    sign = pl.when(ticks < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    text = pl.format(
        "{}{}:{}:{}.{}", sign, seconds // 3600, padded(seconds // 60 % 60, 2), padded(seconds % 60, 2), decimals
    )
    return column.to_frame().select(text.str.replace(r"\.?0*$", "")).to_series().alias(column.name)
