"""What least-squares and Huber fits of a formula's terms have in common."""

from functools import cached_property, partial
from math import inf
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.records import TestResult
from leastwise.document.equations import linear_equation
from leastwise.fit.saving.stored import store
from leastwise.fit.saving.stored_linear import restore_linear, store_linear
from leastwise.fit.shown_fit import ShownFit
from leastwise.formula.hypotheses import parse_hypothesis
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference import prediction, wald
from leastwise.inference.inversion.response import Response
from leastwise.inference.inversion.straight import straight_of
from leastwise.solve import rows
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.moments import measure
from leastwise.solve.rows import Rows


def _constant(value: float, _: Floats) -> float:
    return value


class DesignFit(ShownFit):
    _model: LinearModel
    _rows: Rows | None

    def __init__(self, model: LinearModel, rows: Rows | None, path: str | None = None) -> None:
        design = model.design
        vars(self).update(_model=model, _rows=rows, _path=path, df=model.spread.df)
        vars(self).update(
            _variables=(*design.variables, design.response), _options=model.options, _inverse=model.inverse
        )
        vars(self).update(formula=design.formula, terms=design.labels, level=model.level, findings=model.findings)

    @property
    def estimates(self) -> Floats:
        return read_only(self._model.solution.estimates)

    @property
    def std_errors(self) -> Floats:
        return self._model.std_errors

    @property
    def covariance(self) -> Floats:
        return self._model.covariance

    @property
    def equation(self) -> str:
        equation = linear_equation(self._model, None)
        return " ".join([equation.left, "=", *equation.forms[0]])

    def _scatter(self, gradients: Floats) -> Floats:
        model = self._model
        scattered = model.spread.scatter(np.ldexp(gradients, model.solution.exponents) @ model.influences)
        return np.where(gradients[:, ~model.solution.kept].any(axis=1, keepdims=True), np.nan, scattered)

    def _test(self, text: str, alternative: str | None, level: float) -> TestResult:
        parsed = parse_hypothesis(text, self.terms, self._model.design.terms)
        return wald.test_hypothesis(self._model, text, parsed, alternative, level)

    def _predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        return prediction.predict(self._model, frame, self._reach, deviations, level, simultaneous)

    def _response(self) -> Response:
        return self._as_function

    @cached_property
    def _as_function(self) -> Response:
        model = self._model
        sigma = float(np.ldexp(model.spread.sigma, model.sums.exponent))
        at = partial(prediction.mean_at, model)
        undone = model.inverse is not None
        parts = (self._variables, model.moments.ranges, at, partial(_constant, sigma), self.df)
        return Response(*parts, model.options.weighting, undone, straight_of(model))

    def _fitted(self, frame: ModelFrame) -> Floats:
        return rows.fitted_values(self._model, frame)

    def _residuals(self, frame: ModelFrame) -> Floats:
        return rows.residuals(self._model, frame)

    def _own_frame(self) -> ModelFrame | None:
        return None if self._rows is None else self._rows.verified()

    def _joined(self, frame: ModelFrame) -> Self | None:
        moments = measure(frame, self._model.basis)
        if not moments.matches(self._model.moments, self._variables):
            return None
        return self._with(_rows=Rows(frame, self._model.basis, moments), _reach=self._reach)

    @cached_property
    def _reach(self) -> float:
        return inf if self._rows is None else prediction.farthest(self._model, self._rows.frame)

    def _stored(self) -> dict[str, Any]:
        return store_linear(self._model) | {"greatest_leverage": store(self._reach)}

    @classmethod
    def restored(cls, saved: Any) -> Self:
        """From the `model` part of a saved file."""
        fit = cls(restore_linear(saved), None)
        vars(fit)["_reach"] = float(saved["greatest_leverage"])
        return fit
