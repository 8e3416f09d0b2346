"""Finding the best fit with no start values. The draws are seeded, so the same data always give the same answer."""

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.solve.nonlinear.expression import Form, Points
from leastwise.solve.nonlinear.levenberg_marquardt import levenberg_marquardt
from leastwise.solve.nonlinear.poles import penalised_rss
from leastwise.solve.nonlinear.random_starts import Draws
from leastwise.solve.nonlinear.steps import score
from leastwise.solve.nonlinear.trials import Trials, joined

_REFINED = 24  # trials in each round
_MOST_ROUNDS = 12


def search(form: Form, points: Points, given: Floats, bounds: Floats | None, near: Floats | None = None) -> Trials:
    """The best few fits, best first. `given` is NaN for the parameters to be drawn. Ties go to values `near` these.

    Draws are scored, the best are refined, and then some parameters of the leaders are drawn afresh, until that
    brings nothing better.
    """
    with np.errstate(all="ignore"):
        draws = Draws(form.curve, points, bounds)
        free = [i for i in form.nonlinear if np.isnan(given[i])]
        count = min(400 * max(1, len(free)) * (4 if draws.is_periodic else 1), 4000)
        random = np.random.default_rng(1)
        natural = draws.natural if near is None else np.where(np.abs(near) > 0, np.log(np.abs(near)), draws.natural)

        def fresh() -> Floats:
            return np.where(np.isnan(given)[:, None], draws(count), given[:, None])

        def refined(theta: Floats, groups: int) -> Trials:
            scores = penalised_rss(form.curve, points, theta, score(form, points, theta)[0])
            picks = _picks(scores.reshape(-1, groups), min(_REFINED, 6 * len(free)) // groups + 1)
            return levenberg_marquardt(form, points, theta[:, picks], bounds, 60, tolerance=1e-10)

        leaders = _leaders(form, points, refined(fresh(), 1), natural)
        idle = 0
        most_idle = min(4, len(free) if draws.is_periodic else len(free) - 1)
        for _ in range(_MOST_ROUNDS if len(free) > 1 or draws.is_periodic else 0):
            count -= count % (len(free) + 1)
            theta = fresh()
            parents = leaders.theta[:, random.integers(0, len(leaders.rss), count) // 2]
            redrawn = random.random(theta.shape) < random.choice([0.0, 0.35], count)
            group = np.arange(count) % (len(free) + 1)  # one for each parameter, and one that starts from nothing
            for position, index in enumerate(free):
                redrawn[index] |= (group == position) | (group == len(free))
            found = refined(np.where(redrawn, theta, parents), len(free) + 1)
            before = leaders.rss[0]
            leaders = _leaders(form, points, joined(leaders, found), natural)
            idle = 0 if leaders.rss[0] < before * (1 - 1e-4) else idle + 1
            if idle >= most_idle:
                break
    return leaders


def _picks(scores: Floats, each: int) -> Ints:
    """From each column, the best trial of each of several batches: good, but not all from one valley."""
    rows = len(scores) // each * each
    groups = scores.shape[1]
    batches = scores[:rows].reshape(each, -1, groups).argmin(axis=1) + np.arange(0, rows, rows // each)[:, None]
    return (batches * groups + np.arange(groups)).ravel()


def _leaders(form: Form, points: Points, trials: Trials, natural: Floats) -> Trials:
    """The best distinct fits. Of equals, such as a frequency and its aliases, that of the most natural size."""
    merit = penalised_rss(form.curve, points, trials.theta, trials.rss) + 1e6 * points.rounding**2
    values = trials.theta[form.nonlinear]
    distances = (np.log(np.abs(values)) - natural[form.nonlinear, None]) ** 2
    oddness = np.where(values < 0, distances + 1, distances).sum(axis=0)
    order = np.argsort(merit, kind="stable")
    classes = np.cumsum(np.append(True, merit[order][1:] > merit[order][:-1] * (1 + 1e-7)))
    ranked = np.lexsort((oddness[order], trials.status[order], classes))
    return trials.only(order[ranked][np.unique(classes, return_index=True)[1][:6]])
