"""Random values for a typed model's parameters, at the sizes that its units suggest.

Terms that are added have one size, and the argument of `exp` or `sin` is about 1. In logarithms these are linear
equations, which give each parameter's size from the sizes of the data.
"""

from collections import defaultdict
from functools import cached_property, lru_cache
from math import log

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.formula.calculus import constant, evaluate
from leastwise.formula.curve_formula import input_name
from leastwise.formula.tree import COMPARISONS, Apply, Name, Node, is_call, names, walk
from leastwise.solve.nonlinear.expression import Curve, Points

type _Size = dict[object, float]  # a logarithm, as multiples of those of the names
_ONE = 0
_RESPONSE = 1
_HINT = 0.03  # the weight of an equation that should hold only if nothing else decides
_KEEPS_UNITS = frozendict(neg=1.0, abs=1.0, I=1.0, sqrt=0.5, cbrt=1 / 3)


def _sum(*parts: tuple[float, _Size]) -> _Size:
    """The sum of some sizes, each times its factor."""
    total: _Size = defaultdict(float)
    for factor, size in parts:
        for key, value in size.items():
            total[key] += factor * value
    return total


@lru_cache(maxsize=256)
def _exponents(curve: Curve) -> Floats:
    """A row for each parameter: its logarithmic size from 1, that of the response, and those of the inputs."""
    equations: list[_Size] = []

    def size(node: Node) -> _Size:
        if not names(node):
            return {_ONE: log(abs(constant(node)) or 1.0)}
        if not isinstance(node, Apply):
            return {names(node)[0]: 1.0}
        first = size(node.operands[0])
        last = size(node.operands[-1]) if node.operands[1:] else {}
        if node.head in ("*", "/"):
            return _sum((1, first), (1 if node.head == "*" else -1, last))
        if node.head in _KEEPS_UNITS or (node.head == "^" and not names(node.operands[1])):
            return _sum((_KEEPS_UNITS.get(node.head) or constant(node.operands[1]), first))
        if node.head in ("+", "-", "min", "max", *COMPARISONS):
            if all(names(side) or constant(side) for side in node.operands):
                equations.append(_sum((1, first), (-1, last)))
            if node.head in COMPARISONS:
                return {}
            return first if names(node.operands[0]) else last
        equations.extend([_sum((_HINT if node.head == "^" or "log" in node.head else 1, first)), last])
        return {node: 1.0} if node.head == "^" else {}

    equations.append(_sum((1, size(curve.node)), (-1, {_RESPONSE: 1.0})))
    known = [_ONE, _RESPONSE, *map(input_name, range(curve.width))]
    unknown = [*curve.parameters, *{key: None for row in equations for key in row if isinstance(key, Apply)}]
    left, right = (
        np.nan_to_num([[row.get(key, 0.0) for key in keys] for row in equations]) for keys in (unknown, known)
    )
    return -(np.linalg.pinv(left) @ right)[: len(curve.parameters)]


class Draws:
    """Called with a count, it gives so many random trials, within the bounds.

    `natural` has the logarithm of each parameter's size, as its units suggest it.
    """

    def __init__(self, curve: Curve, points: Points, bounds: Floats | None) -> None:
        self._curve = curve
        self._bounds = bounds
        self._random = np.random.default_rng(0)
        inputs = np.concatenate(points.inputs)
        greatest = np.abs(inputs).max(axis=1) + 1e-300
        ranges = np.ptp(inputs, axis=1)
        spans = np.where(ranges > 0, ranges, greatest)
        small = np.array([np.quantile(row[row > 0], 0.1) if row.any() else 1.0 for row in np.abs(inputs)])
        fine = points.n / 2 if self.is_periodic else 30
        self._logs = np.log([np.minimum(spans / fine, small), 2 * greatest])[:, :, None]
        self._response = log(np.abs(points.y).max() or 1.0)
        self.natural = _exponents(curve) @ [1.0, self._response, *np.log(spans)]
        self._places = self._locations({input_name(index): row for index, row in enumerate(inputs)})

    @cached_property
    def is_periodic(self) -> bool:
        waves = (node for node in walk(self._curve.node) if is_call(node, "sin", "cos", "tan"))
        return not set(names(*waves)).isdisjoint(self._curve.parameters)

    def _locations(self, inputs: dict[str, Floats]) -> dict[int, Floats]:
        """For a parameter that is set against the data, as in `x - centre`, the values at which the two meet."""
        places = {}
        for node in walk(self._curve.node):
            if isinstance(node, Apply) and node.head in ("+", "-", "min", "max", *COMPARISONS):
                for one, other in (node.operands, node.operands[::-1]):
                    if isinstance(one, Name) and one.name not in inputs and set() < set(names(other)) <= set(inputs):
                        values = np.sort(evaluate(other, inputs.__getitem__))
                        places[self._curve.parameters.index(one.name)] = -values if node.head == "+" else values
        return places

    def __call__(self, count: int) -> Floats:
        random = self._random
        exponents = _exponents(self._curve)
        shape = (len(exponents), self._curve.width, count)
        # Half the trials take one size of x for all their parameters, as the coefficients of a polynomial would.
        shares = np.where(random.random(count) < 0.5, random.random(shape[1:]), random.random(shape))
        logs = np.sum(exponents[:, 2:, None] * (self._logs[0] + shares * (self._logs[1] - self._logs[0])), axis=1)
        logs += (exponents[:, :2] @ [1.0, self._response])[:, None]
        logs += random.normal(size=logs.shape) * random.choice([0.7, 1.5, 3.0], count, p=[0.45, 0.45, 0.1])
        theta = np.exp(np.clip(logs, -700, 700)) * np.where(random.random(logs.shape) < 0.72, 1, -1)
        for index, values in self._places.items():
            spots = np.interp(random.random(count), np.linspace(0, 1, len(values)), values)
            beyond = values[random.choice([0, -1], count)] + theta[index]
            theta[index] = np.choose(random.choice(3, count, p=[0.55, 0.2, 0.25]), [spots, beyond, theta[index]])
        if self._bounds is None:
            return theta
        low, high = self._bounds[..., None]
        inside = np.where(np.isfinite(low), low + np.abs(theta), high - np.abs(theta))
        inside = np.where(np.isfinite(high - low), low + random.random(theta.shape) * (high - low), inside)
        return np.where((low <= theta) & (theta <= high), theta, inside)
