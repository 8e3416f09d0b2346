"""Gauss-Newton steps on the normal equations: a quick way down from a good start, which is the usual case.

Wherever care would be needed it gives up, and the caller turns to Levenberg-Marquardt.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.kernels.threads import over_pieces
from leastwise.solve.iteration import Method, iterate
from leastwise.solve.nonlinear.expression import Curve, Points, stacked, zero_nonfinite
from leastwise.solve.nonlinear.trials import CONVERGED, FAILED, Trials

NEAR_ENOUGH = 1e-16  # the share of the sum of squares that a last step may still gain
MOST_STEPS = 25
_LEAST_STEPS = 3
_WORST_CONDITION = 1e8  # of the normal equations, if they are to give the covariance


def gauss_newton(curve: Curve, points: Points, theta: Floats, rivals: int, steps: int = MOST_STEPS) -> Trials:
    """The best of each data set's `rivals` trials, which lie side by side in `theta`. If in doubt, it has FAILED."""
    unknown = np.full(theta.shape[1], np.inf)
    start = _State(theta, change=np.zeros_like(theta), rss=unknown, gain=unknown, ceiling=unknown)
    method = _BacktrackingSteps(curve, points, rivals, steps)
    with np.errstate(all="ignore"):
        return method.best_trials(iterate(method, start))


def gauss_newton_on_all_rows(curve: Curve, points: Points, theta: Floats) -> Trials | None:
    """The optimum over very many rows, with its triangle, from that of some of them. None if in doubt."""
    # A first step on a twelfth of the rows is cheap, and usually saves a pass over all of them.
    rough = iterate(_FullSteps(curve, points.rows(slice(None, None, 12)), most_steps=1), _Estimate(theta))
    if rough.has_failed:
        return None
    found = iterate(_FullSteps(curve, points, most_steps=5), _Estimate(rough.theta))
    if found.triangle is None:
        return None
    return Trials(found.theta, found.triangle[-1, -1:] ** 2, np.array([CONVERGED]), found.triangle)


def _slopes_and_residuals(curve: Curve, points: Points, theta: Floats) -> list[Floats]:
    program, value, slopes = curve.compiled
    slots = program.slots(*points.inputs, *theta[..., None])
    residuals = points.y - value.run(slots)[0]
    return [*slopes.run(slots), residuals]


def _normal_matrices(curve: Curve, points: Points, theta: Floats, roots: Floats | None) -> Floats:
    """For each trial, the weighted cross-products of the slopes and, last, the residual."""
    rows = _slopes_and_residuals(curve, points, theta)
    matrix = stacked(rows, rows[-1].shape).transpose(1, 0, 2)
    if roots is not None:
        matrix *= roots[:, None]
    gram = np.vecdot(matrix[:, None], matrix[:, :, None]) if matrix.shape[2] > 200 else matrix @ matrix.mT
    if not gram.sum() < np.inf:
        zero_nonfinite(matrix[:, :-1])
        gram = matrix @ matrix.mT
    return gram


@cache
def _ridge(count: int) -> tuple[Floats, Floats]:
    """A factor and an addend for a normal matrix, which keep it from being exactly singular."""
    return 1 + 1e-13 * np.eye(count), 1e-300 * np.eye(count)


class _State(NamedTuple):
    theta: Floats  # the last values that were accepted
    change: Floats  # the step to be tried from there
    rss: Floats
    gain: Floats  # the fall in the sum of squares that the step promises
    ceiling: Floats  # the greatest sum of squares that will be accepted


