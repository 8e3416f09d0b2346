"""A linear model for each group."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from leastwise.base.arrays import Ints
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.groups import as_given, grouped, key_names, with_keys_reserved
from leastwise.frame.inputs import open_source
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.models.linear.group_solving import LinearGroups, fitted_apart
from leastwise.models.linear.groups_record import GroupedRows, LinearGroupsModel
from leastwise.scale.opening import open_stream
from leastwise.solve.group_moments import GroupMoments, measure_groups
from leastwise.solve.least_squares import SufficientStatistics, measure_table, sufficient_statistics


def _wanted(sufficient: SufficientStatistics, moments: GroupMoments) -> Ints | None:
    """A group that `where` has emptied was not asked for. None stands for all."""
    return np.flatnonzero(moments.counts) if sufficient.options.where and not moments.counts.all() else None


def linear_by(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    by: PerRow | Sequence[str],
    x: Values | None = None,
    y: Values | None = None,
    intercept: bool = True,
    weights: PerRow | None = None,
    sd: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> GroupFits:
    """Fit the same linear model in each group of rows. A group that cannot be fitted gets a `status`.

    `by` is a column, a list of columns, or an array of keys. The other arguments are those of `linear`.

    >>> data = {"g": list("aaabbbc"), "x": [1, 2, 3, 1, 2, 3, 1], "y": [1, 3, 4, 2, 6, 8, 5]}
    >>> groups = linear_by("y ~ x", data, by="g")
    >>> groups.coefficients.filter(term="x")["estimate"].to_list(), groups.statistics["status"].to_list()
    ([1.5, 3.0, None], ['ok', 'ok', 'too_few_rows'])
    """
    level = check_level(level)
    key_columns = key_names(by)
    source = open_source(formula, data, x, y)
    table = source.table
    arguments = RowArguments(weights, sd, where, exclude)
    if streamed := open_stream(source, arguments, intercept, key_columns):
        stream, moments = streamed
        assert moments
        wanted = _wanted(stream.sufficient, moments)
        groups = LinearGroups(stream.sufficient, moments if wanted is None else moments.only(wanted), level)
        if len(groups.doubtful):
            work = partial(fitted_apart, chosen=groups.doubtful, layout=stream.sufficient.basis.layout, level=level)
            groups.apart = stream.with_groups(groups.moments.keys, groups.doubtful, work)
        return GroupFits(LinearGroupsModel(groups, as_given(groups.moments.keys, table)), table.path)
    source = with_keys_reserved(source, key_columns)
    specification, keys = grouped(source.table, specify(source, arguments, intercept), key_columns)
    frame, rows = measure_table(source.table, specification)
    assert rows
    sufficient = sufficient_statistics(rows)
    moments = measure_groups(frame, rows.basis, keys)
    codes = frame.kept(keys.codes)
    if (wanted := _wanted(sufficient, moments)) is not None:
        moments = moments.only(wanted)
        codes = wanted.searchsorted(codes)
    groups = LinearGroups(sufficient, moments, level)
    groups.apart = fitted_apart(frame, codes, groups.doubtful, rows.basis.layout, level)
    found = as_given(moments.keys, table)
    return GroupFits(LinearGroupsModel(groups, found, GroupedRows(frame, codes, found.height)), table.path)
