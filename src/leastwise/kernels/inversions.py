"""Counting and listing the pairs of values that are out of order. Compiled only; `merging` has their twins."""

import numpy as np

from leastwise.base.arrays import Array, Ints

_BITS = 4
_WIDTH = 16


def count_inversions(values: Array) -> int:
    """How many pairs are out of order, among values from 0 to their number.

    For each digit, a table counts the earlier values that exceed it there.
    """
    length = len(values)
    count = 0
    shift = 0
    above = np.zeros((_WIDTH, _WIDTH), np.int32)
    for larger in range(_WIDTH):
        for other in range(larger):
            above[larger, other] = 1
    while length >> shift:
        greater = np.zeros(((length >> (shift + _BITS)) + 1, _WIDTH), np.int32)
        for value in values:
            row = np.uint32(value >> (shift + _BITS))
            digit = np.uint32(value >> shift & (_WIDTH - 1))
            count += greater[row, digit]
            for other in range(_WIDTH):
                greater[row, other] += above[digit, other]
        shift += _BITS
    return count


def list_inversions(values: Array, wanted: Ints, pairs: Array) -> None:
    """Put into `pairs` the out-of-order pairs whose numbers are in `wanted`, which is sorted.

    They are numbered as a merge sort meets them.
    """
    source = values.copy()
    target = np.empty_like(values)
    length = len(values)
    count = 0
    found = 0
    width = 1
    upcoming = wanted[0] if len(wanted) else 1 << 62
    while width < length:
        for start in range(0, length, 2 * width):
            middle = min(start + width, length)
            stop = min(start + 2 * width, length)
            left = start
            right = middle
            while left < middle and right < stop:
                first = source[np.uint32(left)]
                second = source[np.uint32(right)]
                target[np.uint32(left + right - middle)] = min(first, second)
                # A count and not a branch, which would be mispredicted half the time.
                from_right = int(second < first)
                after = count + from_right * (middle - left)
                while upcoming < after:
                    pairs[0, found] = source[left + upcoming - count]
                    pairs[1, found] = second
                    found += 1
                    upcoming = wanted[found] if found < len(wanted) else 1 << 62
                count = after
                left = left + 1 - from_right
                right = right + from_right
            for rest in range(left, middle):
                target[rest + right - middle] = source[rest]
            for rest in range(right, stop):
                target[rest] = source[rest]
        source, target = target, source
        width *= 2
