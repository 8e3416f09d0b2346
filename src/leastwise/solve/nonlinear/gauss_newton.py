"""Gauss-Newton steps on the normal equations: a quick way down from a good start, which is the usual case.

It gives up where the damped solver would have to be careful, and says so by returning nothing.
"""

from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.kernels.threads import over_pieces
from leastwise.solve.nonlinear.expression import Curve, Points, mend, stacked
from leastwise.solve.nonlinear.solver import CONVERGED, FAILED, Trials

_MOST_STEPS = 25
NEAR_ENOUGH = 1e-16  # the share of the sum of squares that a last step may still gain
_WORST_CONDITION = 1e8  # of the normal equations, if they are to give the covariance


def _rows(curve: Curve, points: Points, theta: Floats) -> list[Floats]:
    """The slopes and then the residual, not yet weighted."""
    program, value, slopes = curve.whole
    slots = program.slots(*points.inputs, *theta[..., None])
    residuals = points.y - value.run(slots)[0]
    return [*slopes.run(slots), residuals]


def _normal_matrix(rows: list[Floats], roots: Floats | float) -> Floats:
    """With the trials first."""
    matrix = stacked(rows, rows[-1].shape).transpose(1, 0, 2)
    if isinstance(roots, np.ndarray):
        matrix *= roots[:, None]
    gram = np.vecdot(matrix[:, None], matrix[:, :, None]) if matrix.shape[2] > 200 else matrix @ matrix.mT
    if not gram.sum() < np.inf:
        mend(matrix[:, :-1])
        gram = matrix @ matrix.mT
    return gram


def sprint(curve: Curve, points: Points, theta: Floats, rivals: int, steps: int = _MOST_STEPS) -> Trials:
    """Each data set has so many trials, side by side. Gives the best of each; its status is FAILED if in doubt."""
    count, trials = theta.shape
    ridge = 1 + 1e-13 * np.eye(count)
    first = np.arange(0, trials, rivals)
    floor = 1e4 * points.rounding**2
    before = theta
    earlier = np.full(trials, np.inf)
    step: Any = 0.0
    with np.errstate(all="ignore"):
        for number in range(steps):
            gram = _normal_matrix(_rows(curve, points, theta), points.roots)
            rss = gram[:, -1, -1]
            pull = gram[:, :-1, -1]
            new = np.linalg.solve(gram[:, :-1, :-1] * ridge + 1e-300 * (ridge > 1), pull[..., None])[..., 0]
            gain = np.vecdot(new, pull)
            better = rss <= earlier
            if better.all():
                before = theta
                earlier = rss * (1 + 1e-12) + floor
                step = new.T
            else:  # go back, and take a shorter step
                before = np.where(better, theta, before)
                step = np.where(better, new.T, step / 3)
                rss = np.where(better, rss, earlier)
                gain = np.where(better, gain, 0.1 * earlier)
                earlier = np.where(better, rss * (1 + 1e-12) + floor, earlier)
            theta = before + step
            if number > 1:
                hopes = rss - 2 * np.abs(gain)
                best = first + hopes.reshape(-1, rivals).argmin(axis=1)
                if (done := (np.abs(gain) <= NEAR_ENOUGH * rss + floor)[best] & (rss[best] < np.inf)).all():
                    break
        done &= gram[best].trace(axis1=1, axis2=2) < np.inf  # slopes that overflow give no step, as at a minimum
    return Trials(theta[:, best], rss[best], np.where(done, CONVERGED, FAILED))


def sprint_over_many(curve: Curve, points: Points, theta: Floats) -> tuple[Floats, Floats] | None:
    """From the optimum of a sample of the rows. Gives the parameters, and R as `whole_triangle` would."""
    is_weighted = points.roots.size > 1
    for some, most in ((points.rows(slice(None, None, 12)), 1), (points, 5)):
        for _ in range(most):

            def of_rows(rows: slice, some: Points = some, theta: Floats = theta) -> Floats:
                part = some.rows(rows)
                with np.errstate(all="ignore"):
                    return _normal_matrix(_rows(curve, part, theta), part.roots if is_weighted else 1.0)[0]

            gram = np.sum([*over_pieces(of_rows, some.n, 32)], axis=0) * (
                1.0 if is_weighted else points.roots.item() ** 2
            )
            norms = np.sqrt(gram.diagonal())
            if (
                not ((norms > 1e-140) & (norms < 1e140)).all()
                or np.linalg.cond(gram / norms / norms[:, None]) > _WORST_CONDITION
            ):
                return None
            triangle = np.asarray(np.linalg.cholesky(gram).T, np.float64)
            step = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1:])
            theta = theta + step
            standard_errors = np.linalg.norm(triangle[:-1, -1]) / triangle[-1, -1] * np.sqrt(some.n)
            # What a step this small leaves undone is a thousand times smaller again, and it hardly changes the slopes.
            is_slight = (np.abs(step[:, 0]) * norms[:-1]).max() < 1e-5 * (np.abs(theta[:, 0]) * norms[:-1]).max()
            if some is points and standard_errors < (0.1 if is_slight else 1e-4):
                triangle[:-1, -1] = 0.0
                return theta, triangle
    return None
