"""The moments of many groups, in one basis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Inputs, Ints, Wide
from leastwise.frame.model_frame import ModelFrame
from leastwise.kernels import routes
from leastwise.kernels.blocks import LOAD
from leastwise.kernels.routes import Recipe
from leastwise.kernels.threads import over_parts, thread_count
from leastwise.kernels.twofloat import add
from leastwise.solve.basis import Basis
from leastwise.solve.conversion import Conversion
from leastwise.solve.moments import Moments
from leastwise.tables.joining import mixed_kinds
from leastwise.tables.keys import Keys, keys_in

_SLICE_ROWS = 1 << 21
_WORTH_SORTING = 20_000  # products in an average group


def _blank(count: int, size: int, inputs: int) -> Floats:
    """Cells with no rows in them, each group's starting on a line of the cache."""
    width = size * (size + 1) + 2 * inputs
    memory = np.empty(count * width + 8)
    cells = memory[8 - memory.ctypes.data % 64 // 8 :][: count * width].reshape(count, width)
    cells[:] = [0.0] * (size * (size + 1)) + [np.inf, -np.inf] * inputs
    return cells


@lru_cache(maxsize=4)
def _places(size: int) -> Ints:
    """For the high and the low part of each cross-product, the cell that holds it."""
    upper = np.zeros((size, size), np.int64)
    upper[np.triu_indices(size)] = np.arange(0, size * (size + 1), 2)
    high = np.maximum(upper, upper.T)
    return np.array([high, high + 1])


def _packed(grams: Wide, ranges: Floats) -> Floats:
    """The cells that hold these cross-products and ranges."""
    rows, columns = np.triu_indices(grams.shape[2])
    return np.concatenate([grams[:, :, rows, columns], ranges], axis=2).swapaxes(1, 2).reshape(len(grams), -1)


@dataclass(eq=False)
class GroupMoments:
    """`cells` are laid out as in `kernels.scatter`, for `size` internal columns; 0 if no rows have been seen."""

    keys: pl.DataFrame
    size: int
    cells: Floats
    counts: Ints
    log_weights: Floats

    @classmethod
    def empty(cls, keys: pl.DataFrame, size: int = 0, inputs: int = 0) -> GroupMoments:
        count = keys.height
        return cls(keys, size, _blank(count, size, inputs), np.zeros(count, np.int64), np.zeros(count))

    def grams(self, chosen: slice | Array = slice(None)) -> Wide:
        """The chosen groups' cross-products, as a batch of matrices."""
        return self.cells[chosen].take(_places(self.size), axis=1)

    @property
    def ranges(self) -> Floats:
        """For each group, the least and the greatest of each input."""
        return self.cells[:, self.size * (self.size + 1) :].reshape(len(self.cells), -1, 2).swapaxes(1, 2)

    def of(self, index: int) -> Moments:
        """One group's moments."""
        gram = self.grams(slice(index, index + 1))[0]
        ranges = self.ranges[index].copy()
        return Moments(int(self.counts[index]), gram, ranges, float(self.log_weights[index]), checksums=0 * ranges[0])

    def only(self, chosen: Array) -> GroupMoments:
        return GroupMoments(
            self.keys[chosen], self.size, self.cells[chosen], self.counts[chosen], self.log_weights[chosen]
        )

    def converted(self, convert: Conversion) -> GroupMoments:
        if convert.matrix is None:
            return self

        def of_some(some: slice) -> Floats:
            return _packed(convert.grams(self.grams(some)), self.ranges[some] + convert.offsets)

        cells = np.concatenate(over_parts(of_some, len(self.cells), max(1, 100_000 // self.size**2)))
        return replace(self, size=convert.matrix.shape[1], cells=cells)

    def merge(self, other: GroupMoments) -> GroupMoments:
        """The moments of both sets of rows, with the groups matched by their keys."""
        if not (self.keys.height and other.keys.height):
            return self if self.keys.height else other
        for one, another in zip(self.keys, other.keys, strict=True):
            are_numbers = one.dtype.is_numeric() and another.dtype.is_numeric()
            if not are_numbers and one.dtype.base_type() != another.dtype.base_type():
                raise mixed_kinds(one.name)
        keys = self.keys
        places: Sequence[slice | Array] = [slice(None)] * 2
        if not keys.equals(other.keys):
            both = keys_in(pl.concat([keys, other.keys], how="vertical_relaxed"))
            places = np.split(both.codes, [keys.height])
            keys = both.table
        filled = self if self.size else other
        total = GroupMoments.empty(keys, filled.size, filled.ranges.shape[2])
        for part, chosen in zip((self, other), places, strict=True):
            if part.size:
                total.cells[chosen] = _added(total.cells[chosen], part.cells, part.size)
                total.counts[chosen] += part.counts
                total.log_weights[chosen] += part.log_weights
        return total


def _added(first: Floats, second: Floats, size: int) -> Floats:
    """The cells for the rows of both."""
    out = np.empty_like(first)
    sums = size * (size + 1)
    high = np.s_[:, :sums:2]
    low = np.s_[:, 1:sums:2]
    least = np.s_[:, sums::2]
    greatest = np.s_[:, sums + 1 :: 2]
    out[high], out[low] = add(first[high], first[low], second[high], second[low])
    out[least] = np.minimum(first[least], second[least])
    out[greatest] = np.maximum(first[greatest], second[greatest])
    return out


def in_groups(codes: Array, count: int) -> tuple[Array, Ints]:
    """The order that brings each group's rows together, and where in it each group starts."""
    order = np.sort(codes.astype(np.int64) << 32 | np.arange(len(codes))) & 0xFFFFFFFF
    return order, np.append(0, np.bincount(codes, minlength=count).cumsum())


def members(codes: Array, chosen: Ints) -> Iterator[tuple[int, Ints]]:
    """Each of some groups, with the positions of its rows."""
    if len(chosen):
        positions = np.flatnonzero(np.isin(codes, chosen))
        order, starts = in_groups(codes[positions], int(chosen.max()) + 1)
        for index in chosen.tolist():
            yield index, positions[order[starts[index] : starts[index + 1]]]


def measure_groups(frame: ModelFrame, basis: Basis, keys: Keys) -> GroupMoments:
    """Each group's moments, from one pass over the rows."""
    recipe = basis.recipe(weighted=True)
    inputs = basis.rescale.shape[1]
    result = GroupMoments.empty(keys.table, recipe.size, inputs)
    count = keys.table.height
    pairs = recipe.size * (recipe.size + 1) / 2
    compiled = routes.worth_compiling(count * recipe.size * 3, frame.count * pairs)
    is_scattered = compiled and (recipe.size < 6 or frame.count * pairs < _WORTH_SORTING * count)
    for start in range(0, frame.length, _SLICE_ROWS):
        rows = slice(start, start + _SLICE_ROWS)
        values = frame.inputs(rows)
        codes = keys.codes[rows] if frame.keep is None else keys.codes[rows][frame.keep[rows]]
        if not len(codes):
            continue
        if is_scattered:
            _scatter(values, recipe, codes, result.cells)
        else:
            result.cells = _added(result.cells, _sorted(values, recipe, codes, count, compiled), recipe.size)
        if basis.weighted:
            result.counts += np.bincount(codes, minlength=count)
            result.log_weights += 2 * np.bincount(codes, np.log(values[-1]), count)
    return result if basis.weighted else replace(result, counts=result.cells[:, 0].astype(np.int64))


def _scatter(values: Inputs, recipe: Recipe, codes: Array, cells: Floats) -> None:
    """Add the rows to their groups' cells. Each thread has its own groups, so no sum depends on their number."""
    count = len(values)
    raw = np.array([(LOAD, recipe.rows + index, count + index, 0) for index in range(count)])
    rescale = np.hstack([recipe.rescale, [[1.0] * count, [0.0] * count]])
    ranged = Recipe(np.vstack([recipe.steps, raw]), rescale, recipe.rows + count, recipe.size)
    threads = min(thread_count(), 8) if len(codes) > 50_000 else 1
    over_parts(
        lambda own: routes.add_to_groups([*values, *values], ranged, codes, own.start, cells[own]),
        len(cells),
        ceil(len(cells) / threads),
    )


def _sorted(values: Inputs, recipe: Recipe, codes: Array, count: int, compiled: bool) -> Floats:
    """The groups' cells, from the rows sorted by group, which is quicker where groups are large."""
    order, starts = in_groups(codes, count)

    def of_group(group: slice) -> Floats:
        rows = order[starts[group.start] : starts[group.stop]]
        gram, surveys = routes.cross_products([one[rows] for one in values], recipe, routes.NO_TRANSFORM, compiled)
        return _packed(gram[None], surveys[None, :2])

    return np.concatenate(over_parts(of_group, count, 1))
