"""What users pass to a fitting function: the types of the arguments, and the row options as one record."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import Any, Protocol

from numpy.typing import ArrayLike

from leastwise.tables.table import Table


class DataFrame(Protocol):
    """A pandas, polars, Arrow or Dask table, none of which need be installed."""

    @property
    def columns(self) -> object: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type Data = str | PathLike[str] | DataFrame | ArrowStream | Mapping[Any, Any] | ArrayLike | Table
type FormulaOrData = str | Data  # the data may come first, if they need no formula
type Values = ArrayLike | DataFrame  # for x= and y=
type PerRow = str | float | ArrayLike  # a column, an expression, one number, or a value for each row
type RowNumbers = int | Iterable[int]  # counted from 1


@dataclass(slots=True)
class RowArguments:
    """The row options as the user gave them. `RowOptions` is what they mean for one table.

    `extras` are further numbers for each row, such as the uncertainty of x, with the name of their option.
    """

    weights: PerRow | None = None
    sd: PerRow | None = None
    where: PerRow | None = None
    exclude: RowNumbers | None = None
    cluster: PerRow | None = None
    extras: tuple[tuple[str, PerRow], ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.weights is self.sd is self.where is self.exclude is self.cluster is None and not self.extras

    @property
    def has_arrays(self) -> bool:
        """Whether an option has a value for each row, so that the table cannot be read in batches."""
        given = (self.weights, self.sd, self.where, self.cluster, *(value for _, value in self.extras))
        return not all(isinstance(value, str | Real | None) for value in given)
