"""The line for stated, possibly correlated errors in each x and y (York, Evensen, Martínez and Delgado, 2004)."""

from math import inf, nan, pi, sqrt

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.columns import number_label
from leastwise.base.errors import DataError
from leastwise.base.records import note, warning
from leastwise.formula.tree import render
from leastwise.inference.distributions import chi2_p_value
from leastwise.kernels.roots import find_roots
from leastwise.models.both_errors.line import Line, Pairs
from leastwise.solve.magnitudes import far_from_stated

_ANGLES = 90
_SCANNED_ROWS = 1000
_WORRYING = 0.0125
_FARTHEST = 1e60  # an uncertainty over the data's range, or the reverse; its fourth power is taken


def _stated(pairs: Pairs) -> Floats:
    """Rows of u, v, their error variances and their errors' covariance."""
    frame = pairs.frame
    values = []
    for name, node in frame.options.extras:
        values.append(frame.extras(name)[0])
        allowed = np.abs(values[-1]) < 1 if name == "correlation" else (values[-1] >= 0) & (values[-1] < inf)
        if not allowed.all():
            raise DataError(
                "A correlation must lie between -1 and 1, but '{text}' is {value} in {place}."
                if name == "correlation"
                else "An uncertainty must be finite and not negative, but '{text}' is {value} in {place}.",
                text=render(node),
                value=number_label(values[-1][allowed.argmin()]),
                place=frame.place(int(allowed.argmin())),
            )
    if not (some := (values[0] > 0) | (values[1] > 0)).all():
        raise DataError("Both uncertainties are 0 in {place}.", place=frame.place(int(some.argmin())))
    with np.errstate(over="ignore"):
        x = values[0] / pairs.x_unit
        y = values[1] / pairs.y_unit
    larger = np.maximum(x, y)
    if not 1 / _FARTHEST < larger.min() <= larger.max() < _FARTHEST:
        raise far_from_stated()
    return np.array([pairs.u, pairs.v, x * x, y * y, values[2] * x * y])


def _at(rows: Floats, slope: Floats | float) -> tuple[Floats, Floats, Floats, Floats]:
    """For the best line of this slope: its height, and each row's weight, residual and estimated true u."""
    u, v, x_variance, y_variance, covariance = rows
    pull = slope * x_variance - covariance
    weights = 1 / (y_variance + slope * (pull - covariance))
    residuals = v - slope * u
    height = np.einsum("...i,...i->...", weights, residuals) / weights.sum(axis=-1)
    residuals -= height[..., None]
    return height, weights, residuals, u + weights * residuals * pull


def _best_slope(rows: Floats) -> float:
    """York's iteration can miss the least χ², or not settle, so directions are scanned and the best is bracketed."""

    def falling(angles: Floats) -> Floats:
        _, weights, residuals, true = _at(rows, np.tan(angles[0]))
        return np.einsum("i,i,i->", weights, residuals, true)[None] / np.cos(angles) ** 2

    step = pi / _ANGLES
    angles = (np.arange(_ANGLES) + 0.5) * step - pi / 2
    some = (
        rows[:, np.random.default_rng(0).integers(0, rows.shape[1], _SCANNED_ROWS)]
        if rows.shape[1] > _SCANNED_ROWS
        else rows
    )
    _, weights, residuals, _ = _at(some, np.tan(angles)[:, None])
    here = angles[[np.argmin(np.sum(weights * residuals**2, axis=1))]]
    side = np.sign(falling(here)) or 1.0
    for _ in range(_ANGLES):
        if side * falling(there := here + side * step) <= 0:
            return float(np.tan(find_roots(falling, here, there)[0]))
        here = there
    return nan


def fit_york(pairs: Pairs, scale_errors: bool) -> Line:
    rows = _stated(pairs)
    df = pairs.n - 2
    with np.errstate(all="ignore"):
        slope = _best_slope(rows) if pairs.v.any() else 0.0
        height, weights, residuals, true = _at(rows, slope)
    if not abs(slope) < 1e7 or not np.isfinite(height):
        raise DataError("The best line is vertical or undefined: x and y do not vary together.")
    chi2 = 0.0 if pairs.is_exact(float(height), slope) else float(np.sum(weights * residuals**2))
    total = weights.sum()
    centre = np.sum(weights * true) / total
    error = np.sum(weights * (true - centre) ** 2) ** -0.5
    factor = sqrt(chi2 / df) if scale_errors else 1.0
    p_value = float(chi2_p_value(chi2, df))
    root = np.array([[total**-0.5, -centre * error], [0.0, error]]) * factor
    line = pairs.line("york", np.array([height, slope]), root, df if scale_errors else inf, nan)
    line.figures = {"chi2": chi2, "chi2_p_value": p_value, "mswd": chi2 / df, "error_factor": factor}
    if scale_errors:
        line.findings.append(note("errors_scaled", factor=factor))
    elif p_value < _WORRYING and chi2 / df > 1.2:
        line.findings.append(warning("high_mswd", mswd=chi2 / df, p_value=p_value))
    return line


def true_x(line: Line, pairs: Pairs) -> Floats:
    return pairs.x_mean + pairs.x_unit * _at(_stated(pairs), line.slope / pairs.units[1, 0])[3]
