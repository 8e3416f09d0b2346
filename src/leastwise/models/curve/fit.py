"""The result of fitting a curve."""

from dataclasses import replace
from functools import cached_property, partial
from math import nan
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.document.blocks import Summary
from leastwise.fit.checked import CheckedFit
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.anova import Source, source_table
from leastwise.inference.checks.review import Subject
from leastwise.inference.distributions import check_level
from leastwise.inference.inversion.response import Response
from leastwise.inference.statistics import Statistics, statistics
from leastwise.models.curve.model import CurveModel, curve_geometry
from leastwise.models.curve.prediction import curve_at, predict_curve, reading_scatter
from leastwise.models.curve.presentation import curve_equation, curve_summary
from leastwise.models.curve.profile import profile_table
from leastwise.models.curve.stored import restore_curve, store_curve


class CurveFit(CheckedFit):
    """What `leastwise.curve` returns. `terms` are the parameters, and `shape` is None for a typed model.

    A parameter that was fixed, or that ended on a bound, has no standard error; one that the data cannot determine
    has no estimate either.

    >>> fit = curve("counts ~ a*exp(-k*time) + c", "examples/decay.csv")
    >>> fit.terms, fit.shape
    (('a', 'k', 'c'), None)
    """

    kind = "curve"
    shape: str | None
    _model: CurveModel
    _held: ModelFrame | None

    def __init__(self, model: CurveModel, frame: ModelFrame | None, path: str | None = None) -> None:
        vars(self).update(_model=model, _held=frame, _path=path, df=model.spread.df, shape=model.shape)
        vars(self).update(
            formula=model.formula, terms=model.curve.parameters, level=model.level, findings=model.findings
        )
        vars(self).update(_variables=model.variables, _options=model.options, _inverse=model.inverse)

    @property
    def estimates(self) -> Floats:
        return self._model.estimates

    @property
    def std_errors(self) -> Floats:
        return self._model.std_errors

    @cached_property
    def covariance(self) -> Floats:
        with np.errstate(over="ignore"):
            return read_only(self._model.root @ self._model.root.T)

    @cached_property
    def statistics(self) -> Statistics:
        """R² is 1 - RSS/total about the mean, and can be negative. A curve has no overall F test, and no r."""
        return replace(statistics(self._model.sums, nan, self.df, nan, self.level), f_critical=nan)

    @property
    def equation(self) -> str:
        return f"{self.response} = {curve_equation(self._model, filled=True)}"

    def profile(self, level: float | None = None, data: Any = None) -> pl.DataFrame:
        """Profile-likelihood intervals, which unlike those of `coefficients` allow for the curve's nonlinearity.

        >>> fit = curve("counts ~ a*exp(-k*time) + c", "examples/decay.csv")
        >>> fit.profile()["conf_low"].round(3)[1]
        0.067
        """
        return profile_table(self._model, self._frame(data), self.level if level is None else check_level(level))

    def anova(self, type: int | str | None = None) -> pl.DataFrame:
        """The sums of squares, with no F: a constant is not in general a special case of a curve."""
        if type is not None:
            raise UnavailableError("A curve has no terms to take one by one. Use test() for a parameter.")
        sums = self._model.sums
        sources = [
            Source("Regression", sums.rank - 1, sums.explained),
            Source("Residual", sums.n - sums.rank, sums.residual),
            Source("Total", sums.n - 1, sums.explained + sums.residual),
        ]
        return source_table(sums, sources, self.df, self.level)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"shape": self.shape}

    def document(self) -> Summary:
        return curve_summary(self._model, self.coefficients, self.statistics)

    @property
    def _values(self) -> Floats:
        return self._model.theta

    def _scatter(self, gradients: Floats) -> Floats:
        return self._model.scatter(gradients)

    def _predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        return predict_curve(self._model, frame, deviations, level, simultaneous)

    def _response(self) -> Response:
        model = self._model
        at = partial(curve_at, model)
        scatter = partial(reading_scatter, model)
        undone = model.inverse is not None
        return Response(model.variables, model.ranges, at, scatter, self.df, model.options.weighting, undone)

    def _fitted(self, frame: ModelFrame) -> Floats:
        return self._model.at(frame.inputs())[0]

    def _own_frame(self) -> ModelFrame | None:
        return self._held

    def _joined(self, frame: ModelFrame) -> Self | None:
        model = self._model
        count = len(self._variables)
        if frame.count != model.sums.n:
            return None
        ranges = np.array([(values.min(), values.max()) for values in frame.inputs()[:count]], np.float64).T
        rss = sum(curve_geometry(model, frame, exact=False).over(lambda piece: float(np.sum(piece.residuals**2))))
        is_same = np.allclose(ranges, model.ranges, 1e-13, 0) and np.isclose(
            rss**0.5, model.sums.residual**0.5, 1e-9, 1e-14
        )
        return self._with(_held=frame.held()) if is_same else None

    def _subject_of(self, frame: ModelFrame) -> Subject:
        model = self._model
        geometry = curve_geometry(model, frame)
        powers = dict.fromkeys(range(model.curve.width), 2)
        return Subject(geometry, self.predictors, powers, model.ranges, model.spread.kind, None, model.is_relative)

    def _influences(self) -> Floats:
        return self._model.influences * ~self._model.undetermined[:, None]

    def _stored(self) -> dict[str, Any]:
        return store_curve(self._model)

    @classmethod
    def restored(cls, saved: Any) -> Self:
        """From the `model` part of a saved file."""
        return cls(restore_curve(saved), None)
