"""The internal columns whose cross-products are taken: products of centred, scaled variables and indicators.

They are closed under lower powers, so that every column of the user's design is an exact combination of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from math import comb, frexp, ldexp, prod
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.errors import FormulaError
from leastwise.formula.design import Design, DesignColumn, Monomial
from leastwise.formula.terms import MOST_TERMS
from leastwise.kernels.blocks import INDICATE, LOAD, MULTIPLY
from leastwise.kernels.routes import Recipe
from leastwise.solve.reduction import Sparse

_LARGE_OFFSET = 1024.0  # an offset this many times the range is worth removing
_MILD_EXPONENT = 32  # values within this power of two need no scaling, unless they are multiplied together
_EXACT = np.zeros(1)  # the rounding of the constant


class Layout:
    """Which internal columns a design needs. The constant is first and the response last."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.level_counts = [len(variable.levels or ()) for variable in (*design.variables, design.response)]
        self.numeric_predictors = [index for index, variable in enumerate(design.variables) if not variable.levels]
        self.response = DesignColumn(design.response.label, "", ((len(design.variables), 1),))
        self.index: dict[Monomial, int] = {(): 0}
        # The highest degree of a product that each variable takes part in; 0 for a category.
        self.degrees = [0] * len(self.level_counts)
        for column in (*design.columns, self.response):
            for parts in product(*(self._below(*factor) for factor in column.monomial)):
                self.index.setdefault(sum(parts, ()), len(self.index))
                if len(self.index) > 2 * MOST_TERMS:
                    raise FormulaError("'{term}' multiplies too many variables together.", term=column.term)
            numeric = [(variable, power) for variable, power in column.monomial if not self.level_counts[variable]]
            for variable, _ in numeric:
                self.degrees[variable] = max(self.degrees[variable], sum(power for _, power in numeric))
        self.is_design = list(self.index)[:-1] == [column.monomial for column in design.columns]
        self.is_plain = list(self.index)[1:] == [((variable, 1),) for variable in range(len(self.degrees))]
        self._plans: dict[bool, tuple[Ints, int]] = {}

    def _below(self, variable: int, power: int) -> list[Monomial]:
        """The internal factors that one factor of the design is made of."""
        if count := self.level_counts[variable]:
            return [((variable, power),)] if power else [(), *(((variable, level),) for level in range(1, count))]
        return [(), *(((variable, lower),) for lower in range(1, power + 1))]

    def _without(self, monomial: Monomial, position: int) -> tuple[Monomial, Monomial]:
        """A monomial as a simpler one times a single factor."""
        variable, power = monomial[position]
        before = monomial[:position]
        after = monomial[position + 1 :]
        if self.level_counts[variable] or power == 1:
            return before + after, ((variable, power),)
        return (*before, (variable, power - 1), *after), ((variable, 1),)

    def plan(self, weighted: bool) -> tuple[Ints, int]:
        """The kernel's steps, and how many rows they need. The root of the weight is the last input."""
        if weighted in self._plans:
            return self._plans[weighted]
        steps = [(LOAD, 0, len(self.level_counts), 0)] if weighted else []
        rows: dict[object, int] = {(): 0}
        spare = len(self.index)

        def add(key: object, operation: int, a: int, b: int = 0) -> int:
            nonlocal spare
            rows[key] = self.index.get(key, spare) if isinstance(key, tuple) else spare
            if rows[key] == spare:
                spare += 1
            steps.append((operation, rows[key], a, b))
            return rows[key]

        def factor(single: Monomial) -> int:
            ((variable, level),) = single
            key = frozenset(single) if weighted else single
            if key in rows:
                return rows[key]
            if not self.level_counts[variable]:
                return add(key, LOAD, variable)
            return add(key, INDICATE, rows.get(variable) or add(variable, LOAD, variable), level)

        def row(monomial: Monomial) -> int:
            if monomial in rows:
                return rows[monomial]
            simpler, single = self._without(monomial, len(monomial) - 1)
            return add(monomial, MULTIPLY, row(simpler), factor(single)) if simpler or weighted else factor(single)

        for monomial in self.index:
            row(monomial)
        return self._plans.setdefault(weighted, (np.array(steps, np.int64), spare))

    @cached_property
    def dependence(self) -> Ints:
        """Rows of: an internal column, a number in it, its power, and the column with that power one lower."""
        return np.array(
            [
                (index, variable, power, self.index[self._without(monomial, position)[0]])
                for monomial, index in self.index.items()
                for position, (variable, power) in enumerate(monomial)
                if not self.level_counts[variable]
            ]
        ).T.copy()


layout_of = lru_cache(maxsize=256)(Layout)


class _Limits(NamedTuple):
    """How one input is rescaled, and what its values must then be like."""

    scale: float
    shift: float
    most: float  # the greatest size; its reciprocal is the least
    may_need_centring: bool


