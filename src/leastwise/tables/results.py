"""Tables of results, in which an undefined number is null."""

from typing import Any

import numpy as np
import polars as pl


def result_table(**columns: Any) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, values, nan_to_null=_has_nan(values)) for name, values in columns.items()])


def _has_nan(values: Any) -> bool:
    """Without any, polars takes the array as it is."""
    return (
        type(values) is np.ndarray and values.dtype.kind == "f" and (values.size < 1000 or bool(np.isnan(values.min())))
    )
