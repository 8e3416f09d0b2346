"""One curve for each of many small groups, stepped side by side. A group that gives any trouble is left for the
careful solver.
"""

from collections.abc import Iterator

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.fit.groups.results import OK, GroupResults, scaled_sigma
from leastwise.kernels.threads import over_parts
from leastwise.models.curve.estimation import residual_noise
from leastwise.models.curve.optimum import Task, guessed, most_promising, tidied
from leastwise.solve.nonlinear.expression import Points
from leastwise.solve.nonlinear.gauss_newton import sprint
from leastwise.solve.nonlinear.poles import crosses_pole
from leastwise.solve.nonlinear.solver import CONVERGED
from leastwise.solve.nonlinear.steps import whole_triangle
from leastwise.solve.sums import Sums

MOST_ROWS = 1000  # in a group; beyond that there is little to gain
_ROWS_AT_ONCE = 1 << 14
_WORST_CONDITION = 1e7


def _batches(counts: Ints, chosen: Ints) -> Iterator[Ints]:
    """Groups of about one size, so that little padding is needed."""
    classes = np.log2(counts[chosen] ** 2.0).astype(int)
    for number in np.unique(classes):
        same = chosen[classes == number]
        yield from np.array_split(same, -(-int(counts[same].sum()) // _ROWS_AT_ONCE))


def sprint_groups(
    task: Task,
    inputs: list[Floats],
    roots: Floats | None,
    starts: Ints,
    chosen: Ints,
    candidates: Floats | None,
    results: GroupResults,
) -> Mask:
    """Fit some groups, whose rows lie together from `starts`, and say which succeeded. `inputs` ends with y.

    A named shape makes its own guesses; any other curve starts from the best of the `candidates`.
    """
    counts = np.diff(starts)
    succeeded = np.zeros(len(starts) - 1, bool)
    batches = list(_batches(counts, chosen))

    def work(which: slice) -> None:
        groups = batches[which.start]
        sizes = counts[groups, None]
        places = np.arange(counts[groups].max())
        rows = starts[groups, None] + np.minimum(places, sizes - 1)  # the last is repeated, with no weight
        *xs, y = (values[rows] for values in inputs)
        weights = (places < sizes) * (1.0 if roots is None else roots[rows])
        exponents = np.frexp(np.abs(y * weights).max(axis=1))[1]
        xs[0] -= results.origins[groups, None]
        is_even = roots is None and sizes.min() == len(places)
        points = Points(xs, y, np.ldexp(weights[:, :1] if is_even else weights, -exponents[:, None]))
        with np.errstate(all="ignore"):
            theta, is_sound = _minima(task, points, candidates)
            reach, rss = _uncertainty(task, points, theta)
            squares = (weights / weights.max(axis=1, keepdims=True)) ** 2
            offsets = (y - y[:, :1] - (np.vecdot(y - y[:, :1], squares) / squares.sum(axis=1))[:, None]) * points.roots
            log_weights = 0.0 if roots is None else 2 * np.log(np.where(places < sizes, weights, 1.0)).sum(axis=1)
            total = np.vecdot(offsets, offsets)
            known_sd = results.sums.known_sd
            sums = Sums(sizes[:, 0], len(theta), total - rss, rss, exponents, True, log_weights, known_sd)
            results.put(groups, theta.T, reach * scaled_sigma(sums)[:, None], sums, OK)
        succeeded[groups] = is_sound & np.isfinite(reach).all(axis=1) & np.isfinite(rss)

    over_parts(work, len(batches), 1)
    return succeeded


def _minima(task: Task, points: Points, candidates: Floats | None) -> tuple[Floats, Mask]:
    sets = np.arange(len(points.y))
    tries = 1 if len(task.form.nonlinear) < 2 else 3
    theta = (
        guessed(task, points)
        if candidates is None
        else most_promising(task, points, np.tile(candidates, len(sets)), tries)
    )
    rivals = theta.shape[1] // len(sets)
    best = np.empty((len(theta), len(sets)))
    is_done = np.zeros(len(sets), bool)
    for steps in (9, 25):  # so that a few slow groups do not hold up the rest
        if len(waiting := np.flatnonzero(~is_done)):
            trials = (waiting[:, None] * rivals + np.arange(rivals)).ravel()
            found = sprint(task.curve, points.sets(waiting.repeat(rivals)), theta[:, trials], rivals, steps)
            best[:, waiting] = found.theta
            is_done[waiting] = found.status == CONVERGED
    return tidied(task, best), is_done & ~crosses_pole(task.curve, points, best)


def _uncertainty(task: Task, points: Points, theta: Floats) -> tuple[Floats, Array]:
    """Each parameter's standard error for unit scatter (NaN if it is poorly determined), and the sum of squares."""
    count = len(theta)
    triangle = whole_triangle(task.curve, points, theta, list(range(count)))
    norms = np.sqrt(np.sum(triangle * triangle, axis=0))
    unit = (triangle[:-1, :-1] / norms[:-1]).transpose(2, 0, 1)
    is_regular = (unit.diagonal(axis1=1, axis2=2) > 1 / _WORST_CONDITION).all(axis=1) & np.isfinite(unit).all(
        axis=(1, 2)
    )
    reach = np.linalg.norm(np.linalg.inv(np.where(is_regular[:, None, None], unit, np.eye(count))), axis=2)
    reach[~is_regular | (reach > _WORST_CONDITION).any(axis=1)] = np.nan
    is_exact = norms[-1] <= residual_noise(points, np.sum(np.abs(theta) * norms[:-1], axis=0))
    return reach / norms[:-1].T, np.where(is_exact, 0.0, norms[-1] ** 2)
