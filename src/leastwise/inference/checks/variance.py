"""Is the scatter the same everywhere? Breusch and Pagan's test as studentised by Koenker (1981), and the absolute
residuals against each predictor and the fitted values (Glejser, 1969; for categories, Levene, 1960).
"""

from math import inf, sqrt

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.inference.checks.evidence import Evidence, Predictor
from leastwise.inference.checks.limits import LEAST_ROWS_FOR_SHAPE, LEAST_SPREAD_CHANGE
from leastwise.inference.checks.outcome import Outcome, Trial, strongest
from leastwise.inference.distributions import chi2_p_value, f_p_value

_LEAST_IN_GROUP = 5  # in smaller groups, the residuals mirror each other


def check_variance(evidence: Evidence) -> Outcome:
    if evidence.n < LEAST_ROWS_FOR_SHAPE:
        return Outcome("unequal_variance", skipped="few_rows")
    numeric = [predictor for predictor in evidence.predictors if predictor.next_power]
    adds_nothing = len(evidence.predictors) == 1 and (not numeric or len(evidence.rows.directions) <= 2)
    along = numeric if adds_nothing else [*numeric, evidence.fitted]
    tests = [*_trends(evidence, along), *(_groups(evidence, one) for one in evidence.predictors if not one.next_power)]
    changes = dict(filter(None, tests))
    overall = _breusch_pagan(evidence)
    # With high leverage the squared residuals are neither independent nor alike, and the test's χ² fails.
    judged = changes | dict(
        [overall] if overall and evidence.n >= _LEAST_IN_GROUP * len(evidence.rows.directions) else []
    )
    if not judged:
        return Outcome("unequal_variance", skipped="few_settings")
    _, p_value = strongest(list(judged))
    outcome = Outcome("unequal_variance", [*([overall[0]] if overall else []), *changes], p_value)
    if outcome.is_found:
        outcome.details["predictor"] = strongest(list(changes or judged))[0].subject
        outcome.matters = max(judged.values()) > LEAST_SPREAD_CHANGE
        outcome.details |= _describe(evidence, evidence.named(outcome.details["predictor"]))
    return outcome


def _regression(test: str, subject: str | None, share: float, df: int, n: int, variation: float) -> tuple[Trial, float]:
    """`share` of the absolute residuals' variance is explained; `variation` is that over their squared mean."""
    f = share / df / max(1 - share, 1e-15) * (n - df - 1)
    return Trial(test, f, float(f_p_value(f, df, n - df - 1)), df, subject), sqrt(max(0, share - df / n) * variation)


def _trends(evidence: Evidence, along: list[Predictor]) -> list[tuple[Trial, float]]:
    n = evidence.n
    mean = evidence.sizes.mean()

    def sums(rows: slice) -> tuple[Floats, ...]:
        values = np.array([evidence.sizes[rows] / mean - 1, *(predictor.scaled(rows) for predictor in along)])
        return values.sum(axis=1), np.vecdot(values, values), values @ values[0]

    totals, squares, products = evidence.total(sums)
    squares = squares - totals**2 / n
    free = min(n, evidence.df + 2)  # the more coefficients, the more the residuals are tied to each other
    return [
        _regression("absolute residuals", one.label or None, product**2 / square / squares[0], 1, free, squares[0] / n)
        for one, square, product in zip(along, squares[1:], products[1:], strict=True)
        if min(square, squares[0]) > 1e-12
    ]


def _groups(evidence: Evidence, predictor: Predictor) -> tuple[Trial, float] | None:
    counts = np.bincount(predictor.values)
    large = counts >= _LEAST_IN_GROUP
    sizes = evidence.sizes[large[predictor.values]]
    if large.sum() < 2 or sizes.std() <= 1e-6 * sizes.mean():
        return None
    means = np.bincount(predictor.values, evidence.sizes)[large] / counts[large]
    share = float(counts[large] @ (means - sizes.mean()) ** 2 / len(sizes) / sizes.var())
    variation = float(sizes.var() / sizes.mean() ** 2)
    # The score form, as the F form is too ready to reject when groups are small.
    df = int(large.sum()) - 1
    trial, change = _regression("absolute residuals", predictor.label, share, df, len(sizes), variation)
    chi2 = share * len(sizes)
    return trial._replace(statistic=chi2, p_value=float(chi2_p_value(chi2, df))), change


