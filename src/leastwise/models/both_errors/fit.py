"""The result of fitting a line with errors in both variables."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.errors import UnavailableError
from leastwise.fit.fit import Fit
from leastwise.frame.arguments import Data
from leastwise.inference.delta import lengths
from leastwise.inference.distributions import ratio
from leastwise.inference.intervals import outside
from leastwise.inference.inversion.inverting import Readings
from leastwise.models.both_errors import agreement, deming, york
from leastwise.models.both_errors.agreement import BlandAltman
from leastwise.models.both_errors.line import LineStatistics
from leastwise.models.both_errors.record import LineModel
from leastwise.models.both_errors.summary import limits_at
from leastwise.tables.results import result_table


class LineFit(Fit[LineModel]):
    """What `deming`, `york`, `passing_bablok` and their kin return. `method` says which it was.

    Lines from ranks have intervals, but no standard errors or p-values. Their predictions rest on a seeded bootstrap.

    >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
    >>> fit.method, fit.terms
    ('deming', ('Intercept', 'reference'))
    """

    @property
    def method(self) -> str:
        return self._model.method

    @property
    def statistics(self) -> LineStatistics:
        return self._model.statistics

    def agreement(self) -> pl.DataFrame:
        """Whether the intercept differs from 0 (a constant bias) and the slope from 1 (a proportional one).

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.agreement()["differs"].to_list()
        [True, True]
        """
        return self._model.agreement()

    def bias(self, at: Any, level: float | None = None) -> pl.DataFrame:
        """How much y reads above x at some values of x, such as the levels at which decisions are made.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.bias([7])["bias"].round(2).item()
        0.39
        """
        x = Readings.of(at).values
        line = self._model.resampled
        gradients = np.column_stack([np.ones(len(x)), x - line.centre])
        limits = limits_at(line, gradients, self._level(level)) - x[:, None]
        return result_table(
            at=x,
            bias=line.at(x) - x,
            std_error=lengths(gradients @ np.asarray(line.root)),
            conf_low=limits[:, 0].copy(),
            conf_high=limits[:, 1].copy(),
            percent=100 * ratio(line.at(x) - x, x),
            extrapolated=outside([x], self._model.ranges, [0]),
        )

    def bland_altman(self, relative: bool = False, data: Data | None = None) -> BlandAltman:
        """The mean of y - x and the limits of agreement; with `relative`, in percent of each pair's mean.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> round(fit.bland_altman().mean_difference, 3)
        0.431
        """
        return agreement.bland_altman(self._with_rows(data)._model.pairs, bool(relative), self.level)

    def true_points(self, data: Data | None = None) -> pl.DataFrame:
        """The point on the line that each row most likely measures, by Deming's or York's model of the errors.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.true_points().height
        40
        """
        pairs = self._with_rows(data)._model.pairs
        line = self._model.line
        if self.method != "york" and "x_to_y_variance" not in line.figures:
            raise UnavailableError("This method has no model of the errors, so it does not estimate the true points.")
        x = york.true_x(line, pairs) if self.method == "york" else deming.true_x(line, pairs.x, pairs.y)
        return result_table(
            row=pairs.frame.row_numbers(), x=pairs.x.copy(), y=pairs.y.copy(), true_x=x, true_y=line.at(x)
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"method": self.method}


def with_relative_differences(fit: LineFit, relative: bool) -> LineFit:
    """The same fit, whose Bland-Altman figure is in percent if `relative`."""
    return LineFit(replace(fit._model, plots_percent=relative), fit._path)
