"""Regression analysis that is exact, fast and clear."""

import gc

# Loading NumPy, SciPy and polars makes no garbage, yet sets off a tenth of a second of looking for it.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from leastwise.api.accumulator import Accumulator
    from leastwise.api.both_errors import deming, geometric_mean, orthogonal, passing_bablok, theil_sen, wald_line, york
    from leastwise.api.calibrate import calibrate, standard_addition
    from leastwise.api.calibration import Calibration
    from leastwise.api.curve import choose_curve, curve
    from leastwise.api.curve_by import curve_by
    from leastwise.api.curve_fit import CurveFit
    from leastwise.api.fit import Fit
    from leastwise.api.group_fits import GroupFits
    from leastwise.api.huber import HuberFit, huber
    from leastwise.api.line_fit import LineFit
    from leastwise.api.linear import linear
    from leastwise.api.linear_by import linear_by
    from leastwise.api.linear_fit import LinearFit
    from leastwise.api.linearised_fit import LinearisedFit
    from leastwise.api.lines import LineComparison, compare_lines
    from leastwise.api.loading import load
    from leastwise.api.ranking import Ranking, shapes
    from leastwise.api.reading import read
    from leastwise.api.reporting import language
    from leastwise.api.selection import Selection
    from leastwise.base.errors import (
        ConvergenceError,
        DataError,
        FormulaError,
        GroupError,
        LeastwiseError,
        ModelFileError,
        OptionError,
        UnavailableError,
    )
    from leastwise.base.records import Finding, TestResult
    from leastwise.base.version import __version__
finally:
    if not gc.get_freeze_count():  # this counts them all as old, without looking through them
        gc.freeze()
        gc.unfreeze()
    if _was_collecting:
        gc.enable()

__all__ = [
    "Accumulator",
    "Calibration",
    "ConvergenceError",
    "CurveFit",
    "DataError",
    "Finding",
    "Fit",
    "FormulaError",
    "GroupError",
    "GroupFits",
    "HuberFit",
    "LeastwiseError",
    "LineComparison",
    "LineFit",
    "LinearFit",
    "LinearisedFit",
    "ModelFileError",
    "OptionError",
    "Ranking",
    "Selection",
    "TestResult",
    "UnavailableError",
    "__version__",
    "calibrate",
    "choose_curve",
    "compare_lines",
    "curve",
    "curve_by",
    "deming",
    "geometric_mean",
    "huber",
    "language",
    "linear",
    "linear_by",
    "load",
    "orthogonal",
    "passing_bablok",
    "read",
    "shapes",
    "standard_addition",
    "theil_sen",
    "wald_line",
    "york",
]


def __getattr__(name: str) -> type:
    if name != "Regressor":
        raise AttributeError(f"module 'leastwise' has no attribute {name!r}")
    from leastwise.api.regressor import Regressor

    return Regressor
