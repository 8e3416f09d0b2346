"""Opening saved models."""

from collections.abc import Callable
from functools import partial
from typing import Any

from leastwise.api import stored_checks
from leastwise.api.accumulator import Accumulator
from leastwise.api.calibration import Calibration
from leastwise.api.curve_by import CurveGroupFits
from leastwise.api.curve_fit import CurveFit
from leastwise.api.forks import relayed
from leastwise.api.huber import HuberFit
from leastwise.api.line_fit import LineFit
from leastwise.api.linear_by import LinearGroupFits
from leastwise.api.linear_fit import LinearFit
from leastwise.api.linearised_fit import LinearisedFit
from leastwise.api.model_file import read_model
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


@relayed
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
