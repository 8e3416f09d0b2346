"""The power of the response that best suits a linear model with normal errors (Box and Cox, 1964)."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, nan, pi

import numpy as np
import polars as pl
lazy from scipy.optimize import brentq, minimize_scalar

from leastwise.base.errors import DataError, UnavailableError
from leastwise.formula.tree import Node, Number, apply, quote, render
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import chi2_exceeded, chi2_p_value
from leastwise.inference.geometry import linear_geometry
from leastwise.solve.linear_model import LinearModel
from leastwise.tables.results import result_table

REACH = 5.0
_FAMILIAR = (1.0, 0.0, 0.5, -1.0, 2.0, -0.5, 1 / 3, -2.0, 3.0)  # the simplest first


@dataclass(frozen=True)
class BoxCox:
    """`power` is λ, and its interval is from the likelihood; a limit beyond ±5 is given as infinite.

    `suggested` is the simplest power in the interval (0 is the logarithm), and `formula` the model with it.
    `profile` has the likelihood-ratio test of each familiar power.
    """

    power: float
    std_error: float
    conf_low: float
    conf_high: float
    level: float
    log_likelihood: float
    suggested: float
    formula: str
    profile: pl.DataFrame


def box_cox(model: LinearModel, frame: ModelFrame) -> BoxCox:
    likelihood = _likelihood(model, frame)
    grid = np.linspace(-REACH, REACH, 11)
    rough = grid[np.argmax([likelihood(power) for power in grid])]
    bounds = (max(-REACH, rough - 1), min(REACH, rough + 1))
    best = float(minimize_scalar(lambda power: -likelihood(power), bounds=bounds, options={"xatol": 1e-10}).x)
    top = likelihood(best)
    step = 1e-3
    curvature = (2 * top - likelihood(best - step) - likelihood(best + step)) / step**2
    floor = top - chi2_exceeded(1 - model.level, 1) / 2
    low, high = (
        brentq(lambda power: likelihood(power) - floor, best, end) if likelihood(end) < floor else end * inf
        for end in (-REACH, REACH)
    )
    # With very many rows the interval is so narrow that it shuts out a power that would serve as well.
    suggested = next((p for p in _FAMILIAR if min(low, best - 0.05) <= p <= max(high, best + 0.05)), round(best, 2))
    powers = np.sort([*_FAMILIAR, 1.5])
    values = np.array([likelihood(power) for power in powers])
    statistics = np.maximum(2 * (top - values), 0.0)
    profile = result_table(
        power=powers, log_likelihood=values, statistic=statistics, p_value=chi2_p_value(statistics, 1)
    )
    formula = model.design.spelt(response=render(_raised(model.design.response.node, suggested), quote))
    error = curvature**-0.5 if curvature > 0 and abs(best) < REACH - step else nan
    return BoxCox(best, error, low, high, model.level, top, suggested, formula, profile)


def _likelihood(model: LinearModel, frame: ModelFrame) -> Callable[[float], float]:
    sums = model.sums
    label = model.design.response.label
    if not sums.centred or sums.known_sd or sums.n - sums.rank < 2 or not sums.residual:
        raise UnavailableError("Box-Cox needs an intercept, an unknown error variance, and scatter to judge by.")
    y = np.asarray(frame.response(), np.float64)
    if (y <= 0).any():
        place = frame.place(int(np.argmax(y <= 0)))
        raise DataError("Box-Cox needs '{name}' to be above 0, but it is not in {place}.", name=label, place=place)
    rows = linear_geometry(model, frame).whole()
    # Relative to their geometric mean, the readings neither overflow nor need a Jacobian.
    logs = np.log(y)
    centre = float(logs.mean())
    logs -= centre
    scale = 2 * (centre - model.basis.weight_exponent * log(2))

    def likelihood(power: float) -> float:
        with np.errstate(all="ignore"):
            values = (np.expm1(power * logs) / power if power else logs) * (1.0 if rows.roots is None else rows.roots)
            left = values - (rows.directions @ values) @ rows.directions
            rss = float(np.maximum(left @ left, 1e-30 * (values @ values)))
        misfit = sums.n * (log(2 * pi * rss / sums.n) + scale + 1) if rss < inf else 1e300
        return float(sums.log_weight - misfit) / 2

    return likelihood


def _raised(response: Node, power: float) -> Node:
    special = {1.0: response, 0.0: apply("log", response), 0.5: apply("sqrt", response), 1 / 3: apply("cbrt", response)}
    return special.get(power) or (
        apply("/", Number(1), response) if power == -1 else apply("^", response, Number(power))
    )
