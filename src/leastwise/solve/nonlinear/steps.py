"""The least-squares problem near some parameter values, for many trials at once. The last axis of a small matrix runs
over the trials. Callers silence NumPy's warnings: a trial that overflows just gets a sum of squares of NaN.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.kernels.threads import over_pieces
from leastwise.solve.nonlinear.expression import Curve, Form, Points, stacked, zero_nonfinite

MOST_AT_ONCE = 8192  # rows; more are taken a piece at a time
_DEPENDENT = 1e-24  # the share of a column's sum of squares that rounding could leave


class Linearisation(NamedTuple):
    """`triangle` is R of the QR factorisation of the nonlinear parameters' slopes, with Q'r as its last column."""

    theta: Floats
    rss: Floats
    triangle: Floats


def factorise(rows: Floats, count: int, sizes: Floats | None = None) -> Floats:
    """R by modified Gram-Schmidt. The first `count` rows are made orthonormal in place, and taken out of the others."""
    triangle = np.zeros((count, *rows.shape[:2]))
    least = _DEPENDENT * (np.vecdot(rows[:count], rows[:count]) if sizes is None else sizes)
    for j in range(count):
        row = rows[j]
        later = rows[j + 1 :]
        square = np.vecdot(row, row)
        inverse = np.where(square > least[j], square, np.inf) ** -0.5
        row *= inverse[:, None]
        triangle[j, j] = square * inverse
        if len(later):
            triangle[j, j + 1 :] = shares = np.vecdot(later, row)
            later -= shares[..., None] * row
    return triangle


def back_substitute(triangle: Floats) -> Floats:
    """The solution for a triangle whose last column is the right-hand side; 0 for a dependent column."""
    solution = triangle[:, -1].copy()
    for j in range(len(solution) - 1, -1, -1):
        solution[j] /= np.where(triangle[j, j], triangle[j, j], np.inf)
        if j:
            solution[:j] -= triangle[:j, j] * solution[j]
    return solution


class _Projection(NamedTuple):
    theta: Floats  # with the linear parameters at their best
    basis: Floats  # orthonormal, for the linear parameters
    residuals: Floats
    slots: list[Any]  # the program's intermediate values, which the slopes use again


def _project(form: Form, points: Points, theta: Floats) -> _Projection:
    slots = form.program.slots(*points.inputs, *theta[..., None])
    *basis, offset = form.basis.run(slots)
    rows = stacked([*basis, points.y - offset], (theta.shape[1], points.n))
    rows *= points.roots
    if count := len(basis):
        sizes = np.maximum(np.abs(rows[:count]).max(axis=2), 1e-300)  # or their squares might overflow
        rows[:count] /= sizes[..., None]
        theta = theta.copy()
        theta[form.linear] = back_substitute(factorise(rows, count)) / sizes
    return _Projection(theta, rows[:-1], rows[-1], slots)


def score(form: Form, points: Points, theta: Floats) -> tuple[Floats, Floats]:
    """The least sum of squares that each trial's nonlinear parameters allow (infinite if none), and its parameters.

    If there are several data sets, each has the same number of trials, side by side.
    """
    owners = np.arange(theta.shape[1]) // (theta.shape[1] // len(points.y))
    scores = np.empty(theta.shape[1])
    solved = np.empty_like(theta)
    batch = max(1, 32768 // points.n)
    for first in range(0, len(scores), batch):
        trials = slice(first, first + batch)
        projection = _project(form, points.sets(owners[trials]), theta[:, trials])
        solved[:, trials] = projection.theta
        scores[trials] = np.vecdot(projection.residuals, projection.residuals)
    return np.where(scores >= 0, scores, np.inf), solved


def linearised(form: Form, points: Points, theta: Floats) -> Linearisation:
    """The problem in the nonlinear parameters near `theta`, with Kaufman's (1975) simplified projected slopes."""
    if points.n > MOST_AT_ONCE:
        return _linearised_in_pieces(form, points, theta)
    theta, basis, residuals, slots = _project(form, points, theta)
    for index in form.linear:
        slots[form.curve.width + index] = theta[index][:, None]
    rows = stacked([*form.slopes.run(slots), residuals], residuals.shape)
    slopes = rows[:-1]
    zero_nonfinite(slopes)
    slopes *= points.roots
    sizes = np.vecdot(slopes, slopes)
    for direction in basis:
        slopes -= np.vecdot(slopes, direction)[..., None] * direction
    return Linearisation(theta, np.vecdot(residuals, residuals), factorise(rows, len(slopes), sizes))


def whole_triangle(curve: Curve, points: Points, theta: Floats, which: Sequence[int]) -> Floats:
    """R for the slopes of some parameters and then the residual, over any number of rows."""

    def of_rows(rows: slice) -> Floats:
        part = points.rows(rows)
        with np.errstate(all="ignore"):
            matrix = curve.with_slopes(part.inputs, theta, which)
            np.subtract(part.y, matrix[-1], out=matrix[-1])
            matrix *= part.roots
            matrix *= units[..., None]
            return factorise(matrix, len(matrix))

    # A parameter's own size is the natural unit for its slope, and keeps the squares within range.
    units = np.ones((len(which) + 1, theta.shape[1]))
    sizes = np.abs(theta[which])
    is_extreme = (sizes > 2.0**300) | ((sizes > 0) & (sizes < 2.0**-300))
    units[:-1] = np.where(is_extreme, sizes, 1.0)
    if points.n <= MOST_AT_ONCE:
        return of_rows(slice(None)) / units
    parts = np.concatenate(list(over_pieces(of_rows, points.n, 32)))
    return factorise(np.ascontiguousarray(parts.transpose(1, 2, 0)), len(units)) / units


def _linearised_in_pieces(form: Form, points: Points, theta: Floats) -> Linearisation:
    """As `linearised`. One pass serves for the linear parameters and the slopes, if the former were nearly right."""
    count = len(form.linear)
    theta = theta.copy()
    for _ in range(3):
        triangle = whole_triangle(form.curve, points, theta, form.linear + form.nonlinear)
        change = back_substitute(triangle[:count])
        theta[form.linear] += change
        moved = np.sqrt(np.sum(triangle[:count, -1] ** 2, axis=0))
        if not (moved > 0.05 * 2.0**52 * points.rounding).any():
            break
    return Linearisation(theta, np.sum(triangle[count:, -1] ** 2, axis=0), triangle[count:-1, count:])
