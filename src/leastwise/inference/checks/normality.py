"""Are the errors normal? Anderson and Darling's test, with the p-value of D'Agostino and Stephens (1986)."""

from math import exp, expm1

import numpy as np
from scipy import special
lazy from scipy.stats import shapiro

from leastwise.base.quiet import ignoring_warnings
from leastwise.inference.checks.evidence import Evidence
from leastwise.inference.checks.limits import LEAST_NON_NORMALITY, LEAST_ROWS_FOR_SHAPE
from leastwise.inference.checks.outcome import Outcome, Trial
from leastwise.kernels.threads import over_pieces

_MOST_FOR_SHAPIRO_WILK = 5000


def check_normality(evidence: Evidence, shapiro_wilk: bool = False) -> Outcome:
    rows = evidence.rows
    values = np.sort(rows.residuals if rows.leverage.max() < 1 else rows.residuals[rows.leverage < 1])
    n = len(values)
    if n < LEAST_ROWS_FOR_SHAPE or values[-1] - values[0] <= 1e-9 * abs(values[0]):
        return Outcome("non_normal", skipped="few_rows")
    mean = values.mean()
    deviation = values.std(ddof=1)

    def sums(rows: slice) -> tuple[float, float, float]:
        z = (values[rows] - mean) / deviation
        tail = np.maximum(special.ndtr(-np.abs(z)), 1e-300)
        below = 2 * np.arange(rows.start, rows.stop) + 1.0
        outer = np.where(z < 0, below, 2 * n - below)
        cubes = z * z * z
        return np.sum(outer * np.log(tail) + (2 * n - outer) * np.log1p(-tail)), cubes.sum(), np.sum(cubes * z)

    logs, skewness, kurtosis = (np.sum(list(over_pieces(sums, n, 32)), axis=0) / n).tolist()
    statistic = -n - logs
    trials = [Trial("Anderson-Darling", statistic, _p_value(statistic * (1 + 0.75 / n + 2.25 / n**2)))]
    if shapiro_wilk:
        with ignoring_warnings():
            result = shapiro((values - mean) / deviation)
        known = result.pvalue if n <= _MOST_FOR_SHAPIRO_WILK else np.nan
        trials.append(Trial("Shapiro-Wilk", float(result.statistic), float(known)))
    details = {"skewness": skewness, "excess_kurtosis": kurtosis - 3}
    return Outcome("non_normal", trials, trials[0].p_value, statistic / n > LEAST_NON_NORMALITY, details)


def _p_value(adjusted: float) -> float:
    if adjusted < 0.2:
        return -expm1(-13.436 + 101.14 * adjusted - 223.73 * adjusted**2)
    if adjusted < 0.34:
        return -expm1(-8.318 + 42.796 * adjusted - 59.938 * adjusted**2)
    if adjusted < 0.6:
        return exp(0.9177 - 4.279 * adjusted - 1.38 * adjusted**2)
    adjusted = min(adjusted, 10.0)  # the approximation reaches no further
    return exp(1.2937 - 5.709 * adjusted + 0.0186 * adjusted**2)
