"""Do neighbouring rows err alike? Durbin and Watson's test (1950, 1971), against positive correlation.

The p-value is exact for up to 400 rows, by inverting the moment generating function along the line through its saddle
point. Beyond that it is from the beta distribution with the exact mean and variance.
"""

import numpy as np
from scipy import special

from leastwise.base.arrays import Floats
from leastwise.inference.checks.evidence import Evidence, is_sorted
from leastwise.inference.checks.limits import LEAST_AUTOCORRELATION, LEAST_ROWS_FOR_SHAPE
from leastwise.inference.checks.outcome import Outcome, Trial

_MOST_EXACT = 400


def check_autocorrelation(evidence: Evidence) -> Outcome:
    if evidence.n < LEAST_ROWS_FOR_SHAPE:
        return Outcome("autocorrelation", skipped="few_rows")
    order = next((one.label for one in evidence.predictors if one.is_sorted), None)
    if order is None and is_sorted(evidence.response):
        return Outcome("autocorrelation", skipped="sorted_by_response")
    statistic = durbin_watson(evidence.rows.residuals)
    p_value = _exact(evidence, statistic) if evidence.n <= _MOST_EXACT else _approximate(evidence, statistic)
    correlation = 1 - statistic / 2
    details = {"correlation": correlation, "durbin_watson": statistic, "sorted_by": order}
    trials = [Trial("Durbin-Watson", statistic, p_value)]
    return Outcome("autocorrelation", trials, p_value, correlation > LEAST_AUTOCORRELATION, details)


def durbin_watson(values: Floats) -> float:
    steps = np.diff(values)
    return float(np.einsum("i,i->", steps, steps) / np.einsum("i,i->", values, values))


def _exact(evidence: Evidence, statistic: float) -> float:
    directions = evidence.rows.directions
    steps = np.diff(np.eye(evidence.n) - directions.T @ directions)
    return _below_zero(np.linalg.eigvalsh(steps @ steps.T)[-evidence.df :] - statistic)


def _below_zero(weights: Floats) -> float:
    """The chance that a sum of independent χ²(1) variables with these weights is negative."""
    if weights.min() > -1e-12 or weights.max() < 1e-12:
        return float(weights.max() < 1e-12)
    if weights.sum() < 0:
        return 1 - _below_zero(-weights)
    points = 0.5 / weights.min() * special.expit(np.linspace(-14, 14, 113))
    heights = -0.5 * np.log1p(-2 * np.outer(points, weights)).sum(axis=1) - np.log(-points)
    saddle = points[heights.argmin()]
    rates = 2 * weights / (1 - 2 * saddle * weights)
    width = (rates @ rates / 2 + saddle**-2) ** -0.5
    grid = np.arange(0, 20, 0.08)
    across = np.outer(width * np.sinh(grid), np.append(rates, [-1 / saddle] * 2))
    values = np.exp(-0.25 * np.log1p(across**2).sum(axis=1)) * np.cos(0.5 * np.arctan(across).sum(axis=1))
    return float(np.exp(heights.min()) * width * 0.08 * (values @ np.cosh(grid) - 0.5) / np.pi)


def _approximate(evidence: Evidence, statistic: float) -> float:
    n = evidence.n
    df = evidence.df
    directions = evidence.rows.directions

    def sums(rows: slice) -> tuple[Floats, ...]:
        steps = np.diff(directions[:, rows.start : rows.stop + 2])
        own = steps[:, : rows.stop - rows.start]
        bends = np.diff(steps)
        return own @ own.T, np.vecdot(bends, bends).sum()

    steps, bends = evidence.total(sums)
    bends += np.sum(np.diff(directions[:, :2]) ** 2) + np.sum(np.diff(directions[:, -2:]) ** 2)
    mean = (2 * (n - 1) - np.trace(steps)) / df
    variance = 2 * (6 * n - 8 - 2 * bends + np.sum(steps * steps) - df * mean**2) / (df * (df + 2))
    size = mean * (4 - mean) / variance - 1
    return float(special.betainc(size * mean / 4, size * (1 - mean / 4), statistic / 4))
