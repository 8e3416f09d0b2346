"""The statistics of a kind of fit that does not have all those of linear least squares."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import nan
from typing import Any, Self

import numpy as np

from leastwise.inference.statistics import Statistics

_DOCUMENTED = tuple(field.name for field in fields(Statistics))


@dataclass(frozen=True)
class SomeStatistics:
    """A kind adds a field for each statistic that it can have. Any other name of `Statistics` gives NaN."""

    n: int
    rank: int  # the number of coefficients estimated
    df_model: int
    df_residual: int
    centred: bool
    t_critical: float
    level: float

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """The record of those values for which it has a field."""
        return cls(**{own.name: np.asarray(values[own.name]).item() for own in fields(cls) if own.name in values})

    def __getattr__(self, name: str) -> float:
        if name not in _DOCUMENTED:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return nan


def by_name(statistics: Statistics | SomeStatistics) -> dict[str, Any]:
    """The statistics for JSON, in which every kind has the documented keys, and then its own."""
    return {name: getattr(statistics, name) for name in (*_DOCUMENTED, *(own.name for own in fields(statistics)))}
