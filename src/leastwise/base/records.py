"""Frozen records that results are made of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import nan
from typing import Any, Literal

MOST_NAMED = 1000  # rows, in the details of one finding
type Severity = Literal["note", "warning"]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


class Details(Mapping[str, Any]):
    """A mapping that cannot be changed."""

    def __init__(self, **values: Any) -> None:
        self._values = {key: _frozen(value) for key, value in values.items()}

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return repr(self._values)


@dataclass(frozen=True)
class Finding:
    """Something worth knowing about a fit. `details` holds its numbers; sentences are made when it is shown.

    >>> found = linear(x=[1, 2, 3, 4], y=[3.1, None, 7.2, 8.8]).findings[0]
    >>> found.code, found.details["rows"]
    ('rows_dropped', (2,))
    """

    code: str
    severity: Severity
    details: Details


def note(code: str, /, **details: Any) -> Finding:
    return Finding(code, "note", Details(**details))


def warning(code: str, /, **details: Any) -> Finding:
    return Finding(code, "warning", Details(**details))


@dataclass(frozen=True)
class TestResult:
    """The outcome of a significance test.

    `statistic` follows `distribution` if the hypothesis holds, and `critical_value` is its limit at `level`.
    `df` counts the restrictions tested; `df_residual` belongs to the error variance, and is infinite if that is known.

    >>> fit = linear("length ~ load", "examples/spring.csv")
    >>> fit.test("load = 0.5").distribution
    't'
    """

    __test__ = False  # tells pytest that this is not a class of tests

    hypothesis: str
    distribution: Literal["t", "z", "F", "chi2"]
    statistic: float
    p_value: float
    df: int
    df_residual: float
    critical_value: float
    level: float
    alternative: str = "two-sided"
    estimate: float = nan
    std_error: float = nan
    f: float = nan
    chi2: float = nan
    chi2_p_value: float = nan
