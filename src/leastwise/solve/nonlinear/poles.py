"""Whether a curve goes to infinity among the data."""

import numpy as np

from leastwise.base.arrays import Floats, Mask
from leastwise.base.records import Finding, warning
from leastwise.models.curve.model import CurveModel
from leastwise.solve.nonlinear.expression import Curve, Points

_HANDICAP = 4.0  # a fit with a pole among the data must be this much better to be preferred


def crosses_pole(curve: Curve, points: Points, theta: Floats) -> Mask:
    """For each trial, whether a denominator changes sign."""
    crossed = np.zeros(theta.shape[1], bool)
    for values in curve.denominators(points.inputs, theta):
        crossed |= (values.min(axis=1) < 0) & (values.max(axis=1) > 0)
    return crossed


def handicapped(curve: Curve, points: Points, theta: Floats, rss: Floats) -> Floats:
    return np.where(crosses_pole(curve, points, theta), _HANDICAP * rss, rss)


def pole_findings(model: CurveModel, points: Points) -> list[Finding]:
    """A zero denominator need not be a pole, as in sin(x)/x, so the curve is looked at there."""
    theta = model.theta[:, None]
    for index, values in enumerate(model.curve.denominators(points.inputs, theta)):
        if values.min() < 0 < values.max():
            ends = np.array(
                [[column[0, row] for column in points.inputs] for row in (values.argmin(), values.argmax())]
            )
            for _ in range(45):
                middle = ends.mean(axis=0)
                ends[int(model.curve.denominators(list(middle[:, None, None]), theta)[index].item() >= 0)] = middle
            if not abs(model.curve.values(list(ends[0, :, None, None]), theta).item()) < 1e3 * np.abs(points.y).max():
                return [warning("pole_in_data", name=model.variables[0].label, value=float(ends[1, 0]))]
    return []
