"""The results of fitting a curve."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.fit.fit import Fit
from leastwise.frame.arguments import Data
from leastwise.models.curve.profile import profile_table
from leastwise.models.curve.record import FittedCurve, StraightenedCurve
from leastwise.models.curve.straightened import is_logged
from leastwise.models.linear.fit import LinearFit


class CurveFit[M: FittedCurve = FittedCurve](Fit[M]):
    """What `leastwise.curve` returns. `terms` are the parameters, and `shape` is None for a typed model.

    A parameter that was fixed, or that ended on a bound, has no standard error; one that the data cannot determine
    has no estimate either.

    >>> fit = curve("counts ~ a*exp(-k*time) + c", "examples/decay.csv")
    >>> fit.terms, fit.shape
    (('a', 'k', 'c'), None)
    """

    @property
    def shape(self) -> str | None:
        return self._model.curve.shape

    def profile(self, level: float | None = None, data: Data | None = None) -> pl.DataFrame:
        """Profile-likelihood intervals, which unlike those of `coefficients` allow for the curve's nonlinearity.

        >>> fit = curve("counts ~ a*exp(-k*time) + c", "examples/decay.csv")
        >>> fit.profile()["conf_low"].round(3)[1]
        0.067
        """
        return profile_table(self._model.curve, self._frame(data), self._level(level))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"shape": self.shape}


class LinearisedFit(CurveFit[StraightenedCurve]):
    """What `leastwise.curve(..., linearise=True)` returns.

    `line` is the straightened fit, with its significance test; checks, influence and ANOVA are those of the line.
    Parameters, intervals and predictions are transformed back, and `statistics` judge them on the original scale.

    >>> curve("counts ~ time", "examples/decay.csv", shape="exponential", linearise=True).line.formula
    'log(counts) ~ time'
    """

    @cached_property
    def line(self) -> LinearFit:
        return LinearFit(self._model.line, self._path)

    @cached_property
    def p_values(self) -> Floats:
        """A factor that is the exponential of the intercept cannot be 0, so it has no test."""
        return read_only(np.where([is_logged(self._model.shape), False], np.nan, self.line.p_values))

    def profile(self, level: float | None = None, data: Data | None = None) -> pl.DataFrame:
        raise UnavailableError("A straightened fit needs no profile: its intervals are exact on its own scale.")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"line": self.line.to_dict()}
