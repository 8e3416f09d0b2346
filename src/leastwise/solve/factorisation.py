"""The factorisation behind every linear fit, for a batch of cross-product matrices. One fit is a batch of one.

The model's columns, with the response last, are first *reduced* exactly (see `reduction`); a batch shares that step.
They are then made orthogonal one after another, as in Gram-Schmidt. What the earlier columns leave of a column is its
*remainder*. A column is aliased if it has none, and the response's remainder is the residual.

Where `reduced` is None, the model's columns are the internal ones, and nothing needs converting.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask, Wide
from leastwise.kernels.routes import orthogonalise
from leastwise.solve.products import combined_grams, left_product, right_product
from leastwise.solve.reduction import Sparse, exponent, reduce, shifted, size, to_wide


class ReducedColumns:
    """A model's columns after their exact reduction, with the two-float matrices that lead to and from them."""

    def __init__(self, columns: Sequence[Sparse], norms: Floats, barred: Collection[int] = ()) -> None:
        self._columns = columns
        self._norms = norms.tolist()
        self.exact = reduce(columns, self._norms, barred)
        self.from_internal = to_wide(self.exact.reduced, len(norms))

    @cached_property
    def powers(self) -> list[int]:
        """For each of the model's columns, the power of two of its largest share in a reduced one."""
        powers = [-(1 << 30)] * len(self._columns)
        for recipe in self.exact.recipes:
            for index, value in recipe.items():
                powers[index] = max(powers[index], exponent(value))
        return powers

    @cached_property
    def from_model(self) -> Wide:
        """Row j makes reduced column j from the model's columns, each times its power of two."""
        powers = self.powers
        scaled = [{i: shifted(value, -powers[i]) for i, value in recipe.items()} for recipe in self.exact.recipes]
        return to_wide(scaled, len(scaled))

    def exponents(self, column: int) -> Ints:
        """The powers of two that unscale the coefficients, when this column is fitted on the predictors."""
        return np.array([power + self.exact.exponents[column] for power in self.powers[:-1]], np.int64)

    def norm(self, column: int) -> float:
        """A bound on the norm of one of the model's columns, times its power of two."""
        return size(self._columns[column], self._norms, self.powers[column])


class Factors(NamedTuple):
    """Each array has a leading axis for the members of the batch."""

    combinations: Wide  # row j makes remainder j from the reduced columns
    parts: Wide  # row j makes reduced column j from the remainders
    squares: Floats  # each remainder's squared norm; 0 if rounding could have caused it
    sizes: Floats  # a bound on its norm if nothing had cancelled
    noises: Floats  # a bound on the norm of its rounding errors
    doubts: Floats  # the relative error that may be left in its squared norm

    def remainders(self, reduced: ReducedColumns | None) -> Wide:
        """Row j makes remainder j from the internal columns."""
        if reduced is None:
            return self.combinations
        return np.ascontiguousarray(right_product(self.combinations, reduced.from_internal))

    def loadings(self, reduced: ReducedColumns | None) -> Wide:
        """Row j makes remainder j from the model's scaled columns."""
        return self.combinations if reduced is None else right_product(self.combinations, reduced.from_model)

    def effects(self, reduced: ReducedColumns | None, column: int) -> Wide:
        """One row: the multiple of each remainder that one of the model's columns holds, scaled."""
        if reduced is None:
            return self.parts[:, :, column, None]
        return left_product(to_wide([reduced.exact.shares[column]], self.parts.shape[2]), self.parts)


def factorise(grams: Wide, norms: Floats, noises: Floats, reduced: ReducedColumns | None = None) -> Factors:
    """The factors for a batch of the internal columns' cross-products, norms, and bounds on their rounding errors."""
    if reduced is not None:
        grams = combined_grams(reduced.from_internal, grams)
        magnitudes = np.abs(reduced.from_internal[0]).T
        norms = norms @ magnitudes
        noises = noises @ magnitudes
    combinations, parts, figures = orthogonalise(grams, norms, noises)
    return Factors(combinations, parts, figures[:, 0], figures[:, 1], figures[:, 2], figures[:, 3])


def unidentified(kept: Mask, is_involved: Mask) -> Mask:
    """The coefficients that have no value of their own: those of aliased columns, and of all that they depend on.

    `is_involved[j, i]` is whether column i takes part in remainder j. Any further axis runs over a batch.
    """
    return ~kept | (is_involved & ~kept[:, None]).any(axis=0)
