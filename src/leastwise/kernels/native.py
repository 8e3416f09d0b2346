"""Compiled twins of the steps in `portable`, on vector instructions."""

from math import sqrt
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Wide
from leastwise.kernels import lanes
from leastwise.kernels.blocks import BLOCK_ROWS
from leastwise.kernels.lanes import DOUBLE_WIDTH, WIDTH, broadcast, fma, load, opaque, read, total
from leastwise.kernels.portable import split_integer
from leastwise.kernels.twofloat import add

# Block rows that stay in the second-level cache while all the others stream past them.
_PANEL = 32

# Inputs arrive as rows of (address, stride, kind), so that one compiled function reads every layout in place.
KINDS = frozendict({np.dtype(np.float64): 0, np.dtype(np.float32): 1, np.dtype(np.int32): 2, np.dtype(np.int64): 3})


def block_rows() -> int:
    return BLOCK_ROWS


def two_product(a: Any, b: Any) -> Any:
    product = a * b
    return product, fma(a, b, -product)


def span(start: int, stop: int) -> Any:
    return range(np.uint64(start), np.uint64(stop))  # unsigned indices cannot wrap around, so loops vectorise


def count_nonzero(values: Any) -> Any:
    return values != 0.0


def load_input(inputs: Any, which: int, start: int, count: int, block: Wide, row: int) -> bool:
    stride = inputs[which, 1]
    kind = inputs[which, 2]
    address = inputs[which, 0] + start * stride
    if kind == 0 and stride == 8:
        for i in range(count):
            block[0, row, i] = read(address, i, np.float64)
    elif kind == 0:
        for i in range(count):
            block[0, row, i] = read(address + i * stride, 0, np.float64)
    elif kind == 1:
        for i in range(count):
            block[0, row, i] = read(address + i * stride, 0, np.float32)
    elif kind == 2:
        for i in range(count):
            block[0, row, i] = read(address + i * stride, 0, np.int32)
    else:
        for i in range(count):
            block[0, row, i], block[1, row, i] = split_integer(read(address + i * stride, 0, np.int64))
    return kind == 3


def survey_row(block: Wide, row: int, count: int, surveys: Floats, which: int) -> None:
    pad(block, 0, row, count, block[0, row, 0])
    low = lanes.broadcast_double(surveys[0, which])
    high = lanes.broadcast_double(surveys[1, which])
    running = checksum = lanes.broadcast_double(0.0)
    at = 0
    while at < count:
        values = lanes.load_double(block, 0, row, at)
        low = lanes.lesser(values, low)
        high = lanes.greater(values, high)
        running = running + values
        checksum = checksum + running
        at = opaque(at + DOUBLE_WIDTH)
    surveys[0, which] = lanes.least(low)
    surveys[1, which] = lanes.greatest(high)
    surveys[2, which] += surveys[2, which] / 1024 + total(fma(checksum, running, checksum))


def pad(block: Wide, part: int, row: int, count: int, value: float) -> None:
    """Fill up a row's last vector."""
    while count % DOUBLE_WIDTH:
        block[part, row, count] = value
        count = opaque(count + 1)


def step(a: Any, b: Any, running: Any, errors: Any) -> Any:
    """Add `a * b` to a running sum that is too large for it to cancel, and keep the rounding error."""
    after = fma(a, b, running)
    return after, errors + fma(a, b, running - after)


def add_pair(gram: Wide, i: int, j: int, coarse: float, fine: float) -> None:
    if j < gram.shape[1] and i <= j:
        gram[0, i, j], gram[1, i, j] = add(gram[0, i, j], gram[1, i, j], coarse, fine)


def add_tile(gram: Wide, block: Wide, count: int, has_low: bool, norms: Floats, i: int, j: int) -> None:
    """The products of rows i and i + 1 with rows j and j + 1.

    Each sum starts at four times the product of the norms. By Cauchy-Schwarz it then stays within a factor of two
    of its start, so that the difference of successive sums is exact (Sterbenz's lemma).
    """
    c00 = broadcast(4.0 * norms[i] * norms[j])
    c01 = broadcast(4.0 * norms[i] * norms[j + 1])
    c10 = broadcast(4.0 * norms[i + 1] * norms[j])
    c11 = broadcast(4.0 * norms[i + 1] * norms[j + 1])
    s00 = c00
    s01 = c01
    s10 = c10
    s11 = c11
    e00 = e01 = e10 = e11 = broadcast(0.0)
    at = 0 if has_low else count
    while at < count:
        a0, a1, b0, b1 = load_tile(block, 0, i, j, at)
        x0, x1, y0, y1 = load_tile(block, 1, i, j, at)
        e00 = e00 + fma(a0, y0, x0 * b0)
        e01 = e01 + fma(a0, y1, x0 * b1)
        e10 = e10 + fma(a1, y0, x1 * b0)
        e11 = e11 + fma(a1, y1, x1 * b1)
        at = opaque(at + WIDTH)
    at = 0
    while at < count:
        for _ in range(2):  # two steps a turn spare the copies between registers
            a0, a1, b0, b1 = load_tile(block, 0, i, j, at)
            s00, e00 = step(a0, b0, s00, e00)
            s01, e01 = step(a0, b1, s01, e01)
            s10, e10 = step(a1, b0, s10, e10)
            s11, e11 = step(a1, b1, s11, e11)
            at += WIDTH
        at = opaque(at)
    add_pair(gram, i, j, total(s00 - c00), total(e00))
    add_pair(gram, i, j + 1, total(s01 - c01), total(e01))
    add_pair(gram, i + 1, j, total(s10 - c10), total(e10))
    add_pair(gram, i + 1, j + 1, total(s11 - c11), total(e11))


def load_tile(block: Wide, part: int, i: int, j: int, at: int) -> Any:
    """A vector from each of rows i, i + 1, j and j + 1."""
    return (
        load(block, part, i, at),
        load(block, part, i + 1, at),
        load(block, part, j, at),
        load(block, part, j + 1, at),
    )


def add_cross_products(gram: Wide, block: Wide, count: int, has_low: bool, norms: Floats) -> None:
    size = gram.shape[1]
    for row in range(size):
        pad(block, 0, row, count, 0.0)
        pad(block, 1, row, count, 0.0)
        squares = lanes.broadcast_double(0.0)
        at = 0
        while at < count:
            values = lanes.load_double(block, 0, row, at)
            squares = fma(values, values, squares)
            at = opaque(at + DOUBLE_WIDTH)
        norms[row] = sqrt(total(squares))
    for panel in range(0, size, _PANEL):
        for j in range(panel, size, 2):
            for i in range(panel, min(panel + _PANEL, j + 1), 2):
                add_tile(gram, block, count, has_low, norms, i, j)
