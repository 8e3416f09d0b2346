"""The range of x over which the prediction interval stays within limits on y."""

from dataclasses import dataclass
from math import inf, isfinite, nan
from typing import SupportsFloat

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError, UnavailableError
from leastwise.formula.calculus import derivative, evaluate
from leastwise.inference.distributions import t_critical
from leastwise.inference.inversion.response import Response
from leastwise.kernels.roots import find_roots


@dataclass(frozen=True)
class Control:
    """`x_low` and `x_high` bound the range nearest to the data, and `ranges` has them all.

    `status` is "ok" or "extrapolated"; or there is no range, since the limits are "too_narrow" for the scatter, the
    fit "never_reaches" them, or the scatter of a new reading is unknown ("no_scatter").
    """

    x_low: float
    x_high: float
    status: str
    ranges: tuple[tuple[float, float], ...]
    level: float


def control(response: Response, low: float | None, high: float | None, level: float, given: Floats | None) -> Control:
    limits = [-inf if low is None else low, inf if high is None else high]
    asked = np.array([limit if isinstance(limit, SupportsFloat) else nan for limit in limits], np.float64)
    if not asked[0] < asked[1] or np.isinf(asked).all():
        raise OptionError("Give a lower and a higher limit for the response; one of them may be left out.")
    ends = response.on_model_scale(asked)
    direction = np.sign(
        evaluate(derivative(response.response.node, response.y_column), lambda _: asked[np.isfinite(asked)][0])
    )
    direction = -1.0 if response.is_undone and direction < 0 else 1.0
    bottom, top = np.sort(np.where(np.isfinite(asked) & ~np.isnan(ends), ends, direction * np.array([-inf, inf])))
    t = t_critical(level, response.df)

    def excess(x: Floats) -> Floats:
        fit, errors = response.at(x)
        margin = t * np.hypot(errors, response.deviations(x, fit, fit, given))
        return np.maximum(bottom - fit, fit - top) + margin

    # A narrow range lies around where the fit is midway. With one limit, there is no such place.
    middle = bottom / 2 + top / 2 if isfinite(bottom) and isfinite(top) else nan
    midway = np.array([*response.solutions(np.array([middle])), [nan]]).ravel()
    x = np.unique(np.append(response.grid[0], midway[np.isfinite(midway)]))
    if not len(x):
        raise UnavailableError("The data leave the fit open at every x, so no range can be given.")
    values = excess(x)
    flips = np.flatnonzero(np.diff(values <= 0))
    edges = find_roots(excess, x[flips], x[flips + 1]).tolist()
    if values[0] <= 0:
        edges.insert(0, 0.0 if response.is_logarithmic else -inf)
    if values[-1] <= 0:
        edges.append(inf)
    ranges = tuple(zip(edges[::2], edges[1::2], strict=True))
    if not ranges:
        fit = response.at(x)[0]
        status = "too_narrow" if ((bottom <= fit) & (fit <= top)).any() else "never_reaches"
        return Control(nan, nan, "no_scatter" if np.isnan(values).all() else status, (), level)
    start, stop = max(ranges, key=lambda one: min(one[1], response.high) - max(one[0], response.low))
    return Control(
        start, stop, "ok" if response.low <= start and stop <= response.high else "extrapolated", ranges, level
    )
