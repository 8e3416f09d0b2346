"""Arrow's arrays as polars series. The types that polars would panic at are converted or refused here."""

from importlib.util import find_spec
from typing import Any

import polars as pl
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from leastwise.tables.cells import level_label


class UnusableType(TypeError):
    """Its message is the type."""


def is_array(values: Any) -> bool:
    return hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")


def has_pyarrow() -> bool:
    return find_spec("pyarrow") is not None


def to_polars(values: Any) -> tuple[pl.Series, str | None]:
    """The series, and the zone of its times. They come without it, since polars knows too few zones."""
    if not has_pyarrow():
        try:
            return pl.Series(values), None
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise UnusableType(type(values).__name__) from error
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.chunked_array(values) if hasattr(values, "__arrow_c_stream__") else pa.array(values)
    try:
        return _converted(values)
    except pa.ArrowException as error:
        raise UnusableType(values.type) from error


def _converted(values: Any) -> tuple[pl.Series, str | None]:
    kind = values.type
    if pa.types.is_run_end_encoded(kind):
        return _converted(pc.run_end_decode(values))
    if pa.types.is_dictionary(kind):
        if kind.ordered:
            return _ordered(values), None
        if not _is_text(kind.value_type):
            return _converted(values.cast(kind.value_type))
    elif pa.types.is_timestamp(kind):
        return pl.Series(values.cast(pa.timestamp(kind.unit))), kind.tz
    elif pa.types.is_decimal(kind):
        if not (pa.types.is_decimal128(kind) and 0 <= kind.scale <= kind.precision):
            values = values.cast(pa.string()).cast(pa.float64())  # by way of its digits, it is rounded only once
    elif isinstance(kind, pa.Bool8Type):
        values = values.cast(pa.int8()).cast(pa.bool_())
    elif pa.types.is_interval(kind) or not (pa.types.is_primitive(kind) or kind == pa.null() or _is_text(kind)):
        raise UnusableType(kind)
    return pl.Series(values), None


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _ordered(values: Any) -> pl.Series:
    """An ordered dictionary as an Enum. Each chunk may have a dictionary of its own."""
    levels: dict[str | None, None] = {}
    parts = [pl.Series(dtype=pl.String)]
    for chunk in getattr(values, "chunks", [values]):
        labels = [None if level is None else level_label(level) for level in chunk.dictionary.to_pylist()]
        levels |= dict.fromkeys(labels)
        parts.append(pl.Series(labels, dtype=pl.String).gather(pl.Series(chunk.indices)))
    return pl.concat(parts).cast(pl.Enum(level for level in levels if level is not None))
