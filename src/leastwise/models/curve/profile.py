"""Profile intervals: the values of a parameter at which the best sum of squares has risen by t²s² (Bates and Watts,
1988, section 6.1). Unlike Wald's, they follow the shape of the problem, and may be lopsided or unbounded.
"""

from collections.abc import Callable
from functools import cache
from math import inf, isfinite, nan, sqrt

import numpy as np
import polars as pl
lazy from scipy.optimize import brentq

from leastwise.base.arrays import Floats
from leastwise.base.errors import UnavailableError
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import t_critical
from leastwise.models.curve.model import CurveModel, points_of
from leastwise.models.curve.optimum import Task
from leastwise.solve.magnitudes import far_from_stated
from leastwise.solve.nonlinear.expression import Points
from leastwise.solve.nonlinear.levenberg_marquardt import levenberg_marquardt
from leastwise.tables.results import result_table

_MOST_STRIDES = 80


def profile_table(model: CurveModel, frame: ModelFrame, level: float) -> pl.DataFrame:
    if model.spread.root is not None:
        raise UnavailableError("Profile intervals assume equal, independent errors, so a robust fit has none.")
    points, exponent = points_of(frame)
    roots = 1 / np.abs(model.curve.values(points.inputs, model.theta[:, None])) if model.is_relative else None
    roots = np.ldexp(points.roots, exponent) if roots is None else roots
    points = Points(points.inputs, points.y, np.ldexp(roots, -model.sums.exponent))
    rise = float(t_critical(level, model.spread.df)) * model.spread.sigma
    if model.sums.known_sd and model.spread.sigma**2 < 1e-13 * model.sums.residual:  # rounding would hide the rise
        raise far_from_stated()
    limits = np.array(
        [
            [_limit(model, points, index, side * error, rise) if error > 0 else value + error for side in (-1, 1)]
            for index, (value, error) in enumerate(zip(model.theta.tolist(), model.std_errors.tolist(), strict=True))
        ]
    )
    terms = list(model.curve.parameters)
    return result_table(term=terms, estimate=model.estimates.copy(), conf_low=limits[:, 0], conf_high=limits[:, 1])


def _crossing(excess: Callable[[float], float], inside: float, outside: float, tolerance: float) -> float:
    """NaN if a second fit at the inner end comes out beyond the limit, as rounding can make it."""
    excess = cache(excess)
    return brentq(excess, inside, outside, xtol=tolerance) if excess(inside) <= 0 else nan


def _limit(model: CurveModel, points: Points, index: int, stride: float, rise: float) -> float:
    """Walk out from the estimate, each fit starting from the last, until the limit is passed."""
    # A parameter that ended on a bound is free to leave it again.
    fixed = model.held if model.bounds is None else model.held & ~(model.theta == model.bounds).any(axis=0)
    task = Task(model.curve, None, model.theta, fixed | (np.arange(len(fixed)) == index), model.bounds)
    end = stride * inf if model.bounds is None else float(model.bounds[int(stride > 0), index])
    inner = model.theta[:, None]

    def refit(value: float) -> tuple[float, Floats]:
        start = inner.copy()
        start[index] = value
        found = levenberg_marquardt(task.form, points, start, model.bounds, 200)
        return sqrt(max(0.0, found.rss[0] - model.sums.residual)) - rise, found.theta

    stride = np.copysign(min(abs(stride), abs(inner[index, 0]) or inf), stride) / 2
    last = -rise
    smallest = abs(stride) * 1e-9
    for _ in range(_MOST_STRIDES):
        here = float(inner[index, 0])
        there = min(here + stride, end) if stride > 0 else max(here + stride, end)
        excess, theta = refit(there)
        if excess - last > rise / 2 and abs(stride) > smallest:  # too long a stride may have left the valley
            stride /= 4
        elif excess > 0:
            return _crossing(lambda value: refit(value)[0], here, there, smallest) if isfinite(excess) else here
        elif there == end:
            return end
        else:
            inner = theta
            stride = stride * (2.5 if excess - last < rise / 5 else 1)
            last = excess
    return end if abs(stride) > 1e12 * smallest else nan
