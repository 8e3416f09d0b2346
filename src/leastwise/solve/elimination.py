"""One least-squares fit from its moments, in two floats.

It is a batch of one for `factorisation`. Where that loses too many digits, it is repeated on the nearly orthogonal
columns, with another pass over the rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask, Wide
from leastwise.kernels.routes import product
from leastwise.solve.factorisation import Factors, ReducedColumns, factorise, unidentified
from leastwise.solve.products import transposed
from leastwise.solve.reduction import Sparse

# Returns the cross-products of some combinations of the internal columns, from the rows.
type Remeasure = Callable[[Wide], Wide]

_ACCEPTABLE_DOUBT = 2.0**-53
_MOST_PASSES = 3
_ARITHMETIC_NOISE = 2.0**-98
_NEGLIGIBLE = 2.0**-60


@dataclass(eq=False)
class Problem:
    """The internal columns' cross-products, and a bound on the norm of each one's rounding errors."""

    gram: Wide
    norms: Floats
    noises: Floats
    remeasure: Remeasure | None


@dataclass(eq=False)
class Solution:
    """The model's p columns and then the response, each as a *remainder*: what the earlier ones do not explain.

    Everything but `estimates` is scaled: the response by `2 ** -response_exponent`, each coefficient by its exponent.
    """

    estimates: Floats  # NaN for an aliased column
    effects: Wide  # one row: the multiple of each remainder that the response holds
    squares: Floats  # the p + 1 squared norms of the remainders; 0 for an aliased column or a perfect fit
    remainders: Wide  # row j makes remainder j from the internal columns
    combinations: Wide  # row j makes remainder j from the reduced columns
    recipes: list[Sparse] | None  # the reduced columns from the model's, exactly; None if they are the same
    loadings: Floats  # row j makes remainder j from the model's columns
    exponents: Ints
    response_exponent: int
    dependencies: dict[int, Floats]  # each aliased column as a combination of the earlier ones
    noises: Floats  # of the remainders
    doubt: float  # the relative error that may be left in a squared norm

    @cached_property
    def kept(self) -> Mask:
        """The columns that are not aliased."""
        return self.squares[:-1] > 0

    @property
    def unidentified(self) -> Mask:
        """The coefficients that would be different if another of the dependent columns had been left out."""
        is_involved = np.zeros(self.loadings.shape, bool)
        for column, multiples in self.dependencies.items():
            is_involved[column] = multiples != 0
        return unidentified(self.kept, is_involved)

    @cached_property
    def rank(self) -> int:
        return len(self.estimates) - len(self.dependencies)

    @cached_property
    def inverse_norms(self) -> Floats:
        return _inverse_norms(self.squares[:-1]) if self.dependencies else self.squares[:-1] ** -0.5

    @cached_property
    def explained(self) -> Floats:
        """The scaled sum of squares that each column adds to those before it."""
        return self.effects[0, 0] ** 2 * self.squares[:-1]


def solve(problem: Problem, columns: Sequence[Sparse] | None) -> Solution:
    """The fit of the last column on the others. None stands for the internal columns themselves."""
    if columns is None:
        return _solution(problem, _refined_factors(problem, None), None)
    barred = set[int]()
    while True:
        reduced = ReducedColumns(columns, problem.norms, barred)
        factors = _refined_factors(problem, reduced)
        # An aliased column must not have been used to simplify a later one, or it would get a coefficient.
        used = {earlier for index, shares in enumerate(reduced.exact.shares) for earlier in shares if earlier != index}
        squares = factors.squares[0].tolist()
        misused = [index for index in sorted(used) if squares[index] == 0]
        if not misused:
            return _solution(problem, factors, reduced)
        barred.update(misused)


def coordinates(problem: Problem, solution: Solution, combinations: Wide) -> Floats:
    """The parts that some combinations of the internal columns have along a solution's remainders of norm 1."""
    overlaps = product(product(combinations, problem.gram), transposed(solution.remainders[:, :-1]))
    return overlaps[0] * solution.inverse_norms


