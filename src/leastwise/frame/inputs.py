"""The ways of saying what to fit: a formula and a table, a table alone, or arrays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any

from leastwise.base.advice import in_quotes, reading
from leastwise.base.columns import Column
from leastwise.base.errors import DataError, FormulaError, LeastwiseError, OptionError
from leastwise.base.names import find_column, numbered_alike
from leastwise.base.records import Finding, note
from leastwise.base.text import quoted, say
from leastwise.formula.terms import Formula, beside_slashes, parse_formula, plain_formula
from leastwise.formula.tree import names, quote
from leastwise.frame.row_options import RowOptions, excluded_rows, row_options
from leastwise.scale.origins import with_settled_origins
from leastwise.scale.stream import Stream, tally_stream
from leastwise.scale.tally import Plan
from leastwise.solve.group_moments import GroupMoments
from leastwise.solve.least_squares import fit_table
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import Rows
from leastwise.tables.frames import from_arrays
from leastwise.tables.sources import open_table
from leastwise.tables.table import Table

_MOST_SEARCHED = 50  # numeric columns; more would only lengthen the search before a formula is asked for


@dataclass(slots=True)
class Job:
    """What to fit, with the findings that say what had to be assumed."""

    table: Table
    formula: Formula
    options: RowOptions
    arrays: dict[str, Column]
    assumptions: tuple[Finding, ...]

    def fit_linear(self, level: float) -> tuple[LinearModel, Rows]:
        model, rows = fit_table(self.table, self.formula, self.options, self.arrays, level)
        return replace(model, findings=self.assumptions + model.findings) if self.assumptions else model, rows


def prepare(formula: Any, data: Any, x: Any, y: Any, intercept: bool, *row_arguments: Any) -> Job:
    """`row_arguments` are those of `row_options`."""
    return job_for(*open_inputs(formula, data, x, y), x is not None, intercept, *row_arguments)


def job_for(text: str | None, table: Table, from_xy: bool, intercept: bool, *row_arguments: Any) -> Job:
    options, arrays = row_options(table, *row_arguments)
    parsed, assumptions = formula_for(text, table, options, from_xy, bool(intercept))
    return Job(table, parsed, options, arrays, assumptions)


def plan_for(
    text: str | None, table: Table, intercept: bool, rows: dict[str, Any], by: tuple[str, ...] = ()
) -> tuple[Plan, tuple[Finding, ...]]:
    """For reading a table in batches. `rows` has the arguments of `row_options`."""
    head = table.head.reserving(*by)
    options = row_options(head, **{**rows, "exclude": None})[0]
    options = replace(options, exclude=excluded_rows(rows["exclude"], 2**62))
    if options.exclude and table.is_remote:
        raise OptionError("On a cluster, rows cannot be excluded by their numbers. Use where.")
    formula, assumptions = formula_for(text, head, options, False, intercept)
    return with_settled_origins(Plan(formula, options, by=by).settled_by(head), table), assumptions


def open_stream(
    text: str | None, table: Table, intercept: bool, rows: dict[str, Any], by: Sequence[Any] = ()
) -> tuple[Stream, GroupMoments | None] | None:
    """None if the table is better held in memory, as it must be if an option has a value for each row."""
    given = (*by, *(value for name, value in rows.items() if name != "exclude"))
    if not (table.may_be_large and all(isinstance(value, str | Real | None) for value in given)):
        return None
    plan, assumptions = plan_for(text, table, intercept, rows, tuple(find_column(name, table.names) for name in by))
    if not table.is_large(plan.wanted):
        return None
    stream, groups = tally_stream(table, plan)
    stream.digest.findings = assumptions + stream.digest.findings
    return stream, groups


def open_inputs(formula: Any, data: Any, x: Any, y: Any) -> tuple[str | None, Table]:
    """The formula's text, if there is one, and the table."""
    if x is not None or y is not None:
        if x is None or y is None or data is not None:
            raise OptionError("Give either a formula and data, or both x and y.")
        return formula, from_arrays(x, y)
    if data is None:
        if formula is None or (isinstance(formula, str) and "~" in formula and not os.path.exists(formula)):
            raise OptionError("There are no data. Give a formula and data, or both x and y.")
        return None, open_table(formula)
    if formula is not None and not isinstance(formula, str):
        raise OptionError("The formula comes first, then the data. Pass arrays by name, as x= and y=.")
    table = open_table(data)
    return formula, table if formula is None else table.for_formula(formula)


def formula_for(
    text: str | None, table: Table, options: RowOptions, from_xy: bool, intercept: bool = True
) -> tuple[Formula, tuple[Finding, ...]]:
    """With no text, arrays are fitted as given, and a table's second numeric column on its first."""
    reserved = table.implicit + names(*options.weight_nodes) + options.labels
    if text is not None:
        text = text if intercept else f"{text} - 1"
        if slashed := beside_slashes(text, table.names):
            return parse_formula(text, table.names, reserved, _categories_among(slashed, table.head)), ()
        return parse_formula(text, table.names, reserved), ()
    if from_xy:
        return plain_formula(table.names[-1], table.names[:-1], intercept), ()
    predictor, response = two_numeric_columns(table, reserved)
    assumed = note("formula_assumed", response=response, predictor=predictor)
    return plain_formula(response, (predictor,), intercept), (assumed,)


def _categories_among(columns: Sequence[str], head: Table) -> frozenset[str]:
    found = head.columns(columns)
    return frozenset(name for name in columns if found[name].kind == "category")


def one_predictor(
    text: str | None, table: Table, options: RowOptions, from_xy: bool
) -> tuple[str, tuple[Finding, ...]]:
    """The text of a formula, or where there is none, that of the one predictor and the response."""
    if text is not None:
        return text, ()
    plain, assumptions = formula_for(text, table, options, from_xy)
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
