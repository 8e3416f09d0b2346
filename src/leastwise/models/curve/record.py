"""The records of a curve that was fitted by least squares, and of one that was fitted as a straight line."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import nan
from typing import ClassVar, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.document.figures import check_figures
from leastwise.fit.model import Description, wald_intervals
from leastwise.fit.rows import HeldRows, MeasuredRows, required
from leastwise.fit.showing import data_and_fit
from leastwise.fit.statistics import SomeStatistics
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import Weighting
from leastwise.inference.anova import Source, source_table
from leastwise.inference.checks.review import Review, Subject, review
from leastwise.inference.inversion.response import Response
from leastwise.inference.statistics import summarise
from leastwise.models.curve.catalogue import CATALOGUE, Shape
from leastwise.models.curve.model import CurveModel, curve_geometry
from leastwise.models.curve.prediction import curve_at, predict_curve, reading_scatter
from leastwise.models.curve.presentation import curve_equation, curve_summary, linearised_summary
from leastwise.models.curve.straightened import Straightened, is_logged, straightened_frame
from leastwise.models.curve.worked_solution import straightening_steps
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.solve.sums import Sums


@dataclass(frozen=True)
class CurveStatistics(SomeStatistics):
    """R² is 1 - RSS/total about the mean, and can be negative. A curve has no overall F test, and no r."""

    rss: float
    ss_regression: float
    ss_total: float
    sigma: float
    variance: float
    variance_low: float
    variance_high: float
    variance_ml: float
    r_squared: float
    adj_r_squared: float
    chi2: float  # these three test the fit against known standard deviations
    chi2_p_value: float
    chi2_critical: float
    log_likelihood: float
    aic: float
    bic: float


@dataclass(frozen=True, eq=False)
class FittedCurve:
    kind: ClassVar[str] = "curve"
    curve: CurveModel
    rows: HeldRows | None = None

    @cached_property
    def description(self) -> Description:
        curve = self.curve
        *predictors, response = curve.variables
        return Description(
            formula=curve.formula,
            terms=curve.curve.parameters,
            predictors=tuple(predictors),
            response=response,
            options=curve.options,
            level=curve.level,
            inverse=curve.inverse,
            findings=curve.findings,
        )

    @property
    def sums(self) -> Sums:
        return self.curve.sums

    @property
    def estimates(self) -> Floats:
        return self.curve.estimates

    @property
    def std_errors(self) -> Floats:
        return self.curve.std_errors

    @cached_property
    def covariance(self) -> Floats:
        with np.errstate(over="ignore"):
            return read_only(self.curve.root @ self.curve.root.T)

    @property
    def df(self) -> float:
        return self.curve.spread.df

    @cached_property
    def statistics(self) -> CurveStatistics:
        return CurveStatistics.among(summarise(self.curve.sums, nan, self.df, nan, self.curve.level))

    @property
    def equation(self) -> str:
        return f"{self.description.response.label} = {curve_equation(self.curve, filled=True)}"

    @property
    def reading_weighting(self) -> Weighting | None:
        return self.curve.options.weighting

    def any_solution(self) -> Floats:
        return self.curve.theta

    def scatter(self, gradients: Floats) -> Floats:
        return self.curve.scatter(gradients)

    def fitted(self, frame: ModelFrame) -> Floats:
        values, _ = self.curve.at(frame.predictors())
        return values

    def residuals(self, frame: ModelFrame) -> Floats:
        return frame.response() - self.fitted(frame)

    def predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        return predict_curve(self.curve, frame, deviations, level, simultaneous)

    def as_function(self) -> Response:
        curve = self.curve
        return Response(
            variables=curve.variables,
            ranges=curve.ranges,
            evaluate=partial(curve_at, curve),
            scatter=partial(reading_scatter, curve),
            df=self.df,
            weighting=self.reading_weighting,
            is_undone=curve.inverse is not None,
        )

    def joined(self, frame: ModelFrame) -> Self | None:
        curve = self.curve
        if frame.count != curve.sums.n:
            return None
        columns = (*frame.predictors(), frame.response())
        ranges = np.array([(values.min(), values.max()) for values in columns], np.float64).T
        rss = sum(curve_geometry(curve, frame, exact=False).over(lambda piece: float(np.sum(piece.residuals**2))))
        has_same_ranges = np.allclose(ranges, curve.ranges, rtol=1e-13, atol=0)
        has_same_residuals = np.isclose(rss**0.5, curve.sums.residual**0.5, rtol=1e-9, atol=1e-14)
        return replace(self, rows=HeldRows(frame.held())) if has_same_ranges and has_same_residuals else None

    def anova(self, type: int | str | None) -> pl.DataFrame:
        """The sums of squares, with no F: a constant is not in general a special case of a curve."""
        if type is not None:
            raise UnavailableError("A curve has no terms to take one by one. Use test() for a parameter.")
        sums = self.curve.sums
        sources = [
            Source("Regression", sums.rank - 1, sums.explained),
            Source("Residual", sums.n - sums.rank, sums.residual),
            Source("Total", sums.n - 1, sums.explained + sums.residual),
        ]
        return source_table(sums, sources, self.df, self.curve.level)

    def subject(self) -> Subject:
        curve = self.curve
        return Subject(
            geometry=curve_geometry(curve, required(self.rows).frame),
            predictors=curve.predictors,
            next_powers=dict.fromkeys(range(curve.curve.width), 2),
            ranges=curve.ranges,
            covariance=curve.spread.kind,
            formula=None,
            is_relative=curve.is_relative,
        )

    def influences(self) -> Floats:
        return np.where(self.curve.undetermined[:, None], 0.0, self.curve.influences)

    def review(self, shapiro_wilk: bool = False) -> Review:
        return review(self.subject(), shapiro_wilk)

    def summary(self) -> Summary:
        return curve_summary(self.curve, wald_intervals(self, self.curve.level), self.statistics)

    def more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        return check_figures(curve_geometry(self.curve, frame))


@dataclass(frozen=True, eq=False, kw_only=True)
class StraightenedCurve(FittedCurve):
    """`curve` has the parameters transformed back. Predictions and checks are those of `line`."""

    kind: ClassVar[str] = "linearised"
    line: LeastSquaresModel

    @classmethod
    def of(cls, result: Straightened, frame: ModelFrame) -> Self:
        return cls(result.curve, HeldRows(frame), line=LeastSquaresModel(result.line, MeasuredRows(result.rows)))

    @property
    def shape(self) -> Shape:
        return CATALOGUE[str(self.curve.shape)]

    def intervals(self, level: float) -> pl.DataFrame:
        table = wald_intervals(self.line, level).with_columns(
            term=pl.Series(self.description.terms),
            estimate=self.estimates,
            std_error=pl.Series(self.std_errors, nan_to_null=True),
        )
        if not is_logged(self.shape):
            return table
        # A factor that is the exponential of the intercept cannot be 0, so it has no test.
        factor = table[0].with_columns(pl.col("conf_low", "conf_high").exp(), pl.col("statistic", "p_value") + None)
        return pl.concat([factor, table[1]])

    def predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        straight = straightened_frame(frame, self.line.description.predictors)
        return self.line.predict(straight, deviations[:1], level, simultaneous)

    def as_function(self) -> Response:
        return self.line.as_function()

    def joined(self, frame: ModelFrame) -> Self | None:
        joined = super().joined(frame)
        line = self.line.joined(straightened_frame(frame, self.line.description.variables))
        return None if joined is None or line is None else replace(joined, line=line)

    def anova(self, type: int | str | None) -> pl.DataFrame:
        return self.line.anova(type)

    def subject(self) -> Subject:
        return self.line.subject()

    def influences(self) -> Floats:
        return self.line.influences()

    def review(self, shapiro_wilk: bool = False) -> Review:
        result = super().review(shapiro_wilk)
        for outcome in result.outcomes:  # the remedies for a line are not open to it
            outcome.details.update(is_curve=True, is_straightened=True, formula=None)
        return result

    def summary(self) -> Summary:
        return linearised_summary(self.curve, self.intervals(self.curve.level), self.statistics, self.line.summary())

    def main_figure(self, frame: ModelFrame | None) -> Figure:
        """The line undoes the straightening itself, so it is drawn from the straightened rows."""
        return data_and_fit(self, None if self.line.rows is None else self.line.rows.shown())

    def more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        return self.line.more_figures(required(self.line.rows).whole())

    def steps(self) -> list[Block]:
        return list(straightening_steps(self.shape, self.line.steps(), self.line.estimates, self.estimates))
