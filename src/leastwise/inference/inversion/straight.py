"""Reading x from a straight line, for which the estimate and Fieller's (1954) limits have closed forms."""

from dataclasses import dataclass

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.formula.tree import Name
from leastwise.frame.model_frame import made_up
from leastwise.inference.prediction import mean_at
from leastwise.solve.centred import centred_sums
from leastwise.solve.linear_model import LinearPredictor


@dataclass(frozen=True)
class Straight:
    """At `centre`, the errors of the height and of the slope are independent."""

    centre: float
    height: float
    height_error: float
    slope: float
    slope_error: float

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        offset = x - self.centre
        return self.height + self.slope * offset, np.hypot(self.height_error, self.slope_error * offset)

    def solution(self, y: Floats) -> Floats:
        return self.centre + (y - self.height) / self.slope

    def fieller(self, x: Floats, t: Floats, scatter: Floats) -> tuple[Floats, Floats]:
        """The limits about estimates `x`, and where the set is two rays, the gap between those."""
        with np.errstate(all="ignore"):
            offset = x - self.centre
            width = t * np.hypot(scatter, self.height_error) / abs(self.slope)
            doubt = (t * self.slope_error / self.slope) ** 2
            unit = np.where(width > 0, np.maximum(width, np.abs(offset)), 1.0)  # keeps the squares within range
            root = unit * np.sqrt(doubt * (offset / unit) ** 2 + (1 - doubt) * (width / unit) ** 2)
            ends = x + np.array([doubt * offset - root, doubt * offset + root]) / (1 - doubt)
        is_open = (doubt >= 1) & ~np.isnan(offset + width)
        return np.where(is_open, [[-np.inf], [np.inf]], ends), np.where(is_open, ends[::-1], np.nan)


def straight_of(model: LinearPredictor) -> Straight | None:
    """None unless it is a line in a plain column. With a robust covariance, the mean of x is no such centre."""
    variables = model.design.variables
    if not (model.is_line and isinstance(variables[0].node, Name) and model.spread.root is None):
        return None
    centre = centred_sums(model).means
    height, error = mean_at(model, made_up(variables, [centre]))
    return Straight(*map(float, (centre[0], height[0], error[0], model.solution.estimates[1], model.std_errors[1])))
