"""The fitted surface at new rows, evaluated in the centred form."""

from dataclasses import dataclass
from math import inf, nan

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Inputs, Mask, Wide
from leastwise.kernels import routes
from leastwise.linear.intervals import interval_margins, outside, prediction_table
from leastwise.linear.model import LinearModel
from leastwise.linear.moments import over_rows
from leastwise.linear.rows import fitted_combination
from leastwise.tables.sample import Sample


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


def point_predictions(model: LinearModel, sample: Sample) -> Floats:
    """With no uncertainty, and with 0 for an aliased coefficient."""
    recipe, transform, count = (
        model.basis.recipe(weighted=False),
        fitted_combination(model),
        len(model.design.variables),
    )

    def work(inputs: Inputs, compiled: bool) -> Floats:
        return routes.combine(without_response(inputs, count, sample.count), recipe, transform, compiled)[0]

    return np.ldexp(np.concatenate(over_rows(sample, work, transform)), model.solution.response_exponent)


def evaluate_rows(model: LinearModel, sample: Sample) -> Evaluation:
    solution, count = model.solution, len(model.design.variables)
    recipe = model.basis.recipe(weighted=False)
    transform: Wide = np.concatenate([solution.remainders[:, :-1], fitted_combination(model)], axis=1)
    aliased, tolerances = list(solution.dependencies), _alias_tolerances(model)
    numeric = [index for index, variable in enumerate(model.design.variables) if not variable.levels]

    def work(inputs: Inputs, compiled: bool) -> tuple[Array, ...]:
        inputs = without_response(inputs, count, sample.count)
        values = routes.combine(inputs, recipe, transform, compiled)
        units = values[:-1].T * solution.inverse_norms
        leverage = np.einsum("ij,ij->i", units, units)
        beyond = outside(inputs, model.moments.ranges, numeric, model.roundings)
        allowed = tolerances[:, None] * (1 / model.moments.norms[0] + np.sqrt(leverage))
        errors = np.sqrt(leverage) * model.spread.sigma if model.spread.root is None else model.spread.std_errors(units)
        return values[-1], errors, leverage, beyond, (np.abs(values[aliased]) <= allowed).all(axis=0)

    parts = over_rows(sample, work, transform) if count else [work([], False)]
    return Evaluation(*map(np.concatenate, zip(*parts, strict=True)))


def _alias_tolerances(model: LinearModel) -> Floats:
    """How far from its dependency an aliased column may be, as a norm over the fitted rows."""
    rows, norms = np.abs(model.solution.remainders[0, list(model.solution.dependencies)]), model.moments.norms
    return rows @ (64 * model.basis.noises(norms, np.maximum(model.roundings, 2.0**-52)) + 1e-9 * norms)


def farthest(model: LinearModel, sample: Sample) -> float:
    """The greatest leverage of a fitted row, beyond which a new row lies outside the data's convex hull.

    Infinite where that test would add nothing, or where curved terms would make it unsound.
    """
    design = model.design
    is_curved = any(power > 1 for term in design.terms for power in design.powers(term).values())
    if is_curved or not 2 <= len(design.variables) <= len(design.predictors) or not sample.owned:
        return inf
    return float(evaluate_rows(model, sample).leverage.max())


def _unscaled(model: LinearModel, rows: Evaluation) -> tuple[Floats, Floats]:
    values = np.ldexp(np.where(rows.estimable, [rows.fit, rows.std_error], nan), model.solution.response_exponent)
    return values[0], values[1]


def mean_at(model: LinearModel, sample: Sample) -> tuple[Floats, Floats]:
    """The fit and its standard error."""
    return _unscaled(model, evaluate_rows(model, sample))


def predict(
    model: LinearModel, sample: Sample, reach: float, deviations: Floats, level: float, simultaneous: bool
) -> pl.DataFrame:
    """`deviations` has each new reading's standard deviation relative to one of weight 1; NaN where it is unknown."""
    rows = evaluate_rows(model, sample)
    fit, errors = _unscaled(model, rows)
    scatter = np.ldexp(model.spread.sigma, model.sums.exponent) * deviations
    margins = interval_margins(errors, scatter, level, model.spread.df, model.sums.rank * simultaneous)
    extrapolated = rows.outside | ~rows.estimable | (rows.leverage > reach * (1 + 1e-9))
    return prediction_table(fit, errors, margins, extrapolated, sample.keep, model.inverse)
