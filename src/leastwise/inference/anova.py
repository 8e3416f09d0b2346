"""Analysis of variance: overall, and term by term (types I, II and III, as in R's `anova` and `car::Anova`)."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import accumulate, chain, pairwise, product
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError, UnavailableError
from leastwise.formula.design import INTERCEPT, Design, DesignColumn
from leastwise.formula.terms import Effect
from leastwise.inference.distributions import f_critical, f_p_value, ratio
from leastwise.inference.statistics import df_of_total
from leastwise.inference.wald import quadratic_form
from leastwise.solve.elimination import Problem, coordinates, solve
from leastwise.solve.least_squares import CONSTANT, exact_columns
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.reduction import Sparse
from leastwise.solve.sums import Sums
from leastwise.tables.results import result_table


class Source(NamedTuple):
    """One line of a table. `squares` is scaled as in `Sums`."""

    name: str
    df: int
    squares: float
    f: float = nan


class _Addition(NamedTuple):
    """What some columns add to others, as `tested` takes it."""

    df: int
    squares: float
    directions: Floats | None


def tested(model: LinearModel, name: str, df: int, squares: float, directions: Floats | None) -> Source:
    """`directions` spans what is tested, among the remainders of norm 1; only a robust covariance needs it."""
    spread = model.spread
    if spread.root is None or directions is None or not df:
        return Source(name, df, squares, float(ratio(np.sqrt(squares), spread.sigma) ** 2 * ratio(1, df)))
    return Source(name, df, squares, quadratic_form(directions @ model.parts, spread.scatter(directions)) / df)


def _added_in_turn(
    model: LinearModel, problem: Problem, before: Sequence[Sparse], blocks: Sequence[Sequence[Sparse]], response: Sparse
) -> list[_Addition]:
    """What each block of columns adds to all that precede it."""
    full = model.solution
    part = solve(problem, [*before, *chain(*blocks), response])
    additions = []
    for start, stop in pairwise(accumulate(map(len, blocks), initial=len(before))):
        kept = start + np.flatnonzero(part.kept[start:stop])
        squares = np.ldexp(part.explained[kept].sum(), 2 * (part.response_exponent - full.response_exponent))
        directions = None
        if model.spread.root is not None:
            directions = coordinates(problem, full, part.remainders[:, kept]) * part.inverse_norms[kept, None]
        additions.append(_Addition(len(kept), float(squares), directions))
    return additions


def added_last(
    model: LinearModel, problem: Problem, name: str, before: Sequence[Sparse], own: Sequence[Sparse], response: Sparse
) -> Source:
    """What some columns of the model explain beyond others."""
    return tested(model, name, *_added_in_turn(model, problem, before, [own], response)[0])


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


def _effects(design: Design) -> Sequence[Effect]:
    """A design that does not list them has a row for each term, with the lower orders of interaction first."""
    if design.effects:
        return design.effects
    terms = sorted((term for term in design.terms if term != INTERCEPT), key=lambda term: len(design.powers(term)))
    return [Effect(term, (term,)) for term in terms]


def _indices(design: Design, terms: Iterable[str]) -> list[int]:
    return [index for term in terms for index in design.terms[term]]


def _standing_alone(model: LinearModel, columns: Sequence[Sparse], term: str, absent: Set[str]) -> list[Sparse]:
    """Columns that span a term. Where its contrasts rely on a term that is absent, every level gets one."""
    design = model.design
    own = design.terms[term]
    if not any(design.columns[index].contrasts for index in own) or absent.isdisjoint(design.needs[term]):
        return [columns[index] for index in own]
    choices = [
        [(variable, level) for level in range(len(levels))]
        if (levels := design.variables[variable].levels)
        else [(variable, power)]
        for variable, power in sorted(design.powers(term).items())
    ]
    return [model.basis.expand(DesignColumn("", term, monomial)) for monomial in product(*choices)]


def _sequential(model: LinearModel, problem: Problem) -> list[Source]:
    """Type I. The order is that of the effects, which need not be that of the coefficients."""
    design = model.design
    effects = _effects(design)
    order = [term for effect in effects for term in effect.terms]
    if order == [term for term in design.terms if term != INTERCEPT]:
        return [_in_sequence(model, effect.label, _indices(design, effect.terms)) for effect in effects]
    *columns, response = exact_columns(model.basis)
    later = set(order)
    blocks = []
    for effect in effects:
        later.difference_update(effect.terms)
        blocks.append([column for term in effect.terms for column in _standing_alone(model, columns, term, later)])
    additions = _added_in_turn(model, problem, [CONSTANT] if design.intercept else [], blocks, response)
    return [tested(model, effect.label, *addition) for effect, addition in zip(effects, additions, strict=True)]


def _robust_beside(model: LinearModel, name: str, own: _Addition, relatives: _Addition) -> Source:
    """The Wald statistic of an effect and the terms that contain it, less that of those terms alone.

    This is type II under any covariance (Fox and Weisberg, An R Companion to Applied Regression, and `car::Anova`).
    """
    assert own.directions is not None and relatives.directions is not None
    directions = np.vstack([relatives.directions, own.directions])
    differences = directions @ model.parts
    scattered = model.spread.scatter(directions)
    if not own.df or isnan(quadratic_form(differences, scattered)):
        return Source(name, own.df, own.squares)
    # The statistic is a sum of squares, taken in order, so the last of them are the difference.
    whitened = np.linalg.solve(np.linalg.qr(scattered.T, mode="r").T, differences)
    return Source(name, own.df, own.squares, float(np.sum(whitened[relatives.df :] ** 2)) / own.df)


def _adjusted(model: LinearModel, problem: Problem, kind: int) -> Iterator[Source]:
    """Type II, after all the effects that do not contain the one tested; or type III, after all others."""
    design = model.design
    solution = model.solution
    *columns, response = exact_columns(model.basis, sum_to_zero=kind == 3)
    has_contrasts = any(column.contrasts for column in design.columns)
    is_recoded = kind == 3 and has_contrasts
    factors = {term: design.powers(term).items() for term in design.terms}
    intercept = [Effect(INTERCEPT, (INTERCEPT,))] if kind == 3 and design.intercept else []
    for effect in (*intercept, *_effects(design)):
        containing = [
            other for other in factors if kind == 2 and any(factors[other] > factors[one] for one in effect.terms)
        ]
        own = _indices(design, effect.terms)
        relatives = _indices(design, containing)
        is_relied_on = kind == 2 and has_contrasts and any(effect.terms[0] in needs for needs in design.needs.values())
        if len(own) == 1 and not (relatives or is_recoded or is_relied_on or solution.dependencies):
            # A single coefficient adds its own t squared, so no other model need be solved.
            norm = np.linalg.norm(model.influences[own])
            part = np.ldexp(solution.estimates[own[0]], -solution.exponents[own[0]]) / norm
            yield tested(model, effect.label, 1, float(part**2), model.influences[own] / norm)
            continue
        skipped = {*effect.terms, *containing}
        # As in car, type III and a model with no intercept test the coefficients as they are coded.
        absent = skipped if kind == 2 and design.intercept else set()
        others = (term for term in design.terms if term not in skipped)
        before = [column for term in others for column in _standing_alone(model, columns, term, absent)]
        blocks = [[columns[index] for index in indices] for indices in (own, relatives)]
        if relatives and model.spread.root is not None:
            yield _robust_beside(model, effect.label, *_added_in_turn(model, problem, before, blocks, response))
        else:
            yield added_last(model, problem, effect.label, before, blocks[0], response)


def anova_table(model: LinearModel, problem: Problem, kind: object) -> pl.DataFrame:
    sums = model.sums
    residual = Source("Residual", sums.n - sums.rank, sums.residual)
    kind = {"I": 1, "II": 2, "III": 3}.get(kind, kind) if isinstance(kind, str) else kind
    if kind is None:
        total = Source("Total", df_of_total(sums), sums.explained + sums.residual)
        return source_table(sums, [regression(model, problem), residual, total], model.spread.df, model.level)
    if kind == 1:
        sources = _sequential(model, problem)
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
