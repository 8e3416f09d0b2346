"""The result of fitting a line with errors in both variables."""

from dataclasses import replace
from functools import cached_property
from math import isclose, nan, sqrt
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.base.records import Finding, TestResult
from leastwise.document.blocks import Figure, Summary
from leastwise.document.figures import bland_altman_figure, with_identity
from leastwise.document.report import Contents
from leastwise.fit.saving import stored
from leastwise.fit.shown_fit import ShownFit
from leastwise.formula.design import INTERCEPT, Variable
from leastwise.formula.tree import Node
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions, Weighting
from leastwise.inference.delta import lengths
from leastwise.inference.distributions import check_level, ratio, t_p_value
from leastwise.inference.intervals import interval_margins, outside, prediction_table
from leastwise.inference.inversion.inverting import Readings
from leastwise.inference.inversion.response import Response
from leastwise.models.both_errors import agreement, deming, ranks, york
from leastwise.models.both_errors.agreement import BlandAltman
from leastwise.models.both_errors.line import Line, LineStatistics, Pairs, root_of_draws
from leastwise.models.both_errors.presentation import (
    agreement_section,
    bland_altman_section,
    line_equation,
    line_summary,
)
from leastwise.models.both_errors.replicates import averaged, has_replicates
from leastwise.models.both_errors.summary import coefficient_limits, limits_at, line_statistics, scatter_about
from leastwise.tables.results import result_table


