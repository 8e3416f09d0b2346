"""Deming's line (1943), weighted for constant relative error as by Linnet (1990), and the geometric-mean line.

Sums come as six rows, the totals of w, wu, wv, wu², wuv and wv², with a column for each of many fits.
"""

from collections.abc import Callable
from math import sqrt

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander2d

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.base.errors import ConvergenceError, DataError, OptionError
from leastwise.models.both_errors.line import Line, Pairs, resampled, root_of, root_of_draws

_REFITTED = 200  # the most influential rows, whose absence is worked out in full
_DEGREE = 5


def _terms(u: Floats, v: Floats, weights: Floats | float = 1.0) -> Floats:
    return np.array([np.ones_like(u), u, v, u * u, u * v, v * v]) * weights


def _centred(sums: Floats) -> tuple[Floats, ...]:
    u, v = sums[1:3] / sums[0]
    return u, v, sums[3] - sums[1] * u, sums[4] - sums[1] * v, sums[5] - sums[2] * v


def _basis(points: Floats) -> Floats:
    return chebvander2d(points[0], points[1], [_DEGREE, _DEGREE])


def _solve(sums: Floats, ratio: float | None) -> Floats:
    """Heights and slopes. With no `ratio`, the geometric mean of the two ordinary slopes."""
    u, v, sxx, sxy, syy = _centred(sums)
    sxx = np.where(sxx > 1e-14 * sums[3], sxx, np.nan)  # rows with one x leave only rounding, and have no line
    if ratio is None:
        slope = np.sign(sxy) * np.sqrt(np.maximum(syy, 0) / sxx)
    else:
        excess = ratio * syy - sxx
        root = np.hypot(excess, 2 * sqrt(ratio) * sxy)
        slope = np.where(excess > 0, (excess + root) / (2 * ratio * sxy), 2 * sxy / (root - excess))
    return np.array([v - slope * u, slope])


def _left_out(pairs: Pairs, terms: Floats, totals: Floats, ratio: float | None) -> Floats:
    """The line without each row. Taking a dominant row from the totals would leave only their rounding."""
    lines = _solve(totals - terms, ratio)
    for squares in (3, 5):
        row = int(terms[squares].argmax())
        if terms[squares, row] > 0.5 * totals[squares, 0]:
            x = np.delete(pairs.x, row)
            y = np.delete(pairs.y, row)
            others = _terms((x - x[0]) / pairs.x_unit, (y - y[0]) / pairs.y_unit)
            height, slope = _solve(others.sum(axis=1), ratio)
            height += (y[0] - pairs.y_mean) / pairs.y_unit - slope * (x[0] - pairs.x_mean) / pairs.x_unit
            lines[:, row] = height, slope
    return lines


