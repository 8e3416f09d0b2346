"""A projection of rows that each belong to a group, to run under NumPy or compiled."""

from typing import Any

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Wide
from leastwise.kernels.blocks import clear_low_parts, fill_block, new_block, new_surveys
from leastwise.kernels.portable import block_rows
from leastwise.kernels.twofloat import add_product, span


def project_groups(
    inputs: Any, length: int, steps: Ints, rescale: Floats, rows: int, codes: Array, transforms: Wide
) -> Floats:
    """As `blocks.project`, with a transform for each group."""
    block = new_block(rows, length)
    surveys = new_surveys(rescale.shape[1])
    out = np.empty((transforms.shape[2], length))
    for start in range(0, length, block_rows()):
        count = min(block_rows(), length - start)
        own = codes[start:]
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        for i in span(0, count):
            for row in range(len(out)):
                total = 0.0
                low = 0.0
                for j in range(transforms.shape[3]):
                    factor = transforms[own[i], 0, row, j]
                    rest = transforms[own[i], 1, row, j]
                    total, low = add_product(total, low, factor, rest, block[0, j, i], block[1, j, i])
                out[row, start:][i] = total
        if has_low:
            clear_low_parts(block)
    return out
