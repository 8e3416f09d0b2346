"""Passes over the rows, a block at a time, written once to run under NumPy or compiled.

A block holds a few hundred table rows, transposed: each of its rows is one column of the design. A list of steps,
each `(operation, target row, a, b)`, says how to fill it from the inputs.
"""

from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Ints, Wide
from leastwise.kernels.matrices import multiply_into
from leastwise.kernels.portable import add_cross_products, block_rows, load_input, survey_row
from leastwise.kernels.twofloat import add, multiply, span

LOAD = 0  # input a, scaled and shifted
INDICATE = 1  # whether row a equals the number b
MULTIPLY = 2  # row a times row b

BLOCK_ROWS = 512  # in compiled code
PADDING = 16  # the widest vector; it also keeps the block's rows from competing for the same cache sets


def new_block(rows: int, length: int) -> Wide:
    """Zeros for so many block rows, aligned for vector instructions."""
    width = (min(length, block_rows()) // PADDING + 1) * PADDING
    size = 2 * (rows + 1) * width  # the spare row completes the last pair of rows
    memory = np.zeros(size + 8)
    start = 8 - np.int64(memory.ctypes.data) % 64 // 8  # so that no vector straddles two cache lines
    return memory[start : start + size].reshape((2, rows + 1, width))


def fill_block(block: Wide, inputs: Any, start: int, count: int, steps: Ints, rescale: Floats, surveys: Floats) -> bool:
    """Run the steps on `count` table rows. Row 0 is the constant. True if any value needs its low part."""
    has_low = False
    for i in span(0, count):
        block[0, 0, i] = 1.0
    for step in range(len(steps)):
        operation = steps[step, 0]
        row = steps[step, 1]
        a = steps[step, 2]
        b = steps[step, 3]
        inexact = 0
        if operation == LOAD:
            wide = load_input(inputs, a, start, count, block, row)
            survey_row(block, row, count, surveys, a)
            scale = rescale[0, a]
            shift = rescale[1, a]
            if wide or shift != 0.0:
                for i in span(0, count):
                    block[0, row, i], low = add(block[0, row, i] * scale, block[1, row, i] * scale, -shift, 0.0)
                    block[1, row, i] = low
                    inexact += count_nonzero(low)
            elif scale != 1.0:
                for i in span(0, count):
                    block[0, row, i] *= scale
        elif operation == INDICATE:
            for i in span(0, count):
                block[0, row, i] = block[0, a, i] == b
        else:
            for i in span(0, count):
                block[0, row, i], low = multiply(block[0, a, i], block[1, a, i], block[0, b, i], block[1, b, i])
                block[1, row, i] = low
                inexact += count_nonzero(low)
        has_low |= inexact > 0
    return has_low


def count_nonzero(values: Any) -> Any:
    return np.count_nonzero(values)


def clear_low_parts(block: Wide) -> None:
    for row in range(block.shape[1]):
        for i in span(0, block.shape[2]):
            block[1, row, i] = 0.0


def new_surveys(count: int) -> Floats:
    """Room for what a pass notes of each input: a row each for its least value, its greatest, and a checksum."""
    surveys = np.zeros((3, count))
    for which in range(count):
        surveys[0, which] = np.inf
        surveys[1, which] = -np.inf
    return surveys


def accumulate(
    inputs: Any, length: int, steps: Ints, rescale: Floats, rows: int, size: int, transform: Wide
) -> tuple[Wide, Floats]:
    """The cross-products of the first `size` block rows, or of their combinations if `transform` has any rows."""
    combined = transform.shape[1]
    size = combined or size
    block = new_block(rows, length)
    image = new_block(combined, length)
    gram = np.zeros((2, size, size))
    norms = np.zeros((size + 1,))
    surveys = new_surveys(rescale.shape[1])
    for start in range(0, length, block_rows()):
        count = min(block_rows(), length - start)
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        multiply_into(image, transform, block, count)
        add_cross_products(gram, image if combined else block, count, has_low or combined > 0, norms)
        if has_low:
            clear_low_parts(block)
    for row in range(size):
        for i in span(0, row):
            gram[0, row, i] = gram[0, i, row]
            gram[1, row, i] = gram[1, i, row]
    return gram, surveys


def project(inputs: Any, length: int, steps: Ints, rescale: Floats, rows: int, transform: Wide) -> Floats:
    """Combinations of the block rows, formed in two floats and then rounded: one row for each row of `transform`."""
    combined = transform.shape[1]
    block = new_block(rows, length)
    image = new_block(combined, length)
    out = np.empty((combined, length))
    surveys = new_surveys(rescale.shape[1])
    for start in range(0, length, block_rows()):
        count = min(block_rows(), length - start)
        has_low = fill_block(block, inputs, start, count, steps, rescale, surveys)
        multiply_into(image, transform, block, count)
        for row in range(combined):
            target = out[row, start:]
            for i in span(0, count):
                target[i] = image[0, row, i]
        if has_low:
            clear_low_parts(block)
    return out
