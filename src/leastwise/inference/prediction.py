"""The fitted surface at new rows, evaluated in the centred form."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Inputs, Mask, Wide
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.intervals import PREDICTED, as_prediction_table, fill_predictions, interval_margins, outside
from leastwise.kernels import routes
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.moments import over_rows
from leastwise.solve.rows import fitted_combination


@dataclass(frozen=True)
class Evaluation:
    """For each row, scaled: the fit, its standard error, the leverage at weight 1, and what the data say of it."""

    fit: Floats
    std_error: Floats
    leverage: Floats
    outside: Mask
    estimable: Mask


def without_response(inputs: Inputs, count: int, length: int) -> Inputs:
    """The first `count` inputs, and 0 for the response."""
    return [*inputs[:count], np.broadcast_to(0.0, len(inputs[0]) if len(inputs) else length)]


def point_predictions(model: LinearPredictor, frame: ModelFrame) -> Floats:
    """With no uncertainty, and with 0 for an aliased coefficient."""
    recipe = model.basis.recipe(weighted=False)
    transform = fitted_combination(model)
    count = len(model.design.variables)

    def work(inputs: Inputs, compiled: bool) -> Floats:
        return routes.combine(without_response(inputs, count, frame.count), recipe, transform, compiled)[0]

    return np.ldexp(np.concatenate(over_rows(frame, work, transform)), model.solution.response_exponent)


def _over_evaluations[Result](
    model: LinearPredictor, frame: ModelFrame, work: Callable[[Evaluation, slice], Result]
) -> list[Result]:
    """`work` is given each piece's evaluation, and its place among the rows kept."""
    solution = model.solution
    count = len(model.design.variables)
    recipe = model.basis.recipe(weighted=False)
    transform: Wide = np.concatenate([solution.remainders[:, :-1], fitted_combination(model)], axis=1)
    aliased = list(solution.dependencies)
    spread = model.spread
    tolerances = _alias_tolerances(model)[:, None] if aliased else None
    numeric = [index for index, variable in enumerate(model.design.variables) if not variable.levels]
    compiled = routes.worth_compiling_pass(frame.count, int(np.count_nonzero(transform[0])))

    def evaluate(rows: slice, span: slice) -> Result:
        inputs = without_response(frame.inputs(rows) if count else [], count, span.stop - span.start)
        values = routes.combine(inputs, recipe, transform, compiled)
        estimable = np.ones(values.shape[1], bool)
        leftovers = np.abs(values[aliased])
        units = values[:-1]
        units *= solution.inverse_norms[:, None]
        leverage = np.einsum("ij,ij->j", units, units)
        if tolerances is not None:
            allowed = tolerances * (1 / model.moments.norms[0] + np.sqrt(leverage))
            estimable = (leftovers <= allowed).all(axis=0)
        errors = np.sqrt(leverage) * spread.sigma if spread.root is None else spread.std_errors(units.T)
        beyond = outside(inputs, model.moments.ranges, numeric, model.roundings)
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
    fit, errors = (np.ldexp(values, model.solution.response_exponent) for values in (rows.fit, rows.std_error))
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
    """`deviations` has each new reading's standard deviation relative to one of weight 1; NaN where it is unknown."""
    scatter = np.ldexp(model.spread.sigma, model.exponent) * deviations
    values = np.empty((len(PREDICTED), frame.count))
    extrapolated = np.empty(frame.count, bool)

    def fill(rows: Evaluation, span: slice) -> None:
        fit, errors = _unscaled(model, rows)
        own = scatter[span] if len(scatter) > 1 else scatter
        margins = interval_margins(errors, own, level, model.spread.df, model.solution.rank * simultaneous)
        fill_predictions(values[:, span], fit, errors, margins, model.inverse)
        extrapolated[span] = rows.outside | ~rows.estimable | (rows.leverage > reach * (1 + 1e-9))

    _over_evaluations(model, frame, fill)
    return as_prediction_table(values, extrapolated, frame.keep)
