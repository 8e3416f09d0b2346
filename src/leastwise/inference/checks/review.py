"""All the checks together. One fault can look like another, so each is tested again with the others allowed for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Ints
from leastwise.base.columns import ALL
from leastwise.base.records import Details, Finding, note, warning
from leastwise.inference.checks.autocorrelation import check_autocorrelation, durbin_watson
from leastwise.inference.checks.curvature import check_curvature, straightened
from leastwise.inference.checks.evidence import Evidence, collect
from leastwise.inference.checks.limits import ALPHA, FEW_DF, LEAST_DF, STILL_THERE, STRONG_BEND
from leastwise.inference.checks.normality import check_normality
from leastwise.inference.checks.outcome import Outcome
from leastwise.inference.checks.rows import Suspects, influential, outlier_outcome, unusual
from leastwise.inference.checks.scatter import check_lack_of_fit, check_stated_scatter
from leastwise.inference.checks.variance import check_variance, grows_with_mean, spreads
from leastwise.inference.distributions import f_p_value
from leastwise.inference.geometry import Geometry
from leastwise.inference.replicates import first_of_setting

_PATTERNS = ("curvature", "unequal_variance", "non_normal", "autocorrelation", "outlier")
_ALLOWED_FOR_BY = frozendict(unequal_variance=("HC", "HAC", "CR"), autocorrelation=("HAC", "CR"))


@dataclass(frozen=True)
class Subject:
    """A fit, as far as the checks need to know it. `formula` is None unless a term can be added to it."""

    geometry: Geometry
    predictors: Sequence[str]
    next_powers: Mapping[int, int]
    ranges: Floats  # the least and the greatest of each variable
    covariance: str
    formula: str | None
    is_relative: bool = False


@dataclass(frozen=True)
class Review:
    outcomes: list[Outcome]
    remarks: list[Finding]

    def findings(self) -> list[Finding]:
        found = [
            Finding(
                one.code,
                "warning" if one.verdict == "warning" else "note",
                Details(**one.details, p_value=one.p_value, matters=one.matters, allowed_for=one.allowed_for),
            )
            for one in self.outcomes
            if one.is_found
        ]
        skipped = [one for one in self.outcomes if one.skipped]
        checks = [one.code for one in skipped]
        reasons = [one.skipped for one in skipped]
        return [*found, *self.remarks, *([note("not_checked", checks=checks, reasons=reasons)] if skipped else [])]

    def table(self) -> pl.DataFrame:
        untested: list[Any] = [(None,) * 5]
        rows = [(one.code, *trial, one.verdict) for one in self.outcomes for trial in one.trials or untested]
        schema = {"check": str, "test": str, "statistic": float, "p_value": float, "df": int, "predictor": str}
        table = pl.DataFrame(rows, {**schema, "verdict": str}, orient="row").fill_nan(None)
        return table.select("check", "test", "predictor", "statistic", "df", "p_value", "verdict")


@np.errstate(under="ignore")  # a tiny chance may well be 0, whatever the calling program has set
def review(subject: Subject, shapiro_wilk: bool = False) -> Review:
    sums = subject.geometry.sums
    frame = subject.geometry.frame
    df = sums.n - sums.rank
    if not sums.residual:
        reason = "perfect_fit" if df else "few_rows"
        return Review([Outcome(code, skipped=reason) for code in ("lack_of_fit", *_PATTERNS)], [])
    evidence = collect(subject.geometry, subject.next_powers, subject.ranges)
    evidence.is_curve = subject.formula is None
    outcomes = [check_lack_of_fit(evidence, _replicates(subject, evidence))]
    outcomes += [check_stated_scatter(sums)] if sums.known_sd else []
    remarks = [(warning if df < LEAST_DF else note)("few_rows", n=sums.n, df=df)] if df < FEW_DF else []
    if evidence.positions is None:
        suspects = _suspects(evidence)
    else:
        remarks.append(note("checked_on_sample", count=evidence.n, n=sums.n))
        totals = (sums.n, sums.rank, sums.residual)
        suspects = Suspects.among(subject.geometry.over(lambda piece: unusual(piece, *totals)), *totals)
    if df < LEAST_DF:
        outcomes += [Outcome(code, skipped="few_rows") for code in _PATTERNS]
        return Review(outcomes, remarks + influential(suspects, suspects.positions[:0], frame))
    outliers = suspects.outliers()
    bend = check_curvature(evidence)
    spread = check_variance(evidence)
    shape = check_normality(evidence, shapiro_wilk)
    serial = check_autocorrelation(evidence)
    wild = outlier_outcome(suspects, outliers, frame)
    if sum(one.is_found for one in (outcomes[0], bend, spread, shape, serial, wild)) > 1:
        _separate(evidence, suspects.positions[outliers], bend, spread, shape, serial, wild)
        if outcomes[0].warns and serial.is_found and serial.details["sorted_by"]:
            serial.explained_by = "lack_of_fit"
    if term := bend.details.get("term"):
        bend.details["formula"] = subject.formula and f"{subject.formula} + {term}"
    for one in (bend, spread, shape, wild):
        one.details["is_curve"] = subject.formula is None
    spread.details["with_mean"] = spread.is_found and not subject.is_relative and grows_with_mean(evidence)
    for one in (spread, serial):
        one.allowed_for = subject.covariance.startswith(_ALLOWED_FOR_BY[one.code])
    named = suspects.positions[outliers if wild.is_found else outliers[:0]]
    return Review([*outcomes, bend, spread, shape, serial, wild], remarks + influential(suspects, named, frame))


def _replicates(subject: Subject, evidence: Evidence) -> Ints | None:
    frame = subject.geometry.frame
    columns = [frame.kept(frame.columns[name].values[ALL]) for name in subject.predictors]
    if evidence.positions is not None:
        columns = [values[evidence.positions] for values in columns]
    return first_of_setting(columns, evidence.n)


def _suspects(evidence: Evidence) -> Suspects:
    totals = (evidence.n, evidence.n - evidence.df, evidence.rss)
    return Suspects.among([unusual(evidence.rows, *totals)], *totals)


def _separate(
    evidence: Evidence, outliers: Ints, bend: Outcome, spread: Outcome, shape: Outcome, serial: Outcome, wild: Outcome
) -> None:
    """Mark each fault that another accounts for. A fault that has been marked accounts for no other."""

    def confirm(outcome: Outcome, causes: Sequence[Outcome], check: Callable[[Evidence], float], alpha: float) -> None:
        causes = [cause for cause in causes if cause.warns]
        if outcome.is_found and causes:
            adjusted = evidence.lacking(outliers) if wild in causes else evidence
            if bend in causes:
                adjusted = straightened(adjusted, bend)
            is_spent = adjusted.df < 2 or adjusted.rss < 1e-12 * evidence.rss
            is_spent = is_spent or (bend in causes and _still_bent(adjusted, bend))
            if spread in causes and not is_spent:
                adjusted = adjusted.reweighted(spreads(adjusted, spread))
            if is_spent or not check(adjusted) < alpha:
                outcome.explained_by = causes[0].code

    confirm(bend, [wild], lambda seen: check_curvature(seen).p_value, STILL_THERE)
    confirm(spread, [bend, wild], lambda seen: check_variance(seen).p_value, STILL_THERE)
    confirm(bend, [spread], lambda seen: check_curvature(seen).p_value, STILL_THERE)
    confirm(shape, [bend, spread, wild], lambda seen: check_normality(seen).p_value, ALPHA)
    confirm(wild, [bend, spread], lambda seen: float(np.nanmin(_suspects(seen).p_values(), initial=1.0)), ALPHA)
    confirm(serial, [bend], lambda seen: check_autocorrelation(seen).p_value, ALPHA)
    if bend.warns and serial.warns:
        _bend_or_drift(evidence, bend, serial)


def _still_bent(evidence: Evidence, bend: Outcome) -> bool:
    """Whether what is left of a strong bend is itself more shape than scatter."""
    if bend.details["share"] < STRONG_BEND:
        return False
    return durbin_watson(evidence.rows.residuals[np.argsort(evidence.named(bend.details["predictor"]).values)]) < 1.3


def _bend_or_drift(evidence: Evidence, bend: Outcome, serial: Outcome) -> None:
    """Along sorted rows a slow drift passes for a bend, and what is left of a strong bend passes for a drift."""
    values = evidence.named(bend.details["predictor"]).scaled()
    smoothness = 1 - durbin_watson(values - values.mean()) / 2
    if smoothness < 0.5:
        return
    if bend.details["share"] > STRONG_BEND:
        serial.explained_by = bend.code
        return
    both = smoothness * (1 - durbin_watson(straightened(evidence, bend).rows.residuals) / 2)
    inflation = (1 + both) / (1 - both)
    p_values = [f_p_value(one.statistic / inflation, one.df, evidence.df / inflation) for one in bend.trials]
    if isfinite(inflation) and min(p_values) * len(p_values) > ALPHA:
        bend.explained_by = serial.code
