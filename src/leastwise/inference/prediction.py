"""The fitted surface at new rows, evaluated in the centred form, for one fit or for each row's own group."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan
from typing import NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Inputs, Mask, Wide
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.intervals import PREDICTED, as_prediction_table, fill_predictions, interval_margins, outside
from leastwise.kernels import routes
from leastwise.kernels.threads import over_parts
from leastwise.solve.basis import Basis
from leastwise.solve.group_moments import GroupMoments
from leastwise.solve.group_solver import GroupSolver
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.moments import over_rows
from leastwise.solve.rows import fitted_combination

_ROWS_AT_ONCE = 1 << 16  # of many groups


@dataclass(frozen=True)
class Evaluation:
    """For each row, scaled: the fit, its standard error, the leverage at weight 1, and what the data say of it."""

    fit: Floats
    std_error: Floats
    leverage: Floats
    outside: Mask
    estimable: Mask


class GroupMeans(NamedTuple):
    """For each row, by the fit of its own group."""

    fit: Floats
    std_error: Floats
    outside: Mask


@dataclass(eq=False)
class _Surfaces:
    """A batch of fits in one basis. Each has a transform, which combines the internal columns, and its ranges."""

    basis: Basis
    roundings: Floats
    transforms: Wide
    ranges: Floats
    compiled: bool = False  # for a batch of one

    def at(self, predictors: Inputs, length: int, members: Array | None = None) -> tuple[Floats, Mask]:
        """The combinations at some rows, with 0 for the response, and which rows lie outside the fitted ranges.

        `members` says which fit each row belongs to, unless there is only one.
        """
        inputs = _with_zero_response(predictors, length)
        recipe = self.basis.recipe(weighted=False)
        if members is None:
            values = routes.combine(inputs, recipe, self.transforms[0], self.compiled)
            ranges = self.ranges[0]
        else:
            values = routes.combine_by_group(inputs, recipe, members, self.transforms)
            ranges = self.ranges[members].transpose(1, 2, 0)
        return values, outside(inputs, ranges, self.basis.layout.numeric_predictors, self.roundings)


def _with_zero_response(predictors: Inputs, length: int) -> Inputs:
    return [*predictors, np.broadcast_to(0.0, length)]


def point_predictions(model: LinearPredictor, frame: ModelFrame) -> Floats:
    """The fit alone, with 0 for an aliased coefficient."""
    recipe = model.basis.recipe(weighted=False)
    transform = fitted_combination(model)
    count = len(model.design.variables)

    def work(inputs: Inputs, compiled: bool) -> Floats:
        length = len(inputs[0]) if len(inputs) else frame.count
        return routes.combine(_with_zero_response(inputs[:count], length), recipe, transform, compiled)[0]

    return np.ldexp(np.concatenate(over_rows(frame, work, transform)), model.solution.response_exponent)


def group_means(
    solver: GroupSolver, moments: GroupMoments, sigma: Floats, frame: ModelFrame, codes: Array
) -> GroupMeans:
    """The fit at each row that is kept, whose group `codes` gives. It holds only for groups with nothing aliased.

    `sigma` has each group's scatter.
    """
    means = GroupMeans(np.empty(len(codes)), np.empty(len(codes)), np.empty(len(codes), bool))
    if not len(codes):
        return means
    is_present = np.bincount(codes, minlength=len(sigma)) > 0
    present = np.flatnonzero(is_present)
    members = (is_present.cumsum(dtype=np.int32) - 1)[codes]
    remainders, inverse_norms = solver.remainders(moments.grams(present))
    surfaces = _Surfaces(solver.basis, solver.roundings, remainders, moments.ranges[present])
    errors_along = inverse_norms * np.ldexp(sigma[present], solver.basis.weight_exponent)
    predictors = frame.predictors()

    def fill(rows: slice) -> None:
        own = members[rows]
        values, means.outside[rows] = surfaces.at([column[rows] for column in predictors], len(own), own)
        means.fit[rows] = -np.ldexp(values[-1], solver.response_exponent)  # the residual of a response of 0
        means.std_error[rows] = np.hypot.reduce(np.abs(values[:-1] * errors_along[:, own]), axis=0)

    over_parts(fill, len(codes), _ROWS_AT_ONCE)
    return means


def _over_evaluations[Result](
    model: LinearPredictor, frame: ModelFrame, work: Callable[[Evaluation, slice], Result]
) -> list[Result]:
    """The results of `work`, which is given each piece's evaluation and its place among the rows kept."""
    solution = model.solution
    transform: Wide = np.concatenate([solution.remainders[:, :-1], fitted_combination(model)], axis=1)
    aliased = list(solution.dependencies)
    spread = model.spread
    tolerances = _alias_tolerances(model)[:, None] if aliased else None
    compiled = routes.worth_compiling_pass(frame.count, int(np.count_nonzero(transform[0])))
    surface = _Surfaces(model.basis, model.roundings, transform[None], model.moments.ranges[None], compiled)

    def evaluate(rows: slice, span: slice) -> Result:
        values, beyond = surface.at(frame.predictors(rows), span.stop - span.start)
        estimable = np.ones(values.shape[1], bool)
        leftovers = np.abs(values[aliased])
        directions = values[:-1]
        directions *= solution.inverse_norms[:, None]
        leverage = np.einsum("ij,ij->j", directions, directions)
        if tolerances is not None:
            allowed = tolerances * (1 / model.moments.norms[0] + np.sqrt(leverage))
            estimable = (leftovers <= allowed).all(axis=0)
        errors = np.sqrt(leverage) * spread.sigma if spread.root is None else spread.std_errors(directions.T)
        return work(Evaluation(values[-1], errors, leverage, beyond, estimable), span)

    # Pieces this small stay in the cache through the NumPy steps.
    return list(frame.over_pieces(evaluate, 4 * transform.shape[2] + 16))


