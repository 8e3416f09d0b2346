"""Deciding to read a table in batches, and the first pass over them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.frame.arguments import PerRow, RowArguments
from leastwise.frame.inputs import Source, formula_for
from leastwise.frame.row_options import excluded_rows, row_options
from leastwise.frame.specification import Specification
from leastwise.scale.aggregate import Aggregate, aggregate_of, closed, merged, timed_as
from leastwise.scale.origins import with_settled_origins
from leastwise.scale.passes import Passes
from leastwise.scale.stream import Stream
from leastwise.solve.group_moments import GroupMoments
from leastwise.tables.joining import without_lines
from leastwise.tables.origin import Origins
from leastwise.tables.table import Table

_MOST_ROWS = 2**62  # stands for the table's length until the first pass has counted it


def specify_batches(
    source: Source, arguments: RowArguments, intercept: bool = True, by: tuple[str, ...] = ()
) -> Specification:
    """A specification made from the table's first rows, by which every batch is read alike."""
    table = source.table
    head = table.head.reserving(*by)
    options = row_options(head, replace(arguments, exclude=None))[0]
    options = replace(options, exclude=excluded_rows(arguments.exclude, _MOST_ROWS))
    if options.exclude and table.is_remote:
        raise OptionError("On a cluster, rows cannot be excluded by their numbers. Use where.")
    formula, assumptions = formula_for(Source(source.formula, head), options, bool(intercept))
    specification = Specification(formula, options, assumptions=assumptions, by=by)
    return with_settled_origins(specification.with_categories_of(head), table)


def open_stream(
    source: Source, arguments: RowArguments, intercept: bool = True, by: Sequence[PerRow] = ()
) -> tuple[Stream, GroupMoments | None] | None:
    """A stream that has had its first pass, and the moments of its groups. None if the table belongs in memory."""
    table = source.table
    if not table.may_be_large or arguments.has_arrays:
        return None
    keys = [name for name in by if isinstance(name, str)]
    if len(keys) < len(by):
        return None
    specification = specify_batches(source, arguments, intercept, tuple(find_column(key, table.names) for key in keys))
    return _first_pass(table, specification) if table.is_large(specification.columns) else None


def _first_pass(table: Table, specification: Specification) -> tuple[Stream, GroupMoments | None]:
    passes = Passes.over(table, specification.columns, specification.text_columns)
    merge = partial(merged, specification.formula)
    total: Aggregate = passes.fold(partial(aggregate_of, specification), merge)
    if total.is_stale and total.sufficient:  # the earliest time is now known
        total = passes.fold(partial(aggregate_of, timed_as(specification, total.sufficient)), merge)
    excluded_rows(specification.options.exclude, total.length)
    has_lines = not isinstance(table.path, Origins)
    if not has_lines:
        total = replace(total, findings=without_lines(total.findings))
    sufficient, groups = closed(specification, total)
    dropped = [one for one in sufficient.findings if one.code == "rows_dropped"]
    if groups and any(name in specification.by for one in dropped for name in one.details.get("columns", ())):
        sufficient.options = replace(sufficient.options, required=specification.by)
    return Stream(passes.for_later(), sufficient, has_lines), groups
