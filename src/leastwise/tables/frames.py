"""Tables that are already in memory."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
lazy import pyarrow as pa

from leastwise.base.arrays import Floats
from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.names import match
from leastwise.base.text import quoted
from leastwise.base.zones import polars_zone
from leastwise.tables import arrow
from leastwise.tables.origin import naming
from leastwise.tables.series import is_pandas, plain_items, to_column, to_series, with_known_zone
from leastwise.tables.table import Table
from leastwise.tables.threads import require_polars

# Inputs up to this many cells are copied; larger ones are read in place, and verified if they are read again.
MOST_COPIED = 1 << 20


class Frame(Table):
    """`index` is the pandas index, if there is one: other pandas arguments must have the same."""

    def __init__(
        self, names: Sequence[object], length: int, get: Callable[[int], Any], index: Any = None, owned: bool = False
    ) -> None:
        self.names = tuple(map(str, names))
        self.length = length
        self.index = index
        self.owned = owned
        self.at = get  # the values at a position, as they were given
        self._positions = dict(zip(self.names, range(len(self.names)), strict=True))

    def column(self, name: str, as_text: bool = False) -> Column:
        return self.beside(name, self.at(self._positions[name]), as_text)

    def spelt(self, name: str) -> pl.Series:
        series = self.original(name)
        try:
            return series.cast(pl.String)
        except pl.exceptions.PolarsError:  # durations, lists and the like
            return _as_text(series)

    def original(self, name: str) -> pl.Series:
        return _as_polars(self.at(self._positions[name]))

    def key_type(self, name: str) -> Any:
        """Dates and truth values are held as times and numbers, so their types must be given back."""
        values = self.at(self._positions[name])
        if is_pandas(values, "Series", "Index"):
            return _as_polars(values.array[:1].tolist()).dtype
        return _as_polars(values[:1]).dtype

    def beside(self, name: str, values: Any, as_text: bool = False) -> Column:
        if self.index is not None and is_pandas(values, "Series", "DataFrame") and not values.index.equals(self.index):
            raise DataError(
                "The pandas index of '{name}' differs from that of the other data, so its rows may not match. "
                "Align them, or pass .to_numpy() to match by position.",
                name=name,
            )
        return super().beside(name, values, as_text)


def _as_polars(values: Any) -> pl.Series:
    """For passing on. What polars cannot hold becomes text, since a column that no model reads must do no harm."""
    if isinstance(values, pl.Series):
        return with_known_zone(values)
    from_pandas = is_pandas(values, "Series", "Index")
    if from_pandas:
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if is_pandas(values, "arrays.ArrowExtensionArray"):
        values = values.__arrow_array__()
    try:
        if arrow.is_array(values):
            series, zone = arrow.to_polars(values)
            return series.dt.convert_time_zone(polars_zone(zone)) if zone else series
        if _needs_typing(values):
            return to_series(to_column("", values))
        if type(values) is np.ndarray and values.dtype.isnative and values.dtype.kind in "biufUM":
            series = pl.Series(values, nan_to_null=from_pandas)
        else:
            series = pl.Series(_items(values))
        if is_pandas(values, "Categorical") and series.dtype == pl.String:
            return series.cast(pl.Categorical)
        return _as_text(values) if series.dtype == pl.Object else series
    except TypeError, ValueError, OverflowError, DataError, pl.exceptions.PolarsError:
        return _as_text(values)


def _needs_typing(values: Any) -> bool:
    """Whether it holds times in a unit or a zone that polars may not know."""
    kind = getattr(getattr(values, "dtype", None), "kind", "")
    return kind in ("m", "M") and values.dtype != "M8[D]"


def _items(values: Any) -> list[Any]:
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    return plain_items(values.tolist() if hasattr(values, "tolist") else values)


def _as_text(values: Any) -> pl.Series:
    items = values.to_list() if isinstance(values, pl.Series) else _items(values)
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


class Matrix(Table):
    """A private copy of small float64 arrays, response last, which a fit can take whole without typing each column."""

    owned = True

    def __init__(self, x: Floats, y: Floats) -> None:
        self.names = (*_numbered(x.shape[1:]), "y")
        self.length = len(y)
        self.matrix = np.empty((len(self.names), len(y)))
        self.matrix[:-1] = x.T
        self.matrix[-1] = y

    def column(self, name: str, as_text: bool = False) -> Column:
        return Column(name, "number", self.matrix[self.names.index(name)])

    def spelt(self, name: str) -> pl.Series:
        return pl.Series(self.column(name).values).cast(pl.String)


@lru_cache(maxsize=64)
def _numbered(shape: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(f"x{number + 1}" for number in range(shape[0])) if shape else ("x",)


def open_frame(data: Any) -> Frame | None:
    """None if `data` is no kind of frame."""
    if isinstance(data, pl.DataFrame):
        return Frame(data.columns, data.height, data.to_series)
    if isinstance(data, Mapping):
        return _from_columns(list(data), list(data.values()))
    if is_pandas(data, "DataFrame"):
        return _from_pandas(data)
    if isinstance(data, pl.LazyFrame):
        return open_frame(data.collect())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _from_columns(data.dtype.names, [data[name] for name in data.dtype.names])
    if hasattr(data, "column_names") and hasattr(data, "num_rows"):  # an Arrow table or batch
        return Frame(data.column_names, data.num_rows, data.column)
    if isinstance(data, pl.Series) or type(data).__name__ == "ChunkedArray" or is_pandas(data, "Series"):
        return None
    if hasattr(data, "__arrow_c_stream__"):
        return open_frame(_from_stream(data))
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = list({name: None for row in data for name in row})
        return _from_columns(names, [[row.get(name) for row in data] for name in names])
    return None


def _from_stream(data: Any) -> Any:
    """Pyarrow, where there is one, holds columns of types that polars would refuse even if they were never used."""
    with naming(type(data).__name__):
        if not arrow.has_pyarrow():
            return pl.DataFrame(data)
        try:
            return pa.table(data)
        except pa.ArrowInvalid:  # a stream of one array, not of a table
            return None


def _from_pandas(data: Any) -> Frame:
    """Named levels of the index count as columns."""
    labels = data.columns.tolist()
    levels = [name for name in data.index.names if name is not None and name not in labels]

    def get(position: int) -> Any:
        if position < len(labels):
            return data[labels[position]]
        return data.index.get_level_values(levels[position - len(labels)])

    frame = Frame([*labels, *levels], len(data), get, data.index)
    frame.implicit = tuple(map(str, levels))
    return frame


def _from_columns(names: Sequence[object], columns: Sequence[Any]) -> Frame:
    sized = [values for values in columns if not _is_single(values)]
    length = len(sized[0]) if sized else 1
    columns = [np.repeat(np.array([values]), length) if _is_single(values) else values for values in columns]
    index = next((values.index for values in columns if is_pandas(values, "Series")), None)
    return Frame(names, length, columns.__getitem__, index)


def _is_single(values: Any) -> bool:
    return isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0


def _matrix(values: Any, name: str) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        return values
    try:
        matrix = np.asarray(values)
    except ValueError:
        raise DataError("The rows of '{name}' differ in length.", name=name) from None
    return np.array(values, dtype=object) if matrix.dtype.kind in "US" else matrix


def from_arrays(x: Any, y: Any) -> Table:
    """The predictors and then the response, under their own names if they have any."""
    require_polars()
    is_small = type(x) is type(y) is np.ndarray and x.size + y.size <= MOST_COPIED
    if is_small and x.dtype == y.dtype == np.float64 and x.ndim in (1, 2) and y.shape == x.shape[:1]:
        return Matrix(x, y)
    if (response := None if isinstance(y, np.ndarray) else open_frame(y)) is not None:
        if len(response.names) - len(response.implicit) != 1:
            raise DataError("y must be one column, but has {names}.", names=quoted(response.names))
        y = response.at(0)
    if _is_single(y) or _is_single(x):
        raise DataError("x and y must be lists or arrays, with one value or row for each observation.")
    frame = None if type(x) is np.ndarray and not x.dtype.names else open_frame(x)
    if frame is not None:
        names = list(frame.names[: len(frame.names) - len(frame.implicit)])
        columns = [frame.at(position) for position in range(len(names))]
    elif getattr(x, "ndim", None) == 1 or isinstance(x, pl.Series) or hasattr(x, "null_count"):
        names = [_own_name(x) or "x"]
        columns = [x]
    else:
        matrix = _matrix(x, "x")
        if matrix.ndim not in (1, 2):
            raise DataError("x must have one or two dimensions, but has the shape {shape}.", shape=matrix.shape)
        columns = list(matrix.T) if matrix.ndim == 2 else [matrix]
        names = list(_numbered(matrix.shape[1:]))
    name = _own_name(y) or "y"
    while name in names:
        name += "_"
    columns.append(y)
    index = next((values.index for values in (x, y) if is_pandas(values, "Series", "DataFrame")), None)
    return Frame([*names, name], len(columns[0]), columns.__getitem__, index)


def _own_name(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else None


def in_order(values: Any, names: Sequence[str]) -> Frame:
    """Unnamed values for known columns: a list of rows, one row, or for one column its values."""
    if is_pandas(values, "Series") and any(isinstance(label, str) for label in values.index[:1]):
        labels = [label for label in values.index if isinstance(label, str)]
        if len(names) > 1 or any(match(name, labels) for name in names):  # one row of a frame
            return _from_columns(list(values.index), [[value] for value in values])
    if len(names) == 1 and (_is_single(values) or not isinstance(values, list | tuple | np.ndarray)):
        return _from_columns(names, [values])
    matrix = _matrix(values, "new")
    if matrix.ndim == 1:
        matrix = matrix[:, None] if len(names) <= 1 else matrix[None, :]
    if matrix.ndim != 2 or (names and matrix.shape[1] != len(names)):
        raise DataError(
            "Each new row needs a value for {names}, but the data have the shape {shape}.",
            names=quoted(names),
            shape=np.shape(values),
        )
    return Frame(names, len(matrix), lambda position: matrix[:, position])
