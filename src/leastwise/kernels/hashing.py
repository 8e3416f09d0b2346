"""Numbering values as they come, with an open-addressed table. Compiled only."""

import numpy as np

from leastwise.base.arrays import Array, Ints
from leastwise.kernels.lanes import prefetch

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing (Knuth, The Art of Computer Programming, 6.4)
_AHEAD = 16


def number_values(values: Array, codes: Array, firsts: Ints, bits: int) -> int:
    """The number of distinct 64-bit values, or -1 if they fill half the table.

    `codes` gets each value's index among them, and `firsts` the first row of each.
    """
    table = np.zeros((1 << bits, 2), np.uint64)
    count = 0
    shift = np.uint64(64 - bits)
    mask = np.uint64((1 << bits) - 1)
    base = np.int64(table.ctypes.data)
    for row in range(len(values)):
        prefetch(base + 16 * np.int64(values[min(row + _AHEAD, len(values) - 1)] * _GOLDEN >> shift))
        slot = values[row] * _GOLDEN >> shift
        while table[slot, 1] and table[slot, 0] != values[row]:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot, 1]:
            if 2 * count >= len(table):
                return -1
            firsts[count] = row
            count = count + 1
            table[slot, 0] = values[row]
            table[slot, 1] = count
        codes[row] = table[slot, 1] - np.uint64(1)
    return count
