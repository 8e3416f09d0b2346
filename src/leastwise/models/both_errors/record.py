"""The record of a line with errors in both variables."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose, nan, sqrt
from typing import ClassVar, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.base.records import TestResult
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.fit.model import Description, wald_intervals
from leastwise.fit.rows import required
from leastwise.fit.showing import data_and_fit, residual_figures
from leastwise.formula.hypotheses import parse_hypothesis
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import Weighting
from leastwise.inference import delta
from leastwise.inference.distributions import ratio, t_p_value
from leastwise.inference.intervals import interval_margins, outside, prediction_table
from leastwise.inference.inversion.response import Response
from leastwise.models.both_errors import ranks
from leastwise.models.both_errors.agreement import bland_altman, differences
from leastwise.models.both_errors.figures import bland_altman_figure, with_identity
from leastwise.models.both_errors.line import Line, LineStatistics, Pairs, root_of_draws
from leastwise.models.both_errors.presentation import (
    agreement_section,
    bland_altman_section,
    line_equation,
    line_summary,
)
from leastwise.models.both_errors.replicates import averaged, has_replicates
from leastwise.models.both_errors.summary import coefficient_limits, line_statistics, scatter_about
from leastwise.tables.results import result_table


@dataclass(frozen=True, eq=False)
class PairedRows:
    """The source of a line's rows, with any replicates averaged."""

    pairs: Pairs

    def whole(self) -> ModelFrame:
        return self.pairs.frame

    def shown(self) -> ModelFrame:
        return self.whole()


