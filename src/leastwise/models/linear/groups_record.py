"""The record of a linear model in each of many groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.fit.groups.remarks import group_remarks
from leastwise.fit.groups.results import GroupResults, scaled_sigma
from leastwise.fit.model import Description
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import ratio
from leastwise.inference.statistics import summarise
from leastwise.models.linear.fit import LinearFit, linear_fit
from leastwise.models.linear.group_solving import LinearGroups
from leastwise.solve.group_moments import in_groups
from leastwise.solve.least_squares import (
    fit_rows,
    measure_frame,
)
from leastwise.solve.moments import measure
from leastwise.solve.rows import changed_data


@dataclass(frozen=True, eq=False)
class GroupedRows:
    frame: ModelFrame
    codes: Array  # the group of each row used
    count: int  # of the groups

    @cached_property
    def _order(self) -> tuple[Array, Ints]:
        """The rows' indices, group after group, and where each group starts among them."""
        order, starts = in_groups(self.codes, self.count)
        return self.frame.indices()[order], starts

    def of(self, index: int) -> ModelFrame:
        order, starts = self._order
        return self.frame.only(order[starts[index] : starts[index + 1]])


@dataclass(frozen=True, eq=False)
class LinearGroupsModel:
    kind: ClassVar[str] = "linear_groups"
    groups: LinearGroups
    keys: pl.DataFrame
    rows: GroupedRows | None = None

    @cached_property
    def description(self) -> Description:
        sufficient = self.groups.sufficient
        design = sufficient.basis.layout.design
        return Description(
            formula=design.formula,
            terms=design.labels,
            predictors=design.variables,
            response=design.response,
            options=sufficient.options,
            level=self.groups.level,
            inverse=sufficient.inverse,
            findings=sufficient.findings,
        )

    @property
    def results(self) -> GroupResults:
        return self.groups.results

    def title(self) -> str:
        return say("Linear regression in groups: {formula}", formula=self.description.formula)

    def findings(self) -> tuple[Finding, ...]:
        return (*self.description.findings, *group_remarks(self.keys, self.results))

    def statistics(self) -> dict[str, Any]:
        results = self.results
        sums = results.sums
        design = self.groups.sufficient.basis.layout.design
        df_model = sums.rank - 1 if sums.centred else sums.rank
        f = ratio(ratio(sums.explained, df_model), scaled_sigma(sums) ** 2)
        is_line = [column.monomial for column in design.columns] == [(), ((0, 1),)] and not design.variables[0].levels
        sign = np.copysign(1, results.estimates[:, 1]) if is_line else 1.0
        return summarise(sums, f, results.df, sign, self.groups.level)

    def fit(self, index: int, path: str | None) -> LinearFit:
        if self.rows is None:
            return linear_fit(self.groups.model(index), None, path)
        basis = self.groups.sufficient.basis
        frame = self.rows.of(index)
        if not (self.rows.frame.owned or measure(frame, basis).matches(self.groups.moments.of(index))):
            raise changed_data()
        rows = measure_frame(frame, basis.layout)
        return linear_fit(fit_rows(rows, self.groups.level), rows, path)

    def predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        return self.groups.predict(frame, codes, deviations, level)
