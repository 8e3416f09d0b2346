"""Anything that a user may pass as data, opened as a table."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
lazy from dask.dataframe.utils import make_meta, meta_nonempty

from leastwise.base.errors import DataError
from leastwise.formula.tree import in_backticks
from leastwise.tables.files.opening import open_file
from leastwise.tables.frames import in_order, open_frame
from leastwise.tables.remote import Remote
from leastwise.tables.scanned import Scanned
from leastwise.tables.table import Table
from leastwise.tables.threads import require_polars


def open_table(data: Any, unnamed: Sequence[str] | None = None) -> Table:
    """Bare values are accepted if `unnamed` says which columns they are."""
    require_polars()
    if isinstance(data, str | os.PathLike):
        data = open_file(data if isinstance(data, str) else Path(data))
    if isinstance(data, Table):
        return data.for_formula(" + ".join(map(in_backticks, unnamed))) if unnamed else data
    if isinstance(data, pl.LazyFrame):
        return Scanned(data)
    if hasattr(data, "to_delayed") and hasattr(data, "columns"):  # a Dask frame
        return Remote(_made_up_rows(data), partial(_partitions, data), None)
    frame = open_frame(data)
    if frame is not None:
        return frame
    if unnamed is None or data is None:
        raise DataError(
            "The data must be a path, a pandas, polars or Arrow table, or a dict of columns, not {kind}. "
            "Pass arrays as x= and y=.",
            kind=type(data).__name__,
        )
    return in_order(data, unnamed)


def _made_up_rows(frame: Any) -> Table:
    """Rows of the types that a Dask frame has, for which nothing need be computed."""
    empty = make_meta(frame)
    intervals = [name for name, kind in empty.dtypes.items() if kind.name.startswith("interval")]
    return open_table(meta_nonempty(empty.astype(dict.fromkeys(intervals, object))))  # Dask can make up no interval


def _partitions(frame: Any, wanted: Sequence[str]) -> Sequence[Any]:
    return frame[[name for name in frame.columns if str(name) in wanted]].to_delayed()
