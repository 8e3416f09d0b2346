"""The record of a linear model that was fitted by least squares."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from math import copysign
from typing import ClassVar

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import UnavailableError
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.document.figures import check_figures
from leastwise.fit.design_model import DesignModel
from leastwise.fit.linear_equation import linear_equation, on_one_line
from leastwise.fit.model import wald_intervals
from leastwise.fit.rows import StreamedRows, required
from leastwise.formula.design import INTERCEPT
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference import anova, replicates
from leastwise.inference.checks.review import Review, Subject, review
from leastwise.inference.distributions import ratio, t_p_value
from leastwise.inference.geometry import linear_geometry
from leastwise.inference.statistics import Statistics, statistics
from leastwise.models.linear.collinearity import standardised_table
from leastwise.models.linear.collinearity_check import check_collinearity
from leastwise.models.linear.figures import added_variable_figures, coefficient_figure
from leastwise.models.linear.presentation import linear_summary
from leastwise.models.linear.worked_solution import linear_steps, replicate_steps, sums_table
from leastwise.solve.centred import Centred, centred_sums
from leastwise.solve.elimination import Problem
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import problem_of
from leastwise.tables.series import to_series

_MOST_ADDED_VARIABLE_FIGURES = 5


@dataclass(frozen=True, eq=False)
class LeastSquaresModel(DesignModel[LinearModel]):
    kind: ClassVar[str] = "linear"

    def problem(self) -> Problem:
        """The normal equations, for solving other models from the same moments."""
        if isinstance(self.rows, StreamedRows):
            return replace(problem_of(self.predictor, None), remeasure=self.rows.stream.remeasure)
        return problem_of(self.predictor, None if self.rows is None else self.rows.measured)

    @cached_property
    def statistics(self) -> Statistics:
        linear = self.predictor
        sign = copysign(1, self.estimates[1]) if linear.is_line else 1.0
        return statistics(linear.sums, anova.regression(linear, self.problem()).f, self.df, sign, linear.level)

    @cached_property
    def centred(self) -> Centred:
        return centred_sums(self.predictor)

    @property
    def equation(self) -> str:
        return on_one_line(linear_equation(self.predictor, self.predictor.sums))

    def anova(self, type: int | str | None) -> pl.DataFrame:
        return anova.anova_table(self.predictor, self.problem(), type)

    def subject(self) -> Subject:
        return subject_of(self.predictor, required(self.rows).whole())

    def influences(self) -> Floats:
        kept = self.predictor.solution.kept
        return np.where(kept[:, None], self.predictor.influences[:, kept], 0.0)

    def review(self, shapiro_wilk: bool = False) -> Review:
        result = required(self.rows).examine(partial(_review_of, self.predictor, shapiro_wilk))
        return replace(result, outcomes=result.outcomes + check_collinearity(self.predictor, self.problem()))

    def summary(self) -> Summary:
        coefficients = wald_intervals(self, self.predictor.level)
        return linear_summary(self.predictor, coefficients, self.statistics, self.anova(None))

    def more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        linear = self.predictor
        geometry = linear_geometry(linear, frame)
        figures = check_figures(geometry)
        if len(linear.design.predictors) < 2 or not figures:
            return figures
        figures["coefficients"] = coefficient_figure(standardised_table(linear, self.problem()), linear.level)
        chosen = self._most_significant(_MOST_ADDED_VARIABLE_FIGURES)
        duals = np.ldexp(self.influences()[chosen], linear.solution.exponents[chosen, None])
        terms = [linear.design.labels[index] for index in chosen]
        added = added_variable_figures(geometry, duals, self.estimates[chosen], terms, linear.design.response.label)
        return figures | {f"added {term}": figure for term, figure in zip(terms, added, strict=True)}

    def _most_significant(self, most: int) -> list[int]:
        """The indices of some estimated coefficients other than the intercept, in the order of the terms."""
        terms = self.description.terms
        ranked = np.argsort(t_p_value(ratio(self.estimates, self.std_errors), self.df), kind="stable").tolist()
        slopes = [index for index in ranked if terms[index] != INTERCEPT and self.predictor.solution.kept[index]]
        return sorted(slopes[:most])

    def steps(self) -> list[Block]:
        linear = self.predictor
        frame = required(self.rows).whole()
        is_weighted = linear.options.weighting is not None
        has_table = linear.is_line and not is_weighted
        solution = linear_steps(
            centred=self.centred,
            response=linear.design.response.label,
            estimates=self.estimates,
            figures=self.statistics,
            sums=linear.sums,
            table=list(sums_table(frame.predictors()[0], frame.response())) if has_table else [],
            has_intercept=linear.design.intercept,
            is_weighted=is_weighted,
        )
        return [*solution, *self._replicate_steps(frame)]

    def _replicate_steps(self, frame: ModelFrame) -> list[Block]:
        """Empty unless rows repeat a setting of predictors that can be written out."""
        with suppress(UnavailableError):
            subject = subject_of(self.predictor, frame)
            split = replicates.split_of(subject.geometry, subject.predictors)
            result = replicates.lack_of_fit(split, subject.geometry.sums, self.predictor.level)
            names = self.description.predictor_columns
            settings = pl.DataFrame([to_series(frame.columns[one]).alias(one).gather(frame.indices()) for one in names])
            if settings.width and all(kind.is_numeric() or kind == pl.String for kind in settings.dtypes):
                readings = pl.DataFrame({"<y>": frame.response(), "<fit>": self.fitted(frame)})
                return list(replicate_steps(result, settings.hstack(readings)))
        return []


def subject_of(linear: LinearModel, frame: ModelFrame) -> Subject:
    design = linear.design
    present = {column.monomial for column in design.columns}
    next_powers = {
        index: next(power for power in count(1) if ((index, power),) not in present)
        for index, variable in enumerate(design.variables)
        if not variable.levels
    }
    return Subject(
        geometry=linear_geometry(linear, frame),
        predictors=design.predictors,
        next_powers=next_powers,
        ranges=linear.moments.ranges,
        covariance=linear.spread.kind,
        formula=design.formula,
    )


def _review_of(linear: LinearModel, shapiro_wilk: bool, frame: ModelFrame) -> Review:
    """At the top level, so that it can be sent to the machine that has the rows."""
    return review(subject_of(linear, frame), shapiro_wilk)
