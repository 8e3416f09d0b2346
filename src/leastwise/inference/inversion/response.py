"""A fit with one predictor, seen as a function of that predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import UnavailableError
from leastwise.formula.calculus import evaluate, inverse
from leastwise.formula.design import Variable
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.tree import Name, Node, is_call, names, walk
from leastwise.frame.model_frame import ModelFrame, made_up
from leastwise.frame.row_options import Weighting
from leastwise.inference.inversion.straight import Straight
from leastwise.kernels.roots import find_roots


@dataclass(eq=False)
class Response:
    """`evaluate` gives the fit and its standard error, and `scatter` the standard deviation of a reading of weight 1 at
    such a fit, all on the scale of the formula's left side. `ranges` are those of the variables.
    """

    variables: tuple[Variable, ...]
    ranges: Floats
    evaluate: Callable[[ModelFrame], tuple[Floats, Floats]]
    scatter: Callable[[Floats], Floats | float]
    df: float
    weighting: Weighting | None
    is_undone: bool  # whether readings are in the units of the response's column
    straight: Straight | None = None

    def __post_init__(self) -> None:
        *self.predictors, self.response = self.variables
        predictors = self.predictors
        columns = names(*(variable.node for variable in predictors))
        is_time = any(is_call(node, *SECONDS_IN) for variable in predictors for node in walk(variable.node))
        undo = [None if is_time else inverse(variable.node, Name("f")) for variable in predictors]
        if len(columns) != 1 or any(variable.levels for variable in predictors) or (len(undo) > 1 and not any(undo)):
            raise UnavailableError("x can be found from y only if the model has one predictor, which is a number.")
        index = next((index for index, node in enumerate(undo) if node), 0)
        self.column = columns[0] if undo[index] else None  # otherwise x is the variable itself
        self.name = self.column or predictors[0].label
        ends = self.ranges[:, index]
        if node := undo[index]:
            ends = evaluate(node, lambda _: ends)
        self.y_column = names(self.response.node)[0]
        self.low, self.high = sorted(ends.tolist())

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """NaN where the model is not defined."""
        if self.straight:
            return self.straight.at(x)
        predictors = self.predictors
        values = [evaluate(variable.node, lambda _: x) for variable in predictors] if self.column else [x]
        fit, errors = np.full((2, len(x)), np.nan)
        if (usable := np.isfinite(values).all(axis=0)).any():
            with np.errstate(all="ignore"):
                fit[usable], errors[usable] = self.evaluate(made_up(predictors, [column[usable] for column in values]))
        return fit, errors

    def slope(self, x: Floats) -> Floats:
        """By differences of fourth order, over steps that are exact."""
        if self.straight:
            return self.straight.slope + 0 * x
        span = self.high - self.low
        step = np.ldexp(
            1.0, np.frexp(np.where(x > 0, np.minimum(x, span), span) if self.is_logarithmic else span + 0 * x)[1] - 11
        )
        values = self.at((x + step * np.array([[-2], [-1], [1], [2]])).ravel())[0].reshape(4, -1)
        return (8 * (values[2] - values[1]) - (values[3] - values[0])) / (12 * step)

    @cached_property
    def is_logarithmic(self) -> bool:
        """Whether 0 is an edge of the model, near which it changes on ever finer scales."""
        return self.low >= 0 and not np.isfinite(self.at(np.array([-0.37 * (self.high - self.low)]))[0][0])

    def on_model_scale(self, y: Floats) -> Floats:
        return evaluate(self.response.node, lambda _: y) if self.is_undone else y

    def deviations(self, x: Floats, y: Floats, fit: Floats, given: Floats | None = None) -> Floats:
        """The standard deviation of one reading. Weights that depend on neither x nor y must be `given`."""
        node: Node | None = self.weighting.node if self.weighting else None
        known = {str(self.column): x, self.y_column: y}
        if given is None and node:
            given = evaluate(node, known.__getitem__) if set(names(node)) <= set(known) else np.array(np.nan)
        with np.errstate(all="ignore"):
            relative = (
                1.0 if given is None else given if self.weighting and self.weighting.kind == "sd" else given**-0.5
            )
        return np.broadcast_to(self.scatter(fit) * relative, x.shape)

    @cached_property
    def grid(self) -> tuple[Floats, Floats, Floats]:
        """Values of x, close together among the data and reaching far beyond, with the fit and its error at each."""
        low = self.low
        high = self.high
        span = self.high - self.low
        near_zero = np.geomspace(1e-16 * abs(high) or 1.0, abs(high) or 1.0, 161)
        with np.errstate(over="ignore"):  # the grid ends at the largest float
            beyond = span * np.geomspace(1e-3, 1e12, 101)
            x = np.concatenate([np.linspace(low, high, 401), low - beyond, high + beyond])
        x = np.union1d(x[np.isfinite(x)], near_zero if low >= 0 else [])
        fit, errors = self.at(x)
        usable = np.isfinite(fit)
        return x[usable], fit[usable], errors[usable]

    def solutions(self, y: Floats) -> list[Floats]:
        """For each stretch on which the fit is monotone, where it equals y, or NaN. Of those beyond the data, only the
        ones that go on from within are taken.
        """
        x, fit = (ends := np.array([self.low, self.high]), self.at(ends)[0]) if self.straight else self.grid[:2]
        among = fit[(self.low <= x) & (x <= self.high)]
        if not len(among) or np.ptp(among) <= 1e-14 * np.abs(among).max():
            return []
        if self.straight:
            return [self.straight.solution(y)]
        signs = np.sign(np.diff(fit)) * (np.abs(np.diff(fit)) > 1e-13 * np.abs(fit[1:]))
        moving = np.flatnonzero(signs)
        turns = moving[1:][signs[moving[1:]] != signs[moving[:-1]]]
        found = []
        for start, stop in pairwise([0, *turns.tolist(), len(x) - 1] if len(moving) else []):
            if x[stop] <= self.low or x[start] >= self.high:
                continue
            sign = np.sign(fit[stop] - fit[start])
            stretch = slice(start, stop + 1)
            rising = np.maximum.accumulate(sign * fit[stretch])
            rows = np.flatnonzero((sign * y >= rising[0]) & (sign * y <= rising[-1]))
            after = start + np.maximum(np.searchsorted(rising, sign * y[rows]), 1)
            wanted = y[rows]
            roots = find_roots(lambda at, wanted=wanted: self.at(at)[0] - wanted, x[after - 1], x[after])  # type: ignore[misc]
            gaps = np.abs(fit[after] - fit[after - 1])
            found.append(np.full(len(y), np.nan))
            found[-1][rows] = np.where(np.abs(self.at(roots)[0] - wanted) <= 1e-3 * gaps, roots, np.nan)  # not a pole
        return found
