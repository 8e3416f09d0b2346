"""From a model frame and a task to a fitted curve, with what must be said about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import frexp, inf
from typing import Any

import numpy as np

from leastwise.base.advice import either, option
from leastwise.base.arrays import Floats, Mask
from leastwise.base.columns import number_label
from leastwise.base.errors import ConvergenceError, DataError
from leastwise.base.records import Finding, note, warning
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.delta import lengths
from leastwise.models.curve.catalogue import DOMAINS, Shape
from leastwise.models.curve.model import CurveModel, points_of, scaled_points
from leastwise.models.curve.optimum import Task, best_of, from_guesses, from_search, from_start, thinned
from leastwise.solve.least_squares import exactness, undo_response, weight_notes
from leastwise.solve.linear_model import classical_spread
from leastwise.solve.magnitudes import SQUARABLE, range_notes, require_comparable_sd, require_size, require_slope
from leastwise.solve.nonlinear.expression import Points
from leastwise.solve.nonlinear.levenberg_marquardt import levenberg_marquardt
from leastwise.solve.nonlinear.poles import find_pole
from leastwise.solve.nonlinear.random_starts import Draws
from leastwise.solve.nonlinear.steps import MOST_AT_ONCE, whole_triangle
from leastwise.solve.nonlinear.trials import CONVERGED, DRIFTING, FAILED, STALLED, Trials, joined
from leastwise.solve.sums import Sums

# The least singular value, of slopes with norm 1, that counts as information.
_LEAST_SEEN = frozendict({CONVERGED: 1e-11, STALLED: 1e-6, DRIFTING: 1e-6})
_MOST_REWEIGHTINGS = 200


@dataclass(eq=False)
class Setting:
    """What all the curves that are fitted to one model frame share."""

    frame: ModelFrame
    formula: str
    is_relative: bool
    level: float

    @cached_property
    def points(self) -> tuple[Points, int]:
        points, exponent = points_of(self.frame)
        if self.frame.options.has_known_sd:
            require_comparable_sd(exponent)
        if not self.is_relative:
            return points, exponent
        if not points.y.all():
            place = self.frame.place(int(np.argmin(points.y != 0)))
            raise DataError("Relative errors need a response that is never 0, but it is in {place}.", place=place)
        return scaled_points(points.inputs, points.y, 1 / np.abs(points.y))

    @cached_property
    def ranges(self) -> Floats:
        points = self.points[0]
        return moderate_ranges(self.frame, points.inputs, points.y)

    def task_for(self, shape: Shape) -> Task:
        x = self.points[0].inputs[0][0]
        low, high = self.ranges[:, 0].tolist()
        label = self.frame.predictor_variables[0].label
        if low == high:
            raise DataError("'{name}' is the same in every row, so no curve can be fitted.", name=label)
        if shape.domain and low <= 0 and not (allowed := DOMAINS[shape.domain](x)).all():
            raise DataError(
                "The shape {shape} needs {domain}, but '{name}' is {value} in {place}.",
                shape=shape.name,
                domain=shape.domain,
                name=label,
                value=number_label(x[allowed.argmin()]),
                place=self.frame.place(int(allowed.argmin())),
            )
        origin = low if shape.needs_origin(low, high) else 0.0
        return Task.plain(shape.curve_from(origin) if origin else shape.curve, shape, origin)


def moderate_ranges(frame: ModelFrame, predictors: Sequence[Floats], response: Floats) -> Floats:
    """The least and greatest of each variable. The solver squares slopes, and would take an overflow for a minimum."""
    ranges = np.array([(one.min(), one.max()) for one in (*predictors, response)]).T
    sizes = [max(-low, high) for low, high in ranges.T.tolist()]
    response_size = sizes[len(predictors)]
    for variable, size in zip(frame.variables, sizes, strict=True):
        require_size(variable.label, size, SQUARABLE)
        require_slope(variable, frame.response_variable, size, response_size)
    return ranges


def fit_curve(setting: Setting, task: Task, thorough: bool = True) -> CurveModel:
    """A start or a guess comes first. If it leads to no clean minimum, and `thorough` is set, a search follows."""
    points = setting.points[0]
    n = setting.frame.count
    _ = setting.ranges  # which refuses sizes that cannot be fitted
    if n < len(task.free):
        raise DataError("{count} parameters need at least as many rows, but there are {n}.", count=len(task.free), n=n)
    is_started = not np.isnan(task.start[task.form.nonlinear]).any()
    can_guess = task.shape is not None and np.isnan(task.start[list(task.free)]).all()
    found = (from_start if is_started else from_guesses if can_guess else from_search)(task, points)
    model = None if found.status[0] == FAILED else finish(setting, task, found)
    # Stepped in logarithms, a shape reaches the end of its valley, and a search would only find that again.
    is_followed = can_guess and task.shape and task.shape.logged
    doubts = ("pole_in_data",) if is_followed else ("pole_in_data", "undetermined")
    is_clean = model and not any(one.code in doubts for one in model.findings)
    if (
        task.form.nonlinear
        and thorough
        and (is_started or can_guess)
        and not (is_clean and (is_started or task.is_plain))
    ):
        blank = replace(task, start=np.where(task.fixed, task.start, np.nan))
        first = found
        found = best_of(task, points, joined(found, from_search(blank, points, task.start)))
        if not np.array_equal(first.theta, found.theta) and found.status[0] != FAILED:
            model = finish(setting, task, found)
            model.findings += (note("start_abandoned"),) if is_started else ()
    if model is None:
        raise _failure(setting, task, found)
    return model


def _failure(setting: Setting, task: Task, found: Trials) -> Exception:
    if not np.isfinite(found.rss[0]):
        points = thinned(setting.points[0], MOST_AT_ONCE)
        with np.errstate(all="ignore"):
            theta = task.inside(Draws(task.curve, points, task.bounds)(200))
            theta = np.hstack([theta, task.inside(np.ones((len(theta), 1)))])
        never = ~np.isfinite(task.curve.values(points.inputs, theta)).any(axis=0)
        if never.any() and points.n == setting.frame.count:
            place = setting.frame.place(int(never.argmax()))
            return DataError("The curve has no finite value in {place}, whatever its parameters.", place=place)
    return ConvergenceError(
        "The fit did not converge: the data may not have this shape. Try a simpler curve, or give start values with "
        "{how}.",
        how=either("--start NAME=VALUE", "start={...}"),
    )


def _reweighted(setting: Setting, task: Task, found: Trials) -> tuple[Trials, Points, int]:
    """Weights of 1/y² favour the readings that came out low, so they are replaced by 1/fit² until that settles."""
    points = setting.points[0]
    for _ in range(_MOST_REWEIGHTINGS):
        before = task.curve.values(points.inputs, found.theta)
        is_near = (1e-100 * np.abs(points.y) < np.abs(before)) & (np.abs(before) < 1e100 * np.abs(points.y))
        if not (is_near.all() and (np.sign(before) == np.sign(points.y)).mean() > 0.9):
            break
        points, exponent = scaled_points(points.inputs, points.y, 1 / np.abs(before))
        found = levenberg_marquardt(task.form, points, found.theta, task.bounds, task.steps)
        change = np.abs(task.curve.values(points.inputs, found.theta) / before - 1).max()
        if found.status[0] == FAILED:
            break
        if change < (1e-10 if found.status[0] == CONVERGED else 1e-4):
            return found, points, exponent
    raise ConvergenceError(
        "The fit with {how} did not converge: the curve comes too near 0 for its errors to be relative.",
        how=option("errors", "relative"),
    )


def finish(setting: Setting, task: Task, found: Trials) -> CurveModel:
    frame = setting.frame
    points, exponent = setting.points
    if setting.is_relative:
        found, points, exponent = _reweighted(setting, task, found)
    theta = found.theta[:, 0] + 0.0
    count = len(task.start)
    held = task.fixed if task.bounds is None else task.fixed | (theta == task.bounds).any(axis=0)
    moving = np.flatnonzero(~held).tolist()
    with np.errstate(all="ignore"):
        known = found.triangle
        triangle = whole_triangle(task.curve, points, found.theta, moving)[..., 0] if known is None else known
        norms = np.hypot.reduce(triangle, axis=0)
    _require_minimum(theta, triangle, norms)
    rss = float(norms[-1]) ** 2
    norms = norms[:-1]
    reach = np.abs(theta[moving]) * norms
    if found.status[0] != CONVERGED:  # a parameter that has run off to where it does nothing
        norms = np.where(np.isin(moving, task.form.linear) | (reach > 1e-5 * rss**0.5), norms, 0.0)
    units = np.zeros(count)
    units[moving] = 1 / np.where(norms > 1e-300, norms, 1.0)
    _, values, vectors = np.linalg.svd(triangle[:-1, :-1] * np.where(norms > 1e-300, units[moving], 0.0))
    seen = values > _LEAST_SEEN[found.status[0]]
    seen[-1:] &= found.status[0] != DRIFTING or not seen.all()
    directions = np.zeros((count, len(moving)))
    directions[moving] = vectors.T
    noise = float(residual_noise(points, reach[np.isfinite(reach)].sum() if seen.all() else 0.0)[0])
    sums = sums_about_mean(setting, points, exponent, int(seen.sum()), rss if rss > noise * noise else 0.0)
    model = CurveModel(
        formula=setting.formula,
        shape=task.shape.name if task.shape else None,
        curve=task.curve,
        variables=frame.variables,
        theta=theta,
        held=held,
        bounds=task.bounds,
        influences=directions[:, seen] / values[seen] * units[:, None],
        unseen=directions[:, ~seen],
        units=units,
        sums=sums,
        spread=classical_spread(sums),
        is_relative=setting.is_relative,
        ranges=setting.ranges,
        options=frame.options,
        level=setting.level,
        inverse=undo_response(frame),
        findings=(),
    )
    with np.errstate(over="ignore"):
        errors = model.std_errors.tolist()
    if inf in errors:
        raise _out_of_range()
    model.findings = (
        *frame.findings,
        *_remarks(model, task, points),
        *exactness(sums, count),
        *range_notes([exponent, *(frexp(error)[1] for error in errors)]),
        *weight_notes(frame.options, frame.predictor_variables),
    )
    return model


def _require_minimum(theta: Floats, triangle: Floats, norms: Floats) -> None:
    """Where a slope's square is out of range, the solver cannot see that a step would still gain."""
    *slopes, residual = norms.tolist()
    if not sum(map(abs, theta.tolist())) + sum(slopes) + residual * residual < inf:
        raise _out_of_range()
    # A slope may also be tiny because its parameter does nothing, which is reported as undetermined.
    is_blind = max(slopes, default=0.0) > 1e154 or max(map(abs, theta.tolist())) > 1e154
    if is_blind and _gain(triangle) > 1e-3 * residual + 1e-12:
        raise _out_of_range()


