"""Making a model frame of a table: for a new fit, or again for an earlier one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.base.names import find_column
from leastwise.base.records import Finding, note
from leastwise.formula.binding import Bound, not_numbers, with_units
from leastwise.formula.design import Variable, numeric_variables
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.tree import Apply, Name, Node, Text, is_call, names, render, walk
from leastwise.frame import levels
from leastwise.frame.model_frame import ModelFrame, readers_of
from leastwise.frame.row_options import NO_OPTIONS, RowOptions, Weighting
from leastwise.frame.screening import Screen
from leastwise.frame.specification import Specification, read_as_text
from leastwise.tables.frames import MOST_COPIED, Matrix
from leastwise.tables.table import Table


def model_frame(table: Table, specification: Specification, screen: bool = True) -> ModelFrame:
    """The model frame for a new fit. That of a batch may have no rows, and then has no variables.

    Without `screen`, a table of plain numbers is taken on trust.
    """
    formula = specification.formula
    options = specification.options
    if not table.length and table.start is None:
        raise DataError("The data have no rows.")
    if isinstance(table, Matrix) and not screen and options is NO_OPTIONS and formula.plain_columns == table.names:
        variables = numeric_variables(formula)
        return ModelFrame(
            None, table.length, variables, table.matrix, options, screened=False, findings=specification.assumptions
        )
    needed = formula.columns
    wanted = needed
    if options is not NO_OPTIONS:
        needed = names(*map(Name, needed + options.labels), *options.weight_nodes)
        wanted = tuple(name for name in dict.fromkeys(needed + options.columns) if name not in specification.arrays)
    categories = specification.categories
    if categories is None:
        categories = table.keys_among(formula.bare_predictors)
    found = table.columns(wanted, read_as_text(formula, options, categories))
    columns, owned = _own(table, found, specification.arrays)
    findings = (*specification.assumptions, *table.findings(wanted))
    frame = ModelFrame(columns, table.length, (), [], options, owned=owned, findings=findings, lines=table.lines)
    if screen or not table.length or options.exclude or options.where or options.labels or formula.has_categories:
        return _screened(frame, table, specification, needed)
    if any(column.kind != "number" or column.missing is not None for column in columns.values()):
        return _screened(frame, table, specification, needed)
    frame.variables = numeric_variables(formula)
    frame.readers = readers_of(frame.variables, {}, options.weighting, columns, frozen=False)
    frame.screened = False
    return frame


def _screened(frame: ModelFrame, table: Table, specification: Specification, needed: Sequence[str]) -> ModelFrame:
    """A frame that has only its columns, with its rows chosen and its variables made."""
    formula = specification.formula
    columns = frame.columns
    is_batch = table.start is not None
    screen = Screen(table, columns)
    screen.choose(frame.options, needed)
    if frame.options.weighting and screen.keep.any():
        frame.options = _weighed(screen, frame, frame.options.weighting)
    if is_batch and not screen.keep.any():
        return replace(frame, keep=screen.keep, findings=(*frame.findings, *screen.findings), lines=None)
    screen.require_rows()
    variables = []
    codes = {}
    for index, node in enumerate((*formula.variables, formula.response)):
        column = columns[node.name] if isinstance(node, Name) else None
        if index < len(formula.variables) and (is_call(node, "C") or (column and column.kind == "category")):
            if isinstance(node, Apply) and not isinstance(node.operands[0], Name):
                screen.require_finite(render(node), node.operands[0], frozen=False)
            variable, codes[index] = levels.freeze(node, columns, screen.keep, is_batch)
        else:
            completed = specification.completed.get(node, node)
            variable = Variable(render(node), with_units(completed, columns, screen.keep))
            screen.require_finite(variable.label, variable.node, frozen=False)
        variables.append(variable)
    frame.variables = tuple(variables)
    frame.readers = readers_of(variables, codes, frame.options.weighting, columns, frozen=False)
    frame.keep = screen.kept_or_all
    frame.findings = (*frame.findings, *screen.findings, *time_findings(variables))
    return frame


def _weighed(screen: Screen, frame: ModelFrame, weighting: Weighting) -> RowOptions:
    """The frame's options with this weighting, by which `screen` is narrowed."""
    weighting = replace(weighting, node=with_units(weighting.node, frame.columns, screen.keep))
    screen.weigh(weighting, frozen=False)
    return replace(frame.options, weighting=weighting)


def reweighted(frame: ModelFrame, table: Table, weighting: Weighting) -> ModelFrame:
    """The rows of an unweighted frame, which are not read again, with weights that depend on its own columns."""
    screen = Screen(table, frame.columns)
    screen.findings += frame.findings
    if frame.keep is not None:
        screen.keep &= frame.keep
    options = _weighed(screen, frame, weighting)
    screen.require_rows()
    assert options.weighting
    return replace(
        frame,
        sources=frame.columns,
        readers=[*frame.readers, Bound(options.weighting.node, frame.columns)],
        options=options,
        keep=screen.kept_or_all,
        screened=True,
        findings=tuple(screen.findings),
    )


def numeric_frame(table: Table, specification: Specification) -> ModelFrame:
    """A screened frame of numbers that has its own copy of them, for fits that pass over it many times."""
    frame = model_frame(table, specification, screen=bool(specification.options.weight_nodes))
    if not frame.screened and not all(np.isfinite(values).all() for values in frame.inputs()):
        frame = model_frame(table, specification)
    for variable in frame.variables:
        if variable.levels:
            raise not_numbers(frame.columns[names(variable.node)[0]], specification.formula.text)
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

    With `hold`, the frame may be kept for later. With `lenient`, rows with impossible weights are left out.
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
    screen = Screen(table, columns)
    screen.choose(options, needed)
    if options.weighting:
        screen.weigh(options.weighting, frozen=True, lenient=lenient)
    codes = {}
    for index, variable in enumerate(variables):
        if variable.levels:
            codes[index] = levels.look_up(variable, columns, screen.keep, table)
        else:
            screen.require_finite(variable.label, variable.node, frozen=True)
    readers = readers_of(variables, codes, options.weighting, columns, frozen=True)
    return ModelFrame(
        sources=columns,
        length=table.length,
        variables=tuple(variables),
        readers=readers,
        options=options,
        keep=screen.kept_or_all,
        owned=owned,
        findings=(*table.findings(list(headers.values())), *screen.findings),
        lines=table.lines,
    )


def predictor_frame(table: Table, predictors: Sequence[Variable], options: RowOptions = NO_OPTIONS) -> ModelFrame:
    """The predictors of an earlier fit, read from a table that need not have the response."""
    frame = replay(table, predictors, options, {})
    frame.has_response = False
    return frame


def _own(table: Table, columns: dict[str, Column], arrays: Mapping[str, Column]) -> tuple[dict[str, Column], bool]:
    """All the columns, and whether they are safe from the caller's later changes. Only small ones are copied."""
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