class _Relative:
    """The weight of a row is one over the square of its estimated true level."""

    def __init__(self, pairs: Pairs, ratio: float, scaled_ratio: float) -> None:
        self.pairs = pairs
        self.ratio = ratio
        self.scaled_ratio = scaled_ratio
        self.terms = _terms(pairs.u, pairs.v)

    def weights(self, lines: Floats, rows: Array | slice = slice(None)) -> Floats:
        pairs = self.pairs
        height, slope = lines
        shift = (pairs.v[rows] - height - slope * pairs.u[rows]) / (1 + self.scaled_ratio * slope**2)
        x = pairs.x[rows] + self.scaled_ratio * slope * shift * pairs.x_unit
        y = pairs.y[rows] - shift * pairs.y_unit
        return ((x + self.ratio * y) / (1 + self.ratio) / pairs.y_unit) ** -2

    def settle(self, lines: Floats, sums_at: Callable[[Floats], Floats]) -> Floats:
        for step in range(1000):
            new = _solve(sums_at(lines), self.scaled_ratio)
            is_settled = ~(np.abs(new - lines) > 1e-14 * (1 + np.abs(new))).any(axis=0)
            lines = new if step < 30 else (lines + new) / 2  # halving ends an oscillation
            if is_settled.all():
                break
        return np.where(is_settled, lines, np.nan)

    def with_counts(self, start: Floats, counts: Floats) -> Floats:
        """A fit for each row of `counts`, which says how often each pair is taken."""
        lines = start[:, None].repeat(len(counts), 1)
        return self.settle(lines, lambda now: self.terms @ (self.weights(now[..., None]) * counts).T)

    def left_out(self, line: Floats) -> Floats:
        """Leaving out any other row moves the line so little that the sums can be interpolated, which makes it O(n)."""
        own = self.terms * self.weights(line)
        lines = _solve(own.sum(axis=1, keepdims=True) - own, self.scaled_ratio)
        n = self.pairs.n
        moves = np.abs(lines - line[:, None])
        order = np.argsort(-(moves / (moves.std(axis=1, keepdims=True) + 1e-300)).max(axis=0))
        refitted = _REFITTED if n < 20 * _REFITTED else _REFITTED // 10
        for rows in np.array_split(order[:refitted], min(n, refitted, n * refitted // 200_000 + 1)):
            lines[:, rows] = self.with_counts(line, 1.0 * (np.arange(n) != rows[:, None]))
        if len(rest := order[refitted:]):
            reach = 3 * moves[:, rest].max(axis=1, keepdims=True) + 1e-12
            nodes = np.array(np.meshgrid(*[chebpts1(_DEGREE + 1)] * 2)).reshape(2, -1)
            values = [self.terms @ self.weights(line + reach[:, 0] * node) for node in nodes.T]
            series = np.linalg.solve(_basis(nodes), np.array(values))
            for rows in np.array_split(rest, len(rest) // 4096 + 1):

                def sums_at(now: Floats, rows: Ints = rows) -> Floats:
                    totals = _basis((now - line[:, None]) / reach) @ series
                    return totals.T - self.terms[:, rows] * self.weights(now, rows)

                lines[:, rows] = self.settle(lines[:, rows], sums_at)
        return lines


def fit_deming(pairs: Pairs, method: str, ratio: float | None, is_relative: bool, interval: str, seed: int) -> Line:
    """`ratio` is the variance of x's errors over that of y's."""
    pairs.require_covariance()
    n = pairs.n
    terms = _terms(pairs.u, pairs.v)
    scaled_ratio = None if ratio is None else min(max(ratio * (pairs.y_unit / pairs.x_unit) ** 2, 1e-150), 1e150)
    with np.errstate(all="ignore"):
        totals = terms.sum(axis=1, keepdims=True)
        line = _solve(totals, scaled_ratio)[:, 0]
        relative = None
        if is_relative and ratio and scaled_ratio:
            relative, line = _start_relative(pairs, _Relative(pairs, ratio, scaled_ratio), line, interval)

        def of_resamples(rows: Ints) -> Floats:
            counts = np.array([np.bincount(row, minlength=n) for row in rows], np.float64)
            return relative.with_counts(line, counts) if relative else _solve(terms @ counts.T, scaled_ratio)

        draws = None
        is_exact = pairs.is_exact(*line)
        if is_exact:
            root = np.zeros((2, 2))
        elif interval == "jackknife":
            lines = relative.left_out(line) if relative else _left_out(pairs, terms, totals, scaled_ratio)
            root = root_of(lines - lines.mean(axis=1, keepdims=True)) * sqrt((n - 1) / n)
        elif interval == "analytic":  # Strike (1991)
            sxx, sxy, _ = pairs.sums
            error = abs(line[1]) * sqrt(np.sum((pairs.v - sxy / sxx * pairs.u) ** 2) * sxx / sxy**2 / (n - 2))
            root = np.diag([error * sqrt(sxx / n), error])
        else:
            draws = resampled(of_resamples, n, n, seed)
            root = root_of_draws(draws)
    squares = np.zeros(n) if is_exact else (pairs.v - line[0] - line[1] * pairs.u) ** 2
    share = 1 / (1 + (line[1] ** -2 if scaled_ratio is None else scaled_ratio) * line[1] ** 2)
    deviation = sqrt(np.sum(squares * (relative.weights(line) if relative else 1.0)) * share / (n - 2))
    result = pairs.line(method, line, root, n - 2, deviation * (1.0 if relative else pairs.y_unit))
    result.is_relative = is_relative
    ratio = result.slope**-2 if ratio is None else ratio
    result.draws = None if draws is None else draws * pairs.units + [[pairs.y_mean], [0.0]]
    variance = result.reading_sd * result.reading_sd
    result.figures = {"x_to_y_variance": ratio, "x_error_variance": ratio * variance, "y_error_variance": variance}
    _, _, xx, xy, yy = _centred(terms @ relative.weights(line) if relative else totals[:, 0])
    result.figures |= {
        "slope_y_on_x": float(xy / xx * pairs.units[1, 0]),
        "slope_x_on_y": float(yy / xy * pairs.units[1, 0]),
    }
    return result


def _start_relative(pairs: Pairs, relative: _Relative, start: Floats, interval: str) -> tuple[_Relative, Floats]:
    if interval == "analytic":
        raise OptionError("With relative errors there is no analytic interval. Use the jackknife or the bootstrap.")
    if (bad := (pairs.x <= 0) | (pairs.y <= 0)).any():
        place = pairs.frame.place(int(bad.argmax()))
        raise DataError("Relative errors need x and y above 0, but one is not in {place}.", place=place)
    line = relative.with_counts(start, np.ones((1, pairs.n)))[:, 0]
    if np.isnan(line).any():
        raise ConvergenceError("The weighted Deming line did not converge. Use constant errors, or Passing-Bablok.")
    return relative, line


def true_x(line: Line, x: Floats, y: Floats) -> Floats:
    pull = line.figures["x_to_y_variance"] * line.slope
    return x + pull * (y - line.at(x)) / (1 + pull * line.slope)
