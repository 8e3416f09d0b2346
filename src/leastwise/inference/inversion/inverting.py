"""x from readings of y, with Wald's interval or with Fieller's (1954): every x whose prediction interval holds them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.base.columns import ALL
from leastwise.base.errors import DataError, OptionError
from leastwise.inference.distributions import ratio, t_critical
from leastwise.inference.inversion.response import Response
from leastwise.kernels.roots import find_roots
from leastwise.tables.results import result_table
from leastwise.tables.series import to_column


@dataclass(eq=False)
class Readings:
    """Each value belongs to one of `count` specimens."""

    values: Floats
    specimens: Ints
    count: int

    @classmethod
    def of(cls, given: Any) -> Readings:
        """A number, a list of numbers, or a list in which each list holds the replicates of one specimen."""
        if isinstance(given, Readings):
            return given
        if isinstance(given, np.ndarray) and given.ndim == 2:
            return cls(numbers(given.ravel()), np.arange(len(given)).repeat(given.shape[1]), len(given))
        given = (
            [given]
            if isinstance(given, str) or not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0
            else given
        )
        if not isinstance(given, list | tuple):
            return cls(numbers(given), np.arange(len(given)), len(given))
        groups = [list(one) if np.ndim(one) else [one] for one in given]
        specimens = np.arange(len(groups)).repeat([len(group) for group in groups])
        return cls(numbers([value for group in groups for value in group]), specimens, len(groups))

    def totals(self, values: Floats) -> Floats:
        return np.asarray(
            np.bincount(self.specimens, np.where(np.isnan(self.values), 0.0, values), self.count), np.float64
        )


def numbers(values: Any) -> Floats:
    column = to_column("readings", values)
    if column.kind != "number" or column.unreadable is not None or np.isinf(column.numbers()).any():
        raise DataError("Readings must be finite numbers.")
    return column.numbers()


def locate(response: Response, y: Floats) -> tuple[Floats, Mask, Mask, Floats]:
    """The x for each y, on the model's scale; whether several would do, or none among the data; and the
    nearest ones.
    """
    found = np.array(response.solutions(y) or [np.full(len(y), np.nan)])
    slack = 1e-9 * (response.high - response.low)
    if len(found) == 1:
        is_inside = (response.low - slack <= found[0]) & (found[0] <= response.high + slack)
        return found[0], np.zeros(len(y), bool), ~is_inside, found
    found.sort(axis=0)
    found[1:][np.diff(found, axis=0) <= slack] = np.nan  # a turning point belongs to two stretches
    distances = np.fmax(
        np.fmax(response.low - found, found - response.high) - slack, np.where(np.isnan(found), np.inf, 0)
    )
    x = found[distances.argmin(axis=0), np.arange(len(y))]
    several = (distances == 0).sum(axis=0) > 1
    least = distances.min(axis=0)
    return np.where(several, np.nan, x), several, least > 0, np.where(distances == least, found, np.nan)


def invert(
    response: Response, readings: Readings, level: float, interval: str, variance: str, given: Floats | None
) -> pl.DataFrame:
    """`variance` says where a reading's scatter comes from: the "fit", "pooled" with the replicates, or "none"."""
    values = response.on_model_scale(readings.values)
    values = np.where(np.isinf(values), np.nan, values)  # such as the logarithm of 0, which no x gives
    counts = readings.totals(np.ones(len(values)))
    y = ratio(readings.totals(values), counts)
    shown = ratio(readings.totals(readings.values), counts)
    x, several, outside, nearest = locate(response, y)
    scatter = np.zeros(len(x)) if variance == "none" else response.deviations(x, shown, y, given)
    df = np.full(len(x), response.df, np.float64)
    scale = np.ones(len(x))
    if variance == "pooled":
        if response.df == np.inf:
            raise OptionError("A known standard deviation is not pooled with the scatter of the replicates.")
        within = readings.totals(ratio(values - y[readings.specimens], scatter[readings.specimens]) ** 2)
        df += counts - 1
        scale = np.sqrt((response.df + within) / df)
    scatter = scatter / np.sqrt(np.maximum(counts, 1))
    t = t_critical(level, df)
    with np.errstate(over="ignore"):  # what is beyond the largest float is reported as unbounded
        errors = scale * np.abs(ratio(np.hypot(scatter, response.at(x)[1]), response.slope(x)))
        margins = t * errors
        limits = np.array([x - margins, x + margins])
    gaps = np.full((2, len(x)), np.nan)
    if interval == "fieller" and response.straight:
        limits, gaps = response.straight.fieller(x, t * scale, scatter)
    elif interval == "fieller":
        limits, gaps = _fieller(response, x, y, t * scale, scatter, margins)
    cases = {"missing": counts == 0, "several_solutions": several, "no_solution": np.isnan(x)}
    cases |= {"unbounded": np.isinf(limits).any(axis=0), "extrapolated": outside}
    solutions = pl.Series(nearest.T.copy()).arr.to_list()
    if np.isnan(nearest).any():
        solutions = solutions.list.eval(pl.element().drop_nans())
    return result_table(
        estimate=x,
        std_error=errors,
        conf_low=limits[0],
        conf_high=limits[1],
        status=pl.Series([*cases, "ok"]).gather(np.argmax([*cases.values(), np.ones(len(x), bool)], axis=0)),
        reading=shown,
        replicates=counts.astype(np.int64),
        extrapolated=outside & ~np.isnan(x),
        solutions=solutions,
        gap_low=gaps[0],
        gap_high=gaps[1],
    )