class _BacktrackingSteps(Method[_State]):
    """A step that raises the sum of squares is cut to a third. All stop when each set's best trial has converged."""

    _grams: Floats  # of the latest step
    _best: Ints  # each data set's most promising trial
    _is_converged: Mask  # for each data set

    def __init__(self, curve: Curve, points: Points, rivals: int, most_steps: int) -> None:
        self.most_steps = max(most_steps, _LEAST_STEPS)
        self._curve = curve
        self._points = points
        self._rivals = rivals
        self._noise = 1e4 * points.rounding**2

    def unfinished(self, current: _State, taken: int) -> _State | None:
        if taken < _LEAST_STEPS:
            return current
        rss = current.rss
        gain = np.abs(current.gain)
        hoped_rss = (rss - 2 * gain).reshape(-1, self._rivals)
        best = self._best = np.arange(0, len(rss), self._rivals) + hoped_rss.argmin(axis=1)
        self._is_converged = (gain <= NEAR_ENOUGH * rss + self._noise)[best] & (rss[best] < np.inf)
        return None if self._is_converged.all() else current

    def step(self, current: _State) -> tuple[_State, Mask]:
        theta = current.theta + current.change
        grams = self._grams = _normal_matrices(self._curve, self._points, theta, self._points.roots)
        factor, addend = _ridge(len(theta))
        rss = grams[:, -1, -1]
        downhill = grams[:, :-1, -1]
        change = np.linalg.solve(grams[:, :-1, :-1] * factor + addend, downhill[..., None])[..., 0]
        gain = np.vecdot(change, downhill)
        ceiling = rss * (1 + 1e-12) + self._noise
        return _State(theta, change.T, rss, gain, ceiling), rss <= current.ceiling

    def retreat(self, current: _State, candidate: _State) -> _State:
        ceiling = current.ceiling
        return _State(current.theta, current.change / 3, rss=ceiling, gain=0.1 * ceiling, ceiling=ceiling)

    def best_trials(self, final: _State) -> Trials:
        best = self._best
        # Slopes that overflow give no step, just as at a minimum.
        is_converged = self._is_converged & (self._grams[best].trace(axis1=1, axis2=2) < np.inf)
        theta = final.theta + final.change
        return Trials(theta[:, best], final.rss[best], np.where(is_converged, CONVERGED, FAILED))


class _Estimate(NamedTuple):
    theta: Floats
    triangle: Floats | None = None  # once it has converged, R as `whole_triangle` would give it
    has_failed: bool = False


@dataclass
class _FullSteps(Method[_Estimate]):
    """For one trial so near its optimum that no step needs to be cut. The rows are taken a piece at a time."""

    curve: Curve
    points: Points
    most_steps: int

    def unfinished(self, current: _Estimate, taken: int) -> _Estimate | None:
        return current if current.triangle is None and not current.has_failed else None

    def step(self, current: _Estimate) -> tuple[_Estimate, np.bool_]:
        return self._next(current.theta), np.True_

    def _next(self, theta: Floats) -> _Estimate:
        gram = self._normal_matrix(theta)
        norms = np.sqrt(gram.diagonal())
        is_moderate = ((norms > 1e-140) & (norms < 1e140)).all()
        if not is_moderate or np.linalg.cond(gram / norms / norms[:, None]) > _WORST_CONDITION:
            return _Estimate(theta, has_failed=True)
        triangle = np.asarray(np.linalg.cholesky(gram).T, np.float64)
        change = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1:])
        theta = theta + change
        standard_errors_moved = np.linalg.norm(triangle[:-1, -1]) / triangle[-1, -1] * np.sqrt(self.points.n)
        # What a step this small leaves undone is a thousand times smaller again, and it hardly changes the slopes.
        is_slight = (np.abs(change[:, 0]) * norms[:-1]).max() < 1e-5 * (np.abs(theta[:, 0]) * norms[:-1]).max()
        if standard_errors_moved < (0.1 if is_slight else 1e-4):
            triangle[:-1, -1] = 0.0
            return _Estimate(theta, triangle)
        return _Estimate(theta)

    def _normal_matrix(self, theta: Floats) -> Floats:
        points = self.points
        is_weighted = points.roots.size > 1

        def of_rows(rows: slice) -> Floats:
            part = points.rows(rows)
            with np.errstate(all="ignore"):
                return _normal_matrices(self.curve, part, theta, part.roots if is_weighted else None)[0]

        gram = np.sum([*over_pieces(of_rows, points.n, 32)], axis=0)
        return gram if is_weighted else gram * points.roots.item() ** 2
