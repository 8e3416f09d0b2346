"""Tables of estimates and predictions with their intervals, for any kind of fit."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Inputs, Mask
from leastwise.base.errors import OptionError
from leastwise.formula.calculus import derivative, evaluate
from leastwise.formula.tree import Node
from leastwise.inference.distributions import f_critical, hypotenuse, ratio, t_critical, t_p_value
from leastwise.tables.results import result_table

PREDICTED = ("fit", "std_error", "conf_low", "conf_high", "pred_low", "pred_high")
_MOST_READINGS = 10**9


def coefficient_table(
    terms: Sequence[str] | pl.Series, estimates: Floats, errors: Floats, df: Any, level: float
) -> pl.DataFrame:
    statistics = ratio(estimates, errors)
    margins = t_critical(level, df) * errors
    return result_table(
        term=terms if isinstance(terms, pl.Series) else list(terms),
        estimate=estimates.copy(),
        std_error=errors.copy(),
        statistic=statistics,
        p_value=t_p_value(statistics, df),
        conf_low=estimates - margins,
        conf_high=estimates + margins,
    )


def check_readings(readings: Any) -> int:
    if not isinstance(readings, Integral) or not 1 <= int(readings) <= _MOST_READINGS:
        raise OptionError("readings must be a whole number from 1 to a billion, not {value}.", value=str(readings))
    return int(readings)


def interval_margins(errors: Floats, scatter: Floats, level: float, df: Any, band: int) -> tuple[Floats, Floats]:
    """For the mean, and for a new reading with this scatter.

    With `band`, the former hold at once over so many dimensions, after Working and Hotelling.
    """
    t = t_critical(level, df)
    return (np.sqrt(band * f_critical(level, band, df)) if band else t) * errors, t * hypotenuse(errors, scatter)


def outside(inputs: Inputs, ranges: Floats, numeric: Iterable[int], roundings: Floats | None = None) -> Mask:
    """The rows in which one of some inputs is beyond its fitted range, by more than rounding."""
    beyond = np.zeros(len(inputs[0]), bool)
    for index in numeric:
        low, high = ranges[:, index]
        slack = 4 * max(2.0**-52, 0.0 if roundings is None else roundings[index]) * np.maximum(-low, high)
        beyond |= (inputs[index] < low - slack) | (inputs[index] > high + slack)
    return beyond


def prediction_table(
    fit: Floats,
    errors: Floats,
    margins: tuple[Floats, Floats],
    extrapolated: Mask,
    keep: Mask | None,
    inverse: Node | None,
) -> pl.DataFrame:
    """`margins` are those of the mean and of a new reading. Rows that `keep` leaves out come back null."""
    values = np.empty((len(PREDICTED), len(fit)))
    fill_predictions(values, fit, errors, margins, inverse)
    return as_prediction_table(values, extrapolated, keep)


def fill_predictions(
    out: Floats, fit: Floats, errors: Floats, margins: tuple[Floats, Floats], inverse: Node | None
) -> None:
    """`out` has a row for each of `PREDICTED`."""
    out[0] = fit
    out[1] = errors
    for row, margin in zip((2, 4), margins, strict=True):
        np.subtract(fit, margin, out=out[row])
        np.add(fit, margin, out=out[row + 1])
    if inverse is not None:
        out[0], out[1], out[2:] = _transformed_back(inverse, fit, errors, list(out[2:]))


def as_prediction_table(values: Floats, extrapolated: Mask, keep: Mask | None) -> pl.DataFrame:
    table = result_table(**dict(zip(PREDICTED, values, strict=True)), extrapolated=extrapolated)
    if keep is None:
        return table
    return table.select(
        pl.all().gather(pl.Series(np.where(keep, keep.cumsum() - 1, np.nan), nan_to_null=True).cast(int))
    )


def _transformed_back(
    inverse: Node, fit: Floats, errors: Floats, limits: list[Floats]
) -> tuple[Floats, Floats, list[Floats]]:
    """The median and its limits in the response's own units; the standard error is to first order."""
    centre = evaluate(inverse, lambda _: fit)
    slope = evaluate(derivative(inverse, "f"), lambda _: fit)
    ends = [evaluate(inverse, {"f": limit}.__getitem__) for limit in limits]
    turned = []
    for first, second in (ends[:2], ends[2:]):
        low = np.where(slope < 0, second, first)
        high = np.where(slope < 0, first, second)
        # A limit that has passed a pole, as 1/y does at 0, is no limit.
        turned += [np.where(low > centre, -np.inf, low), np.where(high < centre, np.inf, high)]
    with np.errstate(over="ignore", invalid="ignore"):  # at a pole, or beyond the largest float
        return centre, np.abs(slope) * errors, turned
