"""Moments carried from one basis to another: other centres, scales, origins of time, and levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np

from leastwise.base.arrays import Array, Floats, Wide
from leastwise.formula.design import DesignColumn, Variable
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.tree import Apply, Node, Text, is_call
from leastwise.solve.basis import Basis
from leastwise.solve.moments import Moments
from leastwise.solve.products import combined_grams
from leastwise.solve.reduction import Sparse, to_wide


def variables_of(basis: Basis) -> tuple[Variable, ...]:
    """The predictors, and last the response."""
    return (*basis.layout.design.variables, basis.layout.design.response)


def with_earlier_origins(first: Node, second: Node) -> Node | None:
    """The expression with the earlier of each pair of origins of time. None if the two differ in anything else."""
    if first == second:
        return first
    if isinstance(first, Text) and isinstance(second, Text):
        first_time = datetime.fromisoformat(first.text)
        second_time = datetime.fromisoformat(second.text)
        if (first_time.tzinfo is None) != (second_time.tzinfo is None):
            return None
        return second if second_time < first_time else first
    if not (isinstance(first, Apply) and isinstance(second, Apply) and first.head == second.head):
        return None
    operands = [with_earlier_origins(*pair) for pair in zip(first.operands, second.operands, strict=False)]
    if None in operands or len(first.operands) != len(second.operands):
        return None
    return replace(first, operands=tuple(filter(None, operands)))


def time_offset(old: Node, new: Node) -> Fraction | None:
    """What an earlier origin adds to a variable; None if it changes it in some other way."""
    if old == new:
        return Fraction(0)
    if not (is_call(old, *SECONDS_IN) and isinstance(old, Apply) and isinstance(new, Apply)):
        return None
    return Fraction((_origin(old) - _origin(new)) // timedelta(microseconds=1), 10**6 * SECONDS_IN[old.head])


def _origin(call: Apply) -> datetime:
    return datetime.fromisoformat(getattr(call.operands[-1], "text", ""))


def offsets_between(source: Basis, variables: Sequence[Variable]) -> list[Fraction]:
    """For each input, what the origins of time in `variables` add to it."""
    pairs = zip(variables_of(source), variables, strict=True)
    offsets = [time_offset(old.node, new.node) or Fraction(0) for old, new in pairs]
    return [*offsets, Fraction(0)] if source.weighted else offsets


@dataclass(frozen=True)
class Conversion:
    """`matrix` makes the new internal columns from the old; None if they are the same."""

    matrix: Wide | None
    offsets: Floats

    def grams(self, grams: Wide) -> Wide:
        if self.matrix is None:
            return grams
        grams = combined_grams(self.matrix, grams)
        diagonal = np.arange(self.matrix.shape[1])
        squares = grams[:, :, diagonal, diagonal]
        grams[:, :, diagonal, diagonal] = np.where(squares[:, :1] <= 0, 0.0, squares)  # rounding can take a 0 below it
        return grams

    def __call__(self, moments: Moments) -> Moments:
        return replace(moments, gram=self.grams(moments.gram[None])[0], ranges=moments.ranges + self.offsets)


def _exact_rescale(basis: Basis) -> Array:
    return np.array([[*map(Fraction, row)] for row in basis.rescale.tolist()])


def conversion(source: Basis, target: Basis) -> Conversion:
    """The conversion of moments from one basis to another, which must have a column for each of the source's levels."""
    old = variables_of(source)
    new = variables_of(target)
    offsets = offsets_between(source, new)
    if old == new and np.array_equal(source.rescale, target.rescale):
        return Conversion(None, np.zeros(len(offsets)))
    old_scales, old_shifts = _exact_rescale(source)
    new_scales, new_shifts = _exact_rescale(target)
    # The old basis, as if the new internal variables had been its inputs.
    ratios = old_scales / new_scales
    seen = Basis(source.layout, np.array([ratios, old_shifts + old_scales * offsets - ratios * new_shifts]))
    factor = 1 / ratios[-1] if source.weighted else 1
    positions = [{level: index for index, level in enumerate(variable.levels or ())} for variable in old]
    rows: list[Sparse] = []
    for monomial in target.layout.index:
        parts = tuple(
            (v, positions[v].get(levels[power], -1) if (levels := new[v].levels) else power) for v, power in monomial
        )
        is_absent = any(power < 0 for _, power in parts)
        rows.append({} if is_absent else {k: v * factor for k, v in seen.expand(DesignColumn("", "", parts)).items()})
    return Conversion(to_wide(rows, len(source.layout.index)), np.array(offsets, np.float64))