def _breusch_pagan(evidence: Evidence) -> tuple[Trial, float] | None:
    rows = evidence.rows
    n = evidence.n

    def sums(part: slice) -> tuple[Floats, ...]:
        columns = rows.directions[:, part] if rows.roots is None else rows.directions[:, part] / rows.roots[part]
        squares = rows.residuals[part] ** 2 * (n / evidence.rss) - 1
        gram = np.zeros(1) if rows.roots is None else columns @ columns.T
        return columns.sum(axis=1), gram, columns @ squares, np.vecdot(squares, squares)

    totals, gram, products, variation = evidence.total(sums)
    gram = np.eye(len(totals)) if rows.roots is None else gram
    norms = np.sqrt(gram.diagonal())
    values, vectors = np.linalg.eigh((gram - np.outer(totals, totals) / n) / np.outer(norms, norms))
    kept = values > 1e-10
    if not kept.any() or variation < 1e-12 * n:
        return None
    explained = float(np.sum((products / norms @ vectors[:, kept]) ** 2 / values[kept]))
    df = int(kept.sum())
    chi2 = float(n * explained / variation)
    change = sqrt(max(0.0, 1 - df / chi2) * explained / n) / 2 if chi2 else 0.0
    return Trial("Breusch-Pagan", chi2, float(chi2_p_value(chi2, df)), df), change


def _describe(evidence: Evidence, predictor: Predictor) -> dict[str, object]:
    """How many times as wide the scatter is in one third of the rows, or one group, as in another."""
    if predictor.next_power:
        low, high = np.quantile(predictor.scaled(slice(None, None, evidence.n // 100_000 + 1)), [1 / 3, 2 / 3])
        values = predictor.scaled()
        ends = evidence.sizes[values <= low].mean(), evidence.sizes[values >= high].mean()
    else:
        counts = np.bincount(predictor.values)
        means = (np.bincount(predictor.values, evidence.sizes) / np.maximum(counts, 1))[counts >= _LEAST_IN_GROUP]
        ends = means.min(), means.max()
    grows = bool(ends[1] > ends[0])
    return {
        "ratio": float(max(ends) / min(ends)) if min(ends) else inf,
        "pattern": "groups" if not predictor.next_power else "grows" if grows else "shrinks",
    }


def grows_with_mean(evidence: Evidence) -> bool:
    """Whether errors in proportion to the response would describe the scatter better."""
    fitted = evidence.rows.fitted
    if evidence.rows.roots is not None or not ((evidence.response > 0).all() or (evidence.response < 0).all()):
        return False
    sizes = np.abs(fitted) / np.abs(fitted).max()
    return bool(np.mean((sizes - sizes.mean()) * evidence.sizes) > 0)


def spreads(evidence: Evidence, outcome: Outcome) -> Floats:
    """Each row's scatter, as a smooth function of what it changes with."""
    predictor = evidence.named(outcome.details["predictor"])
    sizes = evidence.sizes
    if not predictor.next_power:
        typical = sizes.mean()  # one more row of the typical size steadies a small group
        return ((np.bincount(predictor.values, sizes) + typical) / (np.bincount(predictor.values) + 1))[
            predictor.values
        ]
    values = predictor.scaled()
    bins = np.array_split(np.argsort(values), min(20, max(2, round(evidence.n**0.5 / 2))))
    centres, means = (np.array([column[rows].mean() for rows in bins]) for column in (values, sizes))
    # The last step is carried on to the end of the range, where the scatter may be widest.
    beyond = [
        means[end]
        + max(0.0, (means[end] - means[inner]) * (edge - centres[end]) / (centres[end] - centres[inner] or inf))
        for edge, end, inner in ((-1, 0, 1), (1, -1, -2))
    ]
    smooth = np.interp(values, [-1, *centres, 1], [beyond[0], *means, beyond[1]])
    return np.maximum(smooth, 1e-3 * sizes.mean())
