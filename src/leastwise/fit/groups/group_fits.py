"""The result of fitting a model in each of many groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array
from leastwise.base.errors import GroupError, UnavailableError
from leastwise.base.names import find_column
from leastwise.base.records import warning
from leastwise.document.blocks import Figure
from leastwise.document.report import language, rendered_report
from leastwise.document.terminal import as_text
from leastwise.fit import registry
from leastwise.fit.findings import Findings, notices
from leastwise.fit.fit import Fit
from leastwise.fit.groups import presentation as wording
from leastwise.fit.groups import showing
from leastwise.fit.groups.model import AdjustsIntervals, GroupedModel
from leastwise.fit.groups.results import OK, STATUSES
from leastwise.fit.groups.spread import spread_table, standouts
from leastwise.fit.immutable import Immutable
from leastwise.fit.plain import plain
from leastwise.fit.saving.model_file import write_model
from leastwise.formula.tree import names
from leastwise.frame.arguments import Data, PerRow
from leastwise.frame.new_rows import new_rows
from leastwise.inference.distributions import check_level
from leastwise.inference.intervals import check_readings, coefficient_table
from leastwise.kernels.threads import over_parts
from leastwise.tables.keys import Directory, keyed
from leastwise.tables.results import result_table
from leastwise.tables.sources import open_table
from leastwise.tables.threads import require_polars
from leastwise.tables.writing import PathLike, write_bytes
lazy from leastwise.document.html import as_fragment
lazy from leastwise.document.plotting import plot

_GROUPS_AT_ONCE = 1 << 13


@dataclass(frozen=True, eq=False, repr=False)
class GroupFits(Immutable):
    """What `linear_by` and `curve_by` return. `groups[key]` is an ordinary fit; with several keys, give a tuple.

    `coefficients` has a row for each group and term, and `statistics` one for each group, with its `status`. Both
    start with the key columns, in sorted order.

    >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
    >>> len(groups), groups["S07"].statistics.n
    (13, 10)
    """

    _model: GroupedModel
    _path: str | None = None  # of the data

    @property
    def kind(self) -> str:
        return self._model.kind

    @property
    def formula(self) -> str:
        return self._model.description.formula

    @property
    def level(self) -> float:
        return self._model.description.level

    @property
    def response(self) -> str:
        """The left side of the formula."""
        return self._model.description.response.label

    @property
    def predicted(self) -> str:
        """What `predict` gives, as for one fit."""
        return self._model.description.predicted

    @property
    def by(self) -> tuple[str, ...]:
        """The key columns."""
        return tuple(self._model.keys.columns)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return tuple(self._model.results.terms)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return tuple(dict.fromkeys(self.by + self._model.description.predictor_columns))

    def _keyed(self, groups: Array | slice, table: pl.DataFrame) -> pl.DataFrame:
        return self._model.keys[groups].rename(lambda name: f"{name}_given" if name in table else name).hstack(table)

    def intervals(self, level: float) -> pl.DataFrame:
        """The table of coefficients, with intervals at another level."""
        results = self._model.results
        count = len(self.terms)
        df = results.df
        level = check_level(level)

        def of_some(some: slice) -> pl.DataFrame:
            groups, terms = np.divmod(np.arange(some.start * count, some.stop * count), count)
            values = (results.estimates[some].ravel(), results.errors[some].ravel(), df[groups])
            return self._keyed(groups, coefficient_table(pl.Series(self.terms).gather(terms), *values, level))

        table = pl.concat(over_parts(of_some, len(self), _GROUPS_AT_ONCE))
        return self._model.adjusted(table, level) if isinstance(self._model, AdjustsIntervals) else table

    @cached_property
    def _coefficients(self) -> pl.DataFrame:
        return self.intervals(self.level)

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each group and term."""
        require_polars()
        return self._coefficients.clone()

    @cached_property
    def _statistics(self) -> pl.DataFrame:
        with np.errstate(all="ignore"):
            results = self._model.results
            values = self._model.statistics()
        # What is left of a model that could not be fitted is another model, whose figures would mislead.
        is_void = ~np.isfinite(results.estimates).any(axis=1)
        for name, value in values.items():
            value = np.broadcast_to(value, len(self))
            values[name] = (
                np.where(is_void, np.nan, value) if value.dtype.kind == "f" and name != "level" else value.copy()
            )
        values["df_model"] = values["df_model"].clip(0)
        return self._keyed(
            slice(None),
            result_table(status=pl.Series(STATUSES).gather(results.status), **values, origin=results.origins),
        )

    @property
    def statistics(self) -> pl.DataFrame:
        """A row for each group."""
        require_polars()
        return self._statistics.clone()

    @cached_property
    def findings(self) -> Findings:
        """What was noticed in the rows, and which groups could not be fitted."""
        found = []
        for status in np.unique(self._model.results.status[self._model.results.status != OK]):
            groups = np.flatnonzero(self._model.results.status == status)
            keys = wording.key_texts(self._model.keys[groups[:12]])
            found.append(warning("groups_not_fitted", status=STATUSES[status], count=len(groups), keys=keys))
        if count := int(np.count_nonzero(self._model.results.origins)):
            found.append(warning("own_origins", count=count, name=self._model.description.predictors[0].label))
        return Findings((*self._model.findings(), *found))

    def spread(self) -> pl.DataFrame:
        """For each term: quantiles of its estimates, their typical error, and the spread beyond that error.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.spread()["term"].to_list()
        ['Intercept', 'time']
        """
        return spread_table(self._model.results)

    def standouts(self) -> pl.DataFrame:
        """Groups in which an estimate, or the scatter ("sigma"), is farther from the rest than chance explains.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.standouts()["sensor", "term"].rows()
        [('S07', 'time')]
        """
        return self._keyed(*standouts(self._model.results))

    @cached_property
    def _directory(self) -> Directory:
        return Directory(self._model.keys)

    def _index(self, key: Any) -> int:
        parts = key if isinstance(key, tuple) else (key,)
        index = self._directory.indices.get(parts, -1)
        if index < 0 and len(parts) == len(self.by):
            index = int(self._directory.find(pl.DataFrame([[part] for part in parts], orient="col"))[0])
        return index

    def __getitem__(self, key: Any) -> Fit:
        if (index := self._index(key)) < 0:
            raise GroupError("There is no group {key}.", key=repr(key))
        if not self._model.results.sums.rank[index]:
            status = STATUSES[self._model.results.status[index]]
            raise UnavailableError("The group {key} has no fit: its status is {status}.", key=repr(key), status=status)
        return self._model.fit(index, self._path)

    def __contains__(self, key: Any) -> bool:
        return self._index(key) >= 0

    def __len__(self) -> int:
        return self._model.keys.height

    def __iter__(self) -> Iterator[Any]:
        keys = self._model.keys
        return iter(keys.to_series() if keys.width == 1 else keys.iter_rows())

    def items(self) -> Iterator[tuple[Any, Fit]]:
        """Each key with its fit, but for the groups that have none."""
        ranks = self._model.results.sums.rank
        return ((key, self._model.fit(index, self._path)) for index, key in enumerate(self) if ranks[index])

    def predict(
        self,
        new: Data,
        level: float | None = None,
        *,
        readings: int = 1,
        weights: PerRow | None = None,
        sd: PerRow | None = None,
    ) -> pl.DataFrame:
        """As for one fit, with each row sent to its group's model. It is null if that group could not be fitted.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.predict({"sensor": "S07", "time": "2026-02-01"})["fit"].round(2).item()
        20.64
        """
        level = self.level if level is None else check_level(level)
        description = self._model.description
        table = open_table(new)
        by = [find_column(name, table.names) for name in self.by]
        keys = keyed(table, by, frozenset(by).difference(names(*(one.node for one in description.variables))))
        required = tuple(by) if keys.has_gaps else ()
        frame, deviations = new_rows(
            table, description.predictors, description.options.weighting, weights, sd, required
        )
        own = frame.kept(keys.codes)
        codes = self._directory.find(keys.table)[own]
        if (codes < 0).any():
            first = int(codes.argmin())
            key = wording.key_texts(keys.table[int(own[first])])[0]
            raise GroupError("In {place}: there is no group '{key}'.", place=frame.place(first), key=key)
        return self._model.predict(frame, codes, deviations / np.sqrt(check_readings(readings)), level)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, as `--json` prints them."""
        return plain(showing.group_values(self))

    def save(self, path: PathLike) -> None:
        """Write all the fits, without their rows, for `leastwise.load` and `leastwise predict`."""
        summary = {"formula": self.formula, "by": self.by, "groups": len(self), "spread": self.spread()}
        write_model(path, self.kind, summary, registry.codec(self.kind).store(self._model), [self._path])

    def figures(self) -> dict[str, Figure]:
        """For each term, its estimates: group by group, or as a histogram if they are many."""
        return wording.spread_figures(
            self._model.keys, self._model.results, standouts(self._model.results)[1], self.level
        )

    def plot(self, term: str | None = None, ax: Any = None, *, lang: str | None = None) -> Any:
        """A matplotlib figure of one term's estimates; by default, the last term's."""
        with language(lang):
            return plot(showing.group_figure(self, term), ax)

    def report(self, path: PathLike, lang: str | None = None) -> None:
        """Write a report as .html, .docx or .md: the spread of the estimates, and the groups that stand out."""
        with language(lang):
            write_bytes(path, rendered_report(path, showing.group_report(self), [self._path]))

    def _repr_html_(self) -> str:
        return as_fragment([*showing.group_blocks(self, figures=True), *notices(self.findings)])

    def __repr__(self) -> str:
        return as_text([*showing.group_blocks(self), *notices(self.findings)])
