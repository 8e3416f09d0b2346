"""The ranges and shapes that saved values must have. A value outside them raises `ValueError`."""

import sys
from dataclasses import dataclass
from math import inf
from typing import Annotated

import numpy as np

from leastwise.base.arrays import Array, Floats

LARGEST = sys.float_info.max
MOST_ROWS = 2**53
# Most of a model is scaled by powers of two so as to stay far inside this, and its square is still a float.
MOST_SCALED = 1e150
MOST_EXPONENT = 2200  # of such a power: that of a value, and that of its weight


def require(condition: object) -> None:
    if not condition:
        raise ValueError


@dataclass(frozen=True)
class Within:
    """A check that a number, or each in an array, lies from `low` to `high`."""

    low: float = -inf
    high: float = inf
    or_nan: bool = False

    def __call__(self, values: Array | float) -> None:
        allowed = (values >= self.low) & (values <= self.high)
        require(np.all(allowed | np.isnan(values) if self.or_nan else allowed))


FINITE = Within(-LARGEST, LARGEST)
SCALED = Within(-MOST_SCALED, MOST_SCALED)
SCALED_SIZE = Within(0, MOST_SCALED)


def require_shape(array: Array, *shape: int) -> None:
    require(array.shape == shape)


def require_rows(matrix: Array | None, count: int) -> None:
    """Requires that a matrix, if there is one, has so many rows."""
    require(matrix is None or (matrix.ndim == 2 and len(matrix) == count))


def _require_ordered(ranges: Floats) -> None:
    require_rows(ranges, 2)
    require((ranges[0] <= ranges[1]).all())


type Count = Annotated[int, Within(0)]
type Positive = Annotated[int, Within(1)]
type Exponent = Annotated[int, Within(-MOST_EXPONENT, MOST_EXPONENT)]
type Scaled = Annotated[Floats, SCALED]
type ScaledSizes = Annotated[Floats, SCALED_SIZE]
type Ranges = Annotated[Floats, FINITE, _require_ordered]  # the least value of each variable, and the greatest
