"""The steps that NumPy must do its own way. `native` has the compiled twin of each, with the same signature."""

from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Wide
from leastwise.kernels.twofloat import add, two_product, two_sum


def split_integer(value: Any) -> tuple[Any, Any]:
    """A 64-bit integer as two floats, exactly."""
    top = (value >> np.uint8(32)) << np.uint8(32)
    return two_sum(np.float64(top), np.float64(value - top))


def load_input(inputs: Any, which: int, start: int, count: int, block: Wide, row: int) -> bool:
    """Copy part of an input into a row of the block. True if that wrote low parts."""
    values = inputs[which][start : start + count]
    if values.dtype.kind in "iu" and values.itemsize == 8:
        block[0, row, :count], block[1, row, :count] = split_integer(values)
        return True
    block[0, row, :count] = values
    return False


def survey_row(block: Wide, row: int, count: int, surveys: Floats, which: int) -> None:
    """Update an input's least value, greatest value, and a checksum that depends on the order of its rows."""
    values = block[0, row, :count]
    surveys[0, which] = min(surveys[0, which], values.min())
    surveys[1, which] = max(surveys[1, which], values.max())
    surveys[2, which] += surveys[2, which] / 1024 + values.cumsum().sum()


def add_cross_products(gram: Wide, block: Wide, count: int, has_low: bool, norms: Floats) -> None:
    """Add the products of the block's rows with each other to the upper triangle of `gram`."""
    size = gram.shape[1]
    high, low = block[0, :size, :count], block[1, :size, :count]
    norms[:size] = np.sqrt((high * high).sum(axis=1))
    for i in range(size):
        products, errors = two_product(high[i], high[i:])
        if has_low:
            errors += high[i] * low[i:] + low[i] * high[i:]
        # Rounded to the spacing of floats near this anchor, the products add up with no error at all.
        anchor = 4.0 * norms[i] * norms[i:size, None]
        coarse = (anchor + products) - anchor
        fine = (products - coarse) + errors
        gram[:, i, i:] = add(gram[0, i, i:], gram[1, i, i:], coarse.sum(axis=1), fine.sum(axis=1))
