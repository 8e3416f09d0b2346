"""The rows and variables that a model reads from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from leastwise.base.arrays import Array, Floats, Inputs, Ints, Mask
from leastwise.base.columns import ALL, Column, rounding
from leastwise.base.errors import DataError
from leastwise.base.lazy import lazy
from leastwise.base.names import find_column
from leastwise.base.records import Finding, note
from leastwise.formula.binding import Bound, not_numbers, with_units
from leastwise.formula.design import Variable, numeric_variables
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.terms import Formula
from leastwise.formula.tree import Apply, Name, Node, Text, is_call, names, render, walk
from leastwise.tables import levels
from leastwise.tables.frames import MOST_COPIED, Matrix
from leastwise.tables.options import NO_OPTIONS, RowOptions, Weighting
from leastwise.tables.screening import MOST_NAMED, Screen, row_details
from leastwise.tables.table import Lines, Table, place_of

Reader: TypeAlias = Array | Bound  # or anything else that can be sliced like an array
_PROBE_ROWS = 64


@dataclass(eq=False)
class Sample:
    """`variables` ends with the response, if there is one. `keep` marks the rows used; None means all.

    If it is not `screened`, it may yet hold NaN, infinities or bad weights, which a first pass will show.
    """

    sources: Mapping[str, Column] | None  # None if the variables are themselves the columns
    length: int
    variables: tuple[Variable, ...]
    readers: Sequence[Reader] | Floats
    options: RowOptions
    keep: Mask | None
    screened: bool
    owned: bool
    findings: tuple[Finding, ...]
    lines: Lines | None

    @lazy
    def columns(self) -> Mapping[str, Column]:
        if self.sources is not None:
            return self.sources
        return {v.label: Column(v.label, "number", row) for v, row in zip(self.variables, self.readers, strict=True)}

    @lazy
    def count(self) -> int:
        return self.length if self.keep is None else int(np.count_nonzero(self.keep))

    def inputs(self, rows: slice = ALL) -> Inputs:
        """The kept values of each variable, and last the square roots of the weights if there are any."""
        if isinstance(self.readers, np.ndarray):
            return self.readers[:, rows]
        values = [read(rows) if isinstance(read, Bound) else read[rows] for read in self.readers]
        if self.keep is not None and not (kept := self.keep[rows]).all():
            indices = np.flatnonzero(kept)
            values = [column[indices] for column in values]
        if weighting := self.options.weighting:
            with np.errstate(all="ignore"):
                values[-1] = np.sqrt(values[-1]) if weighting.kind == "weights" else 1.0 / values[-1]
        return values

    def row_numbers(self) -> Ints:
        return np.arange(1, self.length + 1) if self.keep is None else np.flatnonzero(self.keep) + 1

    def kept(self, values: Array) -> Array:
        """Of values for all the table's rows, those of the rows used."""
        return values if self.keep is None else values[self.keep]

    def named(self, positions: Ints) -> dict[str, Any]:
        """The details of a finding about some of the rows used, given their positions among those."""
        first = positions[:MOST_NAMED]
        return row_details(first if self.keep is None else np.flatnonzero(self.keep)[first], len(positions), self.lines)

    def extra(self, node: Node) -> Floats:
        """The values of one of the options' `extras`."""
        return self.kept(Bound(node, self.columns)(ALL))

    def held(self) -> "Sample":
        """With its own copy of the columns, which must all be numbers."""
        if self.owned:
            return self
        columns = {name: column.copy() for name, column in self.columns.items()}
        readers = _readers(self.variables, {}, self.options.weighting, columns, False)
        return replace(self, sources=columns, readers=readers, owned=True)

    def place(self, position: int) -> str:
        return place_of(int(self.row_numbers()[position]) - 1, self.lines)

    @lazy
    def probe(self) -> slice:
        """A few rows from all over the table, at least one of them kept."""
        spread = slice(0, self.length, max(1, self.length // _PROBE_ROWS))
        if self.keep is None or np.count_nonzero(self.keep[spread]) >= min(8, self.count):
            return spread
        first = int(self.keep.argmax())
        return slice(first, first + _PROBE_ROWS**2)

    def roundings(self) -> Floats:
        """For each variable, the relative error that the storage of its inputs may have left in it."""
        if isinstance(self.readers, np.ndarray):
            return np.array([rounding(self.readers.dtype)] * len(self.readers))
        return np.array(
            [
                read.rounding(self.probe) if isinstance(read, Bound) else rounding(read.dtype)
                for read in self.readers[: len(self.variables)]
            ]
        )


def made_up(variables: Sequence[Variable], values: Sequence[Floats]) -> Sample:
    """Rows that come from no table, at which to evaluate a fit."""
    return Sample(None, len(values[0]), tuple(variables), list(values), NO_OPTIONS, None, True, True, (), None)


def draw(
    table: Table,
    formula: Formula,
    options: RowOptions,
    arrays: Mapping[str, Column],
    screen: bool = True,
    keys: bool = True,
) -> Sample:
    """The sample for a new fit. Without `screen`, a table of plain numbers is taken on trust.

    With `keys`, a predictor whose cells are codes such as 007 is a category.
    """
    if not table.length:
        raise DataError("The data have no rows.")
    needed = formula.columns
    if isinstance(table, Matrix) and not screen and options is NO_OPTIONS and formula.plain_columns == table.names:
        return Sample(
            None, table.length, numeric_variables(formula), table.matrix, options, None, False, True, (), None
        )
    wanted = needed
    as_text = formula.declared_categories | (table.keys_among(formula.bare_predictors) if keys else frozenset())
    if options is not NO_OPTIONS:
        as_text = as_text.union(set(options.labels).difference(needed)).difference(options.computed)
        needed = names(*map(Name, needed + options.labels), *options.weight_nodes)
        wanted = tuple(name for name in dict.fromkeys(needed + options.columns) if name not in arrays)
    columns, owned = _own(table, table.columns(wanted, as_text), arrays)
    findings = table.findings(wanted)
    is_simple = all(column.kind == "number" and column.missing is None for column in columns.values())
    if is_simple and not (screen or options.exclude or options.where or options.labels or formula.has_categories):
        trusted = numeric_variables(formula)
        readers = _readers(trusted, {}, options.weighting, columns, False)
        return Sample(
            columns, table.length, trusted, readers, options, None, False, owned, tuple(findings), table.lines
        )
    sieve = Screen(table, columns)
    sieve.choose(options, needed)
    sieve.require_rows()
    if weighting := options.weighting:
        weighting = replace(weighting, node=with_units(weighting.node, columns, sieve.keep))
        options = replace(options, weighting=weighting)
        sieve.weigh(weighting, frozen=False)
        sieve.require_rows()
    variables, codes = [], {}
    for index, node in enumerate((*formula.variables, formula.response)):
        column = columns[node.name] if isinstance(node, Name) else None
        if index < len(formula.variables) and (is_call(node, "C") or (column and column.kind == "category")):
            if isinstance(node, Apply) and not isinstance(node.operands[0], Name):
                sieve.require_finite(render(node), node.operands[0], frozen=False)
            variable, codes[index] = levels.freeze(node, columns, sieve.keep)
        else:
            variable = Variable(render(node), with_units(node, columns, sieve.keep))
            sieve.require_finite(variable.label, variable.node, frozen=False)
        variables.append(variable)
    findings += [*sieve.findings, *_time_findings(variables)]
    readers = _readers(variables, codes, weighting, columns, False)
    keep = None if sieve.keep.all() else sieve.keep
    return Sample(
        columns, table.length, tuple(variables), readers, options, keep, True, owned, tuple(findings), table.lines
    )


def draw_numbers(table: Table, formula: Formula, options: RowOptions, arrays: Mapping[str, Column]) -> Sample:
    """A screened sample of numeric variables that has its own copy of them, for fits that pass over it many times."""
    sample = draw(table, formula, options, arrays, bool(options.weight_nodes), keys=False)
    if not sample.screened and not all(np.isfinite(values).all() for values in sample.inputs()):
        sample = draw(table, formula, options, arrays, keys=False)
    for variable in sample.variables:
        if variable.levels:
            raise not_numbers(sample.columns[names(variable.node)[0]], formula.text)
    return sample.held()


def replay(
    table: Table,
    variables: Sequence[Variable],
    options: RowOptions,
    arrays: Mapping[str, Column],
    hold: bool = False,
    lenient: bool = False,
) -> Sample:
    """The variables of an earlier fit, read from another table.

    With `hold`, the sample may be kept for later. With `lenient`, rows with impossible weights are left out.
    """
    needed = names(*(v.node for v in variables), *options.weight_nodes, *map(Name, options.labels))
    numeric = names(*(v.node for v in variables if not (v.levels and isinstance(v.node, Name))))
    headers = {name: find_column(name, table.names) for name in needed + options.columns if name not in arrays}
    as_text = frozenset(headers[name] for name in headers if name not in numeric + options.computed)
    found = table.columns(list(headers.values()), as_text)
    columns, owned = {**{name: found[header] for name, header in headers.items()}, **arrays}, False
    if hold:
        columns, owned = _own(table, {name: columns[name] for name in headers}, arrays)
    columns = columns or {"": Column("", "number", np.zeros(table.length))}
    sieve = Screen(table, columns)
    sieve.choose(options, needed)
    if options.weighting:
        sieve.weigh(options.weighting, frozen=True, lenient=lenient)
    codes = {}
    for index, variable in enumerate(variables):
        if variable.levels:
            codes[index] = levels.look_up(variable, columns, sieve.keep, table)
        else:
            sieve.require_finite(variable.label, variable.node, frozen=True)
    readers = _readers(variables, codes, options.weighting, columns, True)
    keep = None if sieve.keep.all() else sieve.keep
    findings = (*table.findings(list(headers.values())), *sieve.findings)
    return Sample(columns, table.length, tuple(variables), readers, options, keep, True, owned, findings, table.lines)


def _own(table: Table, columns: dict[str, Column], arrays: Mapping[str, Column]) -> tuple[dict[str, Column], bool]:
    """Copy what is small, so that the caller may change it afterwards."""
    borrowed = arrays if table.owned else {**columns, **arrays}
    if len(borrowed) * table.length > MOST_COPIED:
        return {**columns, **arrays}, False
    return {**columns, **{name: column.copy() for name, column in borrowed.items()}} if borrowed else columns, True


def _readers(
    variables: Sequence[Variable],
    codes: Mapping[int, Array],
    weighting: Weighting | None,
    columns: Mapping[str, Column],
    frozen: bool,
) -> list[Reader]:
    readers: list[Reader] = []
    for index, variable in enumerate(variables):
        if variable.levels:
            readers.append(codes[index])
        elif isinstance(variable.node, Name):
            readers.append(columns[variable.node.name].values)
        else:
            readers.append(Bound(variable.node, columns, frozen))
    return [*readers, Bound(weighting.node, columns, frozen)] if weighting else readers


def _time_findings(variables: Sequence[Variable]) -> list[Finding]:
    counted = {part: None for variable in variables for part in walk(variable.node) if is_call(part, *SECONDS_IN)}
    return [
        note("time_scale", column=render(part.operands[0]), unit=part.head, origin=_origin(part.operands[-1]))
        for part in counted
        if isinstance(part, Apply)
    ]


def _origin(node: Node) -> str | None:
    return node.text if isinstance(node, Text) else None
