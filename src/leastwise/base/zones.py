"""Time zones. UTC and fixed offsets need no database."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from leastwise.base.errors import DataError

type Zone = str | tzinfo  # a name is looked up only when it is needed

_UTC_NAMES = ("UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z")
_HOUR = timedelta(hours=1)


def fixed_offset(zone: Zone) -> timedelta | None:
    """How far the zone's clocks are ahead of UTC; None if that may change."""
    if isinstance(zone, tzinfo):
        return zone.utcoffset(None)
    if zone in _UTC_NAMES:
        return timedelta(0)
    if found := re.fullmatch(r"([-+])([01]\d|2[0-3]):?([0-5]\d)?", zone):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return -offset if found[1] == "-" else offset
    if found := re.fullmatch(r"Etc/GMT([-+]1?\d)", zone):  # how polars names an offset; the sign is reversed
        return -int(found[1]) * _HOUR
    return None


def rules_of(zone: Zone | None) -> tzinfo:
    """Times with no zone are counted as if in UTC."""
    if zone is None:
        return UTC
    if isinstance(zone, tzinfo):
        return zone
    if (offset := fixed_offset(zone)) is not None:
        return timezone(offset)
    if not is_in_database(zone):
        raise DataError(
            "The time zone '{zone}' is not known on this computer. Run: pip install --upgrade tzdata", zone=zone
        )
    return ZoneInfo(zone)


def is_in_database(name: str) -> bool:
    try:
        ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        return False
    return True


def zone_of(rules: tzinfo) -> Zone:
    """A zone of pytz goes by its name, since the object itself holds only one of the zone's offsets."""
    return getattr(rules, "zone", None) or rules


def polars_zone(zone: Zone) -> str:
    """Polars has only named zones and offsets of whole hours. In any other, it gets the same instants in UTC."""
    offset = fixed_offset(zone)
    if offset is None:
        return zone if isinstance(zone, str) else getattr(zone, "key", None) or "UTC"
    hours, rest = divmod(offset, _HOUR)
    return f"Etc/GMT{-hours:+}" if hours and not rest and -12 <= hours <= 14 else "UTC"
