"""Opening saved models."""

from typing import Any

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


@relayed
def load(path: PathLike) -> Any:
    """Open a fit that `save` or `--save` wrote. It has no rows, so its per-row methods need `data=`.

    >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).save("line.json")
    >>> load("line.json").equation
    'y = 1.15 + 1.94*x'
    """
    return read_model(
        path,
        {
            kind.kind: kind.restored
            for kind in (
                LinearFit,
                HuberFit,
                CurveFit,
                LinearisedFit,
                LineFit,
                Calibration,
                LinearGroupFits,
                CurveGroupFits,
                Accumulator,
            )
        },
    )
