"""From whatever is known of the parameters to their best values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leastwise.base.arrays import Floats, Mask
from leastwise.models.curve.catalogue import Shape
from leastwise.solve.nonlinear.expression import Curve, Form, Points, form_of
from leastwise.solve.nonlinear.gauss_newton import NEAR_ENOUGH, gauss_newton, gauss_newton_on_all_rows
from leastwise.solve.nonlinear.levenberg_marquardt import levenberg_marquardt
from leastwise.solve.nonlinear.poles import crosses_pole, penalised_rss
from leastwise.solve.nonlinear.search import search
from leastwise.solve.nonlinear.steps import MOST_AT_ONCE, score
from leastwise.solve.nonlinear.trials import CONVERGED, FAILED, Trials, joined

_SEARCHED_ROWS = 300
MOST_STEPS = 600


@dataclass(eq=False)
class Task:
    """A curve to be fitted, with what is known of its parameters.

    `start` is NaN where none was given; it also holds the values of the `fixed` parameters.
    """

    curve: Curve
    shape: Shape | None
    start: Floats
    fixed: Mask
    bounds: Floats | None = None
    steps: int = MOST_STEPS
    origin: float = 0.0  # from which a shape counts x

    @classmethod
    def plain(cls, curve: Curve, shape: Shape | None = None, origin: float = 0.0) -> Task:
        count = len(curve.parameters)
        return cls(curve, shape, np.full(count, np.nan), np.zeros(count, bool), origin=origin)

    @cached_property
    def free(self) -> tuple[int, ...]:
        return tuple(index for index, is_fixed in enumerate(self.fixed.tolist()) if not is_fixed)

    @cached_property
    def form(self) -> Form:
        """The split into linear and nonlinear parameters. One with a bound must be stepped, even if it is linear."""
        unbounded = [index for index in self.free if self.bounds is None or np.isinf(self.bounds[:, index]).all()]
        return form_of(self.curve, self.free, tuple(unbounded))

    @property
    def is_plain(self) -> bool:
        """Whether no parameter is fixed or bounded."""
        return self.bounds is None and len(self.free) == len(self.start)

    def allows(self, theta: Floats) -> bool:
        """Whether the first trial is within the bounds."""
        return self.bounds is None or bool(((self.bounds[0] <= theta[:, 0]) & (theta[:, 0] <= self.bounds[1])).all())

    def inside(self, theta: Floats) -> Floats:
        """The nearest trials that obey the fixed values and the bounds."""
        theta = np.where(self.fixed[:, None], self.start[:, None], theta)
        return theta if self.bounds is None else np.clip(theta, *self.bounds[..., None])


def thinned(points: Points, most: int) -> Points:
    """At most so many rows: the extremes of x and y, and others at random, so that no period is aliased."""
    if points.n <= most:
        return points
    ends = [end(values[0]) for values in (points.y, *points.inputs) for end in (np.argmin, np.argmax)]
    return points.rows(np.append(ends, np.random.default_rng(0).choice(points.n, most - len(ends), replace=False)))


def guessed(task: Task, points: Points, scored: Points | None = None) -> Floats:
    """For each data set, the best few of its shape's guesses."""
    shape = task.shape
    sets = len(points.y)
    assert shape
    order = (np.arange(sets)[:, None], points.inputs[0].argsort(axis=1))
    with np.errstate(all="ignore"):
        found = shape.guess(points.inputs[0][order] - task.origin, points.y[order])
        count = next((values.shape[1] for values in found.values()), 1)
        theta = np.zeros((len(shape.names), sets, count))
        for name, values in found.items():
            theta[shape.names.index(name)] = values
        theta = theta.reshape(len(theta), -1)
        theta = theta if task.is_plain else task.inside(theta)
        return theta if count == 1 else most_promising(task, scored or points, theta, shape.tries)


def most_promising(task: Task, points: Points, theta: Floats, tries: int) -> Floats:
    """The best `tries` of each data set's trials. Every set has the same number of them, side by side."""
    sets = np.arange(len(points.y))
    count = theta.shape[1] // len(sets)
    scores, theta = score(task.form, points, theta)
    return theta[:, (scores.reshape(-1, count).argsort(axis=1)[:, :tries] + count * sets[:, None]).ravel()]


def tidied(task: Task, theta: Floats) -> Floats:
    """The conventional parameters for the same curve, such as a positive width, if the task allows them."""
    if not (task.shape and task.shape.tidy):
        return theta
    values = dict(zip(task.curve.parameters, theta, strict=True))
    tidy = np.array(list((values | task.shape.tidy(**values)).values()))
    return tidy if task.allows(tidy) and np.array_equal(tidy[task.fixed], theta[task.fixed]) else theta


