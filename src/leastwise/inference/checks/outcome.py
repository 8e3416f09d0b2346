"""What a check comes back with."""

from dataclasses import dataclass, field
from math import isnan, nan
from typing import Any, NamedTuple

from leastwise.inference.checks.limits import ALPHA


class Trial(NamedTuple):
    """One test. `subject` names the predictor that it is about, if any."""

    test: str
    statistic: float
    p_value: float
    df: int | None = None
    subject: str | None = None


@dataclass(eq=False)
class Outcome:
    """`skipped` is why the check could not run; `explained_by` names the fault that accounts for what it saw."""

    code: str
    trials: list[Trial] = field(default_factory=list)
    p_value: float = nan
    matters: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    skipped: str | None = None
    explained_by: str | None = None
    allowed_for: bool = False  # by the covariance
    seen: bool = False  # for a check that has no p-value

    @property
    def is_found(self) -> bool:
        return (self.seen or self.p_value < ALPHA) and self.explained_by is None

    @property
    def warns(self) -> bool:
        return self.is_found and self.matters

    @property
    def verdict(self) -> str:
        if self.skipped or self.explained_by:
            return "not checked" if self.skipped else "explained"
        return "warning" if self.warns and not self.allowed_for else "note" if self.is_found else "passed"


def strongest(trials: list[Trial]) -> tuple[Trial, float]:
    """The trial with the least p-value, and that value with Bonferroni's correction."""
    best = min(trials, key=lambda trial: (isnan(trial.p_value), trial.p_value, -abs(trial.statistic)))
    return best, min(1.0, best.p_value * len(trials))
