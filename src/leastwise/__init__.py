"""Regression analysis that is exact, fast and clear."""

from leastwise.api.fit import Fit
from leastwise.api.linear import linear
from leastwise.api.linear_fit import LinearFit
from leastwise.api.loading import load
from leastwise.base.errors import (
    DataError,
    FormulaError,
    LeastwiseError,
    ModelFileError,
    OptionError,
    UnavailableError,
)
from leastwise.base.records import Finding, TestResult
from leastwise.base.version import __version__

__all__ = [
    "DataError",
    "Finding",
    "Fit",
    "FormulaError",
    "LeastwiseError",
    "LinearFit",
    "ModelFileError",
    "OptionError",
    "TestResult",
    "UnavailableError",
    "__version__",
    "linear",
    "load",
]
