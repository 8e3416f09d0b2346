"""The Levenberg-Marquardt method, scaled as by Moré (1978), for many trials at once."""

from typing import Any, NamedTuple

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.solve.nonlinear.expression import Form, Points
from leastwise.solve.nonlinear.poles import crosses_pole
from leastwise.solve.nonlinear.steps import MOST_AT_ONCE, back_substitute, factorise, measure

# How a trial ended: at a minimum; where no step helps, as at a kink; creeping along a valley; or none of these.
CONVERGED, STALLED, DRIFTING, FAILED = range(4)
_WINDOW = 12  # steps over which progress is judged
_sum = np.add.reduce


class Trials(NamedTuple):
    theta: Floats
    rss: Floats
    status: Ints
    triangle: Floats | None = None  # for one trial, `whole_triangle` if it is known already

    def only(self, chosen: Array | slice | list[int]) -> Trials:
        return Trials(self.theta[:, chosen], self.rss[chosen], self.status[chosen])


def joined(*parts: Trials) -> Trials:
    return Trials(*(np.concatenate(arrays, axis=-1) for arrays in zip(*(part[:3] for part in parts), strict=True)))


def descend(
    form: Form,
    points: Points,
    theta: Floats,
    bounds: Floats | None,
    steps: int,
    rivals: bool = False,
    tolerance: float = 1e-23,
) -> Trials:
    """`bounds` has the lower and upper limits. Among `rivals`, those that cannot win are given up.

    A trial has converged when a step could gain no more than `tolerance` times its sum of squares.
    """
    with np.errstate(all="ignore"):
        return _descend(form, points, theta, bounds, steps, rivals, tolerance)


def _descend(
    form: Form, points: Points, theta: Floats, bounds: Floats | None, steps: int, rivals: bool, tolerance: float
) -> Trials:
    theta, rss, triangle = measure(form, points, theta)
    count = theta.shape[1]
    moving = form.nonlinear
    result = Trials(theta.copy(), np.full(count, np.inf), np.full(count, FAILED))
    limits = None if bounds is None else bounds[:, moving, None]
    if points.n > MOST_AT_ONCE:  # here each pass counts, and a ten-millionth of a standard error is near enough
        tolerance = max(tolerance, 1e-14 / points.n)
    active = np.arange(count)
    damping = np.full(count, 1e-4)
    scales = np.zeros((len(moving), count))
    earlier = np.full(count, np.inf)
    marked = rss
    is_level = np.zeros(count, bool)
    best = np.inf
    for step in range(steps + 1):
        usable = triangle if limits is None else _off_limits(triangle, theta[moving], limits)
        gain = _sum(usable[:, -1] ** 2)
        floor = points.rounding
        # Below the rounding of the sum of squares, steps go on for as long as the gain that they promise shrinks.
        going = (gain > tolerance * rss + floor * floor) & ~(is_level & (gain > 0.9 * earlier)) & (damping < 1e10)
        creeping = step % _WINDOW == 0 < step and (marked - rss < 1e-7 * rss) & (gain > 1e-6 * rss)
        if step % _WINDOW == 0:
            going = going & ~np.asarray(creeping)
            slow = marked - rss < 1e-4 * rss
            marked = rss
        beaten = best < np.inf and going & (rss - 2 * gain >= best * (1 - 1e-7))
        going &= ~np.asarray(beaten)
        if step == steps or not going.all():
            ended = ~going if step < steps else np.ones(len(going), bool)
            status = np.where(
                (going & slow) | creeping, DRIFTING, np.where(is_level | (damping >= 1e10), STALLED, FAILED)
            )
            status = np.where(gain <= max(tolerance, 1e-12) * rss + 1e4 * floor * floor, CONVERGED, status)
            ended_at = active[ended]
            is_finite = np.isfinite(rss[ended]) & np.isfinite(theta[:, ended]).all(axis=0)
            result.theta[:, ended_at] = theta[:, ended]
            result.rss[ended_at] = np.where(is_finite, rss[ended], np.inf)
            result.status[ended_at] = np.where(is_finite, np.where(beaten, FAILED, status)[ended], FAILED)
            if ended.all():
                break
            if rivals:
                sound = (result.status == CONVERGED) & ~crosses_pole(form.curve, points, result.theta)
                best = result.rss.min(initial=np.inf, where=sound)
            state: Any = (theta, rss, triangle, usable, gain, active, damping, scales, marked, slow)
            theta, rss, triangle, usable, gain, active, damping, scales, marked, slow = (a[..., going] for a in state)
            points = points.sets(going)
        scales = np.maximum(scales, _sum(usable[:, :-1] ** 2))
        change = _damped_step(usable, damping * scales)
        trial = theta.copy()
        trial[moving] = theta[moving] + change if limits is None else np.clip(theta[moving] + change, *limits)
        new = measure(form, points, trial)
        drop = rss - new.rss
        noise = 8 * points.rounding * (np.sqrt(rss) + points.rounding) + 1e-15 * rss
        accepted = drop > -noise
        is_level = accepted & (drop < noise)
        earlier = gain
        left = usable[:, -1] - _sum(usable[:, :-1] * change, 1)
        promised = gain - _sum(left * left) - 4 * noise
        damping = damping * np.where(drop > 0.75 * promised, 0.1, np.where(drop > 0.25 * promised, 0.7, 2.5))
        if accepted.all():
            theta, rss, triangle = new
        else:
            theta, rss, triangle = (np.where(accepted, *pair) for pair in zip(new, (theta, rss, triangle), strict=True))
            damping = np.where(accepted, damping, np.maximum(2 * damping, _least_damping(usable, scales)))
    return result


def _least_damping(triangle: Floats, scales: Floats) -> Floats:
    """Less than this would not shorten the step."""
    shares = triangle[:, :-1].diagonal().T ** 2 / scales
    return 0.1 * shares.min(axis=0, initial=1.0, where=shares > 0)


def _damped_step(triangle: Floats, penalties: Floats) -> Floats:
    count = len(triangle)
    if count == 1:
        return triangle[0, 1] * triangle[:, 0] / (triangle[:, 0] ** 2 + penalties)
    rows = np.zeros((count + 1, triangle.shape[2], 2 * count))
    rows[:, :, :count] = triangle.transpose(1, 2, 0)
    for index, penalty in enumerate(np.sqrt(penalties)):
        rows[index, :, count + index] = penalty
    return back_substitute(factorise(rows, count))


def _off_limits(triangle: Floats, values: Floats, limits: Floats) -> Floats:
    """Without the parameters that press against their bounds."""
    pull = _sum(triangle[:, :-1] * triangle[:, -1:])
    pressed = ((values <= limits[0]) & (pull < 0)) | ((values >= limits[1]) & (pull > 0))
    rows = triangle.transpose(1, 2, 0).copy()
    rows[:-1][pressed] = 0.0
    return factorise(rows, len(triangle))
