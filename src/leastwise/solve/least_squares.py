"""From a table and a formula to a fitted model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log10

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError
from leastwise.base.records import Finding, note, warning
from leastwise.formula.calculus import evaluate, inverse
from leastwise.formula.design import Design, Variable, build_design, numeric_design
from leastwise.formula.tree import Name, Node, names
from leastwise.frame.building import model_frame
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions
from leastwise.frame.specification import Specification
from leastwise.solve.basis import Basis, Layout, layout_of
from leastwise.solve.elimination import Problem, Remeasure, Solution, solve
from leastwise.solve.linear_model import LinearModel, classical_spread
from leastwise.solve.magnitudes import range_notes, require_coefficients, require_comparable_sd, require_spreads
from leastwise.solve.moments import Moments, first_pass, measure
from leastwise.solve.reduction import Sparse
from leastwise.solve.rows import Rows
from leastwise.solve.sums import Sums
from leastwise.tables.table import Table

CONSTANT: Sparse = {0: Fraction(1)}


def measure_table(table: Table, specification: Specification) -> tuple[ModelFrame, Rows | None]:
    """The model frame, and its rows with their moments. Only a batch can be without rows.

    Plain numbers are first tried as they are: looking for gaps would take as long as the fit.
    """
    formula = specification.formula
    for screen in (False, True):
        frame = model_frame(table, specification, screen)
        if not frame.variables:
            return frame, None
        design = build_design(formula, frame.variables) if frame.screened else numeric_design(formula)
        if measured := first_pass(frame, layout_of(design)):
            return frame, Rows(frame, *measured)
    raise AssertionError("a screened frame is always measured")


def fit_table(table: Table, specification: Specification, level: float) -> tuple[LinearModel, Rows]:
    """The fitted model, and the rows that it was fitted to."""
    rows = measure_table(table, specification)[1]
    assert rows
    return fit_rows(rows, level), rows


def measure_frame(frame: ModelFrame, layout: Layout) -> Rows:
    """The rows of a frame that has been screened, with their moments."""
    measured = first_pass(frame, layout)
    assert measured
    return Rows(frame, *measured)


def exact_columns(basis: Basis, sum_to_zero: bool = False) -> list[Sparse]:
    """The design's columns, and last the response, in terms of the internal ones."""
    return [basis.expand(column, sum_to_zero) for column in (*basis.layout.design.columns, basis.layout.response)]


@dataclass(eq=False)
class SufficientStatistics:
    """All that a fit needs to know of its rows."""

    basis: Basis
    moments: Moments
    roundings: Floats
    options: RowOptions
    inverse: Node | None
    findings: tuple[Finding, ...]


def sufficient_statistics(rows: Rows) -> SufficientStatistics:
    frame = rows.frame
    return SufficientStatistics(
        rows.basis, rows.moments, frame.roundings(), frame.options, undo_response(frame), frame.findings
    )


def fit_rows(rows: Rows, level: float) -> LinearModel:
    return fit_sufficient(
        sufficient_statistics(rows), level, lambda transform: measure(rows.frame, rows.basis, transform).gram
    )


def fit_sufficient(sufficient: SufficientStatistics, level: float, remeasure: Remeasure | None = None) -> LinearModel:
    """The fitted model. Without `remeasure`, digits that the moments have lost are reported and not recovered."""
    basis = sufficient.basis
    moments = sufficient.moments
    roundings = sufficient.roundings
    options = sufficient.options
    design = basis.layout.design
    norms = moments.norms
    problem = Problem(moments.gram, norms, basis.noises(norms, roundings), remeasure)
    columns = None if basis.is_design else exact_columns(basis)
    solution = solve(problem, columns)
    # Columns such as all the levels of a category add up to a constant, even without an intercept.
    with_constant = solution if design.intercept or columns is None else solve(problem, [CONSTANT, *columns])
    sums = _sums(solution, with_constant, basis, moments, options.has_known_sd)
    findings = [*sufficient.findings, *_degeneracies(design, solution, sums)]
    if columns is not None or basis.weighted:  # otherwise all is of moderate size
        findings += _magnitudes(design, moments, solution, sums)
    if not sums.centred:
        findings.append(_through_origin(solution, with_constant))
    findings += weight_notes(options, design.variables)
    return LinearModel(
        design=design,
        basis=basis,
        moments=moments,
        roundings=roundings,
        solution=solution,
        spread=classical_spread(sums),
        options=options,
        level=level,
        inverse=sufficient.inverse,
        findings=tuple(findings),
        sums=sums,
    )


