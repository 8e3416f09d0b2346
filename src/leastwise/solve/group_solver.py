"""Least squares for a batch of groups that share a basis.

Unlike a single fit, a group gets no second pass over its rows. Its error bounds tell the caller if it needed one.
"""

from dataclasses import dataclass

import numpy as np

from leastwise.base.arrays import Floats, Mask, Wide
from leastwise.solve.factorisation import Factors, ReducedColumns, factorise, unidentified
from leastwise.solve.least_squares import CONSTANT, SufficientStatistics, exact_columns

_MOST_DOUBT = 2.0**-48


@dataclass(frozen=True, eq=False)
class GroupSolutions:
    """The last axis runs over the groups. Values are scaled by the exponents of the `GroupSolver`."""

    estimates: Floats  # NaN for a coefficient with no value of its own
    unit_errors: Floats  # the standard errors for a scatter of 1
    kept: Mask  # the columns that are not aliased
    explained: Floats
    residual: Floats
    has_cancelled: Mask  # a column that is not all zeros has left no remainder
    has_vague_column: Mask  # a column's remainder has too few sure digits
    has_vague_residual: Mask  # so has the residual, or it is 0


class GroupSolver:
    """What the groups share, which is worked out from the statistics of all their rows together.

    `centred` says that the columns add up to a constant, so that sums of squares are taken about the mean.
    """

    def __init__(self, pooled: SufficientStatistics, centred: bool) -> None:
        basis = self.basis = pooled.basis
        norms = pooled.moments.norms
        self.roundings = pooled.roundings
        self._noises = np.array([basis.noises(row, pooled.roundings) for row in np.eye(len(norms))]).T
        self._reduced = None if basis.is_design else ReducedColumns(exact_columns(basis), norms)
        self._with_constant = None
        if centred and not basis.layout.design.intercept:
            self._with_constant = ReducedColumns([CONSTANT, *exact_columns(basis)], norms)
        self.response_exponent = 0 if self._reduced is None else self._reduced.exact.exponents[-1]
        self.exponents = np.zeros(len(norms) - 1, int) if self._reduced is None else self._reduced.exponents(-1)

    def solve(self, grams: Wide) -> GroupSolutions:
        factors = self._factorise(grams, self._reduced)
        squares = _groups_last(factors.squares)
        sizes = _groups_last(factors.sizes)
        is_vague = _groups_last(factors.doubts) > _MOST_DOUBT
        loadings = _groups_last(factors.loadings(self._reduced)[:, 0])[:, :-1]
        kept = squares[:-1] > 0
        unit_errors = np.sqrt(np.sum((loadings[:-1] * _inverse_norms(squares)[:, None]) ** 2, axis=0))
        # The residual is the response less the fit. What is far below the arithmetic's own error is an exact 0.
        estimates = np.where(np.abs(loadings[-1]) > 2.0**-90 * sizes[-1] * unit_errors, -loadings[-1], 0.0)
        if not kept.all():
            shares = np.abs(loadings[:-1]) / np.where(unit_errors > 0, unit_errors, np.inf)
            estimates[unidentified(kept, shares > 1e-13 * sizes[:-1, None])] = np.nan
        return GroupSolutions(
            estimates=estimates,
            unit_errors=unit_errors,
            kept=kept,
            explained=self._explained(grams, factors),
            residual=squares[-1],
            has_cancelled=(~kept & (sizes[:-1] > 0)).any(axis=0),
            has_vague_column=(is_vague[:-1] & kept).any(axis=0),
            has_vague_residual=is_vague[-1] | (squares[-1] == 0),
        )

    def remainders(self, grams: Wide) -> tuple[Wide, Floats]:
        """Each group's `Factors.remainders`; and, with the groups last, 1 over the norm of each but the residual."""
        factors = self._factorise(grams, self._reduced)
        return factors.remainders(self._reduced), _inverse_norms(_groups_last(factors.squares))

    def _factorise(self, grams: Wide, reduced: ReducedColumns | None) -> Factors:
        norms = np.sqrt(grams[:, 0].diagonal(axis1=1, axis2=2), order="C")
        return factorise(grams, norms, np.einsum("ij,gj->gi", self._noises, norms, order="C"), reduced)

    def _explained(self, grams: Wide, factors: Factors) -> Floats:
        """The sum of squares that the columns explain, about the mean if the model is centred."""
        if other := self._with_constant:
            about_mean = _sequential_sums(self._factorise(grams, other), other)[1:].sum(axis=0)
            return np.ldexp(about_mean, 2 * (other.exact.exponents[-1] - self.response_exponent))
        first = 1 if self.basis.layout.design.intercept else 0
        return _sequential_sums(factors, self._reduced)[first:].sum(axis=0)


def _groups_last(values: Floats) -> Floats:
    """A copy in which NumPy's inner loops run over the groups, which are far more than the columns."""
    return np.ascontiguousarray(values.T if values.ndim == 2 else values.transpose(1, 2, 0))


def _inverse_norms(squares: Floats) -> Floats:
    return 1 / np.sqrt(np.where(squares[:-1] > 0, squares[:-1], np.inf))


def _sequential_sums(factors: Factors, reduced: ReducedColumns | None) -> Floats:
    """The scaled sum of squares that each column adds to those before it, with the groups last."""
    effects = factors.effects(reduced, -1)[:, 0, 0]
    return effects.T[:-1] ** 2 * _groups_last(factors.squares)[:-1]
