"""A calibration to plain values and back."""

from dataclasses import astuple
from typing import Any

from leastwise.fit.registry import Codec
from leastwise.fit.saving.stored import store
from leastwise.models.calibration.fit import Calibration
from leastwise.models.calibration.record import CalibrationModel, Candidate, checked_settings
from leastwise.models.linear.stored import restore_least_squares, store_least_squares


def store_calibration(model: CalibrationModel) -> dict[str, Any]:
    settings = model.settings
    own = {
        "tolerance": settings.tolerance,
        "weightings": [astuple(candidate) for candidate in model.candidates],
        "limits": (settings.alpha, settings.k, settings.readings),
    }
    return store_least_squares(model) | store(own)


def restore_calibration(saved: Any) -> CalibrationModel:
    linear = restore_least_squares(saved)
    return CalibrationModel(
        linear.predictor,
        known_reach=linear.known_reach,
        settings=checked_settings(saved["tolerance"], *saved["limits"]),
        candidates=tuple(
            Candidate(str(name), float(score), float(worst), bool(chosen))
            for name, score, worst, chosen in saved["weightings"]
        ),
    )


CODECS = frozendict(calibration=Codec(store_calibration, restore_calibration, Calibration))
