"""Least squares from the moments, in two floats.

The columns are made orthogonal one after another, as in Gram-Schmidt; the response, taken last, leaves the residual.
Where that loses too many digits it is repeated on the nearly orthogonal columns, with another pass over the rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask, Wide
from leastwise.kernels.routes import orthogonalise, product
from leastwise.solve.reduction import Sparse, exponent, reduce, shifted, size, to_wide

# Gives the cross-products of some combinations of the internal columns, from the rows.
type Remeasure = Callable[[Wide], Wide]

_ENOUGH = 2.0**-53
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
        return self.squares[:-1] > 0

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


class _Factors(NamedTuple):
    combinations: Wide
    parts: Wide
    squares: Floats
    noises: Floats
    doubt: float


def solve(problem: Problem, columns: Sequence[Sparse] | None) -> Solution:
    """Fit the last column on the others. None stands for the internal columns themselves."""
    if columns is None:
        factors = _factorise(problem, None)
        count = len(factors.squares)
        norms = problem.norms
        return _finish(factors, factors.combinations, None, [0] * count, lambda i: float(norms[i]), None, [0] * count)
    sizes = problem.norms.tolist()
    barred = set[int]()
    while True:
        reduction = reduce(columns, sizes, barred)
        reduced = to_wide(reduction.reduced, len(sizes))
        factors = _factorise(problem, reduced)
        # An aliased column must not have been used to simplify a later one, or it would get a coefficient.
        used = {earlier for index, shares in enumerate(reduction.shares) for earlier in shares if earlier != index}
        misused = [index for index in sorted(used) if factors.squares[index] == 0]
        if not misused:
            break
        barred.update(misused)
    powers = recipe_powers(reduction.recipes)
    return _finish(
        factors,
        _times_sparse(factors.combinations, reduced),
        reduction.recipes,
        powers,
        lambda i: size(columns[i], sizes, powers[i]),
        reduction.shares,
        reduction.exponents,
    )


def recipe_powers(recipes: Sequence[Sparse]) -> list[int]:
    """For each of the model's columns, the power of two of its largest share in a reduced one."""
    powers = [-(1 << 30)] * len(recipes)
    for recipe in recipes:
        for index, value in recipe.items():
            powers[index] = max(powers[index], exponent(value))
    return powers


def scaled_recipes(recipes: Sequence[Sparse], powers: Sequence[int]) -> Wide:
    return to_wide([{i: shifted(value, -powers[i]) for i, value in recipe.items()} for recipe in recipes], len(recipes))


def transposed(matrix: Wide) -> Wide:
    return matrix.transpose(0, 2, 1)


def coordinates(problem: Problem, solution: Solution, combinations: Wide) -> Floats:
    """The parts that some combinations of the internal columns have along a solution's remainders of norm 1."""
    overlaps = product(product(combinations, problem.gram), transposed(solution.remainders[:, :-1]))
    return overlaps[0] * solution.inverse_norms


def _times_sparse(dense: Wide, sparse: Wide) -> Wide:
    return np.ascontiguousarray(transposed(product(transposed(sparse), transposed(dense))))


def _inverse_norms(squares: Floats) -> Floats:
    return np.where(squares > 0, squares, np.inf) ** -0.5


def _factorise(problem: Problem, reduced: Wide | None) -> _Factors:
    gram = problem.gram
    sizes = problem.norms
    noises = problem.noises
    if reduced is not None:
        gram = product(reduced, transposed(product(reduced, gram)))
        sizes = np.abs(reduced[0]) @ sizes
        noises = np.abs(reduced[0]) @ noises
    first = orthogonalise(gram[None], sizes[None], noises[None])
    combinations = first[0][0]
    parts = first[1][0]
    figures = first[2][0]
    squares = figures[0]
    reach = figures[2]
    doubt = max(figures[3].tolist())
    for _ in range(_MOST_PASSES):
        if doubt <= _ENOUGH or problem.remeasure is None:
            break
        gram = problem.remeasure(combinations if reduced is None else _times_sparse(combinations, reduced))
        reach = np.abs(combinations[0]) @ (noises + _ARITHMETIC_NOISE * sizes)
        # A column that has been accepted has shaped the later ones, and so must stay.
        limits = np.where(squares[:-1] > 0, 0.0, reach[:-1])
        again = orthogonalise(gram[None], np.sqrt(gram[0].diagonal())[None], np.append(limits, reach[-1])[None])
        combinations = product(again[0][0], combinations)
        parts = product(parts, again[1][0])
        figures = again[2][0]
        squares = figures[0]
        doubt = float(figures[3].max())
    return _Factors(combinations, parts, squares, reach, doubt)


def _finish(
    factors: _Factors,
    remainders: Wide,
    recipes: list[Sparse] | None,
    powers: list[int],
    column_norm: Callable[[int], float],
    shares: list[Sparse] | None,
    column_exponents: list[int],
) -> Solution:
    """Express the response, and each aliased column, in the model's own columns."""
    squares = factors.squares
    last = len(factors.squares) - 1
    loadings = factors.combinations
    if recipes is not None:
        loadings = _times_sparse(loadings, scaled_recipes(recipes, powers))
    norms = np.sqrt(squares)
    exponents = np.array(powers[:last])

    def express(column: int) -> tuple[Wide, Floats]:
        if shares is None:
            effects = factors.parts[:, column : column + 1].copy()
        else:
            effects = product(to_wide([shares[column]], last + 1), factors.parts)
        is_exact = squares[column] == 0
        limit = factors.noises[column] if is_exact else _NEGLIGIBLE * norms[column]
        effects[:, 0, column:] = 0.0
        effects *= np.abs(effects[0, 0]) * norms > limit
        values = product(effects, loadings)[0, 0, :last]
        if is_exact:  # a coefficient that rounding could have caused, and that matters no more than rounding
            doubts = np.abs(loadings[0, :, :last].T) @ _inverse_norms(squares) * limit
            for index in np.flatnonzero((np.abs(values) <= doubts) & (values != 0)).tolist():
                values[index] *= abs(values[index]) * column_norm(index) > 64 * limit
        if shares is not None:
            with np.errstate(over="ignore"):
                values = np.ldexp(values, exponents + column_exponents[column])
        return effects[:, :, :last], values + 0.0

    effects, estimates = express(last)
    aliased = [column for column, square in enumerate(squares.tolist()[:last]) if not square]
    for column in aliased:
        estimates[column] = np.nan
    return Solution(
        estimates,
        effects,
        squares,
        remainders,
        factors.combinations[:, :last, :last],
        recipes and recipes[:last],
        loadings[0, :last, :last],
        exponents + column_exponents[last],
        column_exponents[last],
        {column: express(column)[1] for column in aliased},
        factors.noises,
        factors.doubt,
    )
