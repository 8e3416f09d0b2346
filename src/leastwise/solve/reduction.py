"""Exact elimination among sparse columns, which removes offsets before any rounding can happen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, ldexp, log2

import numpy as np

from leastwise.base.arrays import Wide
from leastwise.base.errors import DataError

type Sparse = dict[int, Fraction]

_ONE = Fraction(1)


def exponent(value: Fraction) -> int:
    """The base-two logarithm of the size to within 1, however large or small that is."""
    return abs(value.numerator).bit_length() - value.denominator.bit_length()


def shifted(value: Fraction, power: int) -> Fraction:
    """The value times `2 ** power`."""
    if not power:
        return value
    return value * (1 << power) if power > 0 else value / (1 << -power)


def nearest_float(value: Fraction) -> float:
    """The nearest float, which is infinite if the value is too large."""
    try:
        return float(value)
    except OverflowError:
        return inf if value > 0 else -inf


def subtract(target: Sparse, factor: Fraction, source: Sparse) -> None:
    """Take a multiple of `source` from `target`, in place."""
    for key, value in source.items():
        if rest := target.get(key, 0) - factor * value:
            target[key] = rest
        else:
            target.pop(key, None)


def to_wide(rows: Sequence[Sparse], width: int) -> Wide:
    """The rows as a dense matrix in two floats."""
    out = np.zeros((2, len(rows), width))
    try:
        for index, row in enumerate(rows):
            for key, value in row.items():
                out[0, index, key] = high = value.numerator / value.denominator
                if (ratio := high.as_integer_ratio()) != (value.numerator, value.denominator):
                    out[1, index, key] = value - Fraction(*ratio)
    except OverflowError:
        raise DataError("The terms differ too much in size to be fitted. Lower the degree, or centre x.") from None
    return out


@dataclass(frozen=True)
class Reduction:
    """Each original column, less multiples of earlier ones and divided by `2 ** exponents`, gives a reduced one.

    `reduced` has those in the columns' own terms, and `recipes` in terms of the originals. `shares` makes each
    original, divided by its power of two, from the reduced ones.
    """

    reduced: list[Sparse]
    recipes: list[Sparse]
    shares: list[Sparse]
    exponents: list[int]


def reduce(columns: Sequence[Sparse], norms: Sequence[float], barred: Collection[int] = ()) -> Reduction:
    """The columns after each one's largest entry, weighed by `norms`, has been cleared from all later ones.

    A column that is `barred` is not used to clear anything.
    """
    weights = [log2(norm) if norm else None for norm in norms]
    pivots: dict[int, int] = {}  # the column that clears each entry
    entries: dict[int, int] = {}
    result = Reduction(reduced=[], recipes=[], shares=[], exponents=[])
    for index, column in enumerate(columns):
        rest = dict(column)
        recipe = {index: _ONE}
        shares = {}
        while clearers := [pivots[entry] for entry in rest if entry in pivots]:
            earlier = min(clearers)
            shares[earlier] = factor = rest[entries[earlier]] / result.reduced[earlier][entries[earlier]]
            subtract(rest, factor, result.reduced[earlier])
            subtract(recipe, factor, result.recipes[earlier])
        sizes = {entry: exponent(value) + w for entry, value in rest.items() if (w := weights[entry]) is not None}
        pivot = max(sizes, key=sizes.__getitem__, default=None)
        power = exponent(rest[pivot]) if pivot is not None else max(map(exponent, rest.values()), default=0)
        if pivot is not None and index not in barred:
            pivots[pivot] = index
            entries[index] = pivot
        result.reduced.append(_shifted_row(rest, -power))
        result.recipes.append(_shifted_row(recipe, -power))
        result.shares.append(_shifted_row(shares, -power) | {index: _ONE})
        result.exponents.append(power)
    return result


def _shifted_row(row: Sparse, power: int) -> Sparse:
    return {key: shifted(value, power) for key, value in row.items()} if power else row


def size(column: Sparse, norms: Sequence[float], power: int) -> float:
    """A bound on the norm of a column, times a power of two."""
    return sum(ldexp(norms[key], min(exponent(value) + power, 900)) for key, value in column.items())