@dataclass(frozen=True, eq=False)
class LineModel:
    kind: ClassVar[str] = "both_errors"
    description: Description
    line: Line
    ranges: Floats  # the least and the greatest of x and of y
    rows: PairedRows | None = None
    plots_percent: bool = False  # whether the Bland-Altman figure shows relative differences; it is not saved

    @property
    def method(self) -> str:
        return self.line.method

    @property
    def pairs(self) -> Pairs:
        return required(self.rows).pairs

    @cached_property
    def resampled(self) -> Line:
        """The line with a covariance, which one from ranks gets by the bootstrap when it is first needed."""
        line = self.line
        if line.root is not None:
            return line
        draws = ranks.rank_draws(self.pairs, line) if line.draws is None else line.draws
        return replace(line, draws=draws, root=root_of_draws(draws))

    @cached_property
    def estimates(self) -> Floats:
        return read_only(np.array([self.line.intercept, self.line.slope]))

    @cached_property
    def _root(self) -> Floats:
        return np.full((2, 2), nan) if self.line.root is None else self.scatter(np.eye(2))

    @cached_property
    def std_errors(self) -> Floats:
        return read_only(delta.lengths(self._root))

    @cached_property
    def covariance(self) -> Floats:
        with np.errstate(over="ignore"):
            return read_only(self._root @ self._root.T)

    @property
    def df(self) -> float:
        return self.line.df

    @cached_property
    def statistics(self) -> LineStatistics:
        return line_statistics(self.line, self.description.level)

    @property
    def _right_side(self) -> list[str]:
        return line_equation(self.line, self.description.predictors[0], self.ranges)

    @property
    def equation(self) -> str:
        return " ".join([self.description.response.label, "=", *self._right_side])

    @property
    def reading_weighting(self) -> Weighting | None:
        """For York's line, a new reading has a stated uncertainty too."""
        return next((Weighting("sd", node) for name, node in self.description.options.extras if name == "y_sd"), None)

    def intervals(self, level: float) -> pl.DataFrame:
        limits = self.line.limits
        if limits is None:
            limits = coefficient_limits(self.line, level)
        elif level != self.description.level:
            limits = np.asarray(ranks.fit_ranks(self.pairs, self.method, level).limits)
        low, high = (pl.Series(values, nan_to_null=True) for values in limits.T.copy())
        return wald_intervals(self, level).with_columns(conf_low=low, conf_high=high)

    def scatter(self, gradients: Floats) -> Floats:
        return gradients @ [[1.0, -self.line.centre], [0.0, 1.0]] @ np.asarray(self.resampled.root)

    def test(self, text: str, alternative: str | None, level: float) -> TestResult:
        if self.line.root is None:
            raise UnavailableError("A line from ranks has no p-values. See whether its intervals hold the value.")
        hypothesis = parse_hypothesis(text, self.description.terms, {})
        return delta.test_estimates(text, hypothesis, self.estimates, self.scatter, self.df, alternative, level)

    def agreement(self) -> pl.DataFrame:
        """The coefficients, tested against those of y = x."""
        table = self.intervals(self.description.level)
        expected = np.array([0.0, 1.0])
        p_values = t_p_value(ratio(self.estimates - expected, self.std_errors), self.df)
        slack = 1e-12 * np.array([np.abs(self.ranges[:, 1]).max(), 1.0])  # for an exact line
        differs = (table["conf_low"] > pl.Series(expected + slack)) | (table["conf_high"] < pl.Series(expected - slack))
        added = result_table(expected=expected, p_value=p_values, differs=differs)
        return table.select("term", "estimate", "conf_low", "conf_high").hstack(added)

    def fitted(self, frame: ModelFrame) -> Floats:
        return self.line.at(frame.predictors()[0])

    def residuals(self, frame: ModelFrame) -> Floats:
        return frame.response() - self.fitted(frame)

    def predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        fit, errors = self._mean_and_error(frame)
        band = 2 if simultaneous else 0
        margins = interval_margins(errors, self._reading_scatter(fit) * deviations, level, self.df, band)
        extrapolated = outside(frame.predictors(), self.ranges, [0])
        return prediction_table(fit, errors, margins, extrapolated, frame.keep, self.description.inverse)

    def as_function(self) -> Response:
        return Response(
            variables=self.description.variables,
            ranges=self.ranges,
            evaluate=self._mean_and_error,
            scatter=self._reading_scatter,
            df=self.df,
            weighting=self.reading_weighting,
            is_undone=self.description.inverse is not None,
        )

    def _mean_and_error(self, frame: ModelFrame) -> tuple[Floats, Floats]:
        x = np.asarray(frame.predictors()[0], np.float64)
        line = self.resampled
        gradients = np.column_stack([np.ones(len(x)), x - line.centre])
        return line.at(x), delta.lengths(gradients @ np.asarray(line.root))

    def _reading_scatter(self, fit: Floats) -> Floats | float:
        line = self.line
        if not line.is_relative:
            return line.figures.get("error_factor", line.reading_sd)
        x = line.centre + (fit - line.height) / line.slope
        weight = line.figures["x_to_y_variance"]
        return line.reading_sd * np.abs(x + weight * fit) / (1 + weight)

    def joined(self, frame: ModelFrame) -> Self | None:
        frame = frame.held()
        pairs = Pairs(averaged(frame, self.description.level)[0] if has_replicates(frame) else frame)
        sigma = scatter_about(self.line, pairs) / sqrt(pairs.n - 2)
        is_same = (
            pairs.n == self.statistics.n
            and np.allclose(pairs.ranges, self.ranges, rtol=1e-13, atol=0)
            and isclose(sigma, self.statistics.sigma, abs_tol=2e-14 * np.abs(pairs.y).max())
        )
        return replace(self, rows=PairedRows(pairs)) if is_same else None

    def summary(self) -> Summary:
        return line_summary(
            formula=self.description.formula,
            response=self.description.response.label,
            equation=self._right_side,
            line=self.line,
            coefficients=self.intervals(self.description.level),
            statistics=self.statistics,
        )

    def answers(self) -> list[Block]:
        description = self.description
        blocks = agreement_section(self.agreement(), description.level)
        if self.rows is not None:
            limits = bland_altman(self.pairs, False, description.level)
            blocks += bland_altman_section(limits, description.predictors[0].label, description.response.label)
        return blocks

    def main_figure(self, frame: ModelFrame | None) -> Figure:
        return with_identity(data_and_fit(self, frame))

    def more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        limits = bland_altman(self.pairs, self.plots_percent, self.description.level)
        figure = bland_altman_figure(*differences(self.pairs, self.plots_percent), limits)
        return {"bland-altman": figure, **residual_figures(self, frame)}
