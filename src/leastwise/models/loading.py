"""Opening saved models."""

from collections.abc import Callable
from functools import partial
from typing import Any

from leastwise.fit.saving import stored_checks
from leastwise.fit.saving.model_file import read_model
from leastwise.models.both_errors.fit import LineFit
from leastwise.models.calibration.fit import Calibration
from leastwise.models.curve.by_group import CurveGroupFits
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.linearised_fit import LinearisedFit
from leastwise.models.linear.accumulator import Accumulator
from leastwise.models.linear.by_group import LinearGroupFits
from leastwise.models.linear.fit import LinearFit
from leastwise.models.robust.fit import HuberFit
from leastwise.tables.writing import PathLike

_KINDS: dict[Any, Callable[[Any], None] | None] = {
    LinearFit: None,
    HuberFit: None,
    Calibration: None,
    CurveFit: stored_checks.check_curve,
    LinearisedFit: stored_checks.check_linearised,
    LineFit: stored_checks.check_line,
    LinearGroupFits: stored_checks.check_linear_groups,
    CurveGroupFits: stored_checks.check_curve_groups,
    Accumulator: stored_checks.check_accumulator,
}


def load(path: PathLike) -> Any:
    """Open a fit that `save` or `--save` wrote. It has no rows, so its per-row methods need `data=`.

    >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).save("line.json")
    >>> load("line.json").equation
    'y = 1.15 + 1.94*x'
    """
    return read_model(path, {kind.kind: partial(_restored, kind) for kind in _KINDS})


def _restored(kind: Any, saved: Any) -> Any:
    if check := _KINDS[kind]:
        check(saved)
    return kind.restored(saved)
