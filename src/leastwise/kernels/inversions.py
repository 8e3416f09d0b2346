"""Counting and listing the pairs of values that are out of order. Compiled only; `merging` has their twins."""

import numpy as np

from leastwise.base.arrays import Array, Ints

_BITS, _WIDTH = 4, 16


def count_inversions(values: Array) -> int:
    """For values from 0 to their number. For each digit, a table counts the earlier values that exceed it there."""
    length, count, shift = len(values), 0, 0
    above = np.zeros((_WIDTH, _WIDTH), np.int32)
    for larger in range(_WIDTH):
        for other in range(larger):
            above[larger, other] = 1
    while length >> shift:
        greater = np.zeros(((length >> (shift + _BITS)) + 1, _WIDTH), np.int32)
        for value in values:
            row, digit = np.uint32(value >> (shift + _BITS)), np.uint32(value >> shift & (_WIDTH - 1))
            count += greater[row, digit]
            for other in range(_WIDTH):
                greater[row, other] += above[digit, other]
        shift += _BITS
    return count


def list_inversions(values: Array, wanted: Ints, pairs: Array) -> None:
    """By merge sort, which numbers them. Those whose numbers are in `wanted`, which is sorted, go into `pairs`."""
    source, target = values.copy(), np.empty_like(values)
    length, count, found, width = len(values), 0, 0, 1
    upcoming = wanted[0] if len(wanted) else 1 << 62
    while width < length:
        for start in range(0, length, 2 * width):
            middle, stop = min(start + width, length), min(start + 2 * width, length)
            left, right = start, middle
            while left < middle and right < stop:
                first, second = source[np.uint32(left)], source[np.uint32(right)]
                target[np.uint32(left + right - middle)] = min(first, second)
                is_inverted = second < first
                after = count + is_inverted * (middle - left)
                while upcoming < after:
                    pairs[0, found], pairs[1, found] = source[left + upcoming - count], second
                    found += 1
                    upcoming = wanted[found] if found < len(wanted) else 1 << 62
                count, left, right = after, left + 1 - is_inverted, right + is_inverted
            for rest in range(left, middle):
                target[rest + right - middle] = source[rest]
            for rest in range(right, stop):
                target[rest] = source[rest]
        source, target, width = target, source, 2 * width
