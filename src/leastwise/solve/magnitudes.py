"""The sizes of number that a fit can work with, and what is said of data near or beyond them."""

from collections.abc import Iterable, Sequence
from math import isinf

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError
from leastwise.base.records import Finding, note
from leastwise.formula.design import Variable

# Intervals and the search for x from y reach far beyond the data, so they need room below the largest float, 1.8e308.
GREATEST_SPREAD = 1e280
GREATEST_POWER = 1010  # of two, for a coefficient
SQUARABLE = 1e130  # with room for sums, and for values far from the typical one
SQUARABLE_POWER = 490  # of two


def require_size(name: str, size: float, limit: float) -> None:
    """Refuse a size beyond `limit` or its reciprocal. 0 has no scale, so it is always allowed."""
    if size and not 1 / limit <= size <= limit:
        raise DataError(
            "The values of '{name}' are too large or too small to fit a line or curve. Use other units.", name=name
        )


def require_spreads(variables: Sequence[Variable], ranges: Floats) -> None:
    """Refuse a variable that spans too much or too little. `ranges` may go on with those of the weights."""
    for variable, low, high in zip(variables, *ranges.tolist(), strict=False):
        require_size(variable.label, high - low, GREATEST_SPREAD)


def require_coefficients(powers: Sequence[int], estimates: Sequence[float] = ()) -> None:
    """Refuse coefficients that a float cannot hold. `powers` are those of two in their units."""
    if max(map(abs, powers)) > GREATEST_POWER or any(map(isinf, estimates)):
        raise DataError("A coefficient is too large or too small for a floating-point number. Use other units.")


def require_slope(x: Variable, y: Variable, x_size: float, y_size: float) -> None:
    """Refuse sizes of x and y for which the square of a slope would be out of range."""
    if x_size and y_size and not 1 / SQUARABLE <= y_size / x_size <= SQUARABLE:
        raise DataError(
            "'{x}' and '{y}' differ too much in size to fit a line or curve. Use other units.", x=x.label, y=y.label
        )


def require_comparable_sd(power: int) -> None:
    """Refuse a response that is `2 ** power` times its known standard deviation, if χ² would be out of range."""
    if abs(power) > SQUARABLE_POWER:
        raise far_from_stated()


def far_from_stated() -> DataError:
    return DataError("The stated uncertainties are out of all proportion to the data. Check their units.")


def range_notes(powers: Iterable[int]) -> list[Finding]:
    """A note if the scatter or a standard error, whose powers of two these are, has a square out of range."""
    return [note("squares_out_of_range")] if max(map(abs, powers)) > SQUARABLE_POWER else []
