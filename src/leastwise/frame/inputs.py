"""The ways of saying what to fit: a formula and a table, a table alone, or arrays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import cast

from leastwise.base.advice import in_quotes, reading
from leastwise.base.errors import DataError, FormulaError, LeastwiseError, OptionError
from leastwise.base.names import numbered_alike
from leastwise.base.records import Finding, note
from leastwise.base.text import quoted, say
from leastwise.formula.terms import Formula, beside_slashes, parse_formula, plain_formula
from leastwise.formula.tree import names, quote
from leastwise.frame.arguments import Data, FormulaOrData, Values
from leastwise.frame.row_options import RowOptions
from leastwise.tables.frames import from_arrays
from leastwise.tables.sources import open_table
from leastwise.tables.table import Table

_MOST_SEARCHED = 50  # numeric columns; more would only lengthen the search before a formula is asked for


@dataclass(slots=True)
class Source:
    """What the user gave to be fitted: the text of a formula, if there is one, and a table."""

    formula: str | None
    table: Table
    from_xy: bool = False  # the table was made of arrays, and its last column is the response


def open_source(
    formula: FormulaOrData | None, data: Data | None, x: Values | None = None, y: Values | None = None
) -> Source:
    if x is not None or y is not None:
        if x is None or y is None or data is not None:
            raise OptionError("Give either a formula and data, or both x and y.")
        return Source(cast("str | None", formula), from_arrays(x, y), from_xy=True)
    if data is None:
        if formula is None or (isinstance(formula, str) and "~" in formula and not os.path.exists(formula)):
            raise OptionError("There are no data. Give a formula and data, or both x and y.")
        return Source(None, open_table(formula))
    if formula is not None and not isinstance(formula, str):
        raise OptionError("The formula comes first, then the data. Pass arrays by name, as x= and y=.")
    table = open_table(data)
    return Source(formula, table if formula is None else table.for_formula(formula))


def formula_for(source: Source, options: RowOptions, intercept: bool = True) -> tuple[Formula, tuple[Finding, ...]]:
    """The parsed formula, and findings that say what had to be assumed.

    With no text, arrays are fitted as given, and a table's second numeric column on its first.
    """
    table = source.table
    reserved = table.implicit + names(*options.weight_nodes) + options.labels
    if source.formula is not None:
        text = source.formula if intercept else f"{source.formula} - 1"
        if slashed := beside_slashes(text, table.names):
            return parse_formula(text, table.names, reserved, _categories_among(slashed, table.head)), ()
        return parse_formula(text, table.names, reserved), ()
    if source.from_xy:
        return plain_formula(table.names[-1], table.names[:-1], intercept), ()
    predictor, response = two_numeric_columns(table, reserved)
    assumed = note("formula_assumed", response=response, predictor=predictor)
    return plain_formula(response, (predictor,), intercept), (assumed,)


def _categories_among(columns: Sequence[str], head: Table) -> frozenset[str]:
    found = head.columns(columns)
    return frozenset(name for name in columns if found[name].kind == "category")


def one_predictor(source: Source, options: RowOptions) -> tuple[str, tuple[Finding, ...]]:
    """The text of a formula, or where there is none, that of the one predictor and the response."""
    if source.formula is not None:
        return source.formula, ()
    plain, assumptions = formula_for(source, options)
    if len(plain.variables) != 1:
        raise FormulaError("Without a formula, x must be one column.")
    return plain.text, assumptions


def two_numeric_columns(table: Table, reserved: tuple[str, ...]) -> tuple[str, str]:
    if not table.length:
        raise DataError("The data have no rows.")
    found = (name for name in dict.fromkeys(table.names) if name not in table.implicit and _holds_numbers(table, name))
    numeric = list(islice(found, len(reserved) + _MOST_SEARCHED))
    if len(numeric) > 2:  # with only two, the weights may well be a function of them
        numeric = [name for name in numeric if name not in reserved]
    if len(numeric) < 2:
        table.columns(table.names[:_MOST_SEARCHED])  # a column that cannot be read may be the real cause
    if len(numeric) != 2:
        raise _formula_needed(table, numeric)
    return numeric[0], numeric[1]


def _formula_needed(table: Table, numeric: list[str]) -> FormulaError:
    usable = numeric
    if len(numeric) < 2:
        usable = [name for name in dict.fromkeys(table.names) if _holds_numbers(table, name, "time")] + numeric
    predictor, response = (usable[0], usable[-1]) if len(usable) > 1 else (*table.names, "x", "y")[:2]
    hint = ""
    if table.path and numeric[1:] in numbered_alike(numeric).values():
        hint = say(" If the last are repeated readings, give {how}.", how=reading("replicates", numeric[1:]))
    return FormulaError(
        "A formula is needed, such as {example}, since the table does not have exactly two numeric columns. "
        "Its columns are {known}.{hint}",
        example=in_quotes(f"{quote(response)} ~ {quote(predictor)}"),
        known=quoted(table.names) or say("none"),
        hint=hint,
    )


def _holds_numbers(table: Table, name: str, kind: str = "number") -> bool:
    try:
        column = table.column(name)
    except LeastwiseError:
        return False
    return column.kind == kind and (column.unreadable is not None or not column.absent().all())
