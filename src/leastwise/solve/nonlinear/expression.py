"""A curve's equation, with its exact derivatives, and the rows that it is fitted to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Array, Floats
from leastwise.formula.calculus import ZERO, constant, derivative, with_zeros
from leastwise.formula.curve_formula import input_name
from leastwise.formula.program import Program, Stage
from leastwise.formula.tree import COMPARISONS, Apply, Node, is_call, names, walk


@dataclass(eq=False)
class Points:
    """The data of one or more data sets, each in a row of every array. A single set serves any number of trials.

    `roots` are the square roots of the weights, scaled so that the weighted response is about 1.
    """

    inputs: list[Floats]
    y: Floats
    roots: Floats

    def _each(self, pick: Callable[[Floats], Floats]) -> Points:
        return Points([pick(values) for values in self.inputs], pick(self.y), pick(self.roots))

    def rows(self, chosen: slice | Array) -> Points:
        """Some observations of every set."""
        return self._each(lambda values: values[:, chosen] if values.shape[1] > 1 else values)

    def sets(self, chosen: Array) -> Points:
        """Some of the data sets, by mask or by index."""
        if len(self.y) == 1:
            return self
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return self._each(lambda values: values.take(indices, axis=0))

    @property
    def n(self) -> int:
        return self.y.shape[1]

    @cached_property
    def rounding(self) -> Floats:
        """For each set, the norm of what rounding does to the weighted residuals."""
        stride = self.n // 10_000 + 1  # a sample will do
        some = self.rows(slice(None, None, stride)) if stride > 1 else self
        weighted = some.y * some.roots
        return 2.0**-52 * np.sqrt(np.vecdot(weighted, weighted) * stride)


class _Compiled(NamedTuple):
    program: Program
    value: Stage
    slopes: Stage


@dataclass(frozen=True, eq=False)
class Curve:
    """Parameter values come as a matrix, with a row for each parameter and a column for each trial."""

    node: Node
    parameters: tuple[str, ...]
    width: int  # the number of inputs

    @cached_property
    def derivatives(self) -> list[Node]:
        return [derivative(self.node, name) for name in self.parameters]

    def program(self) -> Program:
        return Program([*map(input_name, range(self.width)), *self.parameters])

    @cached_property
    def compiled(self) -> _Compiled:
        program = self.program()
        return _Compiled(program, program.stage([self.node]), program.stage(self.derivatives))

    def values(self, inputs: Sequence[Floats], theta: Floats) -> Floats:
        program, value, _ = self.compiled
        with np.errstate(all="ignore"):
            return value.run(program.slots(*inputs, *theta[..., None]))[0]

    def with_slopes(self, inputs: Sequence[Floats], theta: Floats, which: Sequence[int]) -> Floats:
        """The derivatives with respect to some parameters, and last the values."""
        program, value, slopes = self.compiled
        slots = program.slots(*inputs, *theta[..., None])
        with np.errstate(all="ignore"):
            (values,) = value.run(slots)
            found = slopes.run(slots)
        out = stacked([*(found[index] for index in which), values], values.shape)
        zero_nonfinite(out[:-1])
        return out

    @cached_property
    def _denominators(self) -> tuple[Program, Stage]:
        def divisor(node: Apply) -> Node | None:
            base = node.operands[0]
            last = node.operands[-1]
            if node.head == "/":
                return last
            return base if not names(last) and constant(last) < 0 else None

        program = self.program()
        found = [divisor(node) for node in walk(self.node) if isinstance(node, Apply) and node.head in ("/", "^")]
        return program, program.stage(node for node in found if node and set(names(node)) - set(self.parameters))

    def denominators(self, inputs: Sequence[Floats], theta: Floats) -> list[Floats]:
        """The values of each denominator that varies with the data."""
        program, stage = self._denominators
        with np.errstate(all="ignore"):
            return stage.run(program.slots(*inputs, *theta[..., None]))

    def linear_among(self, candidates: Iterable[int]) -> list[int]:
        """A large set of the candidate parameters in which the curve is jointly linear."""
        steps = names(*(node for node in walk(self.node) if is_call(node, "floor", "ceil", "sign", *COMPARISONS)))
        involved = {i: {*names(self.derivatives[i]), *steps} for i in candidates if self.derivatives[i] != ZERO}

        def greedy(order: Iterable[int]) -> list[int]:
            chosen: list[int] = []
            for index in order:
                needs_chosen = any(self.parameters[j] in involved[index] for j in (*chosen, index))
                is_needed = any(self.parameters[index] in involved[j] for j in chosen)
                if not (needs_chosen or is_needed):
                    chosen.append(index)
            return sorted(chosen)

        return max(greedy(involved), greedy(reversed(involved)), key=len)


curve_of = lru_cache(maxsize=256)(Curve)


class Form:
    """The curve as `offset + sum(linear parameter * basis)`, for variable projection (Golub and Pereyra, 1973).

    Parameters that are not `free` keep their values. Only those in `separable` may be taken as linear.
    """

    def __init__(self, curve: Curve, free: tuple[int, ...], separable: tuple[int, ...]) -> None:
        self.curve = curve
        self.linear = curve.linear_among(separable)
        self.nonlinear = [index for index in free if index not in self.linear]
        self.program = curve.program()
        offset = with_zeros(curve.node, [curve.parameters[index] for index in self.linear])
        self.basis = self.program.stage([*(curve.derivatives[index] for index in self.linear), offset])
        self.slopes = self.program.stage(curve.derivatives[index] for index in self.nonlinear)


form_of = lru_cache(maxsize=256)(Form)


def stacked(rows: Sequence[Floats | float], shape: tuple[int, ...]) -> Floats:
    """The rows in one array, each broadcast to `shape`."""
    out = np.empty((len(rows), *shape))
    for index, row in enumerate(rows):
        out[index] = row
    return out


def zero_nonfinite(slopes: Floats) -> None:
    """Set them to 0 in place: where a curve has gone flat, its derivative's formula may come to ∞/∞ or 0·∞."""
    if not np.isfinite(slopes).all():
        slopes[~np.isfinite(slopes)] = 0.0
