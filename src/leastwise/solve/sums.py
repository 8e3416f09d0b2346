"""The sums of squares of a least-squares fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Sums:
    """Sums of squares in units of `4 ** exponent`, so that no scale can overflow them.

    For many groups, the fields typed `Any` may be arrays with a value for each.
    """

    n: Any
    rank: Any
    explained: Any
    residual: Any
    exponent: Any
    centred: bool  # whether `explained` is taken about the mean
    log_weight: Any  # the sum of the weights' logarithms
    known_sd: bool

    def unscaled(self, squares: Any) -> Any:
        """Sums of squares in the response's own units."""
        with np.errstate(over="ignore"):
            return np.ldexp(squares, 2 * self.exponent)
