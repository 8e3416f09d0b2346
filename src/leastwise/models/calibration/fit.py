"""The result of a calibration, which finds the amounts in unknown specimens."""

from dataclasses import replace
from math import isnan
from typing import Any, Self

import polars as pl

from leastwise.fit.fit import Fit
from leastwise.fit.plain import plain
from leastwise.frame.arguments import Data
from leastwise.models.calibration.limits import Limits
from leastwise.models.calibration.record import CalibrationModel
from leastwise.models.calibration.specimens import read_specimens
from leastwise.models.linear.fit import LinearFit
from leastwise.tables.sources import open_table
from leastwise.tables.threads import require_polars


class Calibration(LinearFit[CalibrationModel]):
    """What `leastwise.calibrate` returns: a linear fit, with its standards read back, its limits, and `quantify`.

    `weightings` shows how the weights were chosen, and `limits` has the decision, detection and quantification limits.

    >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
    >>> round(calibration.limits.quantification, 3)
    0.075
    """

    @property
    def tolerance(self) -> float:
        """The error in percent that a standard may have when it is read back."""
        return self._model.settings.tolerance

    @property
    def weightings(self) -> pl.DataFrame:
        """Each weighting that was tried, with its score and the worst error of a standard."""
        require_polars()
        return self._model.weightings()

    @property
    def limits(self) -> Limits:
        """They are defined for a straight line with some scatter about it, and are NaN otherwise."""
        return self._model.limits

    def standards(self, data: Data | None = None) -> pl.DataFrame:
        """Each standard read back from its signal, with its error in percent. A blank has no such error.

        >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
        >>> calibration.standards()["within_tolerance"].all()
        True
        """
        return self._with_rows(data)._model.standards()

    def invert(self, readings: Any, level: float | None = None, **options: Any) -> pl.DataFrame:
        """As for any fit, but `status` can also be "not_detected" (below the decision limit), "below_quantification",
        "below_range" or "above_range".
        """
        table = super().invert(readings, level, **options)
        limits = self.limits
        response = self._model.as_function()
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
        self, unknowns: Data, specimen: str | None = None, level: float | None = None, **options: Any
    ) -> pl.DataFrame:
        """The table of unknowns, with the results of `invert` beside it.

        Rows with the same value in the column `specimen` are replicates, and give one result.

        >>> calibration = calibrate("absorbance ~ concentration", "examples/standards.csv")
        >>> calibration.quantify("examples/unknowns.csv", specimen="sample")["estimate"].round(2).to_list()
        [7.83, 0.04, 0.01, 60.69]
        """
        return quantify(self, unknowns, specimen, level, **options)

    def to_dict(self) -> dict[str, Any]:
        standards = None if self._model.rows is None else self.standards()
        return super().to_dict() | plain({"standards": standards, "weightings": self.weightings, "limits": self.limits})

    def with_unknowns(self, results: pl.DataFrame) -> Self:
        """The calibration with the results of `quantify` or `invert`, which its plot and its report then show."""
        return type(self)(replace(self._model, unknowns=results.clone()), self._path)


def quantify(
    fit: Fit, unknowns: Data, specimen: str | None = None, level: float | None = None, **options: Any
) -> pl.DataFrame:
    """For any fit that can be inverted."""
    readings, attach = read_specimens(open_table(unknowns, [fit.predicted]), fit.predicted, specimen)
    return attach(fit.invert(readings, level, **options))
