"""How the estimates vary from group to group, and which groups stand out.

A group is compared with the median, on a scale that adds its own variance to a robust estimate of the variance between
groups, as in the random-effects model of DerSimonian and Laird (1986). Bonferroni's rule allows for their number.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats, Ints
from leastwise.fit.groups.results import GroupResults
from leastwise.inference.distributions import ratio, t_p_value
from leastwise.tables.results import result_table

SCATTER = "sigma"
_ALPHA = 0.05
_LEAST_GROUPS = 5
_MAD_TO_SD = 1.4826
_MAD_EFFICIENCY = 0.37


def _quantities(results: GroupResults) -> Iterator[tuple[str, Floats, Floats]]:
    yield from zip(results.terms, results.estimates.T, results.errors.T, strict=True)


def _between(values: Floats, errors: Floats) -> float:
    overall = _MAD_TO_SD * np.median(np.abs(values - np.median(values)))
    return float(overall * np.sqrt(max(0.0, 1 - ratio(np.median(errors), overall) ** 2))) if overall else 0.0


def spread_table(results: GroupResults) -> pl.DataFrame:
    rows = []
    for term, values, errors in _quantities(results):
        known = values[np.isfinite(values)]
        sure = np.isfinite(values + errors)
        quantiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist() if len(known) else [None] * 5
        typical = float(np.median(errors[sure])) if sure.any() else None
        rows.append(
            [term, *quantiles, typical, _between(values[sure], errors[sure]) if sure.sum() >= _LEAST_GROUPS else None]
        )
    names = ("least", "lower_quartile", "median", "upper_quartile", "greatest", "typical_std_error", "sd_between")
    return pl.DataFrame(rows, {"term": pl.String, **dict.fromkeys(names, pl.Float64)}, orient="row")


def standouts(results: GroupResults) -> tuple[Ints, pl.DataFrame]:
    """The groups, the most unusual first, and what is unusual in each. Scatter counts only if it is large."""
    df = results.sums.n - results.sums.rank
    with np.errstate(all="ignore"):
        scatter = np.ldexp(np.sqrt(ratio(results.sums.residual, df)), results.sums.exponent)
        quantities = [*_quantities(results), (SCATTER, np.log(scatter), np.sqrt(ratio(0.5, df)))]
    parts = [
        result_table(
            group=np.zeros(0, int),
            term=pl.Series(dtype=pl.String),
            **dict.fromkeys(("estimate", "median", "score", "p_value"), np.zeros(0)),
        )
    ]
    for number, (term, values, errors) in enumerate(quantities):
        sure = np.flatnonzero(np.isfinite(values + errors))
        if len(sure) < _LEAST_GROUPS:
            continue
        values = values[sure]
        errors = errors[sure]
        is_scatter = number == len(results.terms)
        middle = np.median(values)
        between = _between(values, errors)
        # A small group's own standard error may be far too low by chance.
        errors = np.maximum(errors, np.median(errors))
        scores = ratio(values - middle, np.hypot(errors, between))
        tested = np.flatnonzero((scores if is_scatter else np.abs(scores)) > 2)
        own = np.where(errors[tested] > between, results.df[sure[tested]], np.inf) if not is_scatter else np.inf
        p_values = (
            t_p_value(scores[tested], np.minimum(_MAD_EFFICIENCY * len(sure), 4 * own)) * len(sure) * len(quantities)
        )
        found = tested[p_values < _ALPHA]
        shown = np.exp if is_scatter else np.asarray
        parts.append(
            result_table(
                group=sure[found],
                term=pl.Series([term] * len(found), dtype=pl.String),
                estimate=shown(values[found]),
                median=np.full(len(found), shown(middle)),
                score=scores[found],
                p_value=p_values[p_values < _ALPHA],
            )
        )
    table = pl.concat(parts).sort(pl.col("score").abs(), descending=True)
    return table["group"].to_numpy(), table.drop("group")
