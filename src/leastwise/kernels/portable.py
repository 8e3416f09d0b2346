"""The steps that NumPy must do its own way. `native` has the compiled twin of each, with the same signature."""

from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Wide
from leastwise.kernels.twofloat import add, two_sum

_NEXT_GRID = 2.0**-19  # what a slice leaves of a block's row is at most this share of its norm
_SMALL = np.add.outer(range(4), range(4)) > 2  # the pairs of slices whose products may be rounded


def block_rows() -> int:
    """The table rows in a block: enough to hide the cost of a call to NumPy."""
    return 8192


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
    """Update an input's least and greatest value. Only the compiled twin keeps the checksum that follows them."""
    values = block[0, row, :count]
    surveys[0, which] = min(surveys[0, which], values.min())
    surveys[1, which] = max(surveys[1, which], values.max())


def add_cross_products(gram: Wide, block: Wide, count: int, has_low: bool, norms: Floats) -> None:
    """Add the products of the block's rows with each other to the upper triangle of `gram`.

    Each row is cut into three slices and a rest. A slice is on a grid 25 bits below its norm, so that a float64 matrix
    product of slices makes no error at all (the splitting of Ozaki, Ogita, Oishi and Rump, 2012).
    """
    size = gram.shape[1]
    rest = block[0, :size, :count]
    slices = np.empty((4, size, count))
    # Adding this and taking it away again rounds to the grid.
    anchor = np.ldexp(1.5, np.frexp(np.sqrt(np.vecdot(rest, rest)))[1] + 52 - 25)[:, None]
    for part in slices[:3]:
        np.add(rest, anchor, out=part)
        part -= anchor
        rest = np.subtract(rest, part, out=slices[3])
        anchor = anchor * _NEXT_GRID
    if has_low:
        rest += block[1, :size, :count]
    stacked = slices.reshape(4 * size, count)
    products = (stacked @ stacked.T).reshape(4, size, 4, size).swapaxes(1, 2)
    second = products[0, 1] + products[1, 0]
    third = products[0, 2] + products[1, 1] + products[2, 0]
    total = add(*two_sum(products[0, 0], second), *two_sum(third, products[_SMALL].sum(axis=0)))
    gram[0], gram[1] = add(gram[0], gram[1], *total)
