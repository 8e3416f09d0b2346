"""The shared loop, with a method of its own: Newton's for the root of arctan, which overshoots from afar."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leastwise.solve.iteration import Method, iterate


class State(NamedTuple):
    x: np.ndarray
    length: np.ndarray


@dataclass
class Newton(Method):
    most_steps: int
    steps: int = 0

    def unfinished(self, current, taken):
        return current if np.abs(current.x).max() > 1e-12 else None

    def step(self, current):
        self.steps += 1
        x = current.x - current.length * np.arctan(current.x) * (1 + current.x**2)
        return State(x, np.ones(len(x))), np.abs(x) <= np.abs(current.x)

    def retreat(self, current, candidate):
        return State(current.x, current.length / 2)


START = State(np.array([0.5, 10.0]), np.ones(2))


def test_each_trial_accepts_or_rejects_its_own_step():
    found = iterate(Newton(most_steps=1), START)
    assert abs(found.x[0]) < 0.1
    assert found.x[1] == 10.0
    assert found.length.tolist() == [1.0, 0.5]


def test_it_stops_when_the_method_has_finished():
    method = Newton(most_steps=100)
    assert np.abs(iterate(method, START).x).max() <= 1e-12
    assert method.steps < method.most_steps


def test_no_steps_leave_the_start():
    assert iterate(Newton(most_steps=0), START) is START
