"""Taking a sample from a table: for a new fit, or again for an earlier one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.names import find_column
from leastwise.base.records import Finding, note
from leastwise.formula.binding import not_numbers, with_units
from leastwise.formula.design import Variable, numeric_variables
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.terms import Formula
from leastwise.formula.tree import Apply, Name, Node, Text, is_call, names, render, walk
from leastwise.frame import levels
from leastwise.frame.model_frame import ModelFrame, readers_of
from leastwise.frame.row_options import NO_OPTIONS, RowOptions
from leastwise.frame.screening import Screen
from leastwise.tables.frames import MOST_COPIED, Matrix
from leastwise.tables.table import Table


def read_as_text(formula: Formula, options: RowOptions, categories: frozenset[str]) -> frozenset[str]:
    as_text = formula.declared_categories | categories
    if options is NO_OPTIONS:
        return as_text
    return as_text.union(set(options.labels).difference(formula.columns)).difference(options.computed)


def draw(
    table: Table,
    formula: Formula,
    options: RowOptions,
    arrays: Mapping[str, Column],
    screen: bool = True,
    categories: frozenset[str] | None = None,
    completed: Mapping[Node, Node] | None = None,
) -> ModelFrame:
    """The sample for a new fit. Without `screen`, a table of plain numbers is taken on trust.

    `categories` are the predictors to be read as text; by default, those with codes such as 007. `completed` has
    variables whose times already have an origin. The sample of a batch may be empty.
    """
    is_batch = table.start is not None
    if not (table.length or is_batch):
        raise DataError("The data have no rows.")
    needed = formula.columns
    if isinstance(table, Matrix) and not screen and options is NO_OPTIONS and formula.plain_columns == table.names:
        return ModelFrame(
            None, table.length, numeric_variables(formula), table.matrix, options, None, False, True, (), None
        )
    wanted = needed
    categories = table.keys_among(formula.bare_predictors) if categories is None else categories
    as_text = read_as_text(formula, options, categories)
    if options is not NO_OPTIONS:
        needed = names(*map(Name, needed + options.labels), *options.weight_nodes)
        wanted = tuple(name for name in dict.fromkeys(needed + options.columns) if name not in arrays)
    columns, owned = _own(table, table.columns(wanted, as_text), arrays)
    findings = table.findings(wanted)
    is_simple = all(column.kind == "number" and column.missing is None for column in columns.values())
    if (
        is_simple
        and table.length
        and not (screen or options.exclude or options.where or options.labels or formula.has_categories)
    ):
        trusted = numeric_variables(formula)
        readers = readers_of(trusted, {}, options.weighting, columns, False)
        return ModelFrame(
            columns, table.length, trusted, readers, options, None, False, owned, tuple(findings), table.lines
        )
    sieve = Screen(table, columns)
    sieve.choose(options, needed)
    if (weighting := options.weighting) and sieve.keep.any():
        weighting = replace(weighting, node=with_units(weighting.node, columns, sieve.keep))
        options = replace(options, weighting=weighting)
        sieve.weigh(weighting, frozen=False)
    if is_batch and not sieve.keep.any():
        return ModelFrame(
            columns, table.length, (), [], options, sieve.keep, True, owned, (*findings, *sieve.findings), None
        )
    sieve.require_rows()
    variables = []
    codes = {}
    for index, node in enumerate((*formula.variables, formula.response)):
        column = columns[node.name] if isinstance(node, Name) else None
        if index < len(formula.variables) and (is_call(node, "C") or (column and column.kind == "category")):
            if isinstance(node, Apply) and not isinstance(node.operands[0], Name):
                sieve.require_finite(render(node), node.operands[0], frozen=False)
            variable, codes[index] = levels.freeze(node, columns, sieve.keep, is_batch)
        else:
            variable = Variable(render(node), with_units((completed or {}).get(node, node), columns, sieve.keep))
            sieve.require_finite(variable.label, variable.node, frozen=False)
        variables.append(variable)
    findings += [*sieve.findings, *time_findings(variables)]
    readers = readers_of(variables, codes, weighting, columns, False)
    keep = None if sieve.keep.all() else sieve.keep
    return ModelFrame(
        columns, table.length, tuple(variables), readers, options, keep, True, owned, tuple(findings), table.lines
    )


def draw_numbers(
    table: Table,
    formula: Formula,
    options: RowOptions,
    arrays: Mapping[str, Column],
    assumptions: tuple[Finding, ...] = (),
) -> ModelFrame:
    """A screened sample of numeric variables that has its own copy of them, for fits that pass over it many times."""
    frame = draw(table, formula, options, arrays, bool(options.weight_nodes), frozenset())
    if not frame.screened and not all(np.isfinite(values).all() for values in frame.inputs()):
        frame = draw(table, formula, options, arrays, True, frozenset())
    for variable in frame.variables:
        if variable.levels:
            raise not_numbers(frame.columns[names(variable.node)[0]], formula.text)
    frame.findings = assumptions + frame.findings
    return frame.held()


def replay(
    table: Table,
    variables: Sequence[Variable],
    options: RowOptions,
    arrays: Mapping[str, Column],
    hold: bool = False,
    lenient: bool = False,
) -> ModelFrame:
    """The variables of an earlier fit, read from another table.

    With `hold`, the sample may be kept for later. With `lenient`, rows with impossible weights are left out.
    """
    needed = names(*(v.node for v in variables), *options.weight_nodes, *map(Name, options.labels))
    numeric = names(*(v.node for v in variables if not (v.levels and isinstance(v.node, Name))))
    headers = {name: find_column(name, table.names) for name in needed + options.columns if name not in arrays}
    as_text = frozenset(headers[name] for name in headers if name not in numeric + options.computed)
    found = table.columns(list(headers.values()), as_text)
    columns = {**{name: found[header] for name, header in headers.items()}, **arrays}
    owned = False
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
    readers = readers_of(variables, codes, options.weighting, columns, True)
    keep = None if sieve.keep.all() else sieve.keep
    findings = (*table.findings(list(headers.values())), *sieve.findings)
    return ModelFrame(
        columns, table.length, tuple(variables), readers, options, keep, True, owned, findings, table.lines
    )


def _own(table: Table, columns: dict[str, Column], arrays: Mapping[str, Column]) -> tuple[dict[str, Column], bool]:
    """Copy what is small, so that the caller may change it afterwards."""
    borrowed = arrays if table.owned else {**columns, **arrays}
    if len(borrowed) * table.length > MOST_COPIED:
        return {**columns, **arrays}, False
    return {**columns, **{name: column.copy() for name, column in borrowed.items()}} if borrowed else columns, True


def time_findings(variables: Sequence[Variable]) -> list[Finding]:
    counted = {part: None for variable in variables for part in walk(variable.node) if is_call(part, *SECONDS_IN)}
    return [
        note("time_scale", column=render(part.operands[0]), unit=part.head, origin=_origin(part.operands[-1]))
        for part in counted
        if isinstance(part, Apply)
    ]


def _origin(node: Node) -> str | None:
    return node.text if isinstance(node, Text) else None
