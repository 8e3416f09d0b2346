"""How well two methods agree: the limits of Bland and Altman (1986), and the cusum test of a straight line."""

from dataclasses import dataclass
from math import frexp, ldexp, nan, sqrt

import numpy as np
from scipy import special

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError
from leastwise.inference.distributions import t_critical, t_p_value
from leastwise.models.both_errors.line import Line, Pairs

_TELLING = 0.0125


@dataclass(frozen=True)
class BlandAltman:
    """Of y - x; if `relative`, as a percentage of the pair's mean. A share `level` of differences lies between the two
    limits of agreement. Each `margin` is half the width of a confidence interval.

    `trend` and `widening` say whether the differences, or their scatter, change with the level. Then no one pair of
    limits holds throughout.
    """

    relative: bool
    level: float
    mean_difference: float
    mean_margin: float
    sd: float
    lower_limit: float
    upper_limit: float
    limit_margin: float
    trend: bool
    widening: bool


def differences(pairs: Pairs, relative: bool) -> tuple[Floats, Floats]:
    """Each pair's mean, and its difference."""
    means = pairs.x / 2 + pairs.y / 2
    if relative and not (means > 0).all():
        place = pairs.frame.place(int(np.argmax(means <= 0)))
        raise DataError("Relative differences need a mean above 0, which {place} lacks.", place=place)
    return means, 100 * (pairs.y - pairs.x) / means if relative else pairs.y - pairs.x


def _unit(values: Floats) -> float:
    """A power of two near the largest value, in which squares stay within range."""
    return ldexp(1.0, frexp(np.abs(values).max())[1])


def bland_altman(pairs: Pairs, relative: bool, level: float) -> BlandAltman:
    n = pairs.n
    means, values = differences(pairs, relative)
    means = means / _unit(means)
    unit = _unit(values)
    values = values / unit
    mean = float(values.mean()) * unit
    sd = float(values.std(ddof=1)) * unit
    t = t_critical(level, n - 1)
    z = t_critical(level, np.inf)
    rounding = 1e-12 * (100 if relative else float(np.abs(pairs.ranges).max())) / unit
    limit_error = sd * sqrt(1 / n + z * z / (2 * (n - 1)))

    def changes(series: Floats) -> bool:
        if series.std() <= rounding or not means.std():
            return False
        r = float(np.corrcoef(means, series)[0, 1])
        return abs(r) > 0.2 and bool(t_p_value(r * sqrt((n - 2) / max(1 - r * r, 1e-15)), n - 2) < _TELLING)

    limits = float(mean - z * sd), float(mean + z * sd)
    doubts = changes(values), changes(np.abs(values - mean / unit))
    return BlandAltman(relative, level, mean, float(t * sd / sqrt(n)), sd, *limits, float(t * limit_error), *doubts)


def cusum(pairs: Pairs, line: Line) -> tuple[float, float, float]:
    """Whether the rows above the line and those below it are mixed along it, by a Kolmogorov-Smirnov test (Passing and
    Bablok, 1983). Gives the greatest cumulative sum, its p-value, and the distance between the two distributions.
    """
    residuals = pairs.y - line.at(pairs.x)
    noise = 1e-14 * (np.abs(pairs.ranges[:, 1]).max() + abs(line.slope) * np.abs(pairs.ranges[:, 0]).max())
    above = residuals > noise
    below = residuals < -noise
    ups = int(above.sum())
    downs = int(below.sum())
    if not (ups and downs):
        return nan, nan, nan
    # Along the line is judged as the method judges it, or the errors themselves would set the order.
    ratio = line.figures.get("x_to_y_variance", 0.0 if line.method == "theil-sen" else 1.0)
    pull = 1 / line.slope if line.method in ("york", "wald", "bartlett") and line.slope else ratio * line.slope
    along = pairs.u + min(max(pull * (pairs.y_unit / pairs.x_unit), -1e300), 1e300) * pairs.v
    order = np.argsort(along)
    sums = np.cumsum((above * sqrt(downs / ups) - below * sqrt(ups / downs))[order])
    greatest = float(np.abs(sums[np.append(np.diff(along[order]) > 0, True)]).max())
    return greatest, float(special.kolmogorov(greatest / sqrt(ups + downs))), greatest / sqrt(ups * downs)
