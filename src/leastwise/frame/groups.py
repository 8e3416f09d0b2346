"""The ways of saying which group each row is in."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.frame.row_options import label_column
from leastwise.tables.keys import Keys, keyed, keys_of, with_whole_numbers
from leastwise.tables.table import Table


def key_names(by: Any) -> list[Any]:
    """One name, several, or an array with a key for each row."""
    is_names = isinstance(by, list | tuple) and len(by) <= 20 and all(isinstance(name, str) for name in by)
    if is_names and not 0 < len(by) == len(set(by)):
        raise OptionError("by takes the name of a column, or a list of different names.")
    return list(by) if is_names else [by]


def group_keys(
    table: Table, by: Sequence[Any], computed: Iterable[str]
) -> tuple[Keys, tuple[str, ...], dict[str, Column]]:
    """Also the columns in which a row must have a value, and those of them that came as arrays."""
    arrays: dict[str, Column] = {}
    chosen = tuple(label_column("by", one, table, arrays) for one in by)
    if arrays:
        keys = keys_of({"group": arrays[chosen[0]]}, {})
    else:
        keys = keyed(table, chosen, frozenset(chosen).difference(computed))
    return keys, chosen * keys.has_gaps, arrays if keys.has_gaps else {}


def with_keys_reserved(table: Table, by: Sequence[Any]) -> Table:
    """A formula's dot does not take in the keys."""
    keys = [find_column(name, table.names) for name in by if isinstance(name, str)]
    return table.reserving(*keys)


def as_given(keys: pl.DataFrame, table: Table) -> pl.DataFrame:
    return with_whole_numbers(keys) if table.key_type(table.names[0]) is None else keys
