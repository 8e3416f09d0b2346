"""Lines from the median of all pairwise slopes: Passing and Bablok (1983), and Theil (1950) and Sen (1968)."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, nan, sqrt

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.errors import DataError
from leastwise.base.records import note
from leastwise.inference.distributions import t_critical
from leastwise.models.both_errors.decimals import Decimals, to_decimals
from leastwise.models.both_errors.line import Line, Pairs, resampled
from leastwise.models.both_errors.slopes import Slopes, changes, run_lengths

_RESAMPLED_ROWS = 200  # of more rows, so many are drawn, and the spread is scaled down to match
_SURELY_FALLING = 3.0  # standard deviations of Kendall's statistic


def _kendall_variance(sizes: Ints | int) -> float:
    return float(np.sum(sizes * (sizes - 1.0) * (2.0 * sizes + 5))) / 18


def _ranked(slopes: Slopes, is_shifted: bool, margin: float | None) -> list[float]:
    """The median slope and, if there is a `margin` of ranks around it, the two limits.

    Shifted, a vertical pair has an infinite slope, slopes of -1 are left out, and those below -1 count as the largest.
    """
    total = slopes.count
    offset = 0
    if is_shifted:
        cut = slopes.cut(Fraction(-1))
        total = total + slopes.vertical - (cut.through - cut.below)
        offset = cut.through
    first = round((total - (margin or 0.0)) / 2)
    places = [(total - 1) // 2, total // 2, *([] if margin is None else [first - 1, total - first])]
    found = slopes.select([offset + place for place in places if 0 <= place < total and offset + place < slopes.count])

    def mean(some: Sequence[int]) -> float:
        if min(some) < 0 or any(offset + place not in found for place in some):
            return -inf if min(some) < 0 else inf
        return float(sum(found[offset + place] for place in some) / len(some))

    return [mean(places[:2]), *(mean([place]) for place in places[2:])]


def _margin(pairs: Pairs, slopes: Slopes, is_shifted: bool, level: float) -> float:
    ties = [] if is_shifted else [slopes.new_x, changes(np.sort(slopes.y))]
    variance = _kendall_variance(pairs.n) - sum(_kendall_variance(run_lengths(starts)) for starts in ties)
    return float(t_critical(level, inf)) * sqrt(max(0.0, variance))


def _points(pairs: Pairs, sign: float) -> Decimals:
    return to_decimals(pairs.x, sign * pairs.y)


def _height(pairs: Pairs, slope: float, centre: float) -> float:
    return float(np.median(pairs.y - slope * (pairs.x - centre))) if abs(slope) < inf else nan


def fit_ranks(pairs: Pairs, method: str, level: float) -> Line:
    is_shifted = method == "passing-bablok"
    sign = 1.0
    slopes = Slopes(_points(pairs, sign))
    if is_shifted and pairs.sums[1] < 0:
        level_cut = slopes.cut(Fraction(0))
        if level_cut.below - (slopes.count - level_cut.through) > _SURELY_FALLING * sqrt(_kendall_variance(pairs.n)):
            slopes = Slopes(_points(pairs, sign := -1.0))
    slope, *ends = (
        sign * value + 0.0 for value in _ranked(slopes, is_shifted, _margin(pairs, slopes, is_shifted, level))
    )
    if not abs(slope) < inf:
        raise DataError("The median slope is not finite: too many rows share an x, or y does not rise with x.")
    # Far from 0, the line is better kept by its height among the data than by its intercept.
    centre = pairs.x_mean if abs(pairs.x_mean) > 1e3 * pairs.x_unit else 0.0
    line = Line(method, centre, _height(pairs, slope, centre), slope, None, pairs.n - 2, nan, figures={"sign": sign})
    residuals = np.abs(pairs.y - line.at(pairs.x)) / pairs.y_unit
    usual = residuals[residuals <= 6 * np.quantile(residuals, 0.6)]
    # Passing and Bablok take the errors of x and y to contribute alike to the scatter.
    sources_of_error = 2 if is_shifted else 1
    line.reading_sd = sqrt(np.sum(usual**2) / max(1, len(usual) - 2) / sources_of_error) * pairs.y_unit
    if pairs.is_exact(
        (line.at(np.array(pairs.x_mean)).item() - pairs.y_mean) / pairs.y_unit, slope / pairs.units[1, 0]
    ):
        line.reading_sd = 0.0
        if abs(line.height) <= 1e-15 * np.abs(pairs.ranges[:, 1]).max():
            line.height = 0.0
    low, high = np.quantile(pairs.x, [0.1, 0.9])
    intercepts = sorted(_height(pairs, end, 0.0) for end in ends) if max(map(abs, ends)) < inf else [-inf, inf]
    if low < 0 < high and intercepts[1] < inf:  # around x = 0, tilting the line says nothing of its height
        line.draws = rank_draws(pairs, line)
        intercepts = np.quantile(line.draws[0] - line.draws[1] * centre, [(1 - level) / 2, (1 + level) / 2]).tolist()
    line.limits = np.array([intercepts, sorted(ends)])
    if sign < 0:
        line.findings.append(note("mirrored"))
    if not is_shifted:
        line.findings.append(note("exact_x_assumed"))
    return line


def rank_draws(pairs: Pairs, line: Line) -> Floats:
    sign = line.figures["sign"]
    size = min(pairs.n, _RESAMPLED_ROWS)
    points = _points(pairs, sign)

    def estimate(samples: Ints) -> Floats:
        slopes = np.array(
            [sign * _ranked(Slopes(points.only(rows)), line.method == "passing-bablok", None)[0] for rows in samples]
        )
        slopes[np.isinf(slopes)] = nan
        return np.array(
            [np.median(pairs.y[samples] - slopes[:, None] * (pairs.x[samples] - line.centre), axis=1), slopes]
        )

    draws = resampled(estimate, pairs.n, size, 0)
    if size == pairs.n:
        return draws
    return np.array([[line.height], [line.slope]]) + (draws - np.median(draws, axis=1, keepdims=True)) * sqrt(
        size / pairs.n
    )
