"""The keys and moments of groups, to plain values and back."""

from typing import Any

import polars as pl

from leastwise.fit.saving.stored import store
from leastwise.fit.saving.stored_linear import require_cross_products
from leastwise.fit.saving.stored_values import bounded, floats, require, whole_numbers
from leastwise.solve.basis import Basis
from leastwise.solve.group_moments import GroupMoments

_SIMPLE_TYPES = ("String", "Boolean", "Date", "Time", "Float16", "Float32", "Float64")
_WHOLE_TYPES = tuple(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))


def store_keys(keys: pl.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "name": column.name,
            "type": column.dtype.base_type().__name__,
            "time_unit": getattr(column.dtype, "time_unit", None),
            "time_zone": getattr(column.dtype, "time_zone", None),
            "values": store(column.to_physical().to_list()),
        }
        for column in keys
    ]


def restore_keys(saved: Any) -> pl.DataFrame:
    def column(one: Any) -> pl.Series:
        require(one["type"] in (*_SIMPLE_TYPES, *_WHOLE_TYPES, "Datetime", "Duration"))
        kind = getattr(pl, one["type"])(*filter(None, (one["time_unit"], one["time_zone"])))
        values = [*map(float, one["values"])] if kind.is_float() else one["values"]
        return pl.Series(str(one["name"]), values, pl.Int64 if kind.is_temporal() else kind).cast(kind)

    require(len({len(one["values"]) for one in saved}) == 1)
    keys = pl.DataFrame([*map(column, saved)])
    require(keys.n_unique() == keys.height)
    return keys


def store_group_moments(moments: GroupMoments) -> dict[str, Any]:
    return {name: store(getattr(moments, name)) for name in ("cells", "counts", "log_weights")}


def restore_group_moments(saved: Any, keys: pl.DataFrame, basis: Basis) -> GroupMoments:
    count = keys.height
    size = len(basis.layout.index)
    cells = floats(saved["cells"], count, size * (size + 1) + 2 * basis.rescale.shape[1])
    counts = whole_numbers(saved["counts"], count)
    moments = GroupMoments(keys, size, cells, counts, bounded(saved["log_weights"], count))
    require_cross_products(moments.grams())
    return moments