class LineFit(ShownFit):
    """What `deming`, `york`, `passing_bablok` and their kin return. `method` says which it was.

    Lines from ranks have intervals, but no standard errors or p-values. Their predictions rest on a seeded bootstrap.

    >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
    >>> fit.method, fit.terms
    ('deming', ('Intercept', 'reference'))
    """

    kind = "both_errors"
    method: str
    _line: Line
    _plots_percent = False
    _ranges: Floats
    _pairs: Pairs | None

    def __init__(
        self,
        formula: str,
        line: Line,
        variables: tuple[Variable, ...],
        ranges: Floats,
        options: RowOptions,
        level: float,
        inverse: Node | None,
        findings: tuple[Finding, ...],
    ) -> None:
        vars(self).update(formula=formula, method=line.method, level=level, findings=findings, df=line.df, _path=None)
        vars(self).update(_line=line, _variables=variables, _ranges=ranges, _options=options, _inverse=inverse)
        vars(self).update(terms=(INTERCEPT, variables[0].label), _pairs=None)

    @cached_property
    def estimates(self) -> Floats:
        return read_only(np.array([self._line.intercept, self._line.slope]))

    @cached_property
    def _root(self) -> Floats:
        return np.full((2, 2), nan) if self._line.root is None else self._scatter(np.eye(2))

    @cached_property
    def std_errors(self) -> Floats:
        return read_only(lengths(self._root))

    @cached_property
    def covariance(self) -> Floats:
        with np.errstate(over="ignore"):
            return read_only(self._root @ self._root.T)

    @cached_property
    def statistics(self) -> LineStatistics:
        return line_statistics(self._line, self.level)

    @property
    def equation(self) -> str:
        return " ".join([self.response, "=", *line_equation(self._line, self._variables[0], self._ranges)])

    def intervals(self, level: float) -> pl.DataFrame:
        limits = self._line.limits
        if limits is None:
            limits = coefficient_limits(self._line, check_level(level))
        elif level != self.level:
            limits = np.asarray(ranks.fit_ranks(self._own_pairs(None), self.method, check_level(level)).limits)
        low, high = (pl.Series(values, nan_to_null=True) for values in limits.T.copy())
        return super().intervals(level).with_columns(conf_low=low, conf_high=high)

    def agreement(self) -> pl.DataFrame:
        """Whether the intercept differs from 0 (a constant bias) and the slope from 1 (a proportional one).

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.agreement()["differs"].to_list()
        [True, True]
        """
        table = self.coefficients
        expected = np.array([0.0, 1.0])
        p_values = t_p_value(ratio(self.estimates - expected, self.std_errors), self.df)
        slack = 1e-12 * np.array([np.abs(self._ranges[:, 1]).max(), 1.0])  # for an exact line
        differs = (table["conf_low"] > pl.Series(expected + slack)) | (table["conf_high"] < pl.Series(expected - slack))
        added = result_table(expected=expected, p_value=p_values, differs=differs)
        return table.select("term", "estimate", "conf_low", "conf_high").hstack(added)

    def bias(self, at: Any, level: float | None = None) -> pl.DataFrame:
        """How much y reads above x at some values of x, such as the levels at which decisions are made.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.bias([7])["bias"].round(2).item()
        0.39
        """
        x = Readings.of(at).values
        line = self._resampled
        gradients = np.column_stack([np.ones(len(x)), x - line.centre])
        limits = limits_at(line, gradients, self.level if level is None else check_level(level)) - x[:, None]
        return result_table(
            at=x,
            bias=line.at(x) - x,
            std_error=lengths(gradients @ np.asarray(line.root)),
            conf_low=limits[:, 0].copy(),
            conf_high=limits[:, 1].copy(),
            percent=100 * ratio(line.at(x) - x, x),
            extrapolated=outside([x], self._ranges, [0]),
        )

    def bland_altman(self, relative: bool = False, data: Any = None) -> BlandAltman:
        """The mean of y - x and the limits of agreement; with `relative`, in percent of each pair's mean.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> round(fit.bland_altman().mean_difference, 3)
        0.431
        """
        return agreement.bland_altman(self._own_pairs(data), bool(relative), self.level)

    def true_points(self, data: Any = None) -> pl.DataFrame:
        """The point on the line that each row most likely measures, by Deming's or York's model of the errors.

        >>> fit = deming("meter ~ reference", "examples/glucose.csv", x_to_y_variance=1)
        >>> fit.true_points().height
        40
        """
        pairs = self._own_pairs(data)
        line = self._line
        if self.method != "york" and "x_to_y_variance" not in line.figures:
            raise UnavailableError("This method has no model of the errors, so it does not estimate the true points.")
        x = york.true_x(line, pairs) if self.method == "york" else deming.true_x(line, pairs.x, pairs.y)
        return result_table(
            row=pairs.frame.row_numbers(), x=pairs.x.copy(), y=pairs.y.copy(), true_x=x, true_y=line.at(x)
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"method": self.method}

    def document(self) -> Summary:
        equation = line_equation(self._line, self._variables[0], self._ranges)
        return line_summary(self.formula, self.response, equation, self._line, self.coefficients, self.statistics)

    def contents(self, steps: bool = False, checks: bool = True) -> Contents:
        contents = super().contents(steps, checks)
        limits = bland_altman_section(self.bland_altman(), self.terms[1], self.response) if self._pairs else []
        contents.answers = [*agreement_section(self.agreement(), self.level), *limits]
        return contents

    def _main_figure(self, frame: ModelFrame | None) -> Figure:
        return with_identity(super()._main_figure(frame))

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        relative = self._plots_percent
        figure = bland_altman_figure(
            *agreement.differences(self._own_pairs(None), relative), self.bland_altman(relative)
        )
        return {"bland-altman": figure, **super()._more_figures(frame)}

    @cached_property
    def _resampled(self) -> Line:
        line = self._line
        if line.root is not None:
            return line
        draws = ranks.rank_draws(self._own_pairs(None), line) if line.draws is None else line.draws
        return replace(line, draws=draws, root=root_of_draws(draws))

    def _scatter(self, gradients: Floats) -> Floats:
        return gradients @ [[1.0, -self._line.centre], [0.0, 1.0]] @ np.asarray(self._resampled.root)

    def _test(self, text: str, alternative: str | None, level: float) -> TestResult:
        if self._line.root is None:
            raise UnavailableError("A line from ranks has no p-values. See whether its intervals hold the value.")
        return super()._test(text, alternative, level)

    def _at(self, frame: ModelFrame) -> tuple[Floats, Floats]:
        x = np.asarray(frame.inputs()[0], np.float64)
        line = self._resampled
        return line.at(x), lengths(np.column_stack([np.ones(len(x)), x - line.centre]) @ np.asarray(line.root))

    def _reading_scatter(self, fit: Floats) -> Floats | float:
        line = self._line
        if not line.is_relative:
            return line.figures.get("error_factor", line.reading_sd)
        x = line.centre + (fit - line.height) / line.slope
        weight = line.figures["x_to_y_variance"]
        return line.reading_sd * np.abs(x + weight * fit) / (1 + weight)

    @property
    def _weighting(self) -> Weighting | None:
        """For York's line, a new reading has a stated uncertainty too."""
        return next((Weighting("sd", node) for name, node in self._options.extras if name == "y_sd"), None)

    def _predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        fit, errors = self._at(frame)
        margins = interval_margins(errors, self._reading_scatter(fit) * deviations, level, self.df, 2 * simultaneous)
        return prediction_table(
            fit, errors, margins, outside(frame.inputs(), self._ranges, [0]), frame.keep, self._inverse
        )

    def _response(self) -> Response:
        parts = (self._at, self._reading_scatter, self.df, self._weighting, self._inverse is not None)
        return Response(self._variables, self._ranges, *parts)

    def _fitted(self, frame: ModelFrame) -> Floats:
        return self._line.at(frame.inputs()[0])

    def _own_frame(self) -> ModelFrame | None:
        return None if self._pairs is None else self._pairs.frame

    def _own_pairs(self, data: Any) -> Pairs:
        return Pairs(self._frame(data)) if data is not None or self._pairs is None else self._pairs

    def _joined(self, frame: ModelFrame) -> Self | None:
        frame = frame.held()
        pairs = Pairs(averaged(frame, self.level)[0] if has_replicates(frame) else frame)
        sigma = scatter_about(self._line, pairs) / sqrt(pairs.n - 2)
        is_same = pairs.n == self.statistics.n and np.allclose(pairs.ranges, self._ranges, 1e-13, 0)
        is_same = is_same and isclose(sigma, self.statistics.sigma, abs_tol=2e-14 * np.abs(pairs.y).max())
        return self._with(_pairs=pairs) if is_same else None

    def _stored(self) -> dict[str, Any]:
        line = replace(self._line, draws=self._resampled.draws)
        return {
            "formula": self.formula,
            "line": stored.store_fields(line, "findings"),
            "variables": [stored.store_variable(variable) for variable in self._variables],
            "ranges": stored.store(self._ranges),
            **stored.store_context(self._options, self.level, self._inverse, self.findings),
        }

    @classmethod
    def restored(cls, saved: Any) -> Self:
        """From the `model` part of a saved file."""
        parts = saved["line"]
        (x, y) = map(stored.restore_variable, saved["variables"])
        root, draws, limits = (
            rows and stored.floats(rows, 2, len(rows[0])) for rows in map(parts.get, ("root", "draws", "limits"))
        )
        numbers: dict[str, Any] = {
            name: float(parts[name]) for name in ("centre", "height", "slope", "df", "reading_sd")
        }
        figures = {str(name): float(value) for name, value in parts["figures"].items()}
        line = Line(
            str(parts["method"]),
            root=root,
            is_relative=bool(parts["is_relative"]),
            draws=draws,
            limits=limits,
            figures=figures,
            **numbers,
        )
        fit = cls(
            str(saved["formula"]), line, (x, y), stored.floats(saved["ranges"], 2, 2), *stored.restore_context(saved)
        )
        stored.require(str(fit))
        return fit


def with_relative_differences(fit: LineFit, relative: bool) -> LineFit:
    return fit._with(_plots_percent=relative)
