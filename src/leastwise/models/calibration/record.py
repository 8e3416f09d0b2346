"""The record of a calibration: a linear model, with how its weights were chosen and how its limits are found."""

from dataclasses import astuple, dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.document.figures import units_of
from leastwise.document.inversion import inversion_section
from leastwise.fit.model import wald_intervals
from leastwise.fit.rows import required
from leastwise.fit.showing import data_and_fit
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import ratio
from leastwise.inference.intervals import check_readings
from leastwise.inference.inversion.inverting import locate
from leastwise.inference.inversion.response import Response
from leastwise.models.calibration.figures import standards_figure, with_unknowns
from leastwise.models.calibration.limits import Limits, find_limits
from leastwise.models.calibration.presentation import calibration_summary
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.tables.results import result_table


@dataclass(frozen=True)
class Settings:
    """The options of `calibrate` that have these names."""

    tolerance: float
    alpha: float
    k: float
    readings: int


def checked_settings(tolerance: Any, alpha: Any, k: Any, readings: Any) -> Settings:
    ranges = ((0, tolerance, 1e9), (1e-15, alpha, 0.5), (0, k, 1e9))
    if not all(isinstance(value, Real) and low < float(value) < high for low, value, high in ranges):
        raise OptionError("tolerance (in percent) and k must be above 0, and alpha between 1e-15 and 0.5.")
    return Settings(float(tolerance), float(alpha), float(k), check_readings(readings))


@dataclass(frozen=True)
class Candidate:
    """A weighting that was tried."""

    weights: str
    score: float
    worst_percent_error: float
    chosen: bool


@dataclass(frozen=True, eq=False)
class ReadBack:
    """For each standard: its amount, its signal, and the amount that the calibration finds from that."""

    known: Floats
    reading: Floats
    found: Floats
    percent_error: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationModel(LeastSquaresModel):
    kind: ClassVar[str] = "calibration"
    settings: Settings
    candidates: tuple[Candidate, ...] = ()
    unknowns: pl.DataFrame | None = None  # results for the plot and the report; they are not saved
    known_function: Response | None = None  # as worked out when the standards were read back; not saved

    def as_function(self) -> Response:
        return self.known_function or super().as_function()

    @cached_property
    def limits(self) -> Limits:
        description = self.description
        settings = self.settings
        is_in_plain_column = description.terms[1:] == description.predictor_columns and description.inverse is None
        if not (is_in_plain_column and self.predictor.is_line and self.predictor.sums.residual):
            return Limits(settings.alpha, settings.k, settings.readings)
        return find_limits(self.as_function(), float(self.estimates[1]), settings.alpha, settings.k, settings.readings)

    def weightings(self) -> pl.DataFrame:
        schema = {"weights": str, "score": float, "worst_percent_error": float, "chosen": bool}
        return pl.DataFrame([astuple(one) for one in self.candidates], schema, orient="row").fill_nan(None)

    def read_back(self, frame: ModelFrame) -> ReadBack:
        response = self.as_function()
        known = frame.kept(frame.columns[self.description.predictor_columns[0]].numbers())
        reading = frame.kept(frame.columns[response.y_column].numbers())
        found = locate(response, np.asarray(frame.response(), np.float64))[0]
        return ReadBack(known, reading, found, 100 * ratio(found - known, np.abs(known)))

    def standards(self) -> pl.DataFrame:
        frame = required(self.rows).whole()
        back = self.read_back(frame)
        is_within = pl.Series(np.abs(back.percent_error) <= self.settings.tolerance)
        return result_table(
            row=frame.row_numbers(),
            known=back.known.copy(),
            reading=back.reading.copy(),
            found=back.found,
            percent_error=back.percent_error,
            within_tolerance=is_within.scatter(np.flatnonzero(back.known == 0), None),
        )

    def summary(self) -> Summary:
        return calibration_summary(
            model=self.predictor,
            coefficients=wald_intervals(self, self.description.level),
            statistics=self.statistics,
            weightings=self.weightings(),
            standards=None if self.rows is None else self.standards(),
            tolerance=self.settings.tolerance,
            limits=self.limits,
        )

    def answers(self) -> list[Block]:
        if self.unknowns is None:
            return []
        description = self.description
        name = description.predictor_columns[0]
        return inversion_section(self.unknowns, name, description.level, description.predicted)

    def main_figure(self, frame: ModelFrame | None) -> Figure:
        figure = data_and_fit(self, frame)
        return figure if self.unknowns is None else with_unknowns(figure, self.unknowns)

    def more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        name = self.description.predictor_columns[0]
        errors = standards_figure(self.standards(), self.settings.tolerance, name, units_of(self.description.findings))
        return {"standards": errors, **super().more_figures(frame)}
