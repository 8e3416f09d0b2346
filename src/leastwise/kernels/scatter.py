"""Cross-products for each of many groups, from rows in any order. Compiled only."""

from typing import Any

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.kernels.blocks import BLOCK_ROWS, clear_low_parts, fill_block, new_block, new_surveys
from leastwise.kernels.lanes import prefetch
from leastwise.kernels.twofloat import add_product, span

_AHEAD = 12  # rows; enough to hide the wait for a group's cells


def accumulate_groups(
    inputs: Any,
    length: int,
    steps: Ints,
    rescale: Floats,
    rows: int,
    size: int,
    codes: Array,
    first: int,
    cells: Floats,
) -> None:
    """Add each row to the cells of its group, if those are here: they start with group `first`.

    A group's cells hold the upper triangle of its cross-products, both parts of each together, and then the least and
    greatest value of the block's last few rows.
    """
    block = new_block(rows, length)
    surveys = new_surveys(rescale.shape[1])
    chosen = np.zeros(BLOCK_ROWS + 1, np.uint64)
    ranged = (cells.shape[1] - size * (size + 1)) // 2
    one = np.uint64(1)
    two = np.uint64(2)
    ahead = np.uint64(_AHEAD)
    base = np.int64(cells.ctypes.data)
    stride = cells.strides[0]
    for start in range(0, length, BLOCK_ROWS):
        count = min(BLOCK_ROWS, length - start)
        found = np.uint64(0)
        own = codes[start:]
        for i in span(0, count):
            chosen[found] = i
            found += np.uint64(np.uint64(own[i] - first) < np.uint64(len(cells)))
        if not found:
            continue
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        for k in span(0, found):  # type: ignore[arg-type]
            soon = base + (own[chosen[min(k + ahead, found - one)]] - first) * stride
            prefetch(soon)
            prefetch(soon + 64)
            i = chosen[k]
            at = np.uint64(0)
            group = np.uint64(own[i] - first)
            for a in span(0, size):
                high = block[0, a, i]
                low = block[1, a, i]
                for b in span(a, size):
                    cells[group, at], cells[group, at + one] = add_product(
                        cells[group, at], cells[group, at + one], high, low, block[0, b, i], block[1, b, i]
                    )
                    at += two
            for a in span(rows - ranged, rows):
                cells[group, at] = min(cells[group, at], block[0, a, i])
                cells[group, at + one] = max(cells[group, at + one], block[0, a, i])
                at += two
        if has_low:
            clear_low_parts(block)