def edge(excess: Callable[[Floats], Floats], start: Floats, step: Floats, farthest: float) -> Floats:
    """Going from `start`, where `excess` is negative, the first place where it is not; infinite if there is none."""
    inner = start
    outer = start + step
    while (going := (excess(outer) <= 0) & (np.abs(step) < farthest) & (step != 0)).any():
        step = np.where(going, step * np.where(np.abs(step) < 1e-9 * farthest, 2.0, 16.0), step)
        inner = np.where(going, outer, inner)
        outer = start + step
    is_endless = np.abs(step) >= farthest
    return np.where(
        is_endless, np.copysign(np.inf, step), find_roots(excess, inner, np.where(is_endless, inner, outer))
    )


def _fieller(
    response: Response, x: Floats, y: Floats, t: Floats, scatter: Floats, margins: Floats
) -> tuple[Floats, Floats]:
    """The limits; and where the slope is so doubtful that the set is two rays, the gap between those."""

    def excess(at: Floats, rows: Ints | slice = ALL) -> Floats:
        fit, error = response.at(at)
        return np.abs(y[rows] - fit) - t[rows] * np.hypot(scatter[rows], error)

    span = response.high - response.low
    (grid, fits, errors) = response.grid
    limits = np.array([edge(excess, x, side * np.minimum(1.1 * margins, span), 1e11 * span) for side in (-1, 1)])
    gaps = np.full((2, len(x)), np.nan)
    endless = np.flatnonzero(np.isinf(limits).any(axis=0))
    if not len(endless):
        return limits, gaps
    for rows in np.array_split(endless, len(endless) // 2000 + 1):
        shut = np.abs(y[rows, None] - fits) > t[rows, None] * np.hypot(scatter[rows, None], errors)
        is_split = shut.any(axis=1) & ~shut[:, 0] & ~shut[:, -1]
        rows = rows[is_split]
        first = shut[is_split].argmax(axis=1)
        last = len(grid) - 1 - shut[is_split, ::-1].argmax(axis=1)
        gaps[:, rows] = [
            find_roots(partial(excess, rows=rows), grid[a], grid[b]) for a, b in ((first - 1, first), (last, last + 1))
        ]
        limits[:, rows] = [[-np.inf], [np.inf]]
    return limits, gaps
