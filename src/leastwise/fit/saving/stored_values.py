"""Reading the values of a saved model. One of the wrong type, shape or range raises a built-in error."""

import sys
from math import inf, isnan
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats, Ints

LARGEST = sys.float_info.max
MOST_ROWS = 2**53
# Most of a model is scaled by powers of two so as to stay far inside this, and its square is still a float.
MOST_SCALED = 1e150
MOST_EXPONENT = 2200  # of such a power: that of a value, and that of its weight


def require(condition: object) -> None:
    if not condition:
        raise ValueError


def floats(values: Any, *shape: int) -> Floats:
    """Any numbers, with NaN and infinity."""
    array = np.array(values, np.float64)
    require(array.shape == shape)
    return array


def bounded(values: Any, *shape: int, low: float | None = None, high: float = MOST_SCALED) -> Floats:
    """Numbers from `low`, which is by default `-high`, to `high`."""
    array = floats(values, *shape)
    require(((array >= (-high if low is None else low)) & (array <= high)).all())
    return array


def whole_numbers(values: Any, *shape: int, low: int = 0, high: int = MOST_ROWS) -> Ints:
    array = bounded(values, *shape, low=low, high=high)
    require((array == np.rint(array)).all())
    return array.astype(np.int64)


def whole(value: Any, low: int = 0, high: int = MOST_ROWS) -> int:
    return int(whole_numbers(value, low=low, high=high))


def size_or_nan(value: Any, high: float = inf) -> float:
    """A number that cannot be negative, though it may be undefined."""
    number = float(value)
    require(isnan(number) or 0 <= number <= high)
    return number


def flag(value: Any) -> bool:
    require(isinstance(value, bool))
    return value


def ranges(values: Any, count: int) -> Floats:
    """The least values of so many variables, and their greatest."""
    array = bounded(values, 2, count, high=LARGEST)
    require((array[0] <= array[1]).all())
    return array


def matrix_or_none(values: Any, rows: int, high: float = MOST_SCALED) -> Floats | None:
    """With any number of columns. What is undefined in it is NaN."""
    if values is None:
        return None
    array = floats(values, rows, len(values[0]) if rows else 0)
    require(not (np.abs(array) > high).any())
    return array
