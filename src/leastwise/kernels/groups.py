"""Passes over rows that each belong to a group."""

from typing import Any

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Wide
from leastwise.kernels.blocks import BLOCK_ROWS, clear_low_parts, fill_block, new_block, new_surveys
from leastwise.kernels.twofloat import add_product, span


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
    """Add each row to the cells of its group, if those are here: they start with group `first`. Compiled only.

    A group's cells hold the upper triangle of its cross-products, both parts of each together, and then the least and
    greatest value of the block's last few rows.
    """
    block, surveys = new_block(rows, length), new_surveys(rescale.shape[1])
    chosen, ranged = np.zeros(BLOCK_ROWS + 1, np.uint64), (cells.shape[1] - size * (size + 1)) // 2
    one, two = np.uint64(1), np.uint64(2)
    for start in range(0, length, BLOCK_ROWS):
        count, found = min(BLOCK_ROWS, length - start), np.uint64(0)
        own = codes[start:]
        for i in span(0, count):
            chosen[found] = i
            found += np.uint64(np.uint64(own[i] - first) < np.uint64(len(cells)))
        if not found:
            continue
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        for k in span(0, found):  # type: ignore[arg-type]
            i, at = chosen[k], np.uint64(0)
            group = np.uint64(own[i] - first)
            for a in span(0, size):
                high, low = block[0, a, i], block[1, a, i]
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


def project_groups(
    inputs: Any, length: int, steps: Ints, rescale: Floats, rows: int, codes: Array, transforms: Wide
) -> Floats:
    """As `blocks.project`, with a transform for each group."""
    block, surveys = new_block(rows, length), new_surveys(rescale.shape[1])
    out = np.empty((transforms.shape[2], length))
    for start in range(0, length, BLOCK_ROWS):
        count, own = min(BLOCK_ROWS, length - start), codes[start:]
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        for i in span(0, count):
            for row in range(len(out)):
                total, low = 0.0, 0.0
                for j in range(transforms.shape[3]):
                    factor, rest = transforms[own[i], 0, row, j], transforms[own[i], 1, row, j]
                    total, low = add_product(total, low, factor, rest, block[0, j, i], block[1, j, i])
                out[row, start:][i] = total
        if has_low:
            clear_low_parts(block)
    return out
