"""The result of a calibration, which finds the amounts in unknown specimens."""

from functools import cached_property
from math import isnan
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError
from leastwise.document.blocks import Figure, Summary
from leastwise.document.figures import standards_figure, units_of, with_unknowns
from leastwise.document.report import Contents
from leastwise.fit.plain import plain
from leastwise.fit.saving import stored
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import ratio
from leastwise.inference.intervals import check_readings
from leastwise.inference.inversion.inverting import locate
from leastwise.models.calibration.limits import Limits, find_limits
from leastwise.models.calibration.presentation import calibration_summary, inversion_section
from leastwise.models.calibration.specimens import read_specimens
from leastwise.models.linear.fit import LinearFit
from leastwise.tables.results import result_table
from leastwise.tables.sources import open_table


class Calibration(LinearFit):
    """What `leastwise.calibrate` returns: a linear fit, with its standards read back, its limits, and `quantify`.

    `weightings` shows how the weights were chosen, and `limits` has the decision, detection and quantification limits.

    >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
    >>> round(calibration.limits.quantification, 3)
    0.075
    """

    kind = "calibration"
    tolerance: float
    _candidates: list[list[Any]]
    _recipe: tuple[float, float, int]
    _unknowns: pl.DataFrame | None = None

    @property
    def weightings(self) -> pl.DataFrame:
        """Each weighting that was tried, with its score and the worst error of a standard."""
        schema = {"weights": str, "score": float, "worst_percent_error": float, "chosen": bool}
        return pl.DataFrame(self._candidates, schema, orient="row").fill_nan(None)

    @cached_property
    def limits(self) -> Limits:
        """They are defined for a straight line with some scatter about it, and are NaN otherwise."""
        is_straight = self.terms[1:] == self.predictors and self._model.is_line and self._inverse is None
        if not is_straight or not self._model.sums.residual:
            return Limits(*self._recipe)
        return find_limits(self._response(), float(self.estimates[1]), *self._recipe)

    def standards(self, data: Any = None) -> pl.DataFrame:
        """Each standard read back from its signal, with its error in percent. A blank has no such error.

        >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
        >>> calibration.standards()["within_tolerance"].all()
        True
        """
        frame = self._frame(data)
        known, reading, found, errors = self._read_back(frame)
        return result_table(
            row=frame.row_numbers(),
            known=known.copy(),
            reading=reading.copy(),
            found=found,
            percent_error=errors,
            within_tolerance=pl.Series(np.abs(errors) <= self.tolerance).scatter(np.flatnonzero(known == 0), None),
        )

    def _read_back(self, frame: ModelFrame) -> tuple[Floats, Floats, Floats, Floats]:
        response = self._response()
        x, y = (frame.kept(frame.columns[name].numbers()) for name in (self.predictors[0], response.y_column))
        found = locate(response, np.asarray(frame.inputs()[len(self._variables) - 1], np.float64))[0]
        return x, y, found, 100 * ratio(found - x, np.abs(x))

    def invert(self, readings: Any, level: float | None = None, **options: Any) -> pl.DataFrame:
        """As for any fit, but `status` can also be "not_detected" (below the decision limit), "below_quantification",
        "below_range" or "above_range".
        """
        table = super().invert(readings, level, **options)
        limits = self.limits
        response = self._response()
        estimate = pl.col("estimate")
        is_solved = pl.col("status").is_in(["ok", "extrapolated"])
        status = (
            pl.when(~is_solved)
            .then("status")
            .when(pl.col("extrapolated") & (estimate > response.high))
            .then(pl.lit("above_range"))
        )
        for name, limit in (("not_detected", limits.decision), ("below_quantification", limits.quantification)):
            if not isnan(limit) and response.low >= 0:
                status = status.when(estimate < limit).then(pl.lit(name))
        return table.with_columns(status=status.when("extrapolated").then(pl.lit("below_range")).otherwise("status"))

    def quantify(
        self, unknowns: Any, specimen: str | None = None, level: float | None = None, **options: Any
    ) -> pl.DataFrame:
        """The table of unknowns, with the results of `invert` beside it.

        Rows with the same value in the column `specimen` are replicates, and give one result.

        >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
        >>> calibration.quantify("examples/unknowns.csv", specimen="sample")["estimate"].round(2).to_list()
        [7.83, 0.04, 0.01, 60.69]
        """
        return quantify(self, unknowns, specimen, level, **options)

    def to_dict(self) -> dict[str, Any]:
        standards = None if self._rows is None else self.standards()
        return super().to_dict() | plain({"standards": standards, "weightings": self.weightings, "limits": self.limits})

    def document(self) -> Summary:
        standards = None if self._rows is None else self.standards()
        parts = (self.coefficients, self.statistics, self.weightings, standards, self.tolerance, self.limits)
        return calibration_summary(self._model, *parts)

    def with_unknowns(self, results: pl.DataFrame) -> Self:
        """The calibration with the results of `quantify` or `invert`, which its plot and its report then show."""
        return self._with(_unknowns=results.clone())

    def contents(self, steps: bool = False, checks: bool = True) -> Contents:
        contents = super().contents(steps, checks)
        if self._unknowns is not None:
            contents.answers = inversion_section(self._unknowns, self.predictors[0], self.level, self.predicted)
        return contents

    def _main_figure(self, frame: ModelFrame | None) -> Figure:
        figure = super()._main_figure(frame)
        return figure if self._unknowns is None else with_unknowns(figure, self._unknowns)

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        errors = standards_figure(self.standards(), self.tolerance, self.predictors[0], units_of(self.findings))
        return {"standards": errors, **super()._more_figures(frame)}

    def _stored(self) -> dict[str, Any]:
        own = {"tolerance": self.tolerance, "weightings": self._candidates, "limits": self._recipe}
        return super()._stored() | stored.store(own)

    @classmethod
    def restored(cls, saved: Any) -> Self:
        rows = [
            [str(name), float(score), float(worst), bool(chosen)] for name, score, worst, chosen in saved["weightings"]
        ]
        return super().restored(saved)._with(_candidates=rows, **checked_settings(saved["tolerance"], *saved["limits"]))


def quantify(
    fit: Any, unknowns: Any, specimen: str | None = None, level: float | None = None, **options: Any
) -> pl.DataFrame:
    """For any fit that can be inverted."""
    readings, attach = read_specimens(open_table(unknowns, [fit.predicted]), fit.predicted, specimen)
    return attach(fit.invert(readings, level, **options))


def checked_settings(tolerance: Any, alpha: Any, k: Any, readings: Any) -> dict[str, Any]:
    ranges = ((0, tolerance, 1e9), (1e-15, alpha, 0.5), (0, k, 1e9))
    if not all(isinstance(value, Real) and low < float(value) < high for low, value, high in ranges):
        raise OptionError("tolerance (in percent) and k must be above 0, and alpha between 1e-15 and 0.5.")
    return {"tolerance": float(tolerance), "_recipe": (float(alpha), float(k), check_readings(readings))}
