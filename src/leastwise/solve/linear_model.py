"""A fitted linear model: what is kept of it, and the uncertainty that follows."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, ldexp, nan, sqrt

import numpy as np

from leastwise.base.arrays import Floats, read_only
from leastwise.base.records import Finding
from leastwise.formula.design import Design
from leastwise.formula.tree import Node
from leastwise.frame.row_options import RowOptions
from leastwise.solve.basis import Basis
from leastwise.solve.elimination import Solution
from leastwise.solve.moments import Moments
from leastwise.solve.sums import Sums


@dataclass(eq=False)
class Spread:
    """How uncertain the response's parts along the remainders are, each remainder taken with norm 1.

    Their covariance is `root @ root.T`, or `sigma ** 2` for each and none between them if there is no `root`.
    `sigma` is the scaled standard deviation of a reading, and `df` the degrees of freedom of tests and intervals.
    Nothing is known of the variance along the columns of `blind`, so whatever depends on them is undefined.
    """

    kind: str
    sigma: float
    df: float
    root: Floats | None = None
    blind: Floats | None = None
    lags: int | None = None

    def scatter(self, rows: Floats) -> Floats:
        """For combinations of those parts, a matrix whose rows' products are their covariances."""
        if self.root is None:
            return rows * self.sigma
        scattered = rows @ self.root
        if self.blind is not None:
            scattered[np.linalg.norm(rows @ self.blind, axis=1) > 1e-6 * np.linalg.norm(rows, axis=1)] = nan
        return scattered

    def std_errors(self, rows: Floats) -> Floats:
        """The standard error of each combination of those parts."""
        scattered = rows if self.root is None else self.scatter(rows)
        return np.sqrt(np.vecdot(scattered, scattered)) * (self.sigma if self.root is None else 1.0)


@dataclass(eq=False)
class LinearPredictor:
    """Coefficients for the columns of a design, and their uncertainty, however they were estimated."""

    design: Design
    basis: Basis
    moments: Moments
    roundings: Floats
    solution: Solution
    spread: Spread
    options: RowOptions
    level: float
    inverse: Node | None  # the response's column from the response, called `f`, if it is a function of one
    findings: tuple[Finding, ...]

    @property
    def exponent(self) -> int:
        """`spread.sigma` is in units of 2 to this power."""
        return self.solution.response_exponent - self.basis.weight_exponent

    @property
    def is_line(self) -> bool:
        """Whether it is an intercept and a slope, in one number."""
        columns = self.design.columns
        if not len(columns) == self.solution.rank == 2:
            return False
        return not columns[0].monomial and columns[1].monomial == ((0, 1),) and not self.design.variables[0].levels

    @cached_property
    def influences(self) -> Floats:
        """Row i makes scaled coefficient i from the response's parts along the remainders of norm 1."""
        return self.solution.loadings.T * self.solution.inverse_norms

    @cached_property
    def parts(self) -> Floats:
        """The scaled response's parts along the remainders of norm 1."""
        return self.solution.effects[0, 0] * np.sqrt(self.solution.squares[:-1])

    @cached_property
    def std_errors(self) -> Floats:
        errors = self.spread.std_errors(self.influences)
        if self.solution.dependencies:
            errors[~self.solution.kept] = nan
        if self.solution.recipes is None:
            return read_only(errors)
        with np.errstate(over="ignore"):
            return read_only(np.ldexp(errors, self.solution.exponents))

    @cached_property
    def covariance(self) -> Floats:
        scattered = self.spread.scatter(self.influences)
        scattered[~self.solution.kept] = nan
        exponents = self.solution.exponents
        with np.errstate(over="ignore"):
            return read_only(np.ldexp(scattered @ scattered.T, exponents[:, None] + exponents))


@dataclass(eq=False)
class LinearModel(LinearPredictor):
    """A linear predictor that was found by least squares, with its sums of squares."""

    sums: Sums


def classical_spread(sums: Sums) -> Spread:
    """The spread under independent errors of one variance, which is known or comes from the residuals."""
    if sums.known_sd:
        return Spread("known", ldexp(1.0, -sums.exponent), inf)
    df = sums.n - sums.rank
    return Spread("classical", sqrt(sums.residual / df) if df else nan, df)
