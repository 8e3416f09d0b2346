"""A fit that reads its variables from a table, and so can read new rows, or its own rows again."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Ints
from leastwise.base.errors import DataError, OptionError, UnavailableError
from leastwise.base.names import one_of
from leastwise.fit.fit import Fit
from leastwise.fit.of_columns import OfColumns
from leastwise.formula.tree import render
from leastwise.frame.building import replay
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.new_rows import new_rows
from leastwise.frame.row_options import Weighting, given_again
from leastwise.inference.distributions import check_level
from leastwise.inference.intervals import check_readings
from leastwise.inference.inversion.control import Control, control
from leastwise.inference.inversion.inverting import Readings, invert
from leastwise.inference.inversion.response import Response
from leastwise.tables.sources import open_table


class TableFit(OfColumns, Fit):
    @property
    @abstractmethod
    def equation(self) -> str:
        """The fitted equation, with enough digits to reproduce the fitted values."""

    @abstractmethod
    def _predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame: ...

    @abstractmethod
    def _response(self) -> Response:
        """The fit as a function of its one predictor."""

    @abstractmethod
    def _fitted(self, frame: ModelFrame) -> Floats: ...

    @abstractmethod
    def _own_frame(self) -> ModelFrame | None:
        """The rows that were fitted, if they are held."""

    @abstractmethod
    def _joined(self, frame: ModelFrame) -> Self | None:
        """The fit with these rows; None if they are not those that it was fitted to."""

    @property
    def _weighting(self) -> Weighting | None:
        """How the scatter of a new reading is found."""
        return self._options.weighting

    @property
    def exclude(self) -> tuple[int, ...]:
        """The row numbers that were left out on request."""
        return self._options.exclude

    @property
    def where(self) -> str | None:
        """The condition that rows had to meet."""
        return render(self._options.where) if self._options.where else None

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

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.predict([25, 90])["fit"].round(1).to_list()
        [133.2, 166.6]
        """
        level = self.level if level is None else check_level(level)
        table = open_table(new, self.predictors)
        frame, deviations = new_rows(table, self._variables[:-1], self._weighting, weights, sd)
        return self._predict(frame, deviations / np.sqrt(check_readings(readings)), level, bool(simultaneous))

    def invert(
        self,
        readings: Any,
        level: float | None = None,
        *,
        interval: str = "fieller",
        variance: str = "fit",
        weights: Any = None,
        sd: Any = None,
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
        level = self.level if level is None else check_level(level)
        specimens = Readings.of(readings)
        interval = one_of("interval", interval, ("fieller", "wald"))
        variance = one_of("variance", variance, ("fit", "pooled", "none"))
        response = self._response()
        return invert(response, specimens, level, interval, variance, _given(response, weights, sd, specimens.count))

    def control(
        self, low: float | None, high: float | None, level: float | None = None, *, weights: Any = None, sd: Any = None
    ) -> Control:
        """The range of x over which the interval for a new reading stays between two limits, or why there is none.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.control(130, 140).x_low, 1)
        19.7
        """
        level = self.level if level is None else check_level(level)
        response = self._response()
        return control(response, low, high, level, _given(response, weights, sd, 1))

    def row_numbers(self, data: Any = None) -> Ints:
        """The rows that were fitted, counted from 1. Per-row results come in this order.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8], exclude=[2]).row_numbers()
        array([1, 3, 4])
        """
        return self._frame(data).row_numbers()

    def fitted(self, data: Any = None) -> Floats:
        """The fitted values, on the scale of the formula's left side.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).fitted().round(2)
        array([3.09, 5.03, 6.97, 8.91])
        """
        return self._fitted(self._frame(data))

    def residuals(self, data: Any = None) -> Floats:
        """The response less its fitted value, unweighted.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).residuals().round(2)
        array([ 0.01, -0.13,  0.23, -0.11])
        """
        return self._residuals(self._frame(data))

    def _residuals(self, frame: ModelFrame) -> Floats:
        return frame.inputs()[len(self._variables) - 1] - self._fitted(frame)

    def with_data(self, data: Any, **arrays: Any) -> Self:
        """A saved fit, joined again to the data it came from. Any option that was an array must be passed again.

        >>> linear("length ~ load", "examples/spring.csv").save("spring.json")
        >>> load("spring.json").with_data("examples/spring.csv").influence().height
        12
        """
        table = open_table(data)
        given = given_again(table, self._options, arrays)
        joined = self._joined(replay(table, self._variables, self._options, given, hold=True))
        if joined is None:
            raise DataError("These are not the data that the model was fitted to. For new rows, use predict.")
        return joined._with(_path=table.path)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"equation": self.equation}

    def _frame(self, data: Any) -> ModelFrame:
        frame = (self if data is None else self.with_data(data))._own_frame()
        if frame is None:
            raise UnavailableError("This fit holds no rows. Pass the data that it was fitted to, as data=.")
        return frame


def _given(response: Response, weights: Any, sd: Any, count: int) -> Floats | None:
    if weights is None and sd is None:
        return None
    kind = response.weighting.kind if response.weighting else "weights"
    given = {"weights": weights, "sd": sd}
    values = Readings.of(given.pop(kind)).values
    if any(other is not None for other in given.values()) or len(values) not in (1, count) or not (values > 0).all():
        raise OptionError("This fit takes {kind} for new readings: a number above 0, or one for each.", kind=kind)
    return values
