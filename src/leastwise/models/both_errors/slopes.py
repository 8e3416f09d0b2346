"""Order statistics of the slopes between all pairs of points, in expected O(n log n) time and O(n) memory.

Sorted by y - t*x, two points change places as t passes their slope. So the slopes below t are the inversions of that
order, and those between two values can be counted, sampled or listed (Dillencourt, Mount and Netanyahu, 1992).
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.kernels.routes import count_inversions, list_inversions, worth_compiling
from leastwise.models.both_errors.decimals import Decimals

ALWAYS_LISTED = 350  # points; up to here, listing every pair is the quickest way
_MOST_LISTED = 1200  # and up to here, it is quicker than loading compiled code
_PIECE = 1 << 11
_SPARE = 30_000  # so many more pairs are quicker to list than to narrow down


class Cut(NamedTuple):
    """`below` slopes are less than the value, and `through` are at most it. `classes` ranks the points by y - t*x."""

    value: Fraction | None
    below: int
    through: int
    classes: Array


def tied_pairs(starts: Mask) -> int:
    """Among values in order, given where each new one starts."""
    if starts.all():
        return 0
    sizes = run_lengths(starts)
    return int(np.sum(sizes * (sizes - 1) // 2))


def run_lengths(starts: Mask) -> Ints:
    return np.diff(np.flatnonzero(starts), append=len(starts))


def changes(values: Array) -> Mask:
    return np.append(True, values[1:] != values[:-1])


class Slopes:
    """Pairs with the same x have no slope: they are `vertical`, or `identical`. The others are `count` in number."""

    def __init__(self, points: Decimals) -> None:
        x, y = points.wide[0]
        order = np.argsort(x)
        self.points = points.only(order if changes(x[order]).all() else np.lexsort((y, x)))
        self.x, self.y = self.points.wide[0]
        self.new_x = changes(self.x)
        self.n = len(x)
        self.identical = tied_pairs(self.new_x | changes(self.y))
        self.vertical = tied_pairs(self.new_x) - self.identical
        self.count = self.n * (self.n - 1) // 2 - self.vertical - self.identical
        self._columns: Array = np.cumsum(self.new_x, dtype=np.int32)
        self._sizes = np.abs(self.points.wide[0]).max(axis=1).tolist()
        self._records = self.points.wide.reshape(4, -1).T.copy()  # one fetch from memory for each point
        self._is_listed = self.n <= ALWAYS_LISTED or (self.n <= _MOST_LISTED and not worth_compiling(0, self.count))
        self._random = np.random.default_rng(0)

    @cached_property
    def _all_pairs(self) -> Array:
        columns = self._columns
        return np.array(np.nonzero(columns[:, None] < columns))

    def _values(self, pairs: Array) -> Floats:
        out = np.empty(pairs.shape[1])
        for start in range(0, len(out), _PIECE):
            first, second = pairs[:, start : start + _PIECE]
            steps = self._records.take(second, axis=0)
            steps -= self._records.take(first, axis=0)
            out[start : start + _PIECE] = (steps[:, 1] + steps[:, 3]) / (steps[:, 0] + steps[:, 2])
        return out

    def _exact(self, pair: Array) -> Fraction:
        (x1, x2), (y1, y2) = self.points.exact(pair).tolist()
        return Fraction(y2 - y1, x2 - x1)

    def cut(self, value: Fraction) -> Cut:
        classes, starts = self._classes(value)
        if self._is_listed:
            below = int(np.count_nonzero(classes[self._all_pairs[0]] > classes[self._all_pairs[1]]))
        else:
            below = count_inversions(classes)
        return Cut(value, below, below + tied_pairs(starts) - self.identical, classes)

    def _classes(self, value: Fraction) -> tuple[Array, Mask]:
        """In floats where they leave no doubt, and in integers where they do."""
        top = value.numerator
        bottom = value.denominator
        sizes = self._sizes
        if self.points.exponents is None and abs(top) * sizes[0] + bottom * sizes[1] < 2.0**62:
            keys = bottom * self.points.digits[1] - top * self.points.digits[0]
            order = np.argsort(keys)
            starts = changes(keys[order])
        else:
            keys = self.y - float(value) * self.x
            order = np.argsort(keys)
            starts = np.append(True, np.diff(keys[order]) > 2e-15 * (sizes[1] + abs(float(value)) * sizes[0]))
            doubtful = np.flatnonzero(~starts | np.append(~starts[1:], False))
            if len(doubtful):
                x, y = self.points.exact(order[doubtful])
                exact = bottom * y - top * x
                ranked = np.argsort(exact, kind="stable")
                order[doubtful] = order[doubtful][ranked]
                starts[doubtful] = changes(exact[ranked])
        classes = np.empty(self.n, np.int32)
        classes[order] = np.cumsum(starts)
        return classes, starts

    def select(self, ranks: Sequence[int]) -> dict[int, Fraction]:
        """The slopes with these ranks, counted from 0."""
        ranks = sorted(set(ranks))
        if self._is_listed:
            return self._pick(self._all_pairs, ranks, 0)
        columns = self._columns
        return self._select(ranks, Cut(None, 0, 0, columns), Cut(None, self.count, self.count, -columns))

    def _pick(self, pairs: Array, ranks: Sequence[int], offset: int) -> dict[int, Fraction]:
        if not ranks:
            return {}
        values = self._values(pairs)
        places = np.array(ranks) - offset
        chosen = np.partition(values, places)[places] if len(places) == 1 else np.sort(values)[places]
        return {rank: self._exact(pairs[:, np.argmax(values == v)]) for rank, v in zip(ranks, chosen, strict=True)}

    @cached_property
    def _falling(self) -> Ints:
        """Each point's place when x falls, and points with one x keep their order."""
        starts = np.flatnonzero(self.new_x)
        stops = np.append(starts[1:], self.n)
        return np.arange(self.n) + (self.n - stops - starts)[self._columns - 1]

    def _in_order(self, cut: Cut, ties: Ints) -> Array:
        if cut.classes.min() == 1 and cut.classes.max() == self.n:
            order = np.empty(self.n, np.int32)
            order[cut.classes - 1] = np.arange(self.n)
            return order
        return np.argsort(cut.classes.astype(np.int64) * self.n + ties).astype(np.int32)

    def _between(self, low: Cut, high: Cut, wanted: Ints) -> Array:
        """Some of the pairs whose slopes lie strictly between two values."""
        # Just above a value, points that tied at it are in falling order of x; just below, in rising order.
        index = np.arange(self.n)
        start = self._in_order(low, self._falling)
        end = self._in_order(high, index)
        place = np.empty(self.n, np.int32)
        place[end] = index
        return end.take(list_inversions(place.take(start), wanted))

    def _select(self, ranks: list[int], low: Cut, high: Cut) -> dict[int, Fraction]:
        """A sample of the slopes between two cuts shows where to cut next."""
        count = high.below - low.through
        draws = 2 * self.n
        if not ranks or count <= draws + _SPARE:
            return self._pick(self._between(low, high, np.arange(count)), ranks, low.through) if ranks else {}
        if low.value and high.value and float(low.value) == float(high.value):
            return dict.fromkeys(ranks, low.value)
        pairs = self._between(low, high, np.sort(self._random.integers(0, count, draws)))
        values = self._values(pairs)
        margin = 1.25 * sqrt(draws)
        places = (np.array(ranks) - low.through) * (draws / count)
        ordered = np.sort(values)
        # Ranks whose brackets would overlap share one.
        groups = np.split(np.arange(len(ranks)), np.flatnonzero(np.diff(places) > 2 * margin) + 1)
        brackets = [[int(p) for p in (places[g[0]] - margin, places[g[-1]] + margin) if 0 <= p < draws] for g in groups]
        pivots = [
            [self._exact(pairs[:, np.argmax(values == ordered[p])]) for p in two or [draws // 2]] for two in brackets
        ]
        del pairs, values, ordered
        found: dict[int, Fraction] = {}
        for group, two in zip(groups, pivots, strict=True):
            found |= self._split([ranks[index] for index in group], low, high, sorted(set(two)))
        return found

    def _split(self, ranks: list[int], low: Cut, high: Cut, pivots: list[Fraction]) -> dict[int, Fraction]:
        if not (ranks and pivots):
            return self._select(ranks, low, high)
        cut = self.cut(pivots[0])
        found = {rank: pivots[0] for rank in ranks if cut.below <= rank < cut.through}
        found |= self._select([rank for rank in ranks if rank < cut.below], low, cut)
        return found | self._split([rank for rank in ranks if rank >= cut.through], cut, high, pivots[1:])
