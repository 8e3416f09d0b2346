"""Does the model miss a bend? Ramsey's RESET (1969), and the next power of each predictor."""

from math import sqrt

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.inference.checks.evidence import Evidence, Predictor
from leastwise.inference.checks.limits import LEAST_BEND
from leastwise.inference.checks.outcome import Outcome, Trial, strongest
from leastwise.inference.distributions import f_p_value

_NOTHING_NEW = 1e-10  # the share of a column's sum of squares that rounding could leave outside the model


def _raised(values: Floats, power: int) -> Floats:
    result = values
    for _ in range(power - 1):
        result = result * values
    return result


def _extras(evidence: Evidence, numeric: list[Predictor], rows: slice) -> Floats:
    centred = evidence.has_constant
    fitted = evidence.fitted.scaled(rows, centred)
    powers = [_raised(predictor.scaled(rows, centred), predictor.next_power) for predictor in numeric]
    return np.array([_raised(fitted, 2), _raised(fitted, 3), *powers])


def check_curvature(evidence: Evidence) -> Outcome:
    numeric = [predictor for predictor in evidence.predictors if predictor.next_power]

    def sums(rows: slice) -> tuple[Floats, ...]:
        extras = evidence.weighted(_extras(evidence, numeric, rows), rows)
        inside = extras @ evidence.rows.directions[:, rows].T
        return np.vecdot(extras, extras), extras[:2] @ extras[:2].T, inside, extras @ evidence.rows.residuals[rows]

    squares, pair, inside, along = evidence.total(sums)
    values, vectors = np.linalg.eigh(pair - inside[:2] @ inside[:2].T)
    new = values > _NOTHING_NEW * squares[0]
    gains: list[tuple[str, str | None, int, float]] = []
    gains += [("reset", None, int(new.sum()), float(np.sum((along[:2] @ vectors[:, new]) ** 2 / values[new])))]
    for index, predictor in enumerate(numeric, 2):
        if (outside := squares[index] - inside[index] @ inside[index]) > _NOTHING_NEW * squares[index]:
            gains.append(("next power", predictor.label, 1, float(along[index] ** 2 / outside)))
    if evidence.is_curve and len(numeric) == 1:  # what a curve misses need not be a square
        richer = evidence.with_terms(_polynomials(numeric[0], min(evidence.n - evidence.df + 1, 8))[-3:])
        gains.append(("polynomial", numeric[0].label, evidence.df - richer.df, evidence.rss - richer.rss))
    trials = []
    for test, subject, df, gain in gains:
        if 0 < df < evidence.df:
            f = gain / df / max(evidence.rss - gain, 1e-15 * evidence.rss) * (evidence.df - df)
            trials.append(Trial(test, f, float(f_p_value(f, df, evidence.df - df)), df, subject))
    if not trials:
        return Outcome("curvature", skipped="few_settings")
    best, p_value = strongest(trials)
    # A named predictor is more use than RESET, if it accounts for most of the same.
    shares = {trial: _share(trial, evidence.df) for trial in trials}
    named = max((trial for trial in trials if trial.subject), key=shares.__getitem__, default=best)
    best = named if shares[named] > 0.6 * shares[best] else best
    term = next((predictor.next_term for predictor in numeric if predictor.label == best.subject), None)
    only = numeric[0].label if len(evidence.predictors) == len(numeric) == 1 else None
    details = {"predictor": best.subject or only, "term": term, "share": shares[best], "single": only is not None}
    return Outcome("curvature", trials, p_value, sqrt(max(shares.values())) > LEAST_BEND, details)


def _polynomials(predictor: Predictor, degree: int) -> Floats:
    return np.cos(np.arange(degree + 1.0)[:, None] * np.arccos(np.clip(predictor.scaled(), -1, 1)))


def _share(trial: Trial, df_residual: int) -> float:
    """Of the residual sum of squares."""
    assert trial.df
    return trial.statistic * trial.df / (trial.statistic * trial.df + df_residual - trial.df)


def straightened(evidence: Evidence, outcome: Outcome) -> Evidence:
    """With the bend allowed for generously, so that little of it is left to pass for another fault."""
    predictor = evidence.named(outcome.details["predictor"])
    degree = predictor.next_power + max(0, min(4, evidence.df // 6))
    columns = _polynomials(predictor, degree)
    others = [one for one in evidence.predictors if one.next_power and one is not predictor]
    if 0 < 4 * len(others) < evidence.df:
        columns = np.vstack([columns, _extras(evidence, others, slice(None))])
    return evidence.with_terms(columns)