@dataclass(eq=False)
class Basis:
    """An internal variable is `input * rescale[0] - rescale[1]`. A weighted fit has its root weight last."""

    layout: Layout
    rescale: Floats

    @property
    def weighted(self) -> bool:
        return self.rescale.shape[1] > len(self.layout.degrees)

    @cached_property
    def weight_exponent(self) -> int:
        """The power of two that the root weights are multiplied by."""
        return frexp(self.rescale[0, -1])[1] - 1 if self.weighted else 0

    @cached_property
    def is_design(self) -> bool:
        """Whether the internal columns are the design's own, so that nothing needs converting."""
        scales, shifts = self.rescale[:, : len(self.layout.degrees)].tolist()
        return self.layout.is_design and not any(shifts) and min(scales) == max(scales) == 1

    def recipe(self, weighted: bool) -> Recipe:
        """How a kernel makes the internal columns from the inputs, with the root weights or without."""
        steps, rows = self.layout.plan(weighted and self.weighted)
        return Recipe(steps, self.rescale, rows, len(self.layout.index))

    def expand(self, column: DesignColumn, sum_to_zero: bool = False) -> Sparse:
        """A column of the design, exactly. `sum_to_zero` recodes its contrasts as each level less the reference."""
        factors: list[dict[Monomial, Fraction]] = []
        for variable, power in column.monomial:
            if count := self.layout.level_counts[variable]:
                sign = 0  # of the reference level, which is the constant less all the other levels
                if power == 0:
                    sign = 1
                elif sum_to_zero and variable in column.contrasts:
                    sign = -1
                parts: dict[Monomial, Fraction] = {((variable, power),): Fraction(1)} if power else {}
                for level in range(1, count) if sign else ():
                    parts[((variable, level),)] = parts.get(((variable, level),), Fraction(0)) - sign
                factors.append(parts | {(): Fraction(sign)})
            else:
                scale, shift = map(Fraction, self.rescale[:, variable].tolist())
                divisor = scale**power
                factors.append(
                    {
                        ((variable, lower),) if lower else (): comb(power, lower) * shift ** (power - lower) / divisor
                        for lower in range(0 if shift else power, power + 1)
                    }
                )
        choices = product(*([item for item in factor.items() if item[1]] for factor in factors))
        return {
            self.layout.index[sum((part for part, _ in choice), ())]: prod((m for _, m in choice), start=Fraction(1))
            for choice in choices
        }

    def noises(self, norms: Floats, roundings: Floats) -> Floats:
        """A bound on the norm of what rounding the inputs has done to each internal column."""
        if self.is_design and self.layout.is_plain:
            return norms * np.concatenate((_EXACT, roundings))
        column, variable, power, lower = self.layout.dependence
        errors = norms[column] + np.abs(self.rescale[1, variable]) * norms[lower]
        return np.asarray(np.bincount(column, roundings[variable] * power * errors, len(norms)), np.float64)

    def suits(self, ranges: Floats) -> bool:
        """Whether inputs with these least and greatest values keep their digits, and stay clear of overflow."""
        for (scale, shift, most, may_need_centring), low, high in zip(self._limits, *ranges.tolist(), strict=True):
            above = high * scale - shift
            below = shift - low * scale
            size = max(below, above)
            if size and not 1 / most <= size <= most:
                return False
            if may_need_centring and size > 4 * _LARGE_OFFSET * scale * (high - low):
                return False
        return True

    @cached_property
    def _limits(self) -> list[_Limits]:
        degrees = self.layout.degrees
        return [
            _Limits(scale, shift, 2.0 ** (100 / (degree or 1)), degree > 0 and position < len(degrees) and not shift)
            for position, (degree, scale, shift) in enumerate(zip((*degrees, 1), *self.rescale.tolist(), strict=False))
        ]


@lru_cache(maxsize=256)
def plain_basis(layout: Layout, weighted: bool) -> Basis:
    """The basis that takes the inputs as they are."""
    rescale = np.zeros((2, len(layout.degrees) + 1 if weighted else len(layout.degrees)))
    rescale[0] = 1.0
    return Basis(layout, rescale)


def choose_basis(layout: Layout, centres: Sequence[float], ranges: Floats) -> Basis:
    """A basis for inputs with these typical, least and greatest values. Its scales are powers of two, and so exact."""
    rescale = []
    rows = zip((*layout.degrees, 1), centres, *ranges.tolist(), strict=False)
    for position, (degree, centre, low, high) in enumerate(rows):
        is_variable = degree and position < len(layout.degrees)
        shift = centre if is_variable and (degree > 1 or abs(centre) > _LARGE_OFFSET * (high - low)) else 0.0
        exponent = frexp(max(abs(low / 2 - shift / 2), abs(high / 2 - shift / 2)) or abs(shift))[1]
        is_mild = degree == 0 or (degree == 1 and abs(exponent) < _MILD_EXPONENT)
        scale = 1.0 if is_mild else ldexp(1.0, -max(exponent, -1000))
        rescale.append((scale, shift * scale))
    return Basis(layout, np.array(rescale).T.copy())
