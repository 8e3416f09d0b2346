"""The equation of a linear predictor, with the digits that it takes to reproduce the fitted values."""

from collections.abc import Sequence
from math import isfinite, prod, sqrt
from typing import Protocol

import numpy as np

from leastwise.base.columns import number_label
from leastwise.document.blocks import Equation
from leastwise.document.equations import Part, digits_needed, written
from leastwise.document.numbers import digits_for, number
from leastwise.formula.design import Monomial
from leastwise.formula.tree import BINDING, Apply, render
from leastwise.solve.centred import Centred
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.rows import fitted_combination

_MOST_DIGITS = 15


class Squares(Protocol):
    """How much the rows vary along the fit and about it, in the units of the predictor's spread."""

    @property
    def explained(self) -> float: ...

    @property
    def residual(self) -> float: ...


def on_one_line(equation: Equation) -> str:
    return " ".join([equation.left, "=", *equation.forms[0]])


def linear_equation(model: LinearPredictor, squares: Squares, centred: Centred | None = None) -> Equation:
    """`centred` asks for the form about the means as well, for a straight line."""
    design = model.design
    tolerance = _tolerance(model, squares)
    plain = [0.0] * len(design.variables)
    parts = [
        _part(model, estimate, column.monomial, plain)
        for estimate, column in zip(model.solution.estimates.tolist(), design.columns, strict=True)
        if isfinite(estimate)
    ]
    if max(digits_needed(parts, tolerance)) > _MOST_DIGITS and any(model.basis.rescale[1, : len(plain)]):
        parts = _about_centres(model)
    forms = [written(parts, tolerance)]
    if centred is not None:
        slope = float(model.solution.estimates[1])
        mean = float(centred.means[0])
        digits = min(17, digits_for(mean, tolerance / abs(10 * slope) if slope else None))
        factor = _part(model, 1.0, design.columns[1].monomial, plain).factor
        reach = float(np.ptp(model.moments.ranges[:, 0]))
        line = [Part(centred.y_mean, "", 1.0), Part(slope, _less(factor, number(mean, digits)), reach)]
        forms.append(written(line, tolerance))
    return Equation(design.response.label, forms)


def _tolerance(model: LinearPredictor, squares: Squares) -> float:
    """A thousandth of the scatter of the most precise row; for a perfect fit, next to nothing."""
    heaviest = model.moments.ranges[1, -1] if model.basis.weighted else 1.0
    scatter = (1e-3 * sqrt(squares.residual) or 1e-11 * sqrt(squares.explained)) / sqrt(model.moments.count)
    largest = float(np.abs(model.moments.ranges[:, len(model.design.variables)]).max())
    return max(float(np.ldexp(scatter, model.exponent) / heaviest), 1e-14 * largest)


def _less(factor: str, centre: str) -> str:
    return f"({factor} + {centre[1:]})" if centre[0] == "-" else f"({factor} - {centre})"


def _part(model: LinearPredictor, coefficient: float, monomial: Monomial, centres: Sequence[float]) -> Part:
    factors = []
    reaches = []
    for index, power in monomial:
        variable = model.design.variables[index]
        if variable.levels:
            factors.append(f"{variable.label}[{variable.levels[power]}]")
            continue
        is_compound = isinstance(variable.node, Apply) and variable.label == render(variable.node)
        text = (
            render(variable.node, binding=BINDING["^"] + 1 if power > 1 else BINDING["^"])
            if is_compound
            else variable.label
        )
        text = _less(text, number_label(centres[index])) if centres[index] else text
        factors.append(text if power == 1 else f"{text}^{power}")
        reaches += [float(np.abs(model.moments.ranges[:, index] - centres[index]).max())] * power
    return Part(coefficient, "*".join(factors), prod(reaches))


def _about_centres(model: LinearPredictor) -> list[Part]:
    """The same function in powers of each variable less a typical value, where far fewer digits cancel."""
    scales, shifts = model.basis.rescale
    exponents = np.frexp(scales)[1] - 1
    centres = (shifts / scales).tolist()
    parts = []
    for monomial, value in zip(model.basis.layout.index, fitted_combination(model)[0, 0], strict=True):
        if value:
            power = model.solution.response_exponent + sum(int(exponents[index]) * power for index, power in monomial)
            with np.errstate(over="ignore"):
                parts.append(_part(model, float(np.ldexp(value, power)), monomial, centres))
    return parts
