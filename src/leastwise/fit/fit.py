"""The one class of fit. What differs between kinds is in its model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Ints, read_only
from leastwise.base.errors import DataError, OptionError, UnavailableError
from leastwise.base.names import one_of
from leastwise.base.records import Finding, TestResult
from leastwise.document.blocks import Figure
from leastwise.document.report import language, rendered_report
from leastwise.document.terminal import as_text
from leastwise.fit import registry, showing
from leastwise.fit.findings import Findings, notices, with_messages
from leastwise.fit.immutable import Immutable
from leastwise.fit.model import Invertible, LeastSquares, Model, OwnIntervals, OwnTests, Underdetermined, wald_intervals
from leastwise.fit.plain import plain
from leastwise.fit.rows import required
from leastwise.fit.saving.model_file import write_model
from leastwise.fit.statistics import SomeStatistics, by_name
from leastwise.formula.hypotheses import parse_hypothesis, parse_quantity
from leastwise.formula.tree import render
from leastwise.frame.arguments import Data, PerRow
from leastwise.frame.building import replay
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.new_rows import new_rows
from leastwise.frame.row_options import given_again
from leastwise.inference import delta, influence, replicates
from leastwise.inference.distributions import check_level, ratio, t_p_value
from leastwise.inference.influence import Press
from leastwise.inference.intervals import check_readings, coefficient_table
from leastwise.inference.inversion.control import Control, control
from leastwise.inference.inversion.inverting import Readings, invert
from leastwise.inference.inversion.response import Response
from leastwise.inference.replicates import LackOfFit
from leastwise.inference.statistics import Statistics
from leastwise.tables.sources import open_table
from leastwise.tables.writing import PathLike, write_bytes
lazy from leastwise.document.html import as_fragment
lazy from leastwise.document.plotting import plot


@dataclass(frozen=True, eq=False, repr=False)
class Fit[M: Model = Model](Immutable):
    """A fitted model. It cannot be changed, and what is undefined in it is NaN (in a table, null).

    A saved fit holds no rows, so its per-row methods need the `data` that it was fitted to.

    >>> fit = linear("length ~ load", "examples/spring.csv")
    >>> isinstance(fit, Fit), fit.terms
    (True, ('Intercept', 'load'))
    """

    _model: M
    _path: str | None = None  # of the data

    # What was fitted

    @property
    def kind(self) -> str:
        return self._model.kind

    @property
    def formula(self) -> str:
        return self._model.description.formula

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return self._model.description.terms

    @property
    def response(self) -> str:
        """The left side of the formula."""
        return self._model.description.response.label

    @property
    def predicted(self) -> str:
        """What `predict` gives: `y` for `log(y) ~ x`, and the response itself if it cannot be undone."""
        return self._model.description.predicted

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return self._model.description.predictor_columns

    @property
    def level(self) -> float:
        """The confidence level of intervals and critical values."""
        return self._model.description.level

    @property
    def exclude(self) -> tuple[int, ...]:
        """The row numbers that were left out on request."""
        return self._model.description.options.exclude

    @property
    def where(self) -> str | None:
        """The condition that rows had to meet."""
        condition = self._model.description.options.where
        return render(condition) if condition else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was noticed in fitting."""
        return self._model.description.findings

    # Estimates and tests

    @property
    def estimates(self) -> Floats:
        """The coefficients, in the order of `terms`."""
        return self._model.estimates

    @property
    def std_errors(self) -> Floats:
        """Their standard errors."""
        return self._model.std_errors

    @property
    def covariance(self) -> Floats:
        """Their covariance matrix."""
        return self._model.covariance

    @property
    def df(self) -> float:
        """The degrees of freedom of tests and intervals; infinite if the variance is known."""
        return self._model.df

    @property
    def statistics(self) -> Statistics | SomeStatistics:
        """A record of `n`, `df_residual`, `rss`, `sigma`, `r_squared`, `aic` and more."""
        return self._model.statistics

    @property
    def equation(self) -> str:
        """The fitted equation, with enough digits to reproduce the fitted values."""
        return self._model.equation

    @cached_property
    def p_values(self) -> Floats:
        """For the two-sided test of each coefficient against 0."""
        return read_only(t_p_value(ratio(self.estimates, self.std_errors), self.df))

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each term: estimate, standard error, test against 0, and interval."""
        return self.intervals(self.level)

    def intervals(self, level: float) -> pl.DataFrame:
        """The table of coefficients, with intervals at another level.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.intervals(0.99)["conf_low"].round(3).to_list()
        [119.948, 0.505]
        """
        level = check_level(level)
        model = self._model
        return model.intervals(level) if isinstance(model, OwnIntervals) else wald_intervals(model, level)

    def test(self, hypothesis: str, alternative: str | None = None, level: float | None = None) -> TestResult:
        """Test one or more restrictions, such as `"age = -40"` or `"a = 2*b, c = 0"`.

        `alternative` is "two-sided", "less" or "greater"; writing `"age < -40"` means the same as "less".

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.test("load = 0.51").p_value, 3)
        0.187
        """
        level = self._level(level)
        model = self._model
        if isinstance(model, OwnTests):
            return model.test(hypothesis, alternative, level)
        parsed = parse_hypothesis(hypothesis, self.terms, {})
        return delta.test_estimates(hypothesis, parsed, self._solution(), model.scatter, self.df, alternative, level)

    def derive(self, *expressions: str, level: float | None = None) -> pl.DataFrame:
        """Quantities worked out from the coefficients, with their uncertainty to first order.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).derive("-Intercept/x")["estimate"].round(3).item()
        -0.593
        """
        level = self._level(level)
        nodes = [parse_quantity(text, self.terms) for text in expressions]
        values, errors = delta.propagate(nodes, self.terms, self._solution(), self._model.scatter)
        return coefficient_table(expressions, values, errors, self.df, level)

    # New readings

    def predict(
        self,
        new: Data,
        level: float | None = None,
        *,
        readings: int = 1,
        simultaneous: bool = False,
        weights: PerRow | None = None,
        sd: PerRow | None = None,
    ) -> pl.DataFrame:
        """The fit at new rows, with intervals for the mean (`conf_`) and for a new reading (`pred_`).

        `readings=m` gives the `pred_` limits for the mean of m readings. `simultaneous=True` widens the `conf_`
        limits to hold for the whole line at once. After a weighted fit, `weights` or `sd` gives the new readings'.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.predict([25, 90])["fit"].round(1).to_list()
        [133.2, 166.6]
        """
        level = self._level(level)
        model = self._model
        table = open_table(new, self.predictors)
        frame, deviations = new_rows(table, model.description.predictors, model.reading_weighting, weights, sd)
        return model.predict(frame, deviations / np.sqrt(check_readings(readings)), level, bool(simultaneous))

    def invert(
        self,
        readings: Any,
        level: float | None = None,
        *,
        interval: str = "fieller",
        variance: str = "fit",
        weights: PerRow | None = None,
        sd: PerRow | None = None,
    ) -> pl.DataFrame:
        """x from readings of y, for a fit with one predictor. A nested list holds the replicates of one specimen.

        `status` is "ok", "extrapolated", "unbounded", "no_solution", "several_solutions" (see `solutions`) or
        "missing". An unbounded interval may still rule out the values from `gap_low` to `gap_high`.

        Args:
            readings: A number, or one entry for each specimen.
            level: The confidence level.
            interval: "fieller", which is exact for a line, or "wald", which is symmetric.
            variance: Where a reading's scatter comes from: the "fit"; "pooled", the fit and the replicates together;
                or "none", for a known mean response.
            weights: The weight of each specimen's readings, if the fit's weights do not follow from x or y.
            sd: The same, after a fit with known standard deviations.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).invert([5.0, [6.9, 7.1]])["estimate"].round(2).to_list()
        [1.98, 3.02]
        """
        level = self._level(level)
        specimens = Readings.of(readings)
        interval = one_of("interval", interval, ("fieller", "wald"))
        variance = one_of("variance", variance, ("fit", "pooled", "none"))
        response = self._as_function()
        return invert(response, specimens, level, interval, variance, _given(response, weights, sd, specimens.count))

    def control(
        self,
        low: float | None,
        high: float | None,
        level: float | None = None,
        *,
        weights: PerRow | None = None,
        sd: PerRow | None = None,
    ) -> Control:
        """The range of x over which the interval for a new reading stays between two limits, or why there is none.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.control(130, 140).x_low, 1)
        19.7
        """
        level = self._level(level)
        response = self._as_function()
        return control(response, low, high, level, _given(response, weights, sd, 1))

    # The rows that were fitted

    def row_numbers(self, data: Data | None = None) -> Ints:
        """The rows that were fitted, counted from 1. Per-row results come in this order.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8], exclude=[2]).row_numbers()
        array([1, 3, 4])
        """
        return self._frame(data).row_numbers()

    def fitted(self, data: Data | None = None) -> Floats:
        """The fitted values, on the scale of the formula's left side.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).fitted().round(2)
        array([3.09, 5.03, 6.97, 8.91])
        """
        return self._model.fitted(self._frame(data))

    def residuals(self, data: Data | None = None) -> Floats:
        """The response less its fitted value, unweighted.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).residuals().round(2)
        array([ 0.01, -0.13,  0.23, -0.11])
        """
        return self._model.residuals(self._frame(data))

    def with_data(self, data: Data, **arrays: Any) -> Self:
        """A saved fit, joined again to the data it came from. Any option that was an array must be passed again.

        >>> linear("length ~ load", "examples/spring.csv").save("spring.json")
        >>> load("spring.json").with_data("examples/spring.csv").influence().height
        12
        """
        description = self._model.description
        table = open_table(data)
        given = given_again(table, description.options, arrays)
        joined = self._model.joined(replay(table, description.variables, description.options, given, hold=True))
        if joined is None:
            raise DataError("These are not the data that the model was fitted to. For new rows, use predict.")
        return type(self)(joined, table.path)

    # Checks, which but for `check` itself are for least squares

    def check(self, data: Data | None = None) -> Findings:
        """The findings of fitting and of the model checks, each with its evidence and a next step.

        >>> [found.code for found in linear(x=range(12), y=[x * x + x % 2 for x in range(12)]).check()][0]
        'curvature'
        """
        if not isinstance(self._model, LeastSquares):
            return Findings(self.findings)
        return Findings((*self.findings, *self._least_squares("check", data).review().findings()))

    def diagnostics(self, data: Data | None = None, *, shapiro_wilk: bool = False) -> pl.DataFrame:
        """Every test behind `check`, passed or not: `check, test, predictor, statistic, df, p_value, verdict`.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.diagnostics()["check"][0]
        'lack_of_fit'
        """
        return self._least_squares("diagnostics", data).review(shapiro_wilk).table()

    def anova(self, type: int | str | None = None) -> pl.DataFrame:
        """Regression, residual and total; or for a linear fit with `type` 1, 2 or 3, a row for each term.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.anova(2)["df"].to_list()
        [1, 1, 2, 35]
        """
        return self._least_squares("anova").anova(type)

    def lack_of_fit(self, data: Data | None = None) -> LackOfFit:
        """The residual split into lack of fit and pure error, from rows with the same predictors.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.lack_of_fit().p_value, 2)
        0.06
        """
        subject = self._least_squares("lack_of_fit", data).subject()
        parts = replicates.split_of(subject.geometry, subject.predictors)
        return replicates.lack_of_fit(parts, subject.geometry.sums, self.level)

    def influence(self, data: Data | None = None) -> pl.DataFrame:
        """For each row used: its leverage, its residual in several forms, and what leaving it out would do.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).influence()["leverage"].round(2).to_list()
        [0.7, 0.3, 0.3, 0.7]
        """
        model = self._least_squares("influence", data)
        return influence.influence_table(model.subject().geometry, self.terms, model.influences())

    def press(self, data: Data | None = None) -> Press:
        """PRESS and the predicted R²: how well each row is predicted from all the others.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> round(fit.press().predicted_r_squared, 2)
        0.96
        """
        return influence.press(self._least_squares("press", data).subject().geometry)

    # For people and for programs

    def figures(self, data: Data | None = None) -> dict[str, Figure]:
        """What each plot shows, by its name. The first is the main one.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> list(fit.figures())[:2]
        ['fit', 'residuals']
        """
        return showing.figures_of(self._with_rows(data))

    def plot(self, which: str = "fit", ax: Any = None, *, data: Data | None = None, lang: str | None = None) -> Any:
        """A matplotlib figure, drawn on `ax` if that is given. `which` is a name from `figures()`.

        >>> type(linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).plot("residuals")).__name__
        'Figure'
        """
        with language(lang):
            if which == "fit" and data is None:
                return plot(showing.main_figure(self), ax)
            found = self.figures(data)
            return plot(found[one_of("plot", which, list(found))], ax)

    def report(self, path: PathLike, lang: str | None = None, *, steps: bool = False, data: Data | None = None) -> None:
        """Write a report as .html, .docx or .md. `lang` is "en" or "zh", and `steps` adds the worked solution.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.report("spring.md", lang="zh", steps=True)
        """
        with language(lang):
            contents = showing.report_contents(self._with_rows(data), steps)
            write_bytes(path, rendered_report(path, contents.blocks(), [self._path]))

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, as `--json` prints them.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.to_dict()["statistics"]["n"]
        12
        """
        return plain(
            {
                "kind": self.kind,
                **self._overview(),
                "findings": with_messages(self.findings),
                "equation": self.equation,
            }
        )

    def save(self, path: PathLike) -> None:
        """Write the fit, without its rows, for `leastwise.load` and `leastwise predict`.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.save("spring.json")
        """
        write_model(path, self.kind, self._overview(), registry.codec(self.kind).store(self._model), [self._path])

    def __repr__(self) -> str:
        return as_text([*self._model.summary(), *notices(self.findings)])

    def _repr_html_(self) -> str:
        return as_fragment(showing.notebook_blocks(self))

    def _overview(self) -> dict[str, Any]:
        return {"formula": self.formula, "coefficients": self.coefficients, "statistics": by_name(self.statistics)}

    def _level(self, level: float | None) -> float:
        return self.level if level is None else check_level(level)

    def _solution(self) -> Floats:
        return self._model.any_solution() if isinstance(self._model, Underdetermined) else self.estimates

    def _with_rows(self, data: Data | None) -> Self:
        return self if data is None else self.with_data(data)

    def _frame(self, data: Data | None) -> ModelFrame:
        return required(self._with_rows(data)._model.rows).whole()

    def _as_function(self) -> Response:
        if not isinstance(self._model, Invertible):
            raise UnavailableError("x cannot be found from y with a {kind} fit.", kind=self.kind)
        return self._model.as_function()

    def _least_squares(self, method: str, data: Data | None = None) -> LeastSquares:
        """The model with its rows, for a method that only least squares can answer."""
        if not isinstance(self._model, LeastSquares):
            raise UnavailableError(
                "{method} is defined for least squares, not for a {kind} fit.",
                method=method,
                kind=getattr(self, "method", self.kind),
            )
        return self._model if data is None else self.with_data(data)._least_squares(method)


def _given(response: Response, weights: PerRow | None, sd: PerRow | None, count: int) -> Floats | None:
    """The weights or standard deviations that were given for so many new readings, if any."""
    if weights is None and sd is None:
        return None
    kind = response.weighting.kind if response.weighting else "weights"
    given = {"weights": weights, "sd": sd}
    values = Readings.of(given.pop(kind)).values
    if any(other is not None for other in given.values()) or len(values) not in (1, count) or not (values > 0).all():
        raise OptionError("This fit takes {kind} for new readings: a number above 0, or one for each.", kind=kind)
    return values
