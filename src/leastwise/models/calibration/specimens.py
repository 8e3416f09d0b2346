"""A table of unknown specimens as readings."""

from collections.abc import Callable

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError
from leastwise.base.names import find_column, match, numbered_alike
from leastwise.formula.design import Variable
from leastwise.formula.tree import Name
from leastwise.frame.building import predictor_frame
from leastwise.inference.inversion.inverting import Readings
from leastwise.tables.table import Table


def _values(table: Table, name: str) -> Floats:
    frame = predictor_frame(table, [Variable(name, Name(name))])
    values = np.full(table.length, np.nan)
    values[frame.indices()] = frame.predictors()[0]
    return values


def read_specimens(
    table: Table, signal: str, specimen: str | None
) -> tuple[Readings, Callable[[pl.DataFrame], pl.DataFrame]]:
    """The readings, and what puts the table's own columns before their results.

    Without the signal's own column, those named like it with a number, such as Abs 1 and Abs 2, are replicates.
    """
    families = {} if match(signal, table.names) else numbered_alike(table.names)
    columns = families.get(match(signal, list(families)) or "", [signal])
    values = np.array([_values(table, name) for name in columns]).T.ravel()
    if specimen is None:
        return Readings(values, np.arange(table.length).repeat(len(columns)), table.length), table.joined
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

    return Readings(values, codes.repeat(len(columns)), len(distinct)), attach
