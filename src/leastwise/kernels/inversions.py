"""Counting and listing the pairs that a permutation has out of order, by merge sort. It is only ever run compiled."""

import numpy as np

from leastwise.base.arrays import Array, Ints


def find_inversions(values: Array, wanted: Ints, pairs: Array) -> int:
    """Gives how many there are. Those whose numbers are in `wanted`, which is sorted, are written to `pairs`."""
    source, target = values.copy(), np.empty_like(values)
    length, count, found, width = len(values), 0, 0, 1
    while width < length:
        for start in range(0, length, 2 * width):
            middle, stop = min(start + width, length), min(start + 2 * width, length)
            left, right = start, middle
            while left < middle and right < stop:
                is_inverted = source[right] < source[left]
                target[left + right - middle] = min(source[left], source[right])
                after = count + is_inverted * (middle - left)
                while found < len(wanted) and wanted[found] < after:
                    pairs[0, found], pairs[1, found] = source[left + wanted[found] - count], source[right]
                    found += 1
                count, left, right = after, left + 1 - is_inverted, right + is_inverted
            for rest in range(left, middle):
                target[rest + right - middle] = source[rest]
            for rest in range(right, stop):
                target[rest] = source[rest]
        source, target, width = target, source, 2 * width
    return count
