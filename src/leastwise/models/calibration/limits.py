"""The least amounts that a straight calibration line can tell from nothing, detect and quantify."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan

import numpy as np

from leastwise.inference.distributions import t_critical
from leastwise.inference.inversion.inverting import edge
from leastwise.inference.inversion.response import Response


@dataclass(frozen=True)
class Limits:
    """With se(x) the standard uncertainty of a result x from `readings` readings, and one-sided t at `alpha`:

    - `decision` is t·se(0), and `critical_reading` the signal that gives it;
    - `detection` is twice that, and `detection_iterated` the x that equals `decision` + t·se(x);
    - `quantification` is the x that equals k·t·se(x), with two-sided t; `quantification_one_step` takes se at
      k times `decision`. These are the recipes of the calibration method of DIN 32645.
    - `ich_detection` and `ich_quantification` are 3.3σ/S and 10σ/S, with S the slope and σ the residual standard
      deviation (of a weighted fit, that at x = 0).
    """

    alpha: float
    k: float
    readings: int
    decision: float = nan
    critical_reading: float = nan
    detection: float = nan
    detection_iterated: float = nan
    quantification: float = nan
    quantification_one_step: float = nan
    ich_detection: float = nan
    ich_quantification: float = nan


def find_limits(response: Response, slope: float, alpha: float, k: float, readings: int) -> Limits:
    def scatter_and_error(x: float) -> tuple[float, float]:
        fit, error = response.at(at := np.array([x]))
        return response.deviations(at, fit, fit).item() / abs(slope), error.item() / abs(slope)

    def uncertainty(x: float) -> float:
        scatter, error = scatter_and_error(x)
        return float(np.hypot(scatter / readings**0.5, error))

    one_sided = float(t_critical(1 - alpha, response.df, "greater"))
    two_sided = float(t_critical(1 - alpha, response.df))
    decision = one_sided * uncertainty(0.0)
    sigma = scatter_and_error(0.0)[0]

    def settled(step: Callable[[float], float]) -> float:
        """The least x that the step leaves as it is; none if the uncertainty outgrows x."""
        x = np.array([0.0])
        found = edge(lambda at: at - step(at.item()), x, x + decision, 1e6 * (response.high - response.low)).item()
        return found if found < np.inf else nan

    return Limits(
        alpha,
        k,
        readings,
        decision,
        response.at(np.array([decision]))[0].item(),
        2 * decision,
        settled(lambda x: decision + one_sided * uncertainty(x)),
        settled(lambda x: k * two_sided * uncertainty(x)),
        k * two_sided * uncertainty(k * decision),
        3.3 * sigma,
        10 * sigma,
    )
