"""Tables of results, in which an undefined number is null."""

from typing import Any

import polars as pl


def result_table(**columns: Any) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns.items()])
