"""Numbering the distinct values of an array."""

from functools import partial
from itertools import count

import numpy as np
import polars as pl

from leastwise.base.arrays import Array
from leastwise.kernels.routes import distinct_codes
from leastwise.kernels.threads import over_parts

_ROWS_AT_ONCE = 1 << 18
_FEW_ROWS = 2000  # a dict numbers so many in the time that polars takes to get going


def _renumbered(codes: Array, lookup: Array) -> Array:
    """In place."""

    def work(rows: slice) -> None:
        codes[rows] = lookup.take(codes[rows])

    over_parts(work, len(codes), _ROWS_AT_ONCE)
    return codes


def numbered(values: Array) -> tuple[Array, Array]:
    """Each value's index among the distinct ones, and those, in sorted order."""
    codes = np.empty(len(values), np.int32)
    if values.dtype.kind in "iu" and len(values):
        ends = np.array(over_parts(lambda rows: (values[rows].min(), values[rows].max()), len(values), _ROWS_AT_ONCE))
        low = ends.min()
        span = int(ends.max()) - int(ends.min()) + 1
        if span <= min(len(values) + 1024, 2**31):
            present = np.zeros(span, bool)

            def mark(rows: slice) -> None:
                wide = np.int64 if values.itemsize < 4 else values.dtype
                np.subtract(values[rows], low, out=codes[rows], dtype=wide, casting="unsafe")
                if not present.all():
                    present[codes[rows]] = True

            over_parts(mark, len(values), _ROWS_AT_ONCE)
            distinct = np.flatnonzero(present).astype(values.dtype) + low
            return codes if present.all() else _renumbered(codes, present.cumsum(dtype=np.int32) - 1), distinct
    # Adding 0 makes one value of 0.0 and -0.0.
    codes, firsts = distinct_codes(np.add(values, 0, dtype=f"{values.dtype.kind}8"))
    order = values[firsts].argsort()
    return reordered(codes, order), values[firsts[order]]


def reordered(codes: Array, order: Array) -> Array:
    """`order` has the old codes in their new order."""
    lookup = np.empty(len(order), np.int32)
    lookup[order] = np.arange(len(order))
    return _renumbered(codes, lookup)


def numbered_texts(texts: pl.Series) -> tuple[Array, pl.Series]:
    """In no particular order. Texts are numbered by their hashes, which must then prove to have told them apart."""
    if texts.dtype == pl.Categorical:
        codes, firsts = distinct_codes(texts.to_physical().cast(pl.Int64).fill_null(-1).to_numpy())
        return codes, texts.gather(firsts).cast(pl.String)
    if len(texts) <= _FEW_ROWS:
        seen: dict[str | None, int] = {}
        codes = np.array([seen.setdefault(text, len(seen)) for text in texts.to_list()], np.int32)
        return codes, pl.Series(list(seen), dtype=pl.String)
    for seed in count():
        codes, firsts = distinct_codes(texts.hash(seed).to_numpy())
        distinct = pl.Series(
            texts.gather(firsts).to_list(), dtype=pl.String
        )  # packed together, they are quick to reach
        if all(over_parts(partial(_are_same, texts, distinct, codes), len(codes), _ROWS_AT_ONCE)):
            break
    return codes, distinct


def _are_same(texts: pl.Series, distinct: pl.Series, codes: Array, rows: slice) -> bool:
    return distinct.gather(codes[rows].view(np.uint32)).equals(texts[rows])
