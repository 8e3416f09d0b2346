"""Findings about groups that were fitted, but whose figures are not all there."""

import numpy as np
import polars as pl

from leastwise.base.records import Finding, warning
from leastwise.fit.groups.presentation import key_texts
from leastwise.fit.groups.results import OK, GroupResults
from leastwise.solve.magnitudes import range_notes

_MOST_NAMED = 12


def group_remarks(keys: pl.DataFrame, results: GroupResults, is_free: list[bool] | None = None) -> list[Finding]:
    """`is_free` marks the terms that were not fixed, if any were."""
    is_fitted = results.status == OK
    errors = results.errors if is_free is None else results.errors[:, is_free]
    if not (is_fitted.any() and errors.size):
        return []
    sizes = [np.fmin.reduce(errors, axis=None), np.fmax.reduce(errors, axis=None)]
    found = range_notes([np.abs(results.sums.exponent).max(), *np.frexp(sizes)[1]])
    lacking = np.unique(np.flatnonzero(np.isnan(errors)) // errors.shape[1])
    lacking = lacking[is_fitted[lacking]]
    has_df = results.df[lacking] > 0
    for code, groups in (("groups_without_df", lacking[~has_df]), ("groups_at_bound", lacking[has_df])):
        if len(groups):
            found.append(warning(code, count=len(groups), keys=key_texts(keys[groups[:_MOST_NAMED]])))
    return found
