"""Times as numbers: so many units since an origin."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fractions import Fraction

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.columns import ALL, Column
from leastwise.base.errors import DataError, FormulaError
from leastwise.base.zones import rules_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def typed_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise FormulaError("'{text}' is not a time. Write it as 2026-01-31 or 2026-01-31 14:30.", text=text) from None


def _seconds(moment: datetime) -> Fraction:
    """Since 1970. A time with no zone is counted as if in UTC."""
    return Fraction((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND, 10**6)


def _rules_in_row(column: Column, row: int) -> tzinfo:
    return rules_of(column.zone) if column.offsets is None else timezone(timedelta(seconds=int(column.offsets[row])))


def seconds_after(column: Column, text: str, rows: slice) -> Floats:
    """How long after a typed time each row is. If that has no zone, each row goes by its own clock."""
    moment = typed_time(text)
    if column.offsets is None or moment.tzinfo:
        return elapsed(column, seconds_since_epoch(text, column, frozen=False), 1, rows)
    return elapsed(column, _seconds(moment), 1, rows) + column.offsets[rows]


def rows_around(column: Column, text: str) -> Ints:
    """The rows that are nearest to a typed time, before it and after it."""
    after = seconds_after(column, text, ALL)
    latest_before = after.max(where=after <= 0, initial=-np.inf)
    earliest_after = after.min(where=after >= 0, initial=np.inf)
    return np.flatnonzero((after == latest_before) | (after == earliest_after))


def _in_zone(text: str, column: Column) -> datetime:
    """A typed time with no zone, on the clock that the column's rows show around that time."""
    moment = typed_time(text)
    if column.offsets is None:
        return moment.replace(tzinfo=rules_of(column.zone))
    rules = {_rules_in_row(column, row) for row in rows_around(column, text).tolist()}
    readings = sorted(moment.replace(tzinfo=one) for one in rules or [UTC])
    if len(readings) > 1:
        raise DataError(
            "Around {text}, the column '{name}' changes its offset from UTC. Write {one} or {other}.",
            text=text,
            name=column.name,
            one=readings[0].isoformat(" "),
            other=readings[-1].isoformat(" "),
        )
    return readings[0]


def with_offset(text: str, column: Column) -> str:
    """A typed time, spelt so that it means the same instant beside data from any zone."""
    return text if column.zone is None or typed_time(text).tzinfo else _in_zone(text, column).isoformat(" ")


def seconds_since_epoch(text: str, column: Column, frozen: bool) -> Fraction:
    """A typed time is read in the column's zone. A `frozen` one comes from a fit, and must be zoned if it is."""
    moment = typed_time(text)
    if (moment.tzinfo is None) != (column.zone is None) and (frozen or column.zone is None):
        raise DataError(
            "Only one of the column '{name}' and the time {text} has a time zone, so they cannot be compared.",
            name=column.name,
            text=text,
        )
    return _seconds(moment if moment.tzinfo else _in_zone(text, column))


def time_text(column: Column, row: int | None) -> str:
    """A row's time as it is typed, to the microsecond. With no row, the start of 1970."""
    ticks = 0 if row is None else int(column.values[row])
    try:
        moment = _EPOCH + ticks * 10**6 // column.ticks_per_second * _MICROSECOND
        if column.zone:
            return moment.astimezone(UTC if row is None else _rules_in_row(column, row)).isoformat(" ")
    except OverflowError:
        raise DataError("The column '{name}' holds a time outside the years 1 to 9999.", name=column.name) from None
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def elapsed(column: Column, origin: Fraction, seconds_in_unit: int, rows: slice) -> Floats:
    """Whole seconds are subtracted as integers, so that nothing is lost to the size of a timestamp."""
    seconds, ticks = np.divmod(column.values[rows], column.ticks_per_second)
    whole, part = divmod(origin, 1)
    fraction = (ticks - float(part * column.ticks_per_second)) / column.ticks_per_second
    values = ((seconds - whole) + fraction) / seconds_in_unit
    return values if column.missing is None else np.where(column.missing[rows], np.nan, values)
