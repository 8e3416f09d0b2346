"""The values that are saved as something simpler: expressions, fractions, the details of findings, and tables."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import isfinite
from typing import Annotated, Any, get_args

import polars as pl

from leastwise.base.records import Details
from leastwise.fit.saving.ranges import require
from leastwise.formula.parser import parse
from leastwise.formula.tree import Node, quote, render

_WHOLE_TYPES = tuple(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
_COLUMN_TYPES = ("String", "Boolean", "Date", "Time", "Datetime", "Duration", "Float16", "Float32", "Float64")


@dataclass(frozen=True)
class Conversion:
    """A value to one of `saved_type`, which the codec takes further, and back."""

    saved_type: object
    save: Callable[[Any], object]
    restore: Callable[[Any], object]


def _saved_detail(value: object) -> object:
    """A number that is not finite is wrapped, so that it cannot be taken for a name."""
    if isinstance(value, tuple):
        return [_saved_detail(item) for item in value]
    return {"number": str(value)} if isinstance(value, float) and not isfinite(value) else value


def _restored_detail(saved: object) -> object:
    if isinstance(saved, list):
        return [_restored_detail(item) for item in saved]
    return float(saved["number"]) if isinstance(saved, dict) else saved


@dataclass(eq=False)
class _Column:
    name: str
    type: str
    time_unit: str | None
    time_zone: str | None
    values: Any  # a list, which polars checks

    @classmethod
    def of(cls, column: pl.Series) -> _Column:
        return cls(
            name=column.name,
            type=column.dtype.base_type().__name__,
            time_unit=getattr(column.dtype, "time_unit", None),
            time_zone=getattr(column.dtype, "time_zone", None),
            values=column.to_physical().to_list(),
        )

    def restored(self) -> pl.Series:
        require(self.type in (*_COLUMN_TYPES, *_WHOLE_TYPES) and isinstance(self.values, list))
        dtype = getattr(pl, self.type)(*filter(None, (self.time_unit, self.time_zone)))
        values = [*map(float, self.values)] if dtype.is_float() else self.values
        return pl.Series(self.name, values, pl.Int64 if dtype.is_temporal() else dtype).cast(dtype)


def _restored_table(columns: list[_Column]) -> pl.DataFrame:
    require(len({len(column.values) for column in columns}) == 1)
    return pl.DataFrame([column.restored() for column in columns])


def _require_distinct(keys: pl.DataFrame) -> None:
    require(keys.n_unique() == keys.height)


type GroupKeys = Annotated[pl.DataFrame, _require_distinct]

_EXPRESSION = Conversion(str, lambda node: render(node, quote), parse)
CONVERSIONS: frozendict[object, Conversion] = frozendict(
    {
        **dict.fromkeys((Node, *get_args(Node.__value__)), _EXPRESSION),
        # In hexadecimal, since Python limits the number of decimal digits that it converts.
        Fraction: Conversion(
            tuple[str, str],
            lambda value: (hex(value.numerator), hex(value.denominator)),
            lambda pair: Fraction(int(pair[0], 16), int(pair[1], 16)),
        ),
        Details: Conversion(
            dict[str, Any],
            lambda details: {name: _saved_detail(value) for name, value in details.items()},
            lambda saved: Details(**{name: _restored_detail(value) for name, value in saved.items()}),
        ),
        pl.DataFrame: Conversion(list[_Column], lambda table: [*map(_Column.of, table)], _restored_table),
    }
)
