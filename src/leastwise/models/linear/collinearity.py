"""Variance inflation (generalised as by Fox and Monette, 1992), the condition number, and standardised coefficients."""

from math import inf, nan

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.formula.design import INTERCEPT, Design
from leastwise.formula.tree import names
from leastwise.inference.intervals import coefficient_table
from leastwise.models.linear.selection.spans import orthonormal, term_spans, unit_rows, without
from leastwise.solve.elimination import Problem, coordinates, solve
from leastwise.solve.least_squares import CONSTANT, exact_columns
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.reduction import Sparse, exponent, shifted, to_wide
from leastwise.tables.results import result_table


def inflation_table(model: LinearModel, problem: Problem) -> pl.DataFrame:
    """`vif` is the textbook figure, always about the means. `vif_between` counts only other columns of the table, and
    so not the harmless likeness of x to x² or to x:z. Aliased columns are left out.
    """
    design = model.design
    (*columns, response) = exact_columns(model.basis)
    full = model.solution if design.intercept else solve(problem, [CONSTANT, *columns, response])
    shift = int(not design.intercept)
    own = {
        term: [i for i in found if full.kept[i + shift]] for term, found in design.terms.items() if term != INTERCEPT
    }
    kept = {term: [columns[index] for index in found] for term, found in own.items() if found}
    plain: dict[str, float] = {}
    between: dict[str, float] = {}
    if kept:
        centred = term_spans(problem, full, {term: ([CONSTANT], found) for term, found in kept.items()})
        duals = full.loadings.T * full.inverse_norms
        for term, span in centred.items():
            dual = np.linalg.qr(unit_rows(duals[np.array(own[term]) + shift]).T)[0]
            plain[term] = _inflation(span @ dual)
        higher = {
            term: ([CONSTANT, *(column for other in lower for column in kept.get(other, ()))], kept[term])
            for term in kept
            if (lower := [other for other in design.terms if other in design.needs[term] and other != INTERCEPT])
        }
        between = plain | _between(design, centred | (term_spans(problem, full, higher) if higher else {}))
    return result_table(
        term=pl.Series(list(own), dtype=pl.String),
        df=np.array([len(found) for found in own.values()], np.int64),
        vif=np.array([plain.get(term, nan) for term in own]),
        vif_between=np.array([between.get(term, nan) for term in own]),
    )


def _inflation(cosines: Floats) -> float:
    product = float(np.prod(np.linalg.svd(cosines, compute_uv=False) ** 2))
    return max(1.0, 1 / product) if product else inf


def _between(design: Design, spans: dict[str, Floats]) -> dict[str, float]:
    """For the terms that share a table column with another."""
    reads = {term: set(names(*(design.variables[v].node for v in design.powers(term)))) for term in spans}
    if sum(map(len, reads.values())) == len(design.predictors):
        return {}
    found = {}
    for term, span in spans.items():
        rivals = [other for other in spans if reads[other] - reads[term] and not reads[other] >= reads[term]]
        if len(rivals) < len(spans) - 1:
            basis = orthonormal(np.vstack([span[:0], *(spans[other] for other in rivals)]))
            found[term] = _inflation(without(span, basis))
    return found


def _in_coordinates(model: LinearModel, problem: Problem, columns: list[Sparse]) -> tuple[Floats, list[int]]:
    powers = [max(map(exponent, column.values())) for column in columns]
    scaled = [
        {key: shifted(v, -power) for key, v in column.items()} for column, power in zip(columns, powers, strict=True)
    ]
    return coordinates(problem, model.solution, to_wide(scaled, len(problem.norms))), powers


def condition_number(model: LinearModel, problem: Problem, scaled: bool) -> float:
    """Of the uncentred design, with `scaled` after giving each column the same length (Belsley, Kuh and Welsch)."""
    if model.solution.dependencies:
        return inf
    columns, powers = _in_coordinates(model, problem, exact_columns(model.basis)[:-1])
    return float(np.linalg.cond(unit_rows(columns) if scaled else np.ldexp(columns.T, np.array(powers) - max(powers))))


def standardised_table(model: LinearModel, problem: Problem) -> pl.DataFrame:
    """Each coefficient times its column's standard deviation over the response's."""
    first = int(model.design.intercept)
    (*columns, response) = exact_columns(model.basis)
    logs = np.array([_log_spread(problem, column) for column in (*columns[first:], response)])
    with np.errstate(all="ignore"):
        factors = np.exp2(logs[:-1] - logs[-1]) if np.isfinite(logs[-1]) else nan
    estimates = model.solution.estimates[first:] * factors
    errors = model.std_errors[first:] * factors
    return coefficient_table(model.design.labels[first:], estimates, errors, model.spread.df, model.level)


def _log_spread(problem: Problem, column: Sparse) -> float:
    about_mean = solve(problem, [CONSTANT, column])
    return float(np.log2(about_mean.squares[-1]) / 2 + about_mean.response_exponent) if about_mean.squares[-1] else -inf
