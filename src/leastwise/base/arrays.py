"""Names for array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]
# Numbers of about 32 digits: index 0 of the first axis holds the rounded values, index 1 what rounding left over.
type Wide = NDArray[np.float64]
# Columns of equal length: separate arrays of any type, or the rows of one float64 matrix.
type Inputs = list[Array] | Floats


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array