def _inverse_norms(squares: Floats) -> Floats:
    return np.where(squares > 0, squares, np.inf) ** -0.5


def _doubt(factors: Factors) -> float:
    return float(max(factors.doubts.tolist()[0]))


def _refined_factors(problem: Problem, reduced: ReducedColumns | None) -> Factors:
    """The factors as a batch of one, after as many passes over the rows as their digits need."""
    factors = factorise(problem.gram[None], problem.norms[None], problem.noises[None], reduced)
    for _ in range(_MOST_PASSES):
        if problem.remeasure is None or _doubt(factors) <= _ACCEPTABLE_DOUBT:
            break
        gram = problem.remeasure(factors.remainders(reduced)[0])
        noises = np.abs(factors.combinations[0, 0]) @ _column_noises(problem, reduced)
        # A column that has been accepted has shaped the later ones, and so must stay.
        limits = np.append(np.where(factors.squares[0, :-1] > 0, 0.0, noises[:-1]), noises[-1])
        again = factorise(gram[None], np.sqrt(gram[0].diagonal())[None], limits[None])
        factors = again._replace(
            combinations=product(again.combinations[0], factors.combinations[0])[None],
            parts=product(factors.parts[0], again.parts[0])[None],
            noises=noises[None],
        )
    return factors


def _column_noises(problem: Problem, reduced: ReducedColumns | None) -> Floats:
    """A bound on each reduced column's rounding errors, with those of forming it from a row."""
    if reduced is None:
        return problem.noises + _ARITHMETIC_NOISE * problem.norms
    magnitudes = np.abs(reduced.from_internal[0])
    return magnitudes @ problem.noises + _ARITHMETIC_NOISE * (magnitudes @ problem.norms)


def _solution(problem: Problem, factors: Factors, reduced: ReducedColumns | None) -> Solution:
    """The response, and each aliased column, in terms of the model's own columns."""
    squares = factors.squares[0]
    noises = factors.noises[0]
    last = len(squares) - 1
    loadings = np.ascontiguousarray(factors.loadings(reduced)[0])
    norms = np.sqrt(squares)
    vanished = [column for column, square in enumerate(squares.tolist()) if not square]

    def regress(column: int) -> tuple[Wide, Floats]:
        """A column's effects, and its coefficients on the columns before it."""
        effects = factors.effects(reduced, column)[0]
        is_exact = column in vanished
        limit = noises[column] if is_exact else _NEGLIGIBLE * norms[column]
        matters = np.abs(effects[0, 0]) * norms > limit
        matters[column:] = False
        effects = np.where(matters, effects, 0.0)
        values = product(effects, loadings)[0, 0, :last]
        if is_exact:  # a coefficient that rounding could have caused, and that matters no more than rounding, is 0
            doubts = np.abs(loadings[0, :, :last].T) @ _inverse_norms(squares) * limit
            for index in np.flatnonzero((np.abs(values) <= doubts) & (values != 0)).tolist():
                column_norm = problem.norms[index] if reduced is None else reduced.norm(index)
                if abs(values[index]) * column_norm <= 64 * limit:
                    values[index] = 0.0
        if reduced is not None:
            with np.errstate(over="ignore"):
                values = np.ldexp(values, reduced.exponents(column))
        return effects[:, :, :last], values + 0.0  # which turns -0 into 0

    effects, estimates = regress(last)
    aliased = [column for column in vanished if column != last]
    for column in aliased:
        estimates[column] = np.nan
    return Solution(
        estimates=estimates,
        effects=effects,
        squares=squares,
        remainders=factors.remainders(reduced)[0],
        combinations=factors.combinations[0, :, :last, :last],
        recipes=None if reduced is None else reduced.exact.recipes[:last],
        loadings=loadings[0, :last, :last],
        exponents=np.zeros(last, np.int64) if reduced is None else reduced.exponents(last),
        response_exponent=0 if reduced is None else reduced.exact.exponents[last],
        dependencies={column: regress(column)[1] for column in aliased},
        noises=noises,
        doubt=_doubt(factors),
    )