def _gain(triangle: Floats) -> float:
    """The norm of the part of the residuals that a step could remove."""
    return float(np.hypot.reduce(triangle[:-1, -1], initial=0.0))


def _out_of_range() -> ConvergenceError:
    return ConvergenceError(
        "The parameters run beyond the range of floating-point numbers, so the data may not determine them. Shift or "
        "rescale x, or try another curve."
    )


def residual_noise(points: Points, reach: Any) -> Floats:
    """The norm of the residuals that rounding could cause. `reach` adds up each parameter times its slope's norm."""
    return 2 * points.rounding + 2.0**-52 * reach


def sums_about_mean(setting: Setting, points: Points, exponent: int, rank: int, rss: float) -> Sums:
    y = points.y[0]
    roots = points.roots[0]
    n = points.n
    offsets = y - y[0]
    if len(roots) == 1:
        offsets -= offsets.mean()
        log_weight = 0.0
    else:
        offsets -= np.average(offsets, weights=(roots / roots.max()) ** 2)
        log_weight = 2 * float(np.log(roots).sum() + n * exponent * np.log(2))
    offsets *= roots
    total = float(np.einsum("i,i->", offsets, offsets))
    return Sums(n, rank, total - rss, rss, exponent, True, log_weight, setting.frame.options.has_known_sd)


