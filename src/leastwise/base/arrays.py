"""Names for array types."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
# Numbers of about 32 digits: index 0 of the first axis holds the rounded values, index 1 what rounding left over.
Wide: TypeAlias = NDArray[np.float64]
# Columns of equal length: separate arrays of any type, or the rows of one float64 matrix.
Inputs: TypeAlias = list[Array] | Floats


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array
