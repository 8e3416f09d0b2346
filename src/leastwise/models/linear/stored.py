"""The saved forms of linear models, their groups and accumulators."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.records import Finding
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Form, Mark, copied
from leastwise.fit.saving.linear_forms import DesignForm, require_cross_products
from leastwise.fit.saving.ranges import FINITE, Count, Scaled, Within, require, require_shape
from leastwise.fit.saving.values import GroupKeys
from leastwise.formula.binding import typed_origin
from leastwise.formula.terms import parse_formula
from leastwise.formula.tree import names
from leastwise.frame.row_options import RowOptions
from leastwise.frame.specification import Specification
from leastwise.models.linear.accumulator import Accumulator
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.group_solving import LinearGroups
from leastwise.models.linear.groups_record import LinearGroupsModel
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.scale.aggregate import Aggregate, timed_as
from leastwise.solve.group_moments import GroupMoments
from leastwise.solve.least_squares import SufficientStatistics
from leastwise.solve.linear_model import LinearModel


class SavedLeastSquares(Form[LeastSquaresModel]):
    predictor: Annotated[LinearModel, Mark.INLINE]
    greatest_leverage: float

    @classmethod
    def of(cls, record: LeastSquaresModel) -> Self:
        return copied(cls, record, greatest_leverage=record.reach)

    def restored(self) -> LeastSquaresModel:
        return LeastSquaresModel(self.predictor, known_reach=self.greatest_leverage)


@dataclass(eq=False)
class _Cells:
    cells: Floats
    counts: Annotated[Ints, Within(0)]
    log_weights: Scaled


class SavedGroups(DesignForm[LinearGroupsModel]):
    keys: GroupKeys
    groups: _Cells
    apart: dict[int, LinearModel]

    @classmethod
    def of(cls, record: LinearGroupsModel) -> Self:
        groups = record.groups
        cells = copied(_Cells, groups.moments)
        return cls.measured(groups.sufficient, level=groups.level, keys=record.keys, groups=cells, apart=groups.apart)

    def restored(self) -> LinearGroupsModel:
        sufficient = self.sufficient()
        count = self.keys.height
        size = len(self.internal_columns)
        moments = copied(GroupMoments, self.groups, keys=self.keys, size=size)
        require_shape(moments.cells, count, size * (size + 1) + self.rescale.size)
        require_shape(moments.counts, count)
        require_shape(moments.log_weights, count)
        require_cross_products(moments.grams())
        require(moments.counts.sum() == self.moments.count)
        require(not moments.cells[moments.counts == 0, 0].any())  # a group's first cell is the sum of its weights
        require(all(0 <= index < count for index in self.apart))
        return LinearGroupsModel(LinearGroups(sufficient, moments, self.level, self.apart), self.keys)


@dataclass(eq=False)
class _Asked:
    weights: str | float | None
    sd: str | float | None
    where: str | float | None


@dataclass(eq=False)
class _Plan:
    """What the first batch settled. `headers` are its columns, and those of them that a formula's dot leaves out."""

    headers: tuple[tuple[str, ...], tuple[str, ...]]
    options: RowOptions
    categories: frozenset[str]

    def specification(self, text: str, sufficient: SufficientStatistics | None) -> Specification:
        columns, implicit = self.headers
        formula = parse_formula(text, columns, (*implicit, *names(*self.options.weight_nodes)), self.categories)
        specification = Specification(formula, self.options, categories=self.categories)
        if sufficient is None:
            return specification
        # A typed origin keeps the offset from UTC that the first batch gave it.
        timed = timed_as(specification, sufficient).completed
        return replace(specification, completed={node: timed[node] for node in timed if typed_origin(node)})


class _Statistics(DesignForm[SufficientStatistics]):
    def restored(self) -> SufficientStatistics:
        if self.options.weighting is None:  # the first cross-product is then the count
            require(self.moments.gram[0, 0, 0] == self.moments.count)
        return self.sufficient()


class SavedAccumulator(Form[Accumulator]):
    formula: str
    asked: _Asked
    level: float
    plan: _Plan | None
    length: Count
    findings: tuple[Finding, ...]
    digest: _Statistics | None
    centres: Annotated[Floats, FINITE]
    orders: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, record: Accumulator) -> Self:
        specification = record._specification
        aggregate = record._aggregate
        plan = None
        if specification is not None:
            plan = _Plan(tuple(record._headers), specification.options, specification.categories or frozenset())
        return copied(
            cls,
            aggregate,
            formula=record.formula,
            asked=copied(_Asked, record._arguments),
            level=record.level,
            plan=plan,
            digest=aggregate.sufficient and _Statistics.measured(aggregate.sufficient, level=record.level),
        )

    def restored(self) -> Accumulator:
        accumulator = Accumulator(self.formula, level=self.level, **vars(self.asked))
        sufficient = None
        centres = np.zeros(0)
        if self.digest is not None:
            sufficient = self.digest.restored()
            centres = self.centres
            require(self.plan and self.length >= sufficient.moments.count)
            require(len(self.orders) == len(self.digest.variables))
            require_shape(centres, self.digest.rescale.shape[1])
        if self.plan is not None:
            accumulator._headers = list(self.plan.headers)
            accumulator._specification = self.plan.specification(self.formula, sufficient)
        accumulator._aggregate = Aggregate(self.length, self.findings, sufficient, centres, self.orders)
        return accumulator


CODECS = frozendict(
    linear=Codec(LeastSquaresModel, LinearFit, [SavedLeastSquares]),
    linear_groups=Codec(LinearGroupsModel, GroupFits, [SavedGroups]),
    accumulator=Codec(Accumulator, lambda accumulator: accumulator, [SavedAccumulator]),
)