def _alias_tolerances(model: LinearPredictor) -> Floats:
    """How far from its dependency an aliased column may be, as a norm over the fitted rows."""
    rows = np.abs(model.solution.remainders[0, list(model.solution.dependencies)])
    norms = model.moments.norms
    return rows @ (64 * model.basis.noises(norms, np.maximum(model.roundings, 2.0**-52)) + 1e-9 * norms)


def farthest(model: LinearPredictor, frame: ModelFrame) -> float:
    """The greatest leverage of a fitted row, beyond which a new row lies outside the data's convex hull.

    Infinite where that test would add nothing, or where curved terms would make it unsound.
    """
    design = model.design
    is_curved = any(power > 1 for term in design.terms for power in design.powers(term).values())
    if is_curved or not 2 <= len(design.variables) <= len(design.predictors) or not frame.owned:
        return inf
    return float(max(_over_evaluations(model, frame, lambda rows, _: rows.leverage.max(initial=0.0))))


def _unscaled(model: LinearPredictor, rows: Evaluation) -> tuple[Floats, Floats]:
    fit = np.ldexp(rows.fit, model.solution.response_exponent)
    errors = np.ldexp(rows.std_error, model.solution.response_exponent)
    if model.solution.dependencies:
        fit[~rows.estimable] = errors[~rows.estimable] = nan
    return fit, errors


def mean_at(model: LinearPredictor, frame: ModelFrame) -> tuple[Floats, Floats]:
    """The fit and its standard error."""
    fit, errors = np.hstack(_over_evaluations(model, frame, lambda rows, _: _unscaled(model, rows)))
    return fit, errors


def predict(
    model: LinearPredictor, frame: ModelFrame, reach: float, deviations: Floats, level: float, simultaneous: bool
) -> pl.DataFrame:
    """The table of predictions. A row whose leverage is above `reach` counts as extrapolated.

    `deviations` has each new reading's standard deviation relative to one of weight 1; NaN where it is unknown.
    """
    scatter = np.ldexp(model.spread.sigma, model.exponent) * deviations
    values = np.empty((len(PREDICTED), frame.count))
    extrapolated = np.empty(frame.count, bool)
    band = model.solution.rank if simultaneous else 0

    def fill(rows: Evaluation, span: slice) -> None:
        fit, errors = _unscaled(model, rows)
        own = scatter[span] if len(scatter) > 1 else scatter
        margins = interval_margins(errors, own, level, model.spread.df, band)
        fill_predictions(values[:, span], fit, errors, margins, model.inverse)
        extrapolated[span] = rows.outside | ~rows.estimable | (rows.leverage > reach * (1 + 1e-9))

    _over_evaluations(model, frame, fill)
    return as_prediction_table(values, extrapolated, frame.keep)
