"""The sums of squares of a least-squares fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Sums:
    """Sums of squares in units of `4 ** exponent`, so that no scale can overflow them."""

    n: Any
    rank: Any
    explained: Any
    residual: Any
    exponent: Any
    centred: bool
    log_weight: Any
    known_sd: bool

    def unscaled(self, squares: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.ldexp(squares, 2 * self.exponent)
