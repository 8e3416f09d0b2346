"""The twins under NumPy of the kernels in `inversions`, for when the compiler is switched off."""

from collections.abc import Iterator

import numpy as np

from leastwise.base.arrays import Array, Ints


def _merges(values: Array) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """For each round of a merge sort, the values of the left runs and of the right runs.

    With them come, for each right value, where the greater values of its left run start, and how many they are.
    """
    ordered = values.astype(np.int64)
    places = np.arange(len(values))
    width = 1
    while width < len(values):
        pair = places // (2 * width)
        is_left = places // width % 2 == 0
        offsets = pair * (len(values) + 1)  # so that one search, and one sort, serve every pair of runs
        keys = ordered + offsets
        starts = np.searchsorted(keys[is_left], keys[~is_left], side="right")
        yield ordered[is_left], ordered[~is_left], starts, (pair[~is_left] + 1) * width - starts
        ordered = np.sort(keys) - offsets
        width *= 2


def count_inversions(values: Array) -> int:
    return sum(int(counts.sum()) for *_, counts in _merges(values))


def list_inversions(values: Array, wanted: Ints, pairs: Array) -> None:
    before = 0
    for left, right, starts, counts in _merges(values):
        ends = before + np.cumsum(counts)
        here = slice(*np.searchsorted(wanted, [before, ends[-1]]))
        owners = np.searchsorted(ends, wanted[here], side="right")
        pairs[0, here] = left[starts[owners] + wanted[here] - (ends - counts)[owners]]
        pairs[1, here] = right[owners]
        before = ends[-1]
