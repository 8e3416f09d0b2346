"""A table of unknown specimens as readings."""

from collections.abc import Callable

import numpy as np
import polars as pl

from leastwise.base.errors import DataError
from leastwise.base.names import find_column
from leastwise.calibration.inversion import Readings
from leastwise.formula.design import Variable
from leastwise.formula.tree import Name
from leastwise.tables.drawing import replay
from leastwise.tables.options import NO_OPTIONS
from leastwise.tables.table import Table


def read_specimens(
    table: Table, signal: str, specimen: str | None
) -> tuple[Readings, Callable[[pl.DataFrame], pl.DataFrame]]:
    """The readings, and what puts the table's own columns before their results."""
    sample, values = replay(table, [Variable(signal, Name(signal))], NO_OPTIONS, {}), np.full(table.length, np.nan)
    values[sample.row_numbers() - 1] = sample.inputs()[0]
    if specimen is None:
        return Readings(values, np.arange(table.length), table.length), table.joined
    header = find_column(specimen, table.names)
    labels = table.spelt(header).str.strip_chars().replace("", None)
    if labels.has_nulls():
        raise DataError(
            "'{name}' is empty in {place}.", name=header, place=table.place(int(labels.is_null().arg_max() or 0))
        )
    distinct = labels.unique(maintain_order=True)
    codes = labels.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)

    def attach(results: pl.DataFrame) -> pl.DataFrame:
        return distinct.to_frame(f"{header}_given" if header in results else header).hstack(results)

    return Readings(values, codes, len(distinct)), attach
