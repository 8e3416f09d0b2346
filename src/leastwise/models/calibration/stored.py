"""The saved form of a calibration."""

from dataclasses import astuple
from typing import Annotated, Self

from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Form, Mark
from leastwise.models.calibration.fit import Calibration
from leastwise.models.calibration.record import CalibrationModel, Candidate, checked_settings
from leastwise.solve.linear_model import LinearModel


class SavedCalibration(Form[CalibrationModel]):
    predictor: Annotated[LinearModel, Mark.INLINE]
    greatest_leverage: float
    tolerance: float
    weightings: list[tuple[str, float, float, bool]]  # the fields of each `Candidate`
    limits: tuple[float, float, int]  # alpha, k and the number of readings

    @classmethod
    def of(cls, record: CalibrationModel) -> Self:
        settings = record.settings
        return cls(
            predictor=record.predictor,
            greatest_leverage=record.reach,
            tolerance=settings.tolerance,
            weightings=[astuple(candidate) for candidate in record.candidates],
            limits=(settings.alpha, settings.k, settings.readings),
        )

    def restored(self) -> CalibrationModel:
        return CalibrationModel(
            self.predictor,
            known_reach=self.greatest_leverage,
            settings=checked_settings(self.tolerance, *self.limits),
            candidates=tuple(Candidate(*values) for values in self.weightings),
        )


CODECS = frozendict(calibration=Codec(CalibrationModel, Calibration, [SavedCalibration]))