def _about_mean(with_constant: Solution, solution: Solution) -> float:
    """The sum of squares that the columns explain about the mean, in the units of `solution`."""
    explained = sum(with_constant.explained.tolist()[1:], 0.0)
    shift = with_constant.response_exponent - solution.response_exponent
    return float(np.ldexp(explained, 2 * shift)) if shift else explained


def _sums(solution: Solution, with_constant: Solution, basis: Basis, moments: Moments, known_sd: bool) -> Sums:
    centred = with_constant.rank == solution.rank
    return Sums(
        n=moments.count,
        rank=solution.rank,
        explained=_about_mean(with_constant, solution) if centred else float(solution.explained.sum()),
        residual=float(solution.squares[-1]),
        exponent=solution.response_exponent - basis.weight_exponent,
        centred=centred,
        log_weight=moments.log_weight,
        known_sd=known_sd,
    )


def _degeneracies(design: Design, solution: Solution, sums: Sums) -> Iterator[Finding]:
    if not solution.rank:
        raise DataError("Nothing can be fitted: every term is zero in every row.")
    for column, multiples in solution.dependencies.items():
        used = np.flatnonzero(multiples)
        terms = [design.labels[index] for index in used]
        yield warning("aliased", term=design.labels[column], terms=terms, multiples=multiples[used].tolist())
    yield from exactness(sums, len(design.columns))
    if solution.doubt > 1e-12:
        yield warning("digits_lost", digits_left=max(0, int(-log10(solution.doubt))))


def _magnitudes(design: Design, moments: Moments, solution: Solution, sums: Sums) -> list[Finding]:
    """Notes on results near the limits of a float. Those beyond them are refused."""
    require_spreads((*design.variables, design.response), moments.ranges)
    powers = solution.exponents[solution.kept].tolist()
    if sums.known_sd:
        require_comparable_sd(sums.exponent)
    require_coefficients(powers, solution.estimates.tolist())
    if sums.known_sd:
        return range_notes(power - sums.exponent for power in powers)
    return range_notes([sums.exponent, *powers]) if sums.residual else []


def exactness(sums: Sums, coefficients: int) -> list[Finding]:
    """A warning if the fit leaves no degrees of freedom, or no residual."""
    if sums.n == sums.rank:
        return [warning("no_residual_df", n=sums.n, coefficients=coefficients, known_sd=sums.known_sd)]
    if sums.residual == 0:
        return [warning("perfect_fit", constant_response=sums.explained == 0, known_sd=sums.known_sd)]
    return []


def weight_notes(options: RowOptions, predictors: Sequence[Variable]) -> list[Finding]:
    """A note if the predictors alone do not give a new reading's weight."""
    weighting = options.weighting
    if weighting and not set(names(weighting.node)) <= set(names(*(v.node for v in predictors))):
        return [note("prediction_needs_weight", kind=weighting.kind, source=weighting.text)]
    return []


def _through_origin(solution: Solution, with_constant: Solution) -> Finding:
    shift = with_constant.response_exponent - solution.response_exponent
    about_mean = _about_mean(with_constant, solution) + float(np.ldexp(with_constant.squares[-1], 2 * shift))
    is_worse = bool(solution.squares[-1] > about_mean)
    return (warning if is_worse else note)("through_origin", worse_than_mean=is_worse)


def undo_response(frame: ModelFrame) -> Node | None:
    """The inverse of the response's transform, if it gives back the data (a square does not, for negative y)."""
    response = frame.response_variable.node
    if isinstance(response, Name):
        return None
    undo = inverse(response, Name("f"))
    sources = names(response)
    if undo is None or frame.columns[sources[0]].kind != "number":
        return None
    values = frame.kept(frame.columns[sources[0]].numbers())
    ends = np.array([values.min(), values.max()])
    back = evaluate(undo, lambda _: evaluate(response, lambda _: ends))
    return undo if np.allclose(back, ends, rtol=1e-6, atol=1e-6 * np.abs(ends).max()) else None
