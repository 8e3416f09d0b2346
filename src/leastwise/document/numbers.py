"""Numbers as people read them."""

import re
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from math import floor, isfinite, isnan, log10

UNDEFINED = "-"
# Wide enough for any float. All is stated, since what is not would follow the calling program's settings.
_EXACT = Context(prec=700, rounding=ROUND_HALF_EVEN, Emin=-9999, Emax=9999, capitals=1, clamp=0, flags=[], traps=[])


def number(value: float | None, digits: int = 6) -> str:
    if value is None or isnan(value):
        return UNDEFINED
    if 10**digits <= abs(value) < 10 ** (digits + 3):
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")


def digits_for(value: float | None, tolerance: float | None, least: int = 6) -> int:
    """The significant digits that show a value to within a tolerance."""
    if not value or not tolerance or not 0 < abs(value / tolerance) < 1e300:
        return least
    return max(least, floor(log10(abs(value))) - floor(log10(tolerance)) + 1)


def resolved(value: float | None, error: float | None, least: int = 6) -> str:
    """A value with at least the digits that its standard error makes meaningful."""
    return number(value, 15 if error == 0 else min(17, digits_for(value, error and error / 10, least)))


def p_value(value: float | None) -> str:
    return "<1e-300" if value is not None and value < 1e-300 else number(value, 3)


def p_equals(value: float) -> str:
    return "p < 1e-15" if value < 1e-15 else f"p = {number(value, 2)}"


def rough_percent(share: float) -> str:
    return "99.9%" if share > 0.999 else f"{number(100 * share, 3 if share > 0.99 else 2)}%"


def near_one(value: float) -> str:
    """R² or r, never rounded to 1."""
    return number(value, min(17, digits_for(value, (1 - abs(value)) / 10 if abs(value) < 1 else None, 4)))


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def with_uncertainty(value: float | None, error: float | None, *others: float | None) -> list[str]:
    """The value, its uncertainty to two significant digits, and other values, all to the same place (GUM, 7.2.6)."""
    if value is None or not error or not isfinite(error):
        return [number(one) for one in (value, error, *others)]
    place = int(f"{error:.1e}".partition("e")[2]) - 1
    power = 0 if -7 <= place <= 3 else floor(log10(max(abs(value), error)))

    def rounded(one: float | None) -> str:
        if one is None or not isfinite(one):
            return number(one)
        with localcontext(_EXACT):
            digits = Decimal(repr(float(one))).scaleb(-power).quantize(Decimal(1).scaleb(place - power))
            return f"{digits:zf}" + (f"e{power}" if power else "")

    return [rounded(one) for one in (value, error, *others)]
