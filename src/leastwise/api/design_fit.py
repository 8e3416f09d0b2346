"""What least-squares and Huber fits of a formula's terms have in common."""

from math import inf
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.api.fit import Fit
from leastwise.api.stored import store
from leastwise.api.stored_linear import restore_linear, store_linear
from leastwise.base.arrays import Floats, Ints, read_only
from leastwise.base.errors import DataError, UnavailableError
from leastwise.base.lazy import lazy
from leastwise.base.records import TestResult
from leastwise.formula.hypotheses import parse_hypothesis
from leastwise.formula.tree import names, render
from leastwise.linear import prediction, rows, wald
from leastwise.linear.distributions import check_level
from leastwise.linear.intervals import check_readings
from leastwise.linear.model import LinearModel
from leastwise.linear.moments import measure
from leastwise.linear.rows import Rows
from leastwise.report.equations import linear_equation
from leastwise.tables.new_rows import new_rows
from leastwise.tables.options import given_again
from leastwise.tables.sample import Sample, replay
from leastwise.tables.sources import open_table


class DesignFit(Fit):
    _model: LinearModel
    _rows: Rows | None

    def __init__(self, model: LinearModel, rows: Rows | None, path: str | None = None) -> None:
        design = model.design
        vars(self).update(_model=model, _rows=rows, _path=path, df=model.spread.df)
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
        """The fitted equation, with enough digits to reproduce the fitted values."""
        equation = linear_equation(self._model, None)
        return " ".join([equation.left, "=", *equation.forms[0]])

    @property
    def response(self) -> str:
        return self._model.design.response.label

    @property
    def predicted(self) -> str:
        """What `predict` gives: `y` for `log(y) ~ x`, and the response itself if it cannot be undone."""
        return names(self._model.design.response.node)[0] if self._model.inverse else self.response

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return self._model.design.predictors

    @property
    def exclude(self) -> tuple[int, ...]:
        return self._model.options.exclude

    @property
    def where(self) -> str | None:
        condition = self._model.options.where
        return render(condition) if condition else None

    def test(self, hypothesis: str, alternative: str | None = None, level: float | None = None) -> TestResult:
        """Test one or more restrictions, such as `"age = -40"` or `"a = 2*b, c = 0"`.

        `alternative` is "two-sided", "less" or "greater"; writing `"age < -40"` means the same as "less".
        """
        parsed = parse_hypothesis(hypothesis, self.terms, self._model.design.terms)
        level = self.level if level is None else check_level(level)
        return wald.test_hypothesis(self._model, hypothesis, parsed, alternative, level)

    def predict(
        self,
        new: Any,
        level: float | None = None,
        *,
        readings: int = 1,
        simultaneous: bool = False,
        weights: Any = None,
        sd: Any = None,
    ) -> pl.DataFrame:
        """The fit at new rows, with intervals for the mean (`conf_`) and for a new reading (`pred_`).

        `readings=m` gives the `pred_` limits for the mean of m readings. `simultaneous=True` widens the `conf_`
        limits to hold for the whole line at once. After a weighted fit, `weights` or `sd` gives the new readings'.
        """
        model, level = self._model, self.level if level is None else check_level(level)
        table = open_table(new, self.predictors)
        sample, deviations = new_rows(table, model.design.variables, model.options.weighting, weights, sd)
        deviations = deviations / np.sqrt(check_readings(readings))
        return prediction.predict(model, sample, self._reach, deviations, level, bool(simultaneous))

    def row_numbers(self, data: Any = None) -> Ints:
        """The rows that were fitted, counted from 1. Per-row results come in this order."""
        return self._sample(data).row_numbers()

    def fitted(self, data: Any = None) -> Floats:
        """The fitted values, on the scale of the formula's left side."""
        return rows.fitted_values(self._model, self._sample(data))

    def residuals(self, data: Any = None) -> Floats:
        """The response less its fitted value, unweighted."""
        return rows.residuals(self._model, self._sample(data))

    def with_data(self, data: Any, **arrays: Any) -> Self:
        """A saved fit, joined again to the data it came from. Any option that was an array must be passed again."""
        model, table = self._model, open_table(data)
        variables = (*model.design.variables, model.design.response)
        sample = replay(table, variables, model.options, given_again(table, model.options, arrays), hold=True)
        moments = measure(sample, model.basis)
        if not moments.matches(model.moments):
            raise DataError("These are not the data that the model was fitted to. For new rows, use predict.")
        return self._with(_rows=Rows(sample, model.basis, moments), _path=table.path, _reach=self._reach)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"equation": self.equation}

    def _sample(self, data: Any) -> Sample:
        return self._held().verified() if data is None else self.with_data(data)._held().sample

    def _held(self) -> Rows:
        if self._rows is None:
            raise UnavailableError("A saved fit holds no rows. Pass the data that it was fitted to, as data=.")
        return self._rows

    @lazy
    def _reach(self) -> float:
        return inf if self._rows is None else prediction.farthest(self._model, self._rows.sample)

    def _stored(self) -> dict[str, Any]:
        return store_linear(self._model) | {"greatest_leverage": store(self._reach)}

    @classmethod
    def restored(cls, saved: Any) -> Self:
        """From the `model` part of a saved file."""
        fit = cls(restore_linear(saved), None)
        vars(fit)["_reach"] = float(saved["greatest_leverage"])
        return fit
