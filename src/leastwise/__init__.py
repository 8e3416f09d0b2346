"""Regression analysis that is exact, fast and clear. NumPy, SciPy and polars are loaded when they are first needed."""

from leastwise.base import process as _process  # noqa: F401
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
from leastwise.base.version import __version__
lazy from leastwise.base.records import Finding, TestResult
lazy from leastwise.document.report import language
lazy from leastwise.fit.fit import Fit
lazy from leastwise.fit.groups.group_fits import GroupFits
lazy from leastwise.fit.loading import load
lazy from leastwise.models.both_errors.fit import LineFit
lazy from leastwise.models.both_errors.fitting import (
    deming,
    geometric_mean,
    orthogonal,
    passing_bablok,
    theil_sen,
    wald_line,
    york,
)
lazy from leastwise.models.calibration.fit import Calibration
lazy from leastwise.models.calibration.fitting import calibrate, standard_addition
lazy from leastwise.models.curve.by_group import curve_by
lazy from leastwise.models.curve.fit import CurveFit, LinearisedFit
lazy from leastwise.models.curve.fitting import choose_curve, curve
lazy from leastwise.models.curve.ranking_result import Ranking, shapes
lazy from leastwise.models.linear.accumulator import Accumulator
lazy from leastwise.models.linear.by_group import linear_by
lazy from leastwise.models.linear.fit import LinearFit
lazy from leastwise.models.linear.fitting import linear
lazy from leastwise.models.linear.lines import LineComparison, compare_lines
lazy from leastwise.models.linear.regressor import Regressor as _Regressor
lazy from leastwise.models.linear.selection.result import Selection
lazy from leastwise.models.robust.fit import HuberFit, huber
lazy from leastwise.tables.reading import read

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
    return _Regressor  # it needs scikit-learn, so it is kept out of dir() and import *