def pole_findings(model: CurveModel, points: Points) -> list[Finding]:
    """A warning if the curve goes to infinity among the points."""
    pole = find_pole(model.curve, points, model.theta)
    return [] if pole is None else [warning("pole_in_data", name=model.variables[0].label, value=pole)]


def _spanning(points: Points, ranges: Floats) -> Points:
    """With one input, a fine grid shows a pole as well as the rows would."""
    if len(points.inputs) > 1:
        return points
    return Points([np.linspace(ranges[0, 0], ranges[1, 0], MOST_AT_ONCE)[None]], ranges[None, :, -1], points.roots)


def _remarks(model: CurveModel, task: Task, points: Points) -> Iterator[Finding]:
    def named(marked: Mask) -> list[str]:
        return [name for name, is_marked in zip(model.curve.parameters, marked.tolist(), strict=True) if is_marked]

    if task.origin:
        yield note("shifted_origin", name=model.variables[0].label, origin=task.origin)
    if model.unseen.size:
        yield warning("undetermined", parameters=named(model.undetermined))
    elif task.form.nonlinear and (vague := np.abs(model.theta) < 2 * model.std_errors).any():
        # Near 0 is not the same as vague: the error must also be far larger than it would be if the others were known.
        vague &= lengths(model.influences) > 10 * model.units
        if vague[task.form.nonlinear].any():
            yield warning("poorly_determined", parameters=named(vague))
    if task.bounds is not None and (stopped := model.held & ~task.fixed).any():
        yield warning("at_bound", parameters=named(stopped))
    yield from pole_findings(model, points if points.n <= MOST_AT_ONCE else _spanning(points, model.ranges))
