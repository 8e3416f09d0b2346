"""The ways of saying which group each row is in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.frame.arguments import PerRow
from leastwise.frame.inputs import Source
from leastwise.frame.row_options import label_column
from leastwise.frame.specification import Specification
from leastwise.tables.keys import Keys, keyed, keys_of, with_whole_numbers
from leastwise.tables.table import Table


def key_names(by: Any) -> list[PerRow]:
    """One name, several, or an array with a key for each row."""
    is_names = isinstance(by, list | tuple) and len(by) <= 20 and all(isinstance(name, str) for name in by)
    if is_names and not 0 < len(by) == len(set(by)):
        raise OptionError("by takes the name of a column, or a list of different names.")
    return list(by) if is_names else [by]


def grouped(table: Table, specification: Specification, by: Sequence[PerRow]) -> tuple[Specification, Keys]:
    """The specification with the rows that have no group left out, and the group of each of the table's rows."""
    arrays: dict[str, Column] = {}
    chosen = tuple(label_column("by", one, table, arrays) for one in by)
    if arrays:
        keys = keys_of({"group": arrays[chosen[0]]}, {})
    else:
        as_text = frozenset(chosen).difference(specification.formula.columns, specification.options.computed)
        keys = keyed(table, chosen, as_text)
    if not keys.has_gaps:
        return specification, keys
    options = replace(specification.options, required=chosen)
    return replace(specification, options=options, arrays={**specification.arrays, **arrays}), keys


def with_keys_reserved(source: Source, by: Sequence[PerRow]) -> Source:
    """The source with its keys set aside, so that a formula's dot does not take them in."""
    keys = [find_column(name, source.table.names) for name in by if isinstance(name, str)]
    return replace(source, table=source.table.reserving(*keys))


def as_given(keys: pl.DataFrame, table: Table) -> pl.DataFrame:
    return with_whole_numbers(keys) if table.key_type(table.names[0]) is None else keys
