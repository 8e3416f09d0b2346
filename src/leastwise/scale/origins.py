"""One reading of a typed origin of time, for batches whose stamps may differ in their offsets from UTC."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from leastwise.base.columns import Column
from leastwise.formula.binding import typed_origin, with_zoned_origins
from leastwise.formula.times import rows_around, typed_time
from leastwise.formula.tree import walk
from leastwise.frame.specification import Specification
from leastwise.scale.passes import Passes
from leastwise.tables.joining import joined_columns
from leastwise.tables.table import Table


def _near(name: str, origins: Sequence[str], batch: Table) -> Column:
    """Those of a batch's stamps that could decide the offset of an origin."""
    column = batch.column(name)
    if column.kind != "time":
        return column.only(np.zeros(0, np.int64))
    return column.only(np.concatenate([rows_around(column, text) for text in origins]))


def _joined(first: Column, second: Column) -> Column:
    return joined_columns([first, second])


def with_settled_origins(specification: Specification, table: Table) -> Specification:
    """This takes a pass over the stamps, but only if they are text with offsets and an origin has none."""
    variables = (*specification.formula.variables, specification.formula.response)
    options = specification.options
    origins: dict[str, list[str]] = {}
    for node in filter(None, (*variables, *options.weight_nodes, options.where)):
        for name, text in filter(None, map(typed_origin, walk(node))):
            if typed_time(text).tzinfo is None and _may_have_offsets(table.head.column(name)):
                origins.setdefault(name, []).append(text)
    if not origins:
        return specification
    stamps = {
        name: Passes.over(table, [name], frozenset()).fold(partial(_near, name, texts), _joined)
        for name, texts in origins.items()
    }
    if options.where:
        options = replace(options, where=with_zoned_origins(options.where, stamps))
    if weighting := options.weighting:
        options = replace(options, weighting=replace(weighting, node=with_zoned_origins(weighting.node, stamps)))
    return replace(
        specification, options=options, completed={node: with_zoned_origins(node, stamps) for node in variables}
    )


def _may_have_offsets(head: Column) -> bool:
    return head.kind != "time" or head.offsets is not None
