"""Two-float matrix arithmetic, written once to run under NumPy or compiled."""

import numpy as np

from leastwise.base.arrays import Floats, Wide
from leastwise.kernels.twofloat import add_product, divide, span

# Bounds on the error of a cross-product, relative to the two columns' norms: for values that vary, and for a value
# that repeats, so that its roundings all go one way. About 1e-30 is typical.
MOMENT_ERROR = 2.0**-96
WORST_MOMENT_ERROR = 2.0**-89


def add_row(out: Wide, target: int, factor: float, low: float, rows: Wide, source: int, start: int, stop: int) -> None:
    """Add a multiple of one row to another, between two columns."""
    for i in span(start, stop):
        out[0, target, i], out[1, target, i] = add_product(
            out[0, target, i], out[1, target, i], factor, low, rows[0, source, i], rows[1, source, i]
        )


def multiply_into(out: Wide, left: Wide, right: Wide, width: int) -> None:
    """Set the first `width` columns of `out` to those of `left @ right`. Zeros in `left` cost nothing."""
    for row in range(left.shape[1]):
        for i in span(0, width):
            out[0, row, i] = 0.0
            out[1, row, i] = 0.0
        for inner in range(left.shape[2]):
            if left[0, row, inner] != 0.0:
                add_row(out, row, left[0, row, inner], left[1, row, inner], right, inner, 0, width)


def orthogonalise(grams: Wide, sizes: Floats, noises: Floats) -> tuple[Wide, Wide, Floats]:
    """Take from each column what the earlier ones explain, given their cross-products: an LDL' factorisation.

    Every argument and result has a leading batch axis, and `grams` is used up. `sizes` bounds each column's norm and
    `noises` the norm of its rounding errors. A remainder that rounding could have caused is set to zero.

    Returns `combinations`, whose row j makes remainder j from the columns; `parts`, whose row j makes column j from
    the remainders; and four figures for each remainder: its squared norm, its size, its noise, and the error of its
    squared norm as a fraction of it (0 where it is surely noise).
    """
    batch, count = sizes.shape
    combinations = np.zeros((batch, 2, count, count))
    parts = np.zeros((batch, 2, count, count))
    figures = np.zeros((batch, 4, count))
    for member in range(batch):
        gram = grams[member]
        combination = combinations[member]
        part = parts[member]
        for j in range(count):
            combination[0, j, j] = part[0, j, j] = 1.0
            size = noise = 0.0
            for m in range(j + 1):
                size += abs(combination[0, j, m]) * sizes[member, m]
                noise += abs(combination[0, j, m]) * noises[member, m]
            square = gram[0, j, j]
            error = MOMENT_ERROR * size * size
            figures[member, 1, j] = size
            figures[member, 2, j] = noise
            if error > 0.0 and square + error > noise * noise:
                figures[member, 3, j] = error / max(square, error)
            if square <= max(WORST_MOMENT_ERROR * size * size, noise * noise):
                continue
            figures[member, 0, j] = square
            for later in range(j + 1, count):
                if gram[0, j, later] != 0.0:
                    share, low = divide(gram[0, j, later], gram[1, j, later], square, gram[1, j, j])
                    part[0, later, j] = share
                    part[1, later, j] = low
                    add_row(gram, later, -share, -low, gram, j, later, count)
                    add_row(combination, later, -share, -low, combination, j, 0, j + 1)
    return combinations, parts, figures
