"""Products of two-float matrices, for a batch at once. A batch has a leading axis for its members."""

import numpy as np

from leastwise.base.arrays import Wide
from leastwise.kernels.routes import product


def transposed(matrices: Wide) -> Wide:
    """The transpose of one matrix, or of each in a batch."""
    return matrices.swapaxes(-1, -2)


def left_product(matrix: Wide, batch: Wide) -> Wide:
    """`matrix @ member` for each member. Zeros in `matrix` cost nothing."""
    count, _, inner, width = batch.shape
    if count == 1:  # which spares a small fit the rearranging
        return product(matrix, batch[0])[None]
    flat = product(matrix, batch.transpose(1, 2, 0, 3).reshape(2, inner, count * width))
    return flat.reshape(2, -1, count, width).transpose(2, 0, 1, 3)


def right_product(batch: Wide, matrix: Wide) -> Wide:
    """`member @ matrix` for each member. Zeros in `matrix` cost nothing."""
    return transposed(left_product(transposed(matrix), transposed(batch)))


def combined_grams(matrix: Wide, grams: Wide) -> Wide:
    """For each member of `grams`, the cross-products of the combinations of its columns that `matrix` makes."""
    return np.ascontiguousarray(left_product(matrix, transposed(left_product(matrix, grams))))
