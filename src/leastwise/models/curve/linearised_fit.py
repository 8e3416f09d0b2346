"""The result of fitting a curve the textbook way, as a straight line."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.fit.saving.stored import require
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.checks.review import Review, Subject
from leastwise.inference.inversion.response import Response
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.presentation import linearised_summary
from leastwise.models.curve.straightened import Straightened, is_logged, straightened_sample
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.worked_solution import straightening_steps


class LinearisedFit(CurveFit):
    """What `leastwise.curve(..., linearise=True)` returns.

    `line` is the straightened fit, with its significance test; checks, influence and ANOVA are those of the line.
    Parameters, intervals and predictions are transformed back, and `statistics` judge them on the original scale.

    >>> curve("counts ~ time", "examples/decay.csv", shape="exponential", linearise=True).line.formula
    'log(counts) ~ time'
    """

    kind = "linearised"
    line: LinearFit

    @classmethod
    def of(cls, result: Straightened, frame: ModelFrame, path: str | None) -> Self:
        return cls(result.curve, frame, path)._with(line=LinearFit(result.line, result.rows, path))

    @property
    def _is_logged(self) -> bool:
        return is_logged(CATALOGUE[str(self.shape)])

    @cached_property
    def p_values(self) -> Floats:
        """A factor that is the exponential of the intercept cannot be 0, so it has no test."""
        return read_only(np.where([self._is_logged, False], np.nan, self.line.p_values))

    def intervals(self, level: float) -> pl.DataFrame:
        table = self.line.intervals(level).with_columns(
            term=pl.Series(self.terms), estimate=self.estimates, std_error=pl.Series(self.std_errors, nan_to_null=True)
        )
        if not self._is_logged:
            return table
        first = table[0].with_columns(pl.col("conf_low", "conf_high").exp(), pl.col("statistic", "p_value") + None)
        return pl.concat([first, table[1]])

    def profile(self, level: float | None = None, data: Any = None) -> pl.DataFrame:
        raise UnavailableError("A straightened fit needs no profile: its intervals are exact on its own scale.")

    def anova(self, type: int | str | None = None) -> pl.DataFrame:
        return self.line.anova(type)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"line": self.line.to_dict()}

    def document(self) -> Summary:
        return linearised_summary(self._model, self.coefficients, self.statistics, self.line.document())

    def steps(self) -> list[Block]:
        return [
            *straightening_steps(CATALOGUE[str(self.shape)], self.line.steps(), self.line.estimates, self.estimates)
        ]

    def _predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        straight = straightened_sample(frame, self.line._variables[:-1])
        return self.line._predict(straight, deviations[:1], level, simultaneous)

    def _response(self) -> Response:
        return self.line._response()

    def _main_figure(self, frame: ModelFrame | None) -> Figure:
        """The line's response undoes the straightening, so it needs the straightened rows."""
        return super()._main_figure(frame and self.line._own_frame())

    def _joined(self, frame: ModelFrame) -> Self | None:
        joined = super()._joined(frame)
        line = self.line._joined(straightened_sample(frame, self.line._variables))
        return None if joined is None or line is None else joined._with(line=line)

    def _subject(self, data: Any) -> Subject:
        return self.line._subject(data)

    def _review(self, data: Any, shapiro_wilk: bool = False) -> Review:
        """The remedies for a line are not open to it."""
        result = super()._review(data, shapiro_wilk)
        for outcome in result.outcomes:
            outcome.details.update(is_curve=True, is_straightened=True, formula=None)
        return result

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        return self.line._more_figures(self.line._frame(None))

    def _influences(self) -> Floats:
        return self.line._influences()

    def _stored(self) -> dict[str, Any]:
        return super()._stored() | {"line": self.line._stored()}

    @classmethod
    def restored(cls, saved: Any) -> Self:
        require(CATALOGUE[saved["shape"]].straight)
        return super().restored(saved)._with(line=LinearFit.restored(saved["line"]))
