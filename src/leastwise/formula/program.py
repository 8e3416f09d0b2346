"""Expressions as a flat list of NumPy calls, in which whatever they share is worked out once."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.formula.calculus import constant
from leastwise.formula.functions import OPERATIONS
from leastwise.formula.tree import Apply, Name, Node, names

_QUICK = frozendict({**OPERATIONS, "^": operator.pow})


class Stage(NamedTuple):
    steps: list[tuple[Callable[..., Any], int, int, int]]
    outputs: list[int]

    def run(self, slots: list[Any]) -> list[Any]:
        """The caller silences NumPy's warnings."""
        for compute, target, first, second in self.steps:
            slots[target] = compute(slots[first]) if second < 0 else compute(slots[first], slots[second])
        return [slots[output] for output in self.outputs]


class Program:
    """The first slots hold the values of the names. A stage may use what earlier stages have worked out."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self._places: dict[Node, int] = {Name(name): index for index, name in enumerate(inputs)}
        self._rest: list[Any] = []

    def slots(self, *values: Any) -> list[Any]:
        return [*values, *self._rest]

    def stage(self, nodes: Iterable[Node]) -> Stage:
        stage = Stage([], [])

        def place(node: Node) -> int:
            if (known := self._places.get(node)) is not None:
                return known
            operands = [place(one) for one in node.operands] if isinstance(node, Apply) and names(node) else []
            self._places[node] = target = len(self._places)
            self._rest.append(None if operands else np.float64(constant(node)))
            if operands and isinstance(node, Apply):
                stage.steps.append((_QUICK[node.head], target, operands[0], operands[1] if operands[1:] else -1))
            return target

        stage.outputs.extend(map(place, nodes))
        return stage
