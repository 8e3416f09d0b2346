"""A linear model for each group."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.groups.remarks import group_remarks
from leastwise.fit.groups.results import scaled_sigma
from leastwise.fit.saving.stored_groups import restore_group_moments, restore_keys, store_group_moments
from leastwise.fit.saving.stored_linear import restore_digest, restore_linear, store_digest, store_linear
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.groups import as_given, grouped, key_names, with_keys_reserved
from leastwise.frame.inputs import open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level, ratio
from leastwise.inference.statistics import summarise
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.group_solving import LinearGroups, fitted_apart, rows_apart
from leastwise.scale.opening import open_stream
from leastwise.solve.conversion import variables_of
from leastwise.solve.group_moments import GroupMoments, in_groups, measure_groups
from leastwise.solve.least_squares import SufficientStatistics, fit_rows, measure_table, sufficient_statistics
from leastwise.solve.moments import measure
from leastwise.solve.rows import changed_data


class LinearGroupFits(GroupFits):
    kind = "linear_groups"
    _groups: LinearGroups
    _rows: tuple[ModelFrame, Array] | None  # with the group of each row used

    def __init__(
        self, groups: LinearGroups, keys: pl.DataFrame, rows: tuple[ModelFrame, Array] | None, path: str | None
    ) -> None:
        sufficient = groups.digest
        vars(self).update(_groups=groups, _keys=keys, _rows=rows, _path=path, _results=groups.results)
        vars(self).update(formula=sufficient.basis.layout.design.formula, level=groups.level)
        vars(self).update(
            _variables=variables_of(sufficient.basis), _options=sufficient.options, _inverse=sufficient.inverse
        )

    @cached_property
    def _noticed(self) -> tuple[Finding, ...]:  # type: ignore[override]
        return (*self._groups.digest.findings, *group_remarks(self._keys, self._results))

    def _title(self) -> str:
        return say("Linear regression in groups: {formula}", formula=self.formula)

    def _summary(self) -> dict[str, Any]:
        sums = self._results.sums
        design = self._groups.digest.basis.layout.design
        f = ratio(ratio(sums.explained, sums.rank - sums.centred), scaled_sigma(sums) ** 2)
        is_line = [column.monomial for column in design.columns] == [(), ((0, 1),)] and not design.variables[0].levels
        sign = np.copysign(1, self._results.estimates[:, 1]) if is_line else 1.0
        return summarise(sums, f, self._results.df, sign, self.level)

    @cached_property
    def _order(self) -> tuple[Array, Ints]:
        assert self._rows
        order, starts = in_groups(self._rows[1], len(self))
        return self._rows[0].indices()[order], starts

    def _fit(self, index: int) -> LinearFit:
        if self._rows is None:
            return LinearFit(self._groups.model(index), None, self._path)
        (order, starts) = self._order
        basis = self._groups.digest.basis
        frame = self._rows[0].only(order[starts[index] : starts[index + 1]])
        if not (self._rows[0].owned or measure(frame, basis).matches(self._groups.moments.of(index))):
            raise changed_data()
        rows = rows_apart(frame, basis.layout)
        return LinearFit(fit_rows(rows, self.level), rows, self._path)

    def _predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        return self._groups.predict(frame, codes, deviations, level)

    def _stored(self) -> dict[str, Any]:
        groups = self._groups
        apart = {str(index): store_linear(model) for index, model in groups.apart.items()}
        return store_digest(groups.digest, self.level) | {"groups": store_group_moments(groups.moments), "apart": apart}

    @classmethod
    def restored(cls, saved: Any) -> Self:
        keys = restore_keys(saved["keys"])
        (sufficient, level) = restore_digest(saved)
        apart = {range(keys.height)[int(index)]: restore_linear(model) for index, model in saved["apart"].items()}
        return cls(
            LinearGroups(sufficient, restore_group_moments(saved["groups"], keys, sufficient.basis), level, apart),
            keys,
            None,
            None,
        )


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
        return LinearGroupFits(groups, as_given(groups.moments.keys, table), None, table.path)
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
    return LinearGroupFits(groups, as_given(moments.keys, table), (frame, codes), table.path)