def best_of(task: Task, points: Points, trials: Trials) -> Trials:
    """The best trial. Of those that fit equally well, it is the first with the best status."""
    if len(trials.rss) == 1:
        return trials
    merit = penalised_rss(task.curve, points, trials.theta, trials.rss) + 1e6 * points.rounding**2
    return trials.only([int(np.where(merit <= merit.min() * (1 + 1e-8), trials.status, FAILED + 1).argmin())])


def from_start(task: Task, points: Points) -> Trials:
    """The fit from the given start: the better of those with and without variable projection, as either can fail."""
    some = thinned(points, MOST_AT_ONCE)
    theta = np.nan_to_num(task.start)[:, None]
    trials = levenberg_marquardt(task.form, some, theta, task.bounds, task.steps)
    if task.form.linear and task.form.nonlinear and not np.isnan(task.start).any():
        plain = levenberg_marquardt(form_of(task.curve, task.free, ()), some, theta, task.bounds, task.steps)
        trials = best_of(task, some, joined(plain, trials))
    return _on_all_rows(task, points, trials)


def _refined(task: Task, points: Points, theta: Floats) -> Trials:
    """The best fit from some good starts: by Gauss-Newton if that converges, and else by Levenberg-Marquardt."""
    if task.is_plain and task.shape and task.shape.logged:
        logged = list(task.shape.logged)
        theta = theta.copy()
        theta[logged] = np.log(theta[logged])
        found = _refined(replace(task, curve=task.shape.logged_curve, shape=None), points, theta)
        found.theta[logged] = np.exp(np.clip(found.theta[logged], -700, 700))
        return found
    if task.is_plain:
        found = gauss_newton(task.curve, points, theta, theta.shape[1])
        if found.status[0] == CONVERGED and not crosses_pole(task.curve, points, found.theta)[0]:
            return found
    found = levenberg_marquardt(task.form, points, theta, task.bounds, task.steps, rivals=True, tolerance=NEAR_ENOUGH)
    return best_of(task, points, found)


def from_guesses(task: Task, points: Points) -> Trials:
    """The fit from a named shape's own guesses."""
    some = thinned(points, MOST_AT_ONCE)
    few = thinned(some, _SEARCHED_ROWS)
    trials = _refined(task, few, guessed(task, some, few))
    if few is not some:
        trials = _refined(task, some, trials.theta)
    return _on_all_rows(task, points, trials._replace(theta=tidied(task, trials.theta)))


def from_search(task: Task, points: Points, near: Floats | None = None) -> Trials:
    """The fit from random starts. Ties go to values `near` these."""
    some = thinned(points, MOST_AT_ONCE)
    starts = search(task.form, thinned(some, _SEARCHED_ROWS), task.start, task.bounds, near).theta[:, :3]
    if task.bounds is not None:  # the bounds may only be a precaution
        loose = from_search(replace(task, bounds=None), some).theta
        starts = np.hstack([starts, task.inside(loose)])
    trials = best_of(task, some, levenberg_marquardt(task.form, some, starts, task.bounds, task.steps, rivals=True))
    theta = tidied(task, trials.theta) if task.shape else _with_positive_signs(task, some, trials)
    return _on_all_rows(task, points, trials._replace(theta=theta))


def _with_positive_signs(task: Task, points: Points, trials: Trials) -> Floats:
    """The parameters, with any whose sign makes no difference, such as a width, made positive."""
    theta = trials.theta
    for index in task.form.nonlinear:
        flipped = theta.copy()
        flipped[index] *= -1
        if flipped[index] > 0 and task.allows(flipped):
            found = levenberg_marquardt(task.form, points, flipped, task.bounds, 0)
            theta = found.theta if found.rss <= trials.rss * (1 + 1e-10) + 100 * points.rounding**2 else theta
    return theta


def _on_all_rows(task: Task, points: Points, trials: Trials) -> Trials:
    """The fit to all the rows, from that to a thinned set of them."""
    if points.n <= MOST_AT_ONCE or not np.isfinite(trials.rss).all():
        return trials
    is_converged = trials.status[0] == CONVERGED
    if task.is_plain and is_converged and (found := gauss_newton_on_all_rows(task.curve, points, trials.theta)):
        return found
    return levenberg_marquardt(task.form, points, trials.theta, task.bounds, task.steps if is_converged else 50)
