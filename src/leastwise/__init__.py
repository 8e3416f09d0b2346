"""Regression analysis that is exact, fast and clear."""

import gc

# Loading NumPy, SciPy and polars makes no garbage, yet sets off a tenth of a second of looking for it.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from leastwise.api.both_errors import deming, geometric_mean, orthogonal, passing_bablok, theil_sen, wald_line, york
    from leastwise.api.calibration import Calibration, calibrate, standard_addition
    from leastwise.api.curve import choose_curve, curve
    from leastwise.api.curve_fit import CurveFit
    from leastwise.api.fit import Fit
    from leastwise.api.huber import HuberFit, huber
    from leastwise.api.line_fit import LineFit
    from leastwise.api.linear import linear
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
        LeastwiseError,
        ModelFileError,
        OptionError,
        UnavailableError,
    )
    from leastwise.base.records import Finding, TestResult
    from leastwise.base.version import __version__
finally:
    if _was_collecting:
        gc.enable()

__all__ = [
    "Calibration",
    "ConvergenceError",
    "CurveFit",
    "DataError",
    "Finding",
    "Fit",
    "FormulaError",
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
    "deming",
    "geometric_mean",
    "huber",
    "language",
    "linear",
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
