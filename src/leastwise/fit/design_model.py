"""What a model has if its mean is linear in the columns of a design, however it was estimated."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from typing import Annotated, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.records import TestResult
from leastwise.fit.model import Description
from leastwise.fit.rows import MeasuredRows, StreamedRows
from leastwise.fit.saving.form import SavedFrom
from leastwise.formula.hypotheses import parse_hypothesis
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import Weighting
from leastwise.inference import prediction, wald
from leastwise.inference.inversion.response import Response
from leastwise.inference.inversion.straight import straight_of
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.moments import measure
from leastwise.solve.rows import Rows, fitted_values, residuals


@dataclass(frozen=True, eq=False)
class DesignModel[Predictor: LinearPredictor]:
    """A kind completes it with its `kind`, `statistics`, `equation` and `summary`."""

    predictor: Predictor
    rows: MeasuredRows | StreamedRows | None = None
    known_reach: Annotated[float | None, SavedFrom("reach")] = None  # `reach`, if the rows are not there to give it

    @cached_property
    def description(self) -> Description:
        predictor = self.predictor
        design = predictor.design
        return Description(
            formula=design.formula,
            terms=design.labels,
            predictors=design.variables,
            response=design.response,
            options=predictor.options,
            level=predictor.level,
            inverse=predictor.inverse,
            findings=predictor.findings,
        )

    @property
    def estimates(self) -> Floats:
        return read_only(self.predictor.solution.estimates)

    @property
    def std_errors(self) -> Floats:
        return self.predictor.std_errors

    @property
    def covariance(self) -> Floats:
        return self.predictor.covariance

    @property
    def df(self) -> float:
        return self.predictor.spread.df

    @property
    def reading_weighting(self) -> Weighting | None:
        return self.predictor.options.weighting

    @cached_property
    def reach(self) -> float:
        """The greatest leverage of a fitted row, beyond which a prediction is an extrapolation."""
        if self.known_reach is not None:
            return self.known_reach
        if isinstance(self.rows, MeasuredRows):
            return prediction.farthest(self.predictor, self.rows.measured.frame)
        return inf

    def scatter(self, gradients: Floats) -> Floats:
        predictor = self.predictor
        solution = predictor.solution
        scattered = predictor.spread.scatter(np.ldexp(gradients, solution.exponents) @ predictor.influences)
        return np.where(gradients[:, ~solution.kept].any(axis=1, keepdims=True), np.nan, scattered)

    def test(self, text: str, alternative: str | None, level: float) -> TestResult:
        design = self.predictor.design
        hypothesis = parse_hypothesis(text, design.labels, design.terms)
        return wald.test_hypothesis(self.predictor, text, hypothesis, alternative, level)

    def fitted(self, frame: ModelFrame) -> Floats:
        return fitted_values(self.predictor, frame)

    def residuals(self, frame: ModelFrame) -> Floats:
        return residuals(self.predictor, frame)

    def predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        return prediction.predict(self.predictor, frame, self.reach, deviations, level, simultaneous)

    def as_function(self) -> Response:
        return self._function

    @cached_property
    def _function(self) -> Response:
        predictor = self.predictor
        sigma = float(np.ldexp(predictor.spread.sigma, predictor.exponent))
        return Response(
            variables=self.description.variables,
            ranges=predictor.moments.ranges,
            evaluate=partial(prediction.mean_at, predictor),
            scatter=partial(_constant, sigma),
            df=self.df,
            weighting=self.reading_weighting,
            is_undone=predictor.inverse is not None,
            straight=straight_of(predictor),
        )

    def joined(self, frame: ModelFrame) -> Self | None:
        basis = self.predictor.basis
        moments = measure(frame, basis)
        if not moments.matches(self.predictor.moments, self.description.variables):
            return None
        return replace(self, rows=MeasuredRows(Rows(frame, basis, moments)), known_reach=self.reach)


def _constant(value: float, _: Floats) -> float:
    return value
