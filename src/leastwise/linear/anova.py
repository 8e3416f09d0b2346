"""Analysis of variance: overall, and term by term (types I, II and III, as in R's `anova` and `car::Anova`)."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError, UnavailableError
from leastwise.formula.design import INTERCEPT
from leastwise.linear.distributions import f_critical, f_p_value, ratio
from leastwise.linear.fitting import CONSTANT, exact_columns
from leastwise.linear.inference import Sums
from leastwise.linear.model import LinearModel
from leastwise.linear.reduction import Sparse
from leastwise.linear.solve import Problem, coordinates, solve
from leastwise.linear.wald import quadratic_form
from leastwise.tables.results import result_table


class Source(NamedTuple):
    """One line of a table. `squares` is scaled as in `Sums`."""

    name: str
    df: int
    squares: float
    f: float = nan


def tested(model: LinearModel, name: str, df: int, squares: float, directions: Floats | None) -> Source:
    """`directions` spans what is tested, among the remainders of norm 1; only a robust covariance needs it."""
    spread = model.spread
    if spread.root is None or directions is None or not df:
        return Source(name, df, squares, float(ratio(np.sqrt(squares), spread.sigma) ** 2 * ratio(1, df)))
    return Source(name, df, squares, quadratic_form(directions @ model.parts, spread.scatter(directions)) / df)


def added_last(
    model: LinearModel, problem: Problem, name: str, before: Sequence[Sparse], own: Sequence[Sparse], response: Sparse
) -> Source:
    """What some columns of the model explain beyond others."""
    full, part = model.solution, solve(problem, [*before, *own, response])
    kept = len(before) + np.flatnonzero(part.kept[len(before) :])
    squares = np.ldexp(part.explained[kept].sum(), 2 * (part.response_exponent - full.response_exponent))
    directions = None
    if model.spread.root is not None:
        directions = coordinates(problem, full, part.remainders[:, kept]) * part.inverse_norms[kept, None]
    return tested(model, name, len(kept), float(squares), directions)


def _in_sequence(model: LinearModel, name: str, columns: Sequence[int]) -> Source:
    kept = [index for index in columns if model.solution.kept[index]]
    directions = None if model.spread.root is None else np.eye(len(model.design.columns))[kept]
    return tested(model, name, len(kept), float(model.solution.explained[kept].sum()), directions)


def regression(model: LinearModel, problem: Problem) -> Source:
    """The test of all terms together."""
    if model.design.intercept or not model.sums.centred:
        return _in_sequence(model, "Regression", range(model.design.intercept, len(model.design.columns)))
    *columns, response = exact_columns(model.basis)
    return added_last(model, problem, "Regression", [CONSTANT], columns, response)


def _adjusted(model: LinearModel, problem: Problem, kind: int) -> Iterator[Source]:
    design, solution = model.design, model.solution
    *columns, response = exact_columns(model.basis, sum_to_zero=kind == 3)
    is_recoded = kind == 3 and any(column.contrasts for column in design.columns)
    factors = {term: design.powers(term).items() for term in design.terms}
    for term, own in design.terms.items():
        if term == INTERCEPT and kind == 2:
            continue
        skipped = {other for other in design.terms if other == term or (kind == 2 and factors[other] > factors[term])}
        if len(own) == len(skipped) == 1 and not (is_recoded or solution.dependencies):
            # A single coefficient adds its own t squared, so no other model need be solved.
            norm = np.linalg.norm(model.influences[own])
            part = np.ldexp(solution.estimates[own[0]], -solution.exponents[own[0]]) / norm
            yield tested(model, term, 1, float(part**2), model.influences[own] / norm)
        else:
            before = [columns[index] for index, column in enumerate(design.columns) if column.term not in skipped]
            yield added_last(model, problem, term, before, [columns[index] for index in own], response)


def anova_table(model: LinearModel, problem: Problem, kind: object) -> pl.DataFrame:
    sums = model.sums
    residual = Source("Residual", sums.n - sums.rank, sums.residual)
    kind = {"I": 1, "II": 2, "III": 3}.get(kind, kind) if isinstance(kind, str) else kind
    if kind is None:
        total = Source("Total", sums.n - sums.centred, sums.explained + sums.residual)
        return source_table(sums, [regression(model, problem), residual, total], model.spread.df, model.level)
    if kind == 1:
        sources = [_in_sequence(model, term, own) for term, own in model.design.terms.items() if term != INTERCEPT]
    elif kind == 3 and model.solution.dependencies:
        raise UnavailableError("Type III sums of squares are not defined when a term is aliased. Use type 2.")
    elif kind in (2, 3):
        sources = list(_adjusted(model, problem, 2 if kind == 2 else 3))
    else:
        raise OptionError("The ANOVA type must be 1, 2 or 3, not {kind}.", kind=str(kind))
    return source_table(sums, [*sources, residual], model.spread.df, model.level)


def source_table(sums: Sums, sources: Sequence[Source], df_error: Any, level: float) -> pl.DataFrame:
    names, df, squares, f = (np.array(values) for values in zip(*sources, strict=True))
    squares = sums.unscaled(squares)
    return result_table(
        source=names.tolist(),
        df=df,
        sum_of_squares=squares,
        mean_square=np.where(names == "Total", nan, ratio(squares, df)),
        f=f,
        p_value=f_p_value(f, df, df_error),
        f_critical=np.where(np.isnan(f), nan, f_critical(level, df, df_error)),
    )
