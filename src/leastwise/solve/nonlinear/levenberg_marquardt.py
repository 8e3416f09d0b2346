"""The Levenberg-Marquardt method, scaled as by Moré (1978), for many trials at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.solve.iteration import Method, iterate
from leastwise.solve.nonlinear.expression import Form, Points
from leastwise.solve.nonlinear.poles import crosses_pole
from leastwise.solve.nonlinear.steps import MOST_AT_ONCE, back_substitute, factorise, linearised
from leastwise.solve.nonlinear.trials import CONVERGED, DRIFTING, FAILED, STALLED, Trials

_WINDOW = 12  # steps over which progress is judged
_FIRST_DAMPING = 1e-4
_MOST_DAMPING = 1e10
_sum = np.add.reduce


def levenberg_marquardt(
    form: Form,
    points: Points,
    theta: Floats,
    bounds: Floats | None,
    steps: int,
    *,
    rivals: bool = False,
    tolerance: float = 1e-23,
) -> Trials:
    """Where each column of `theta` leads in at most so many steps. `bounds` has the lower and the upper limits.

    A trial has converged when a step could gain no more than `tolerance` times its sum of squares. If the trials are
    `rivals`, those that cannot beat one that has converged are given up.
    """
    if points.n > MOST_AT_ONCE:  # here each pass counts, and a ten-millionth of a standard error is near enough
        tolerance = max(tolerance, 1e-14 / points.n)
    count = theta.shape[1]
    with np.errstate(all="ignore"):
        local = linearised(form, points, theta)
        start = _State(
            *local,
            damping=np.full(count, _FIRST_DAMPING),
            is_level=np.zeros(count, bool),
            previous_gain=np.full(count, np.inf),
        )
        method = _DampedSteps(form, points, start, bounds, most_steps=steps, rivals=rivals, tolerance=tolerance)
        iterate(method, start)
    return method.result


class _State(NamedTuple):
    theta: Floats
    rss: Floats
    triangle: Floats  # as in `Linearisation`
    damping: Floats
    is_level: Mask  # the last step changed the sum of squares by no more than rounding
    previous_gain: Floats


@dataclass(slots=True)
class _Progress:
    """What is kept of each running trial, whether or not its steps are accepted."""

    index: Ints  # its place in the result
    scales: Floats  # the greatest squared norm that each parameter's slope has had
    window_rss: Floats  # at the start of the window
    is_slow: Mask  # over the last whole window
    free_triangle: Floats  # without the parameters that press against their bounds
    gain: Floats  # the fall in the sum of squares that an undamped step promises

    def only(self, chosen: Mask) -> _Progress:
        return _Progress(*[getattr(self, name)[..., chosen] for name in self.__slots__])


class _DampedSteps(Method[_State]):
    """A trial that ends is written to `result`, and takes no part in later steps."""

    def __init__(
        self,
        form: Form,
        points: Points,
        start: _State,
        bounds: Floats | None,
        *,
        most_steps: int,
        rivals: bool,
        tolerance: float,
    ) -> None:
        count = len(start.rss)
        self.most_steps = most_steps
        self.result = Trials(start.theta.copy(), np.full(count, np.inf), np.full(count, FAILED))
        self._form = form
        self._points = points
        self._limits = None if bounds is None else bounds[:, form.nonlinear, None]
        self._rivals = rivals
        self._tolerance = tolerance
        self._best_rss = np.inf  # among rivals that have converged
        self._progress = _Progress(
            index=np.arange(count),
            scales=np.zeros((len(form.nonlinear), count)),
            window_rss=start.rss,
            is_slow=start.is_level,
            free_triangle=start.triangle,
            gain=start.previous_gain,
        )

    def unfinished(self, current: _State, taken: int) -> _State | None:
        progress = self._progress
        rss = current.rss
        rounding = self._points.rounding
        progress.free_triangle = self._free_triangle(current)
        gain = progress.gain = _sum(progress.free_triangle[:, -1] ** 2)
        # Below the rounding of the sum of squares, steps go on for as long as the gain that they promise shrinks.
        is_stuck = current.is_level & (gain > 0.9 * current.previous_gain)
        going = (gain > self._tolerance * rss + rounding * rounding) & ~is_stuck & (current.damping < _MOST_DAMPING)
        is_creeping: Mask | bool = False
        if taken % _WINDOW == 0:
            fall = progress.window_rss - rss
            if taken:
                is_creeping = (fall < 1e-7 * rss) & (gain > 1e-6 * rss)
                going &= ~is_creeping
            progress.is_slow = fall < 1e-4 * rss
            progress.window_rss = rss
        is_beaten: Mask | bool = False
        if self._best_rss < np.inf:
            is_beaten = going & (rss - 2 * gain >= self._best_rss * (1 - 1e-7))
            going &= ~is_beaten
        is_last = taken == self.most_steps
        if not is_last and going.all():
            return current
        status = self._status(current, is_drifting=(going & progress.is_slow) | is_creeping)
        ended = np.ones(len(going), bool) if is_last else ~going
        self._record(current, ended, np.where(is_beaten, FAILED, status))
        return None if ended.all() else self._continue_with(current, going)

    def step(self, current: _State) -> tuple[_State, Mask]:
        progress = self._progress
        triangle = progress.free_triangle
        moving = self._form.nonlinear
        rounding = self._points.rounding
        progress.scales = np.maximum(progress.scales, _sum(triangle[:, :-1] ** 2))
        change = _damped_step(triangle, current.damping * progress.scales)
        moved = current.theta[moving] + change
        theta = current.theta.copy()
        theta[moving] = moved if self._limits is None else np.clip(moved, *self._limits)
        local = linearised(self._form, self._points, theta)
        fall = current.rss - local.rss
        noise = 8 * rounding * (np.sqrt(current.rss) + rounding) + 1e-15 * current.rss
        left = triangle[:, -1] - _sum(triangle[:, :-1] * change, 1)
        promised = progress.gain - _sum(left * left) - 4 * noise
        damping = current.damping * np.where(fall > 0.75 * promised, 0.1, np.where(fall > 0.25 * promised, 0.7, 2.5))
        accepted = fall > -noise
        is_level = accepted & (fall < noise)
        return _State(*local, damping, is_level, progress.gain), accepted

    def retreat(self, current: _State, candidate: _State) -> _State:
        least = _least_damping(self._progress.free_triangle, self._progress.scales)
        damping = np.maximum(2 * candidate.damping, least)
        return _State(current.theta, current.rss, current.triangle, damping, candidate.is_level, self._progress.gain)

    def _free_triangle(self, current: _State) -> Floats:
        """The triangle without the parameters that press against their bounds."""
        triangle = current.triangle
        if self._limits is None:
            return triangle
        low, high = self._limits
        values = current.theta[self._form.nonlinear]
        downhill = _sum(triangle[:, :-1] * triangle[:, -1:])
        is_pressed = ((values <= low) & (downhill < 0)) | ((values >= high) & (downhill > 0))
        rows = triangle.transpose(1, 2, 0).copy()
        rows[:-1][is_pressed] = 0.0
        return factorise(rows, len(triangle))

    def _status(self, current: _State, is_drifting: Mask) -> Ints:
        """What each trial's status would be if it ended here."""
        rounding = self._points.rounding
        is_stalled = current.is_level | (current.damping >= _MOST_DAMPING)
        is_converged = self._progress.gain <= max(self._tolerance, 1e-12) * current.rss + 1e4 * rounding * rounding
        return np.where(is_converged, CONVERGED, np.where(is_drifting, DRIFTING, np.where(is_stalled, STALLED, FAILED)))

    def _record(self, current: _State, ended: Mask, status: Ints) -> None:
        places = self._progress.index[ended]
        theta = current.theta[:, ended]
        rss = current.rss[ended]
        is_finite = np.isfinite(rss) & np.isfinite(theta).all(axis=0)
        self.result.theta[:, places] = theta
        self.result.rss[places] = np.where(is_finite, rss, np.inf)
        self.result.status[places] = np.where(is_finite, status[ended], FAILED)

    def _continue_with(self, current: _State, going: Mask) -> _State:
        if self._rivals:
            result = self.result
            is_sound = (result.status == CONVERGED) & ~crosses_pole(self._form.curve, self._points, result.theta)
            self._best_rss = result.rss.min(initial=np.inf, where=is_sound)
        self._progress = self._progress.only(going)
        self._points = self._points.sets(going)
        return _State._make([field[..., going] for field in current])


def _least_damping(triangle: Floats, scales: Floats) -> Floats:
    """For each trial, the damping below which the step would be no shorter."""
    shares = triangle[:, :-1].diagonal().T ** 2 / scales
    return 0.1 * shares.min(axis=0, initial=1.0, where=shares > 0)


def _damped_step(triangle: Floats, penalties: Floats) -> Floats:
    """The change that minimises the linearised sum of squares plus `penalties` times its own squares."""
    count = len(triangle)
    if count == 1:
        return triangle[0, 1] * triangle[:, 0] / (triangle[:, 0] ** 2 + penalties)
    rows = np.zeros((count + 1, triangle.shape[2], 2 * count))
    rows[:, :, :count] = triangle.transpose(1, 2, 0)
    for index, penalty in enumerate(np.sqrt(penalties)):
        rows[index, :, count + index] = penalty
    return back_substitute(factorise(rows, count))
