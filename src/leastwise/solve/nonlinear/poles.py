"""Whether a curve goes to infinity among the data."""

import numpy as np

from leastwise.base.arrays import Floats, Mask
from leastwise.solve.nonlinear.expression import Curve, Points

_POLE_PENALTY = 4.0  # a fit with a pole among the data must be this much better to be preferred
_BISECTIONS = 45


def crosses_pole(curve: Curve, points: Points, theta: Floats) -> Mask:
    """For each trial, whether a denominator changes sign."""
    crossed = np.zeros(theta.shape[1], bool)
    for values in curve.denominators(points.inputs, theta):
        crossed |= (values.min(axis=1) < 0) & (values.max(axis=1) > 0)
    return crossed


def penalised_rss(curve: Curve, points: Points, theta: Floats, rss: Floats) -> Floats:
    """The sums of squares by which trials are compared: raised for those with a pole among the data."""
    return np.where(crosses_pole(curve, points, theta), _POLE_PENALTY * rss, rss)


def find_pole(curve: Curve, points: Points, parameters: Floats) -> float | None:
    """The value of the first input at a pole among the data, or None if there is none.

    A zero denominator need not be a pole, as in sin(x)/x, so the curve is looked at there.
    """
    theta = parameters[:, None]
    for index, values in enumerate(curve.denominators(points.inputs, theta)):
        if values.min() < 0 < values.max():
            negative = np.array([column[0, values.argmin()] for column in points.inputs])
            positive = np.array([column[0, values.argmax()] for column in points.inputs])
            for _ in range(_BISECTIONS):
                middle = (negative + positive) / 2
                if curve.denominators(list(middle[:, None, None]), theta)[index].item() >= 0:
                    positive = middle
                else:
                    negative = middle
            height = abs(curve.values(list(negative[:, None, None]), theta).item())
            if not height < 1e3 * np.abs(points.y).max():
                return float(positive[0])
    return None
