"""A fitted curve: what is kept of it, and the uncertainty that follows, to first order (Bates and Watts, 1988)."""

from dataclasses import dataclass
from functools import cached_property
from math import frexp, inf, nan

import numpy as np

from leastwise.base.arrays import Floats, Inputs, Mask, read_only
from leastwise.base.errors import DataError
from leastwise.base.records import Finding
from leastwise.formula.design import Variable
from leastwise.formula.tree import Node, names
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions
from leastwise.inference.delta import lengths
from leastwise.inference.geometry import Geometry, Piece
from leastwise.solve.linear_model import Spread
from leastwise.solve.nonlinear.expression import Curve, Points
from leastwise.solve.sums import Sums


@dataclass(eq=False)
class CurveModel:
    """Row i of `influences` makes parameter i from the scaled response's parts along orthonormal directions.

    The data say nothing of a move along a column of `unseen`, in which parameters are measured in `units`.
    `held` marks the parameters that were fixed, or that ended on a bound.
    """

    formula: str
    shape: str | None
    curve: Curve
    variables: tuple[Variable, ...]  # the response is last
    theta: Floats
    held: Mask
    bounds: Floats | None
    influences: Floats
    unseen: Floats
    units: Floats
    sums: Sums
    spread: Spread
    is_relative: bool
    ranges: Floats
    options: RowOptions
    level: float
    inverse: Node | None
    findings: tuple[Finding, ...]

    def __post_init__(self) -> None:
        self.influences = np.ascontiguousarray(self.influences)  # as when loaded, or products differ in the last bit

    @property
    def predictor_variables(self) -> tuple[Variable, ...]:
        return self.variables[:-1]

    @property
    def response_variable(self) -> Variable:
        return self.variables[-1]

    @property
    def predictors(self) -> tuple[str, ...]:
        return names(*(variable.node for variable in self.predictor_variables))

    def is_unseen(self, gradients: Floats) -> Mask:
        """For quantities with these rows of derivatives, whether the data leave them open."""
        if not self.unseen.size:
            return np.zeros(len(gradients), bool)
        scaled = gradients * self.units
        return lengths(scaled @ self.unseen) > 1e-3 * lengths(scaled)

    @np.errstate(under="ignore")  # far along a decay, whatever the calling program has set
    def scatter(self, gradients: Floats) -> Floats:
        scattered = self.spread.scatter(gradients @ self.influences)
        scattered[self.is_unseen(gradients)] = nan
        return scattered

    @cached_property
    def undetermined(self) -> Mask:
        return self.is_unseen(np.eye(len(self.theta)))

    @cached_property
    def estimates(self) -> Floats:
        return read_only(np.where(self.undetermined, nan, self.theta))

    @cached_property
    def root(self) -> Floats:
        """A matrix whose rows' products are the parameters' covariances."""
        return np.where((self.held | self.undetermined)[:, None], nan, self.spread.scatter(self.influences))

    @cached_property
    def std_errors(self) -> Floats:
        return read_only(np.where(self.held, nan, lengths(self.root)))

    def at(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The curve's values, and a row of derivatives for each."""
        columns = [np.asarray(values, np.float64)[None] for values in inputs[: self.curve.width]]
        found = self.curve.with_slopes(columns, self.theta[:, None], range(len(self.theta)))[:, 0]
        return found[-1], found[:-1].T


def points_of(frame: ModelFrame) -> tuple[Points, int]:
    """The frame as the solver takes it, and the power of two that the root weights were divided by."""
    parts = frame.parts()
    predictors = [np.ascontiguousarray(values, np.float64)[None] for values in parts.predictors]
    response = np.ascontiguousarray(parts.response, np.float64)[None]
    return scaled_points(
        predictors, response, np.ones((1, 1)) if parts.root_weights is None else parts.root_weights[None]
    )


def scaled_points(inputs: list[Floats], y: Floats, roots: Floats) -> tuple[Points, int]:
    with np.errstate(over="ignore"):
        weighted = y if roots.size == 1 and roots[0, 0] == 1 else y * roots
    greatest = max(weighted.max(), -weighted.min())
    if greatest == inf:
        raise DataError("The weighted response is too large for a floating-point number. Use other units.")
    exponent = frexp(greatest)[1]
    return Points(inputs, y, np.ldexp(roots, -exponent)), exponent


def curve_geometry(model: CurveModel, frame: ModelFrame, exact: bool = True) -> Geometry:
    """With `exact`, the residuals of a perfect fit are 0."""
    exponent = model.sums.exponent

    @np.errstate(under="ignore")  # as in `CurveModel.scatter`
    def read(rows: slice) -> Piece:
        parts = frame.parts(rows)
        fitted, gradients = model.at(parts.predictors)
        roots = 1 / np.abs(fitted) if model.is_relative else parts.root_weights
        scale = np.ldexp(1.0 if roots is None else roots, -exponent)
        residuals = (parts.response - fitted) * scale
        if exact and not model.sums.residual:
            residuals *= 0.0
        if roots is None:
            return Piece(model.influences.T @ gradients.T * scale, residuals, fitted, None)
        return Piece(model.influences.T @ gradients.T * scale, residuals, fitted, np.ldexp(roots, weight_exponent))

    weight_exponent = -round(model.sums.log_weight / model.sums.n / np.log(4))
    is_weighted = model.is_relative or frame.options.weighting is not None
    return Geometry(frame, model.sums, read, is_weighted, weight_exponent)
