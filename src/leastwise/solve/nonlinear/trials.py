"""Where the solver ended, from each of several starts."""

from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints

# How a trial ended, from best to worst.
CONVERGED = 0  # at a minimum
STALLED = 1  # where no step helps, as at a kink
DRIFTING = 2  # still creeping along a valley
FAILED = 3


class Trials(NamedTuple):
    """The last axis of each array runs over the trials."""

    theta: Floats
    rss: Floats
    status: Ints
    triangle: Floats | None = None  # for one trial, `whole_triangle` if it is known already

    def only(self, chosen: Array | slice | list[int]) -> Trials:
        return Trials(self.theta[:, chosen], self.rss[chosen], self.status[chosen])


def joined(first: Trials, second: Trials) -> Trials:
    return Trials(
        theta=np.concatenate([first.theta, second.theta], axis=1),
        rss=np.concatenate([first.rss, second.rss]),
        status=np.concatenate([first.status, second.status]),
    )
