"""The saved forms of a linear predictor, which many kinds of model have.

The solution is saved as it is, so that predictions keep every bit. Every shape is checked, since compiled code trusts
them.
"""

from typing import Annotated, Self

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask, Wide
from leastwise.fit.saving.form import Form, Mark, copied
from leastwise.fit.saving.parts import ModelForm, require_spread_of
from leastwise.fit.saving.ranges import (
    FINITE,
    MOST_EXPONENT,
    MOST_SCALED,
    SCALED,
    SCALED_SIZE,
    Exponent,
    Positive,
    Ranges,
    Scaled,
    ScaledSizes,
    Within,
    require,
    require_shape,
)
from leastwise.formula.design import INTERCEPT, Design, DesignColumn, Monomial
from leastwise.formula.terms import MOST_DEGREE, Effect
from leastwise.solve.basis import Basis, Layout
from leastwise.solve.conversion import variables_of
from leastwise.solve.elimination import Solution
from leastwise.solve.least_squares import SufficientStatistics
from leastwise.solve.linear_model import LinearModel, LinearPredictor, Spread
from leastwise.solve.moments import Moments
from leastwise.solve.reduction import Sparse
from leastwise.solve.sums import Sums

_SLACK = 1e-6  # far more than rounding
_UNDERFLOW = 1 / MOST_SCALED
_MOST_COEFFICIENT_EXPONENT = 1 << 30  # each power in a term adds its own


def require_cross_products(grams: Floats) -> None:
    """Requires that each of some wide matrices has sums of squares on its diagonal, and obeys Cauchy and Schwarz."""
    squares = grams[:, 0].diagonal(axis1=1, axis2=2)
    SCALED_SIZE(squares)
    norms = np.sqrt(squares)
    limits = norms[:, :, None] * norms[:, None, :] + _UNDERFLOW
    require((np.abs(grams[:, 0]) <= limits * (1 + _SLACK)).all() and (np.abs(grams[:, 1]) <= limits * _SLACK).all())


class SavedMoments(Form[Moments]):
    """The checksums are left out: they depend on the machine."""

    count: Positive
    gram: Wide
    ranges: Ranges
    log_weight: float

    def restored(self) -> Moments:
        size = self.gram.shape[-1]
        require_shape(self.gram, 2, size, size)
        require_cross_products(self.gram[None])
        require(abs(self.log_weight) <= self.count * MOST_EXPONENT)
        return copied(Moments, self, checksums=np.zeros(self.ranges.shape[1]))


class SavedSolution(Form[Solution]):
    estimates: Floats
    effects: Scaled
    squares: ScaledSizes
    remainders: Scaled
    combinations: Scaled
    recipes: list[Sparse] | None
    loadings: Scaled
    exponents: Annotated[Ints, Within(-_MOST_COEFFICIENT_EXPONENT, _MOST_COEFFICIENT_EXPONENT)]
    response_exponent: Exponent
    dependencies: dict[int, Floats]
    noises: ScaledSizes
    doubt: float

    def restored(self) -> Solution:
        count = len(self.estimates)
        for vector in (self.estimates, self.exponents, *self.dependencies.values()):
            require_shape(vector, count)
        require_shape(self.squares, count + 1)
        require_shape(self.noises, count + 1)
        require_shape(self.effects, 2, 1, count)
        require_shape(self.remainders, 2, count + 1, self.remainders.shape[-1])
        require_shape(self.combinations, 2, count, count)
        require_shape(self.loadings, count, count)
        if self.recipes is not None:
            require(len(self.recipes) == count and all(0 <= index < count for row in self.recipes for index in row))
        solution = copied(Solution, self)
        require(set(solution.dependencies) == set(np.flatnonzero(~solution.kept).tolist()))
        require((np.isnan(solution.estimates) == ~solution.kept).all())
        return solution


