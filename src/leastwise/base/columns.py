"""A typed column of a table, read a piece at a time so that no copy of the whole is needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from typing import Any, Literal

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.base.zones import Zone

type Kind = Literal["number", "category", "time", "duration"]
ALL = slice(None)
TICKS_PER_SECOND = frozendict({"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9, "ps": 10**12, "fs": 10**15, "as": 10**18})


@dataclass(slots=True)
class Column:
    """`values` is a NumPy array, or anything that gives one when sliced.

    It holds numbers, indices into `levels`, or ticks (for a time, since 1970 UTC). Where `missing` is set, or a
    float is NaN, there is no value. `unreadable` marks the missing cells that hold text, which `spelling` gives.
    Times that each came with their own offset from UTC have those, in seconds, as `offsets`.
    """

    name: str
    kind: Kind
    values: Any
    missing: Mask | None = None
    levels: tuple[str, ...] = ()
    ticks_per_second: int = 1
    zone: Zone | None = None
    unreadable: Mask | None = None
    spelling: Callable[[int], str] | None = None
    is_partial: bool = False  # it is one batch of many, so other levels may yet come
    offsets: Array | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __bool__(self) -> bool:
        return True  # even with no rows

    def numbers(self, rows: slice = ALL) -> Floats:
        values = np.asarray(self.values[rows], dtype=np.float64)
        return values if self.missing is None else np.where(self.missing[rows], np.nan, values)

    def absent(self, rows: slice = ALL) -> Mask:
        values: Array = self.values[rows]
        gaps = np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), bool)
        return gaps if self.missing is None else gaps | self.missing[rows]

    def only(self, rows: Ints) -> Column:
        missing = None if self.missing is None else self.missing[rows]
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, values=self.values[rows], missing=missing, unreadable=None, spelling=None, offsets=offsets)

    def with_offsets(self, offsets: Array) -> Column:
        """An offset that all the times share becomes their zone."""
        present = offsets if self.missing is None else offsets[~self.missing]
        is_shared = len(present) > 0 and present.min() == present.max()
        return replace(self, zone=timezone(timedelta(seconds=int(present[0]))) if is_shared else "UTC", offsets=offsets)

    def copy(self) -> Column:
        values = np.array(self.values[ALL])
        if self.kind == "number" and self.missing is None and not self.is_partial:
            return Column(self.name, "number", values)
        return replace(self, values=values, missing=None if self.missing is None else self.missing.copy())


def rounding(dtype: np.dtype[Any]) -> float:
    """An upper bound on the relative error of a value that is stored in this type."""
    return 0.0 if dtype.kind != "f" else 2.0**-52 if dtype.itemsize >= 8 else float(np.finfo(dtype).eps)


def number_label(value: Any) -> str:
    """A number as the name of a category: the shortest digits that identify it."""
    return str(value + 0).removesuffix(".0")
