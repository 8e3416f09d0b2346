"""The result of fitting a model in each of many groups."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats
from leastwise.base.errors import GroupError, UnavailableError
from leastwise.base.names import find_column, one_of
from leastwise.base.records import Finding, warning
from leastwise.document.blocks import Block, Figure
from leastwise.document.report import closing, language, rendered_report, source_of
from leastwise.document.terminal import as_text
from leastwise.fit.findings import is_about_data, notices
from leastwise.fit.fit import Findings, Immutable, with_messages
from leastwise.fit.groups import presentation as wording
from leastwise.fit.groups.results import OK, STATUSES, GroupResults
from leastwise.fit.groups.spread import spread_table, standouts
from leastwise.fit.of_columns import OfColumns
from leastwise.fit.plain import plain
from leastwise.fit.saving.model_file import write_model
from leastwise.fit.saving.stored_groups import store_keys
from leastwise.formula.tree import names
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.new_rows import new_rows
from leastwise.inference.distributions import check_level
from leastwise.inference.intervals import check_readings, coefficient_table
from leastwise.kernels.threads import over_parts
from leastwise.tables.keys import Directory, keyed
from leastwise.tables.results import result_table
from leastwise.tables.sources import open_table
from leastwise.tables.writing import PathLike, write_bytes

_GROUPS_AT_ONCE = 1 << 13


class GroupFits(OfColumns, Immutable, ABC):
    """What `linear_by` and `curve_by` return. `groups[key]` is an ordinary fit; with several keys, give a tuple.

    `coefficients` has a row for each group and term, and `statistics` one for each group, with its `status`. Both
    start with the key columns, in sorted order.

    >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
    >>> len(groups), groups["S07"].statistics.n
    (13, 10)
    """

    kind: ClassVar[str]
    formula: str
    level: float
    _keys: pl.DataFrame
    _results: GroupResults
    _noticed: tuple[Finding, ...]
    _path: str | None

    @abstractmethod
    def _fit(self, index: int) -> Any: ...

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _summary(self) -> dict[str, Any]:
        """The fields of `Statistics`, for all the groups."""

    @abstractmethod
    def _predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame: ...

    @abstractmethod
    def _stored(self) -> dict[str, Any]: ...

    @property
    def by(self) -> tuple[str, ...]:
        """The key columns."""
        return tuple(self._keys.columns)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return tuple(self._results.terms)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return tuple(dict.fromkeys(self.by + super().predictors))

    def _keyed(self, groups: Array | slice, table: pl.DataFrame) -> pl.DataFrame:
        return self._keys[groups].rename(lambda name: f"{name}_given" if name in table else name).hstack(table)

    def intervals(self, level: float) -> pl.DataFrame:
        """The table of coefficients, with intervals at another level."""
        results = self._results
        count = len(self.terms)
        df = self._results.df
        level = check_level(level)

        def of_some(some: slice) -> pl.DataFrame:
            groups, terms = np.divmod(np.arange(some.start * count, some.stop * count), count)
            values = (results.estimates[some].ravel(), results.errors[some].ravel(), df[groups])
            return self._keyed(groups, coefficient_table(pl.Series(self.terms).gather(terms), *values, level))

        return pl.concat(over_parts(of_some, len(self), _GROUPS_AT_ONCE))

    @cached_property
    def _coefficients(self) -> pl.DataFrame:
        return self.intervals(self.level)

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each group and term."""
        return self._coefficients.clone()

    @cached_property
    def _statistics(self) -> pl.DataFrame:
        with np.errstate(all="ignore"):
            results = self._results
            values = self._summary()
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
        return self._statistics.clone()

    @cached_property
    def findings(self) -> Findings:
        """What was noticed in the rows, and which groups could not be fitted."""
        found = []
        for status in np.unique(self._results.status[self._results.status != OK]):
            groups = np.flatnonzero(self._results.status == status)
            keys = wording.key_texts(self._keys[groups[:12]])
            found.append(warning("groups_not_fitted", status=STATUSES[status], count=len(groups), keys=keys))
        if count := int(np.count_nonzero(self._results.origins)):
            found.append(warning("own_origins", count=count, name=self._variables[0].label))
        return Findings((*self._noticed, *found))

    def spread(self) -> pl.DataFrame:
        """For each term: quantiles of its estimates, their typical error, and the spread beyond that error.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.spread()["term"].to_list()
        ['Intercept', 'time']
        """
        return spread_table(self._results)

    def standouts(self) -> pl.DataFrame:
        """Groups in which an estimate, or the scatter ("sigma"), is farther from the rest than chance explains.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.standouts()["sensor", "term"].rows()
        [('S07', 'time')]
        """
        return self._keyed(*standouts(self._results))

    @cached_property
    def _directory(self) -> Directory:
        return Directory(self._keys)

    def _index(self, key: Any) -> int:
        parts = key if isinstance(key, tuple) else (key,)
        index = self._directory.indices.get(parts, -1)
        if index < 0 and len(parts) == len(self.by):
            index = int(self._directory.find(pl.DataFrame([[part] for part in parts], orient="col"))[0])
        return index

    def __getitem__(self, key: Any) -> Any:
        if (index := self._index(key)) < 0:
            raise GroupError("There is no group {key}.", key=repr(key))
        if not self._results.sums.rank[index]:
            status = STATUSES[self._results.status[index]]
            raise UnavailableError("The group {key} has no fit: its status is {status}.", key=repr(key), status=status)
        return self._fit(index)

    def __contains__(self, key: Any) -> bool:
        return self._index(key) >= 0

    def __len__(self) -> int:
        return self._keys.height

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys.to_series() if self._keys.width == 1 else self._keys.iter_rows())

    def items(self) -> Iterator[tuple[Any, Any]]:
        """Each key with its fit, but for the groups that have none."""
        return ((key, self._fit(index)) for index, key in enumerate(self) if self._results.sums.rank[index])

    def predict(
        self, new: Any, level: float | None = None, *, readings: int = 1, weights: Any = None, sd: Any = None
    ) -> pl.DataFrame:
        """As for one fit, with each row sent to its group's model. It is null if that group could not be fitted.

        >>> groups = linear_by("reading ~ time", "examples/drift.csv", by="sensor")
        >>> groups.predict({"sensor": "S07", "time": "2026-02-01"})["fit"].round(2).item()
        20.64
        """
        level = self.level if level is None else check_level(level)
        table = open_table(new)
        by = [find_column(name, table.names) for name in self.by]
        keys = keyed(table, by, frozenset(by).difference(names(*(one.node for one in self._variables))))
        required = tuple(by) * keys.has_gaps
        frame, deviations = new_rows(table, self._variables[:-1], self._options.weighting, weights, sd, required)
        own = frame.kept(keys.codes)
        codes = self._directory.find(keys.table)[own]
        if (codes < 0).any():
            first = int(codes.argmin())
            key = wording.key_texts(keys.table[int(own[first])])[0]
            raise GroupError("In {place}: there is no group '{key}'.", place=frame.place(first), key=key)
        return self._predict(frame, codes, deviations / np.sqrt(check_readings(readings)), level)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, as `--json` prints them."""
        return plain(self._parts())

    def _parts(self) -> dict[str, Any]:
        """What `to_dict` gives, with the tables still as tables."""
        return {
            "kind": self.kind,
            "formula": self.formula,
            "by": self.by,
            "coefficients": self.coefficients,
            "statistics": self.statistics,
            "spread": self.spread(),
            "standouts": self.standouts(),
            "findings": with_messages(self.findings),
        }

    def save(self, path: PathLike) -> None:
        """Write all the fits, without their rows, for `leastwise.load` and `leastwise predict`."""
        summary = {"formula": self.formula, "by": self.by, "groups": len(self), "spread": self.spread()}
        write_model(path, self.kind, summary, {"keys": store_keys(self._keys), **self._stored()}, [self._path])

    def figures(self) -> dict[str, Figure]:
        """For each term, its estimates: group by group, or as a histogram if they are many."""
        return wording.spread_figures(self._keys, self._results, standouts(self._results)[1], self.level)

    def figure(self, term: str | None = None) -> Figure:
        if not (found := self.figures()):
            raise UnavailableError("No group could be fitted, so there is nothing to plot.")
        return replace(found[list(found)[-1] if term is None else one_of("term", term, list(found))], is_main=True)

    def plot(self, term: str | None = None, ax: Any = None, *, lang: str | None = None) -> Any:
        """A matplotlib figure of one term's estimates; by default, the last term's."""
        from leastwise.document.plotting import plot

        with language(lang):
            return plot(self.figure(term), ax)

    def document(self, most: int = 12, figures: bool = False) -> list[Block]:
        """With so many groups in each table."""
        each = list(wording.estimates_section(self._keys, self._results, most if len(self) > 25 else 25))
        overall = []
        if np.isfinite(self._results.errors).any(axis=1).sum() >= 5:
            overall = [
                *wording.spread_section(self.spread()),
                *wording.standouts_section(self.standouts(), len(self.by), most),
            ]
        shown = list(self.figures().values()) if figures else []
        parts = [*each, *shown, *overall] if len(self) <= 25 else [*overall[:2], *shown, *overall[2:], *each]
        return [*wording.opening(self._title(), self._keys, self._results), *parts]

    def report_blocks(self) -> list[Block]:
        title, size, *rest = self.document(100, figures=True)
        remarks = notices(one for one in self.findings if not is_about_data(one))
        return [title, size, *remarks, *rest, *closing(notices(self.findings), source_of(self.formula, self._path))]

    def report(self, path: PathLike, lang: str | None = None) -> None:
        """Write a report as .html, .docx or .md: the spread of the estimates, and the groups that stand out."""
        with language(lang):
            write_bytes(path, rendered_report(path, self.report_blocks(), [self._path]))

    def _repr_html_(self) -> str:
        from leastwise.document.html import as_fragment

        return as_fragment([*self.document(figures=True), *notices(self.findings)])

    def __repr__(self) -> str:
        return as_text([*self.document(), *notices(self.findings)])
