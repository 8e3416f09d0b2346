"""Equations, with the digits that it takes to reproduce the fitted values."""

from collections.abc import Sequence
from typing import NamedTuple

from leastwise.document.numbers import digits_for, number


class Part(NamedTuple):
    coefficient: float
    factor: str
    reach: float  # the greatest size of the factor in the data


def signed_parts(texts: Sequence[tuple[str, str]]) -> list[str]:
    """A sum of coefficients times factors."""
    products = [f"{value}*{factor}" if factor else value for value, factor in texts] or ["0"]
    return products[:1] + [f"- {text[1:]}" if text[0] == "-" else f"+ {text}" for text in products[1:]]


def digits_needed(parts: Sequence[Part], tolerance: float) -> list[int]:
    return [digits_for(part.coefficient, part.reach and tolerance / len(parts) / part.reach) for part in parts]


def written(parts: Sequence[Part], tolerance: float) -> list[str]:
    pairs = zip(parts, digits_needed(parts, tolerance), strict=True)
    return signed_parts([(number(part.coefficient, min(digits, 17)), part.factor) for part, digits in pairs])
