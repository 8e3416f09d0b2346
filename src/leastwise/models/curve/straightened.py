"""The textbook way: transform, fit a line, and transform back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leastwise.base.advice import without
from leastwise.base.errors import DataError, OptionError
from leastwise.base.text import listed
from leastwise.formula.binding import Bound
from leastwise.formula.calculus import evaluate, substitute
from leastwise.formula.design import Variable, build_design
from leastwise.formula.parser import parse
from leastwise.formula.terms import spell_power, variables_formula
from leastwise.formula.tree import quote, render
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.delta import lengths
from leastwise.models.curve.catalogue import CATALOGUE, Shape
from leastwise.models.curve.estimation import Setting, pole_findings, sums_about_mean
from leastwise.models.curve.model import CurveModel
from leastwise.solve.basis import layout_of
from leastwise.solve.least_squares import fit_rows
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.magnitudes import range_notes
from leastwise.solve.moments import first_pass
from leastwise.solve.rows import Rows


@dataclass(frozen=True)
class Straightened:
    """`curve` has the parameters transformed back, and sums of squares on the original scale."""

    curve: CurveModel
    line: LinearModel
    rows: Rows


def is_logged(shape: Shape) -> bool:
    """Whether the line's intercept is the logarithm of a."""
    return shape.straight is not None and shape.straight[0] == "log(y)"


def straightened_frame(frame: ModelFrame, variables: Sequence[Variable]) -> ModelFrame:
    """The same rows, with other functions of their columns."""
    readers = [Bound(variable.node, frame.columns) for variable in variables]
    return replace(frame, sources=frame.columns, variables=tuple(variables), readers=readers, screened=True)


def straighten(setting: Setting, shape: Shape) -> Straightened:
    if shape.straight is None:
        known = [name for name, other in CATALOGUE.items() if other.straight]
        raise OptionError("Only these shapes can be straightened: {known}.", known=listed(known))
    frame = setting.frame
    points, exponent = setting.points
    setting.task_for(shape)
    variables = []
    for letter, text, old, values in zip(
        "xy", shape.straight[::-1], frame.variables, (*points.inputs, points.y), strict=True
    ):
        node = substitute(parse(text), **{letter: old.node})
        variables.append(Variable(render(node), node))
        if not (finite := np.isfinite(evaluate(parse(text), {letter: values[0]}.__getitem__))).all():
            raise DataError(
                "The curve cannot be straightened, since '{label}' has no finite value in {place}. Fit it without "
                "{how}.",
                label=render(node),
                place=frame.place(int(finite.argmin())),
                how=without("linearise"),
            )
    x, y = (variable.node for variable in variables)
    formula = variables_formula(f"{render(y, quote)} ~ {spell_power(x)}", y, (x,))
    straight = straightened_frame(frame, variables)
    measured = first_pass(straight, layout_of(build_design(formula, straight.variables)))
    assert measured
    rows = Rows(straight, *measured)
    line = fit_rows(rows, setting.level)
    theta = line.solution.estimates.copy()
    with np.errstate(all="ignore"):
        theta[0] = np.exp(theta[0]) if is_logged(shape) else theta[0]
        *gradients, values = shape.curve.with_slopes(points.inputs, theta[:, None], (0, 1))
        residuals = (points.y - values) * points.roots
        rss = float(np.sum(residuals**2))
        units = 1 / lengths(np.vstack(gradients) * points.roots)
        slopes = np.array([[theta[0] if is_logged(shape) else 1.0], [1.0]])
        influences = slopes * np.ldexp(line.influences, line.solution.exponents[:, None])
    if not (np.isfinite(rss) and np.isfinite(influences).all() and slopes.all()):
        raise DataError(
            "The straightened {shape} cannot be transformed back at this scale of x. Shift or rescale x.",
            shape=shape.name,
        )
    curve = CurveModel(
        formula=setting.formula,
        shape=shape.name,
        curve=shape.curve,
        variables=frame.variables,
        theta=theta,
        held=np.zeros(2, bool),
        bounds=None,
        influences=influences,
        unseen=np.zeros((2, 0)),
        units=units,
        sums=sums_about_mean(setting, points, exponent, 2, rss if line.sums.residual else 0.0),
        spread=line.spread,
        is_relative=False,
        ranges=setting.ranges,
        options=frame.options,
        level=setting.level,
        inverse=line.inverse,
        findings=line.findings,
    )
    curve.findings += tuple(pole_findings(curve, points))
    curve.findings += tuple(one for one in range_notes(np.frexp(curve.std_errors)[1]) if one not in line.findings)
    return Straightened(curve, line, rows)
