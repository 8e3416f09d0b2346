"""Times as numbers: so many units since an origin."""

from datetime import UTC, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.columns import Column
from leastwise.base.errors import DataError, FormulaError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def seconds_since_epoch(text: str, column: Column, frozen: bool) -> Fraction:
    """A typed time is read in the column's zone. A `frozen` one comes from a fit, and must be zoned if it is."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise FormulaError("'{text}' is not a time. Write it as 2026-01-31 or 2026-01-31 14:30.", text=text) from None
    if (moment.tzinfo is None) != (column.zone is None) and (frozen or column.zone is None):
        raise DataError(
            "Only one of the column '{name}' and the time {text} has a time zone, so they cannot be compared.",
            name=column.name,
            text=text,
        )
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(column.zone) if column.zone else UTC)
    return Fraction((moment - _EPOCH) // _MICROSECOND, 10**6)


def time_text(ticks: int, column: Column) -> str:
    """A time as it is typed, to the microsecond."""
    try:
        moment = _EPOCH + ticks * 10**6 // column.ticks_per_second * _MICROSECOND
    except OverflowError:
        raise DataError("The column '{name}' holds a time outside the years 1 to 9999.", name=column.name) from None
    if column.zone:
        return moment.astimezone(ZoneInfo(column.zone)).isoformat(" ")
    return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")


def elapsed(column: Column, origin: Fraction, seconds_in_unit: int, rows: slice) -> Floats:
    """Whole seconds are subtracted as integers, so that nothing is lost to the size of a timestamp."""
    seconds, ticks = np.divmod(column.values[rows], column.ticks_per_second)
    whole, part = divmod(origin, 1)
    fraction = (ticks - float(part * column.ticks_per_second)) / column.ticks_per_second
    values = ((seconds - whole) + fraction) / seconds_in_unit
    return values if column.missing is None else np.where(column.missing[rows], np.nan, values)
