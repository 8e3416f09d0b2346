"""Arithmetic on numbers held as the sum of two floats, good to about 32 digits.

Every function takes scalars or NumPy arrays, and Numba compiles the same source. The algorithms are from
Dekker (1971), "A floating-point technique for extending the available precision", Numer. Math. 18.
"""

from collections.abc import Iterable
from typing import Any

type Pair = tuple[Any, Any]


def span(start: int, stop: int) -> Iterable[Any]:
    """The indices of an element-wise loop: one slice for NumPy, and `range(start, stop)` once compiled."""
    return (slice(start, stop),)


def two_sum(a: Any, b: Any) -> Pair:
    """The rounded sum, and its rounding error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _halves(a: Any) -> Pair:
    stretched = 134217729.0 * a
    top = stretched - (stretched - a)
    return top, a - top


def two_product(a: Any, b: Any) -> Pair:
    """The rounded product, and its rounding error. Compiled code gets the same bits from a fused multiply-add."""
    product = a * b
    a_top, a_rest = _halves(a)
    b_top, b_rest = _halves(b)
    return product, ((a_top * b_top - product) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest


def renormalise(high: Any, low: Any) -> Pair:
    total = high + low
    return total, low - (total - high)


def add(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    total, error = two_sum(a, b)
    return renormalise(total, error + (a_low + b_low))


def multiply(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    product, error = two_product(a, b)
    return renormalise(product, error + (a * b_low + a_low * b))


def add_product(total: Any, total_low: Any, a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    product, error = two_product(a, b)
    return add(total, total_low, product, error + (a * b_low + a_low * b))


def divide(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    first = a / b
    rest, _ = add_product(a, a_low, -first, 0.0, b, b_low)
    return renormalise(first, rest / b)