class DesignForm[Record](ModelForm[Record]):
    """The keys of a design and of the sufficient statistics of its rows."""

    columns: tuple[DesignColumn, ...]
    effects: Annotated[tuple[Effect, ...], Mark.MAY_BE_ABSENT] = ()
    internal_columns: list[Monomial]
    rescale: Annotated[Floats, FINITE]
    moments: Moments
    roundings: ScaledSizes

    @classmethod
    def measured(cls, source: SufficientStatistics | LinearPredictor, **more: object) -> Self:
        """The form with the fields of `source`, and `more`."""
        basis = source.basis
        design = basis.layout.design
        return copied(
            cls,
            source,
            formula=design.formula,
            variables=variables_of(basis),
            columns=design.columns,
            effects=design.effects,
            internal_columns=list(basis.layout.index),
            rescale=basis.rescale,
            **more,
        )

    def sufficient(self) -> SufficientStatistics:
        layout = Layout(self._design())
        require(list(layout.index) == self.internal_columns)
        inputs = len(self.variables) if self.options.weighting is None else len(self.variables) + 1
        require_shape(self.moments.norms, len(layout.index))
        require_shape(self.moments.ranges, 2, inputs)
        require_shape(self.rescale, 2, inputs)
        require_shape(self.roundings, len(self.variables))
        scales, shifts = self.rescale
        require((np.frexp(scales)[0] == 0.5).all())  # powers of two
        SCALED(self.moments.ranges * scales - shifts)
        return copied(SufficientStatistics, self, basis=Basis(layout, self.rescale))

    def _design(self) -> Design:
        *predictors, response = self.variables
        require(self.columns and response.levels is None)
        for index, power in (factor for column in self.columns for factor in column.monomial):
            levels = predictors[index].levels
            require(index >= 0 and power in (range(len(levels)) if levels else range(1, MOST_DEGREE + 1)))
        if self.effects:
            terms = {column.term for column in self.columns} - {INTERCEPT}
            require(sorted(term for effect in self.effects for term in effect.terms) == sorted(terms))
            require(all(effect.terms for effect in self.effects))
        return Design(self.formula, response, tuple(predictors), self.columns, self.effects)


class SavedPredictor(DesignForm[LinearPredictor]):
    solution: Solution
    spread: Spread

    @classmethod
    def of(cls, record: LinearPredictor) -> Self:
        return cls.measured(record)

    def restored(self) -> LinearPredictor:
        basis = self.sufficient().basis
        count = len(self.columns)
        require_shape(self.solution.remainders, 2, count + 1, len(self.internal_columns))
        require_spread_of(self.spread, count)
        predictor = copied(LinearPredictor, self, design=basis.layout.design, basis=basis)
        require(_agreement(predictor)[:-1][self.solution.kept].all())
        return predictor


class SavedLinearModel(Form[LinearModel]):
    predictor: Annotated[SavedPredictor, Mark.INLINE]
    sums: Sums

    @classmethod
    def of(cls, record: LinearModel) -> Self:
        return cls(predictor=SavedPredictor.of(record), sums=record.sums)

    def restored(self) -> LinearModel:
        predictor = self.predictor.restored()
        require_sums_of(predictor, self.sums)
        require(_agreement(predictor)[-1] and self.sums.residual == predictor.solution.squares[-1])
        return copied(LinearModel, predictor, sums=self.sums)


def require_sums_of(predictor: LinearPredictor, sums: Sums) -> None:
    """Requires that the sums have the predictor's count, rank and scale."""
    require((sums.n, sums.rank) == (predictor.moments.count, predictor.solution.rank))
    require(sums.exponent == predictor.solution.response_exponent - predictor.basis.weight_exponent)


def _agreement(predictor: LinearPredictor) -> Mask:
    """For each column and last the response, whether the solution's sum of squares is that which the moments give."""
    solution = predictor.solution
    remainders, low_parts = solution.remainders
    norms = predictor.moments.norms
    sizes = np.abs(remainders) @ norms
    require((np.abs(low_parts) @ norms <= _SLACK * sizes).all())
    squares = np.vecdot(remainders @ predictor.moments.gram[0], remainders)
    return np.abs(squares - solution.squares) <= _SLACK * sizes**2 + solution.noises**2


LINEAR_FORMS = (SavedMoments, SavedSolution, SavedPredictor, SavedLinearModel)
