"""One curve for each of many small groups, by Gauss-Newton steps side by side.

A group that gives any trouble is left to be fitted on its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.fit.groups.results import OK, GroupResults, scaled_sigma
from leastwise.kernels.threads import over_parts
from leastwise.models.curve.estimation import residual_noise
from leastwise.models.curve.optimum import Task, guessed, most_promising, tidied
from leastwise.solve.nonlinear.expression import Points
from leastwise.solve.nonlinear.gauss_newton import MOST_STEPS, gauss_newton
from leastwise.solve.nonlinear.poles import crosses_pole
from leastwise.solve.nonlinear.steps import whole_triangle
from leastwise.solve.nonlinear.trials import CONVERGED, Trials
from leastwise.solve.sums import Sums

MOST_ROWS = 1000  # in a group; beyond that there is little to gain
_ROWS_AT_ONCE = 1 << 14
_WORST_CONDITION = 1e7
_FIRST_STEPS = 9  # after which the slow groups start again by themselves, so as not to hold up the rest


@dataclass(frozen=True, eq=False)
class SortedRows:
    """The rows in the order of their groups. Group i has those from `starts[i]` up to `starts[i + 1]`."""

    predictors: list[Floats]
    response: Floats
    root_weights: Floats | None
    starts: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts)


def fit_together(task: Task, rows: SortedRows, chosen: Ints, candidates: Floats | None, results: GroupResults) -> Mask:
    """Fit the chosen groups into `results`, and return for every group whether that has succeeded.

    A named shape makes its own guesses; any other curve starts from the best of the `candidates`.
    """
    succeeded = np.zeros(len(rows.counts), bool)
    batches = list(_batches(rows.counts, chosen))

    def work(which: slice) -> None:
        groups = batches[which.start]
        batch = _Batch(rows, groups, results.origins[groups])
        with np.errstate(all="ignore"):
            theta, is_sound = _minima(task, batch.points, candidates)
            unit_errors, rss = _uncertainty(task, batch.points, theta)
            sums = batch.sums(len(theta), rss, results.sums.known_sd)
            results.put(groups, theta.T, unit_errors * scaled_sigma(sums)[:, None], sums, OK)
        succeeded[groups] = is_sound & np.isfinite(unit_errors).all(axis=1) & np.isfinite(rss)

    over_parts(work, len(batches), 1)
    return succeeded


def _batches(counts: Ints, chosen: Ints) -> Iterator[Ints]:
    """Groups of about one size, so that little padding is needed."""
    classes = np.log2(counts[chosen] ** 2.0).astype(int)
    for number in np.unique(classes):
        same = chosen[classes == number]
        yield from np.array_split(same, ceil(counts[same].sum() / _ROWS_AT_ONCE))


class _Batch:
    """Some groups as data sets of one length. A shorter group repeats its last row, with no weight."""

    def __init__(self, rows: SortedRows, groups: Ints, origins: Floats) -> None:
        counts = self._counts = rows.counts[groups]
        places = np.arange(counts.max())
        taken = rows.starts[groups, None] + np.minimum(places, counts[:, None] - 1)
        predictors = [values[taken] for values in rows.predictors]
        predictors[0] -= origins[:, None]
        y = rows.response[taken]
        self._is_real = places < counts[:, None]
        self._is_weighted = rows.root_weights is not None
        self._roots = np.where(self._is_real, 1.0 if rows.root_weights is None else rows.root_weights[taken], 0.0)
        self._exponents = np.frexp(np.abs(y * self._roots).max(axis=1))[1]
        is_even = not self._is_weighted and counts.min() == len(places)
        roots = self._roots[:, :1] if is_even else self._roots
        self.points = Points(predictors, y, np.ldexp(roots, -self._exponents[:, None]))

    def sums(self, rank: int, rss: Floats, known_sd: bool) -> Sums:
        """Each group's sums of squares about its mean."""
        weights = (self._roots / self._roots.max(axis=1, keepdims=True)) ** 2
        offsets = self.points.y - self.points.y[:, :1]
        offsets -= (np.vecdot(offsets, weights) / weights.sum(axis=1))[:, None]
        offsets *= self.points.roots
        log_weights = 2 * np.log(np.where(self._is_real, self._roots, 1.0)).sum(axis=1) if self._is_weighted else 0.0
        return Sums(
            n=self._counts,
            rank=rank,
            explained=np.vecdot(offsets, offsets) - rss,
            residual=rss,
            exponent=self._exponents,
            centred=True,
            log_weight=log_weights,
            known_sd=known_sd,
        )


def _minima(task: Task, points: Points, candidates: Floats | None) -> tuple[Floats, Mask]:
    """Each data set's parameters, and whether they have converged with no pole among the data."""
    count = len(points.y)
    if candidates is None:
        starts = guessed(task, points)
    else:
        tries = 1 if len(task.form.nonlinear) < 2 else 3
        starts = most_promising(task, points, np.tile(candidates, count), tries)
    rivals = starts.shape[1] // count

    def solved(sets: Ints, steps: int) -> Trials:
        trials = (sets[:, None] * rivals + np.arange(rivals)).ravel()
        return gauss_newton(task.curve, points.sets(sets.repeat(rivals)), starts[:, trials], rivals, steps)

    found = solved(np.arange(count), _FIRST_STEPS)
    theta = np.ascontiguousarray(found.theta)
    is_converged = found.status == CONVERGED
    if len(slow := np.flatnonzero(~is_converged)):
        again = solved(slow, MOST_STEPS)
        theta[:, slow] = again.theta
        is_converged[slow] = again.status == CONVERGED
    return tidied(task, theta), is_converged & ~crosses_pole(task.curve, points, theta)


def _uncertainty(task: Task, points: Points, theta: Floats) -> tuple[Floats, Floats]:
    """Each parameter's standard error for unit scatter (NaN if it is poorly determined), and the sum of squares."""
    count = len(theta)
    triangle = whole_triangle(task.curve, points, theta, list(range(count)))
    norms = np.sqrt(np.sum(triangle * triangle, axis=0))
    scaled = (triangle[:-1, :-1] / norms[:-1]).transpose(2, 0, 1)
    is_regular = (scaled.diagonal(axis1=1, axis2=2) > 1 / _WORST_CONDITION).all(axis=1)
    is_regular &= np.isfinite(scaled).all(axis=(1, 2))
    inflation = np.linalg.norm(np.linalg.inv(np.where(is_regular[:, None, None], scaled, np.eye(count))), axis=2)
    inflation[~is_regular | (inflation > _WORST_CONDITION).any(axis=1)] = np.nan
    is_exact = norms[-1] <= residual_noise(points, np.sum(np.abs(theta) * norms[:-1], axis=0))
    return inflation / norms[:-1].T, np.where(is_exact, 0.0, norms[-1] ** 2)
