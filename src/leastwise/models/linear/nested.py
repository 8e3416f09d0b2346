"""Tests between nested models: of one fit against another, and of whether groups share a line."""

from dataclasses import replace

import numpy as np
import polars as pl

from leastwise.base.errors import DataError, FormulaError
from leastwise.base.records import TestResult
from leastwise.base.text import say
from leastwise.formula.terms import Factor, Formula, Term, spell_power
from leastwise.formula.tree import Name, apply, quote, render
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.anova import Source, added_last, source_table, tested
from leastwise.inference.geometry import linear_geometry
from leastwise.inference.wald import f_result
from leastwise.kernels.threads import over_pieces
from leastwise.solve.elimination import Problem
from leastwise.solve.least_squares import exact_columns
from leastwise.solve.linear_model import LinearModel

Fitted = tuple[LinearModel, ModelFrame]


def compare_nested(first: Fitted, second: Fitted, level: float) -> TestResult:
    """The partial F test, with the larger model's covariance. Nesting is judged by the spans, not by the names."""
    (small, few), (large, many) = sorted((first, second), key=lambda pair: pair[0].sums.rank)
    _require_same_rows(few, many)
    inner = linear_geometry(small, few)
    outer = linear_geometry(large, many)
    overlaps = np.sum(
        list(over_pieces(lambda rows: inner.read(rows).directions @ outer.read(rows).directions.T, few.length, 64)), 0
    )
    _, cosines, vectors = np.linalg.svd(overlaps)
    if cosines.min() < 1 - 1e-11 or small.sums.rank == large.sums.rank:
        raise DataError(
            "Neither of '{first}' and '{second}' is a special case of the other with fewer coefficients, so there is "
            "no F test. Compare their AIC instead.",
            first=small.design.formula,
            second=large.design.formula,
        )
    directions = np.zeros((large.sums.rank - small.sums.rank, len(large.parts)))
    directions[:, large.solution.kept] = vectors[small.sums.rank :]
    if small.sums.centred and large.design.intercept:
        directions[:, 0] = 0.0  # what rounding left here would be multiplied by the response's offset
    source = tested(large, "", len(directions), float(np.sum((directions @ large.parts) ** 2)), directions)
    text = say("{small} is enough, against {large}", small=small.design.formula, large=large.design.formula)
    return f_result(text, source.f, source.df, large.spread.df, level)


def _require_same_rows(first: ModelFrame, second: ModelFrame) -> None:
    if first.length != second.length or not np.array_equal(first.row_numbers(), second.row_numbers()):
        raise DataError(
            "The two fits use different rows ({first} and {second} of them), so they cannot be compared. "
            "Exclude the same rows from both.",
            first=first.count,
            second=second.count,
        )
    ours = first.root_weights()
    theirs = second.root_weights()
    has_same_weights = ours is theirs if ours is None or theirs is None else np.array_equal(ours, theirs)
    if not (has_same_weights and np.array_equal(first.response(), second.response())):
        raise DataError("The two fits differ in their response or their weights, so they cannot be compared.")


def by_groups(formula: Formula, column: str) -> tuple[Formula, Formula]:
    """The model with every coefficient free in each group: coded by differences, and coded by group."""
    if column in formula.columns:
        raise FormulaError("'{name}' makes the groups, so it cannot be in the formula too.", name=column)
    if not formula.terms:
        raise FormulaError("Lines can be compared only if the formula has a predictor.")
    node = apply("C", Name(column))
    group = Factor(render(node), ((node, 1),))
    levels = (Term((group,)),) if formula.intercept else ()
    crossed = tuple(Term((*term.factors, group)) for term in formula.terms)

    def written(terms: tuple[Term, ...], intercept: bool) -> Formula:
        right = [":".join(spell_power(*item) for item in term.powers.items()) for term in terms]
        text = f"{render(formula.response, quote)} ~ {' + '.join(right if intercept else ['0', *right])}"
        return replace(formula, text=text, terms=terms, intercept=intercept, effects=())

    return written(formula.terms + levels + crossed, formula.intercept), written(levels + crossed, False)


def sharing_table(model: LinearModel, problem: Problem, common: Formula) -> pl.DataFrame:
    """For the first model of `by_groups`, a test of each thing that the groups might share."""
    *columns, response = exact_columns(model.basis)
    terms = list(model.design.terms.values())
    # An intercept is one more shared term, and brings a term for the groups' own levels.
    shared_end = len(common.terms) + 1 if common.intercept else len(common.terms)
    levels_end = shared_end + 1 if common.intercept else shared_end
    shared, levels, slopes = (
        [columns[index] for own in some for index in own]
        for some in (terms[:shared_end], terms[shared_end:levels_end], terms[levels_end:])
    )
    sources = [added_last(model, problem, "Same slope", shared + levels, slopes, response)]
    if levels:
        sources += [
            added_last(model, problem, "Same intercept", shared + slopes, levels, response),
            added_last(model, problem, "Same intercept, if parallel", shared, levels, response),
            added_last(model, problem, "Same line", shared, levels + slopes, response),
        ]
    residual = Source("Residual", model.sums.n - model.sums.rank, model.sums.residual)
    return source_table(model.sums, [*sources, residual], model.spread.df, model.level)
