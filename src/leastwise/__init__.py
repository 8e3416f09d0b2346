"""Regression analysis that is exact, fast and clear."""

import gc

# Loading NumPy, SciPy and polars makes no garbage, yet sets off a tenth of a second of looking for it.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from leastwise.api.fit import Fit
    from leastwise.api.huber import HuberFit, huber
    from leastwise.api.linear import linear
    from leastwise.api.linear_fit import LinearFit
    from leastwise.api.lines import LineComparison, compare_lines
    from leastwise.api.loading import load
    from leastwise.api.selection import Selection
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
finally:
    if _was_collecting:
        gc.enable()

__all__ = [
    "DataError",
    "Finding",
    "Fit",
    "FormulaError",
    "HuberFit",
    "LeastwiseError",
    "LineComparison",
    "LinearFit",
    "ModelFileError",
    "OptionError",
    "Selection",
    "TestResult",
    "UnavailableError",
    "__version__",
    "compare_lines",
    "huber",
    "linear",
    "load",
]
