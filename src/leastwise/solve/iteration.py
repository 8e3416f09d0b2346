"""The loop that iterative fits share: take a step, accept or reject it, and stop."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from leastwise.base.arrays import Mask


class Method[State: tuple[Any, ...]](ABC):
    """A way of stepping towards an optimum, from one start or from many trials side by side.

    `State` is a named tuple. If a step can be rejected, its fields are arrays whose last axis runs over the trials.
    """

    most_steps: int

    @abstractmethod
    def unfinished(self, current: State, taken: int) -> State | None:
        """The trials that need another step after `taken` steps, or None if none does."""

    @abstractmethod
    def step(self, current: State) -> tuple[State, Mask | np.bool_]:
        """The state that one step leads to, and for each trial whether that step is accepted."""

    def retreat(self, current: State, candidate: State) -> State:
        """The state that a trial goes on from if its step to `candidate` is rejected."""
        return current


def iterate[State: tuple[Any, ...]](method: Method[State], current: State) -> State:
    """The state in which the method stops, or has used up its steps."""
    for taken in range(method.most_steps + 1):
        remaining = method.unfinished(current, taken)
        if remaining is None or taken == method.most_steps:
            break
        current, accepted = method.step(remaining)
        if not accepted.all():
            current = _chosen(accepted, current, method.retreat(remaining, current))
    return current


def _chosen[State: tuple[Any, ...]](accepted: Mask | np.bool_, candidate: State, fallback: State) -> State:
    pairs = zip(candidate, fallback, strict=True)
    return type(candidate)(*[new if new is old else np.where(accepted, new, old) for new, old in pairs])
