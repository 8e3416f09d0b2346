"""Values as the decimals that they stand for, to 15 significant digits, so that ties can be judged exactly."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Wide
from leastwise.kernels.routes import wide_sum
from leastwise.kernels.twofloat import multiply

_PIECE = 1 << 12


@cache
def _power_of_ten(exponent: int) -> tuple[float, float]:
    exact = Fraction(10) ** exponent
    return float(exact), float(exact - Fraction(float(exact)))


def _times_ten_to(values: Floats, exponents: Ints) -> Wide:
    """In two floats. A power that might overflow is applied in halves."""
    least = int(exponents.min())
    most = int(exponents.max())
    if max(-least, most) > 250:
        halves = exponents // 2
        high, low = _times_ten_to(values, halves)
        return wide_sum(_times_ten_to(high, exponents - halves), _times_ten_to(low, exponents - halves))
    table = np.array([_power_of_ten(power) for power in range(least, most + 1)]).T
    out = np.empty((2, len(values)))
    for start in range(0, len(values), _PIECE):
        rows = slice(start, start + _PIECE)
        out[0, rows], out[1, rows] = multiply(values[rows], 0.0, *table.take(exponents[rows] - least, axis=1))
    return out


@dataclass(eq=False)
class Decimals:
    """Row 0 is x and row 1 is y, each `digits * 10 ** exponents` in one unit for both.

    `wide` has them in two floats, at some common scale. If they are small whole numbers, `exponents` is None, and
    `wide` is exact.
    """

    digits: Ints
    exponents: Array | None
    wide: Wide

    def exact(self, chosen: Array | list[int]) -> Array:
        """As Python's integers."""
        digits = self.digits[:, chosen].astype(object)
        return digits if self.exponents is None else digits * 10 ** self.exponents[:, chosen].astype(object)

    def only(self, chosen: Array) -> Decimals:
        exponents = None if self.exponents is None else self.exponents.take(chosen, axis=1)
        return Decimals(self.digits.take(chosen, axis=1), exponents, self.wide.take(chosen, axis=2))


def to_decimals(x: Floats, y: Floats) -> Decimals:
    values = np.concatenate([x, y])
    sizes = np.where(np.abs(values) > 1e-290, np.abs(values), 0.0)
    exponents = np.floor(np.log10(np.where(sizes > 0, sizes, sizes.max() or 1.0))).astype(np.int64) - 14
    high, low = _times_ten_to(sizes, -exponents)
    if len(wrong := np.flatnonzero((high < 1e14) & (sizes > 0))):  # the logarithm was rounded up to a whole number
        exponents[wrong] -= 1
        high[wrong], low[wrong] = _times_ten_to(sizes[wrong], -exponents[wrong])
    nearest = np.rint(high)
    digits = (np.copysign(nearest + np.rint((high - nearest + low) * (1 + 1e-15)), values)).astype(np.int64)
    for zeros in (8, 4, 2, 1):
        quotient = digits // 10**zeros
        ends_so = quotient * 10**zeros == digits
        digits = np.where(ends_so, quotient, digits)
        exponents = exponents + zeros * ends_so
    used = exponents[digits != 0]
    exponents = np.where(digits != 0, exponents - (used.min() if len(used) else 0), 0)
    if (top := int(exponents.max())) <= 15 and (np.abs(digits) * 10.0**exponents).max() < 2.0**52:
        whole = (digits * 10**exponents).reshape(2, -1)
        whole -= whole.min(axis=1, keepdims=True)
        return Decimals(whole, None, np.stack([whole.astype(np.float64), np.zeros(whole.shape)]))
    wide = _times_ten_to(digits.astype(np.float64), exponents - top).reshape(2, 2, -1)
    return Decimals(digits.reshape(2, -1), exponents.reshape(2, -1).astype(np.int16), wide)
