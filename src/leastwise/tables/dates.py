"""Dates and times from text."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from leastwise.base.columns import Column
from leastwise.kernels.threads import over_parts
from leastwise.tables.numerals import Ambiguous, first_index
from leastwise.tables.vocabulary import CLOCK, ISO_TIME, MONTHS, TIME

_CLOCK_PARTS = (
    r"(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,](?P<fraction>\d+))?\s?(?:(?P<half>[ap])\.?m\.?)?"
    r"\s?(?P<zone>z|utc|gmt|[-+]\d\d:?(?:\d\d)?)?$"
)
_MONTH_NUMBERS = frozendict({name: f"{number:02}" for number, name in enumerate(MONTHS.split(), 1)})
_MONTH = rf"({MONTHS.replace(' ', '|')})[a-z]*\.?"


def _in_one_iso_form(texts: pl.Series) -> pl.Series | None:
    """The way that programs write times, which polars reads many times faster if it is told the very form."""
    if not (parts := re.fullmatch(ISO_TIME, texts.drop_nulls().first() or "")):  # type: ignore[arg-type]
        return None
    joint, seconds, fraction, zone = parts.groups("")
    form = (
        "%Y-%m-%d"
        + (joint and f"{joint}%H:%M")
        + (seconds and ":%S")
        + {0: "", 3: "%.3f", 6: "%.6f"}.get(len(fraction), "%.f")
        + zone
    )

    def parsed(rows: slice) -> pl.Series:
        return texts[rows].str.to_datetime(form, time_unit="us", strict=False, cache=False)

    times = pl.concat(over_parts(parsed, len(texts), 1 << 17))
    if seconds and times.count() < texts.count():  # some programs leave out a fraction of 0, or its last zeros
        form = f"%Y-%m-%d{joint}%H:%M:%S%.f{zone}"
        times = pl.concat(over_parts(parsed, len(texts), 1 << 17))
    return times.dt.replace_time_zone("UTC" if zone else None) if times.count() == texts.count() else None


def read_times(texts: pl.Series, order: str | None) -> tuple[pl.Series, str | None]:
    """Datetimes, or for times without a date durations; null where a cell is neither.

    Also the order, if it mattered.
    """
    if (usual := _in_one_iso_form(texts)) is not None:
        return usual, None
    texts = texts.set(~texts.str.contains(f"^(?:{TIME})$").fill_null(False), None)
    cells = texts.str.to_lowercase().str.replace_all("：", ":", literal=True)
    clock = cells.str.extract_groups(_CLOCK_PARTS).struct.unnest()
    elapsed = _elapsed(clock)
    is_clock = texts.str.contains(f"^-?{CLOCK}$")
    if is_clock.all():
        return (-elapsed).zip_with(texts.str.starts_with("-").fill_null(False), elapsed), None
    days, order = _days(cells.str.replace(rf",?[t ]*{_CLOCK_PARTS}", ""), order)
    moments = days + elapsed.zip_with(clock["hour"].is_not_null(), pl.Series([0], dtype=pl.Duration("us")))
    if not clock["zone"].count():
        return moments, order
    # Beside times with a zone, one without is not understood.
    offsets = (_offset_seconds(clock["zone"]) * 10**6).cast(pl.Duration("us"))
    return (moments - offsets).dt.replace_time_zone("UTC"), order


def _offset_seconds(zones: pl.Series) -> pl.Series:
    digits = zones.str.replace(r"^[a-z]+$", "+00").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64, strict=False)
    return (digits.abs() // 100 * 3600 + digits.abs() % 100 * 60) * digits.sign()


def in_own_offsets(column: Column, texts: pl.Series) -> Column:
    """The times that `read_times` gave in UTC, with the offsets that they were written in."""
    if column.zone is None:
        return column
    if texts.str.ends_with("Z").all():
        return replace(column, offsets=np.broadcast_to(np.int32(0), len(column)))
    zones = texts.str.tail(6).str.extract(r"([-+]\d\d:?(?:\d\d)?)$")
    return column.with_offsets(_offset_seconds(zones).fill_null(0).cast(pl.Int32).to_numpy())


def _elapsed(clock: pl.DataFrame) -> pl.Series:
    hour, minute, second = (pl.col(name).cast(pl.Int64, strict=False) for name in ("hour", "minute", "second"))
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + pl.when(half="p").then(12).otherwise(0))
    # With a fraction and no third part, as in 12:30.5, the parts are minutes and seconds.
    is_short = second.is_null() & pl.col("fraction").is_not_null()
    seconds = pl.when(is_short).then(hour * 60 + minute).otherwise(hour * 3600 + minute * 60 + second.fill_null(0))
    micro = pl.col("fraction").fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
    is_valid = (minute < 60) & (second.fill_null(0) < 61) & (hour < 10**6)
    return clock.select(pl.when(is_valid).then(seconds * 10**6 + micro).cast(pl.Duration("us"))).to_series()


def _days(cells: pl.Series, order: str | None) -> tuple[pl.Series, str | None]:
    cells = cells.str.replace(r"^(?:[a-z]+day|mon|tue|wed|thu|fri|sat|sun),? ", "").str.replace(
        r"(\d)(?:st|nd|rd|th)", "$1"
    )
    is_named = cells.str.contains("[a-z]{3}")
    cells = cells.str.replace(rf"^{_MONTH}[- ](\d{{4}})$", "1 $1 $2").str.replace(rf"^{_MONTH}[- ](\d\d?)\b", "$2 $1")
    cells = cells.str.replace(_MONTH, " $1 ").str.replace_many(_MONTH_NUMBERS)
    parts = cells.str.extract_groups(r"^(\d+)\D+(\d+)(?:\D+(\d+))?\D*$").struct.unnest()
    first, second, third = (column.cast(pl.Int32, strict=False) for column in parts)
    year_first = parts.to_series().str.len_chars() == 4
    is_open = ~year_first & ~is_named & first.is_not_null()
    decided = None
    if (differing := is_open & (first != second)).any():
        shown = [name for name, part in (("dmy", first), ("mdy", second)) if (is_open & (part > 12)).any()]
        if not shown and cells.filter(is_open).str.contains(".", literal=True).all():
            shown = ["dmy"]  # nobody writes the month first with points
        if order is None and len(shown) != 1:
            raise Ambiguous("date", first_index(differing))
        decided = order or shown[0]
    swapped = is_open & (decided == "mdy")
    year = first.zip_with(year_first, third)
    year = (year + 2000).zip_with(year < 69, (year + 1900).zip_with(year < 100, year))  # as POSIX reads two digits
    month = first.zip_with(swapped, second)
    day = third.fill_null(1).zip_with(year_first, second.zip_with(swapped, first))
    spelt = year.cast(pl.String).str.zfill(4) + "-" + month.cast(pl.String) + "-" + day.cast(pl.String)
    return spelt.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False), decided
