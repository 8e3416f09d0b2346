"""Ranking curves by AICc (Hurvich and Tsai, 1989) on one scale, with Akaike weights (Burnham and Anderson, 2002)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, isnan, nan

import numpy as np
import polars as pl

from leastwise.base.errors import ConvergenceError, DataError
from leastwise.base.records import Finding, note, warning
from leastwise.base.text import say
from leastwise.inference.distributions import f_p_value, ratio
from leastwise.inference.replicates import replicates_in, split
from leastwise.inference.statistics import information
from leastwise.models.curve.catalogue import Shape
from leastwise.models.curve.estimation import Setting
from leastwise.models.curve.model import CurveModel, curve_geometry
from leastwise.solve.sums import Sums
from leastwise.tables.results import result_table

CLOSE = 2.0  # a difference in AICc that decides nothing
_BETTER_THAN_NOTHING = 6.0  # by which the best of many curves must beat a constant
_FAULTS = frozendict(pole_in_data="pole", undetermined="undetermined")


@dataclass(eq=False)
class Entry:
    """`cause` is the finding or the message that says why the status is not "ok"."""

    shape: Shape
    status: str = "ok"
    cause: Finding | str | None = None
    model: CurveModel | None = None
    score: float = nan


def aicc(sums: Sums, rank: int, rss: float | None = None) -> float:
    """Plain AIC where the variance is known, since that needs no correction."""
    aic = float(information(sums, np.float64(sums.residual if rss is None else rss), rank)["aic"])
    if sums.known_sd:
        return aic
    room = sums.n - rank - 2
    return nan if room <= 0 else -inf if isnan(aic) else aic + 2 * (rank + 1) * (rank + 2) / room


def rank_shapes(
    setting: Setting, shapes: Sequence[Shape], fit: Callable[[Shape, bool], CurveModel]
) -> tuple[list[Entry], list[Finding]]:
    """The entries, best first. `fit` is told whether to be thorough, which it is only if no shape fits quickly."""
    n = setting.frame.count
    weighting = setting.frame.options.weighting
    smallest = min(len(shape.names) for shape in shapes)
    most = n - 1 if weighting and weighting.kind == "sd" else n - 3
    findings = [] if smallest <= most else [warning("too_few_for_aicc", n=n, parameters=smallest)]
    most = min(max(most, smallest), n - 1)
    entries = [_enter(shape, shapes, most, fit, thorough=False) for shape in shapes]
    if not any(entry.status == "ok" for entry in entries):
        entries = [_enter(shape, shapes, most, fit, thorough=True) for shape in shapes]
    ranked = [entry for entry in entries if entry.status == "ok" and entry.model]
    for entry in ranked:
        assert entry.model
        sums = entry.model.sums
        entry.score = float(sums.unscaled(np.float64(sums.residual))) if findings else aicc(sums, sums.rank)
    ranked.sort(key=lambda entry: (entry.score, len(entry.shape.names)))
    if ranked and not findings:
        findings = _doubts(ranked)
    else:
        for entry in ranked:
            entry.score = nan
    return ranked + [entry for entry in entries if entry.status != "ok"], findings


def _enter(
    shape: Shape, field: Sequence[Shape], most: int, fit: Callable[[Shape, bool], CurveModel], thorough: bool
) -> Entry:
    if any(other.name == shape.same_as for other in field):
        return Entry(shape, "duplicate", say("It is the same curve as {shape}.", shape=shape.same_as))
    if len(shape.names) > most:
        return Entry(shape, "too_few_rows", say("There are too few rows to judge so many parameters."))
    try:
        model = fit(shape, thorough)
    except ConvergenceError:
        return Entry(shape, "no_convergence", say("The fit did not converge."))
    except DataError as error:
        return Entry(shape, "not_applicable", error.message)
    fault = next((finding for finding in model.findings if finding.code in _FAULTS), None)
    return Entry(shape, _FAULTS[fault.code] if fault else "ok", fault, model)


def differences(entries: Sequence[Entry]) -> list[float]:
    """From the best. Of exact fits, only those with the fewest parameters tie."""
    best = entries[0]
    if best.score == -inf:
        size = len(best.shape.names)
        return [
            nan if isnan(e.score) else 0.0 if (e.score, len(e.shape.names)) == (-inf, size) else inf for e in entries
        ]
    return [entry.score - best.score for entry in entries]


def _doubts(ranked: Sequence[Entry]) -> list[Finding]:
    assert ranked[0].model
    sums = ranked[0].model.sums
    findings = []
    leaders = [entry.shape.name for entry, gap in zip(ranked, differences(ranked), strict=True) if gap < CLOSE]
    if len(leaders) > 1:
        findings.append(note("close_rivals", shapes=leaders))
    if not aicc(sums, 1, sums.explained + sums.residual) - ranked[0].score > _BETTER_THAN_NOTHING:
        findings.append(warning("no_clear_shape"))
    return findings


def ranking_table(setting: Setting, entries: Sequence[Entry], reasons: Sequence[str | None]) -> pl.DataFrame:
    model = entries[0].model
    assert model
    first = replicates_in(setting.frame, model.predictors)

    def figures(model: CurveModel | None) -> list[float]:
        if model is None:
            return [nan] * 4
        sums = model.sums
        p_value = nan
        if first is not None and sums.residual:
            rows = curve_geometry(model, setting.frame).whole()
            parts = split(first, rows.residuals, rows.roots)
            df = parts.settings - sums.rank
            df_pure = sums.n - parts.settings
            p_value = f_p_value(ratio(parts.lack * df_pure, parts.pure * df), df, df_pure) if df > 0 else nan
        sigma = np.ldexp(np.sqrt(ratio(sums.residual, sums.n - sums.rank)), sums.exponent)
        return [sums.unscaled(sums.residual), sigma, ratio(sums.explained, sums.explained + sums.residual), p_value]

    rss, sigma, r_squared, lack = np.array([figures(entry.model) for entry in entries]).T
    gaps = np.array(differences(entries))
    return result_table(
        shape=[entry.shape.name for entry in entries],
        status=[entry.status for entry in entries],
        parameters=[len(entry.shape.names) for entry in entries],
        aicc=np.array([entry.score if entry.score > -inf else nan for entry in entries]),
        delta_aicc=gaps,
        weight=ratio(np.exp(-gaps / 2), np.nansum(np.exp(-gaps / 2))),
        rss=rss,
        sigma=sigma,
        r_squared=r_squared,
        lack_of_fit_p_value=lack,
        equation=[f"y = {entry.shape.equation}" for entry in entries],
        reason=pl.Series(reasons, dtype=pl.String),
    )
