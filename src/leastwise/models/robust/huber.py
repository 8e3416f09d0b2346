"""Huber's M-estimate, by iteratively reweighted least squares (Huber, 1981, chapter 7), with the conventions of
R's `MASS::rlm`: the scale is the median absolute residual over 0.6745, estimated again at each step.
"""

from dataclasses import fields, replace
from fractions import Fraction
from math import nan, sqrt
from numbers import Real

import numpy as np

from leastwise.base.arrays import Floats, Wide
from leastwise.base.errors import DataError, OptionError
from leastwise.base.records import Finding, note, warning
from leastwise.fit.rows import MeasuredRows
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.geometry import linear_geometry
from leastwise.kernels.routes import product, wide_sum, widen
from leastwise.models.robust.record import HuberModel
from leastwise.solve.elimination import Solution
from leastwise.solve.linear_model import LinearModel, LinearPredictor, Spread
from leastwise.solve.reduction import nearest_float, shifted
from leastwise.solve.rows import Rows, project

TUNING = 1.345  # 95% as efficient as least squares under normal errors
_MOST_STEPS = 2000
_NAMED_BELOW = 0.5  # the weight under which a row is named


def weights_for(residuals: Floats, limit: float) -> Floats:
    sizes = np.abs(residuals)
    return np.divide(limit, sizes, out=np.ones(len(sizes)), where=sizes > limit)


def predictor_of(linear: LinearModel) -> LinearPredictor:
    """The same coefficients, without the sums of squares."""
    return LinearPredictor(**{field.name: getattr(linear, field.name) for field in fields(LinearPredictor)})


def fit_huber(start: LinearModel, rows: Rows, tuning: float) -> HuberModel:
    """Huber's estimate for these rows, from their least-squares fit."""
    if not (isinstance(tuning, Real) and 0 < tuning < np.inf):
        raise OptionError("tuning must be above 0, such as 1.345, not {value}.", value=str(tuning))
    if start.sums.residual == 0:
        predictor = replace(predictor_of(start), spread=replace(start.spread, kind="huber"))
        scale = 0.0 if start.sums.n > start.sums.rank else nan
        explained = start.sums.explained
    else:
        predictor, scale = _reweighted(start, rows.frame, tuning)
        parts = predictor.solution.explained
        explained = float((parts[1:] if start.design.intercept else parts).sum())
    return HuberModel(
        predictor,
        MeasuredRows(rows),
        scale=float(np.ldexp(scale, start.exponent)),
        tuning=float(tuning),
        has_constant=start.sums.centred,
        explained=explained,
    )


def _reweighted(start: LinearModel, frame: ModelFrame, tuning: float) -> tuple[LinearPredictor, float]:
    """The converged predictor, and the scale in the units of its spread."""
    n = start.sums.n
    rows = linear_geometry(start, frame).whole()
    solution = start.solution
    residuals = rows.residuals
    rough = np.inf
    moved = np.zeros((2, 1, len(solution.estimates)))
    noise = 4 * _rounding(start, frame, rows.roots)
    for _ in range(_MOST_STEPS):
        scale = float(np.median(np.abs(residuals))) / 0.6745
        weighted = rows.directions * weights_for(residuals, tuning * max(scale, noise))
        step = np.linalg.lstsq(weighted @ rows.directions.T, weighted @ residuals)[0]
        change = np.zeros(len(solution.estimates))
        change[solution.kept] = step
        moved = wide_sum(moved, widen(change[None] * solution.inverse_norms))
        size = float(np.linalg.norm(step)) / sqrt(n)
        if size <= 1e-11 * scale or (scale <= noise and size <= noise):
            break
        residuals = residuals - step @ rows.directions
        if scale < 1e-3 * rough:  # a wild value had swamped the digits of the other residuals
            rough = scale
            residuals = project(frame, start.basis, _moved(solution, moved).remainders[:, -1:], weighted=True)[0]
    else:
        raise DataError("Huber regression did not converge. Look for a term that only a few wild rows decide.")
    if scale <= noise:
        scale = 0.0
    limit = max(tuning * scale, noise)
    predictor = replace(
        predictor_of(start),
        solution=_moved(solution, moved),
        spread=_spread(residuals, start.sums.rank, scale, limit),
        findings=_findings(start, frame, weights_for(residuals, limit), scale),
    )
    return predictor, scale


def _rounding(model: LinearModel, frame: ModelFrame, roots: Floats | None) -> float:
    """What storing a typical response has done to its residual."""
    index = len(model.design.variables)
    sizes = np.abs(frame.response() * (1.0 if roots is None else roots))
    typical = np.median(sizes) or 1e-10 * sizes.max()
    return float(np.ldexp(typical * max(model.roundings[index], 2.0**-52), -model.solution.response_exponent))


def _moved(solution: Solution, change: Wide) -> Solution:
    """The solution with so much more of each remainder in the fit."""
    effects = wide_sum(solution.effects, change)
    residual = wide_sum(solution.remainders[:, -1:], -product(change, solution.remainders[:, :-1]))
    reduced = [Fraction(high) + Fraction(low) for high, low in product(effects, solution.combinations)[:, 0].T.tolist()]
    totals = [Fraction(0)] * len(reduced)
    for index, value in enumerate(reduced):
        for column, share in (solution.recipes[index] if solution.recipes else {index: Fraction(1)}).items():
            totals[column] += value * share
    estimates = [nearest_float(shifted(total, solution.response_exponent)) for total in totals]
    return replace(
        solution,
        estimates=np.where(solution.kept, estimates, nan),
        effects=effects,
        remainders=np.concatenate([solution.remainders[:, :-1], residual], axis=1),
    )


def _spread(residuals: Floats, rank: int, scale: float, limit: float) -> Spread:
    """From the winsorised residuals, with Huber's correction for few rows."""
    n = len(residuals)
    inside = float(np.mean(np.abs(residuals) <= limit))
    if not inside:
        raise OptionError("The tuning constant is so small that every row counts as an outlier.")
    correction = 1 + rank * (1 - inside) / (inside * (n - 1))
    winsorised = np.clip(residuals, -limit, limit)
    squares = float(np.sum(winsorised**2)) * (correction / inside) ** 2 if scale else 0.0
    return Spread("huber", sqrt(squares / (n - rank)), n - rank)


def _findings(start: LinearModel, frame: ModelFrame, weights: Floats, scale: float) -> tuple[Finding, ...]:
    findings = [finding for finding in start.findings if finding.code != "through_origin"]  # which is about R²
    named = frame.named(np.flatnonzero(weights < _NAMED_BELOW))
    if named["count"]:
        findings.append(note("down_weighted", **named))
    if not scale:
        findings.append(warning("majority_exact"))
    return tuple(findings)
