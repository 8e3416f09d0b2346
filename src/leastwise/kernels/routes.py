"""Running a kernel: under NumPy while the work is small, compiled once the work outweighs loading Numba."""

import zlib
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Array, Floats, Inputs, Ints, Wide
from leastwise.kernels import blocks, groups, matrices, merging
from leastwise.kernels.portable import block_rows
from leastwise.kernels.twofloat import add
lazy from leastwise.kernels import compiled as numba_kernels

NO_TRANSFORM = np.zeros((2, 0, 0))
_PATIENCE = 0.25  # seconds of NumPy work; loading Numba takes about twice as long
_CALL = 3e-5  # seconds for one two-float operation under NumPy
_ELEMENT = 1.2e-8  # and for each element in it
_spent = 0.0  # seconds that NumPy would have taken for all the work so far


class Recipe(NamedTuple):
    """How to fill a block of `rows` rows from the inputs. The first `size` rows are the result; see `blocks`."""

    steps: Ints
    rescale: Floats
    rows: int
    size: int


def worth_compiling(calls: float, elements: float) -> bool:
    """Whether to compile work that NumPy would do in so many two-float operations, on so many elements in all."""
    global _spent
    _spent += calls * _CALL + elements * _ELEMENT
    return _spent > _PATIENCE and numba_kernels.IS_ENABLED


def worth_compiling_pass(length: int, operations: float) -> bool:
    """Whether to compile a pass over `length` rows that does so many operations on each."""
    return worth_compiling((length // block_rows() + 1) * operations, length * operations)


def worth_compiling_products(length: int, size: int) -> bool:
    """Whether to compile the cross-products of `size` columns over `length` rows."""
    return worth_compiling(length // block_rows() + 3 + size / 2, length * (size + size * size / 30))


def cross_products(inputs: Inputs, recipe: Recipe, transform: Wide, compiled: bool) -> tuple[Wide, Floats]:
    """The cross-products of a recipe's rows (or of their combinations), and the inputs' `blocks.new_surveys`."""
    arguments = (len(inputs[0]), recipe.steps, recipe.rescale, recipe.rows, recipe.size, transform)
    if compiled and numba_kernels.IS_ENABLED:
        _alive, addresses = numba_kernels.locate(inputs)
        return numba_kernels.accumulate(addresses, *arguments)
    with np.errstate(all="ignore"):  # the caller looks for overflow in the result
        gram, surveys = blocks.accumulate(inputs, *arguments)
    if compiled:  # the caller counts on checksums, which the kernel keeps only when it is compiled
        surveys[2] = [zlib.crc32(np.ascontiguousarray(values, np.float64).data) for values in inputs]
    return gram, surveys


def row_products(matrix: Floats) -> Wide:
    """`matrix @ matrix.T`, in two floats."""
    size, length = matrix.shape
    steps = np.array([(blocks.LOAD, row + 1, row, 0) for row in range(size)], np.int64)
    recipe = Recipe(steps, np.array([[1.0] * size, [0.0] * size]), size + 1, size + 1)
    return cross_products(matrix, recipe, NO_TRANSFORM, worth_compiling_products(length, size))[0][:, 1:, 1:]


def combine(inputs: Inputs, recipe: Recipe, transform: Wide, compiled: bool) -> Floats:
    """Combinations of a recipe's rows: one row of the result for each row of `transform`."""
    arguments = (len(inputs[0]), recipe.steps, recipe.rescale, recipe.rows, transform)
    if compiled:
        _alive, addresses = numba_kernels.locate(inputs)
        return numba_kernels.project(addresses, *arguments)
    with np.errstate(all="ignore"):
        return blocks.project(inputs, *arguments)


def add_to_groups(inputs: Inputs, recipe: Recipe, codes: Array, first: int, cells: Floats) -> None:
    """Add the rows' cross-products to their groups' cells; see `scatter.accumulate_groups`."""
    _alive, addresses = numba_kernels.locate(inputs)
    numba_kernels.accumulate_groups(addresses, len(codes), *recipe, codes, first, cells)


def combine_by_group(inputs: Inputs, recipe: Recipe, codes: Array, transforms: Wide) -> Floats:
    """As `combine`, with the transform of each row's group."""
    arguments = (len(codes), recipe.steps, recipe.rescale, recipe.rows, codes, transforms)
    if worth_compiling_pass(len(codes), 10 * transforms[0, 0].size):
        _alive, addresses = numba_kernels.locate(inputs)
        return numba_kernels.project_groups(addresses, *arguments)
    with np.errstate(all="ignore"):
        return groups.project_groups(inputs, *arguments)


def product(left: Wide, right: Wide) -> Wide:
    """The matrix product, in two floats."""
    width = right.shape[2]
    out = np.empty((2, left.shape[1], width))
    calls = int(np.count_nonzero(left[0])) if _spent <= _PATIENCE else 0
    kernels = numba_kernels if worth_compiling(calls, calls * width) else matrices
    kernels.multiply_into(out, np.ascontiguousarray(left), np.ascontiguousarray(right), width)
    return out


def orthogonalise(grams: Wide, sizes: Floats, noises: Floats) -> tuple[Wide, Wide, Floats]:
    """The results of `matrices.orthogonalise`, with `grams` left as it was."""
    batch, count = sizes.shape
    kernels = numba_kernels if worth_compiling(batch * count**2, batch * count**3 / 3) else matrices
    return kernels.orthogonalise(grams.copy(), sizes, noises)


def distinct_codes(values: Array) -> tuple[Array, Array]:
    """Each 64-bit value's index among the distinct ones, in no particular order, and the first row of each."""
    if not worth_compiling(0, 5 * len(values)):
        _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
        return codes.astype(np.int32), firsts
    codes = np.empty(len(values), np.int32)
    firsts = np.empty(len(values), np.int64)
    words = np.require(values, requirements="C").view(np.uint64)
    bits = 10
    words.flags.writeable = False  # or Numba would compile it a second time
    while (count := numba_kernels.number_values(words, codes, firsts, bits)) < 0:
        bits += 3
    return codes, firsts[:count].copy()


def widen(values: Floats) -> Wide:
    """The same values in two floats."""
    return np.stack([values, np.zeros_like(values)])


def wide_sum(first: Wide, second: Wide) -> Wide:
    return np.array(add(first[0], first[1], second[0], second[1]))


def count_inversions(values: Array) -> int:
    """How many pairs are out of order, among 32-bit values from 0 to their number."""
    kernels = numba_kernels if numba_kernels.IS_ENABLED else merging
    return kernels.count_inversions(values)


def list_inversions(values: Array, wanted: Ints) -> Array:
    """The values of the out-of-order pairs that have the `wanted` numbers."""
    pairs = np.empty((2, len(wanted)), np.int32)
    kernels = numba_kernels if numba_kernels.IS_ENABLED else merging
    kernels.list_inversions(values, wanted, pairs)
    return pairs
