"""Roots of a function within brackets, many at once."""

from collections.abc import Callable

import numpy as np

from leastwise.base.arrays import Floats


def find_roots(function: Callable[[Floats], Floats], first: Floats, second: Floats) -> Floats:
    """A root between each pair of ends, at which the function must differ in sign (Anderson and Björck, 1973).

    A value of NaN counts as positive, so the edge of a function's domain can be found too.
    """
    with np.errstate(all="ignore"):
        at_first = function(first)
        at_second = function(second)
        tolerance = 1e-30 * np.abs(second - first)
        for step in range(200):
            width = np.abs(second - first)
            done = ~(width > np.maximum(4e-16 * np.abs(second), tolerance)) | (at_second == 0) | (at_first == 0)
            if done.all():
                break
            share = at_second / (at_second - at_first)
            least = 2e-16 * np.abs(second) / width  # or one end might never move
            is_usable = (share >= 0) & (share <= 1) & (step % 8 < 7)
            share = np.where(is_usable, np.clip(share, least, 1 - least), 0.5)
            new = np.where(done, second, second + share * (first - second))
            at_new = function(new)
            crossed = ((at_new <= 0) != (at_second <= 0)) & ~done
            shrink = 1 - at_new / at_second
            first = np.where(crossed, second, first)
            at_first = np.where(crossed, at_second, at_first * np.where((shrink > 0) & ~done, shrink, 0.5))
            second = new
            at_second = at_new
    return np.where(at_first == 0, first, second)
