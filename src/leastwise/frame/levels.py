"""The categories of a variable, fixed at fitting and looked up afterwards."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import numpy as np

from leastwise.base.arrays import Array, Mask
from leastwise.base.columns import ALL, Column, number_label
from leastwise.base.errors import DataError, FormulaError
from leastwise.formula.binding import Bound, unknown_level
from leastwise.formula.design import Variable
from leastwise.formula.times import time_text
from leastwise.formula.tree import Apply, Name, Node, Number, Text, apply, quote, render
from leastwise.tables.numbering import numbered
from leastwise.tables.table import Table

NO_LEVEL = "\0"


def distinct(node: Node, columns: Mapping[str, Column], frozen: bool = False) -> tuple[Array, tuple[str, ...]]:
    """Each row's index among the distinct values of an expression, and those values as text."""
    column = columns[node.name] if isinstance(node, Name) else None
    if column and column.kind == "category":
        return column.values, column.levels
    if column and column.kind == "time":
        present = np.flatnonzero(~column.absent())
        _, firsts, found = np.unique(column.values[present], return_index=True, return_inverse=True)
        codes = np.zeros(len(column), np.intp)
        codes[present] = found
        return codes, tuple(time_text(column, row) for row in present[firsts].tolist())
    values = column.values[ALL] if column else Bound(node, columns, frozen)(ALL)
    if values.dtype.kind in "iu":
        codes, values = numbered(values)
        return codes, tuple(map(str, values.tolist()))
    values, codes = np.unique(values, return_inverse=True)
    return codes, tuple(map(number_label, values))


def freeze(node: Node, columns: Mapping[str, Column], keep: Mask, is_batch: bool = False) -> tuple[Variable, Array]:
    """A categorical variable with the levels that the kept rows have, and each row's index among them.

    In a batch the reference is a level that no row has, so that each real one has a column of its own.
    """
    inner = node.operands[0] if isinstance(node, Apply) else node
    codes, labels = distinct(inner, columns)
    counts = np.bincount(codes[keep], minlength=len(labels))
    levels = tuple(level for level, count in zip(labels, counts, strict=True) if count)
    if is_batch:
        variable = Variable(_label(node), inner, (NO_LEVEL, *levels))
    elif isinstance(node, Name) and counts.max() == 1 and len(levels) > 2:
        raise DataError(
            "Every row has its own '{name}', so the column looks like labels, not categories. "
            "Leave it out, as in y ~ . - {spelt}, or write C({spelt}) if it is meant.",
            name=node.name,
            spelt=render(inner, quote),
        )
    else:
        variable = with_levels(node, levels)
    return variable, _recoded(codes, labels, variable.levels or ())


def _label(node: Node) -> str:
    return render(apply("C", node.operands[0]) if isinstance(node, Apply) else node)


def with_levels(node: Node, levels: tuple[str, ...]) -> Variable:
    (inner, *reference) = node.operands if isinstance(node, Apply) else (node,)
    label = _label(node)
    if len(levels) == 1:
        raise DataError(
            "'{name}' has only one category, '{level}', so it can explain nothing.", name=label, level=levels[0]
        )
    if reference:
        if not isinstance(reference[0], Text | Number):
            raise FormulaError('The reference of {name} must be a category, as in C(g, ref="A").', name=label)
        wanted = reference[0].text if isinstance(reference[0], Text) else number_label(reference[0].value)
        first = _find(wanted, levels)
        if first < 0:
            raise unknown_level(wanted, label, levels)
        levels = (levels[first], *levels[:first], *levels[first + 1 :])
    return Variable(label, inner, levels)


def look_up(variable: Variable, columns: Mapping[str, Column], keep: Mask, table: Table) -> Array:
    """Each row's index among the levels of a fitted variable."""
    assert variable.levels
    codes, labels = distinct(variable.node, columns, frozen=True)
    indices = _recoded(codes, labels, variable.levels)
    if (unseen := keep & (indices < 0)).any():
        row = int(unseen.argmax())
        problem = unknown_level(labels[codes[row]], render(variable.node), variable.levels)
        raise DataError("In {place}: {problem}", place=table.place(row), problem=problem.message)
    return indices


def _recoded(codes: Array, labels: tuple[str, ...], levels: tuple[str, ...]) -> Array:
    position = {level: index for index, level in enumerate(levels)}
    lookup = [position[label] if label in position else _find(label, levels) for label in labels]
    return np.array([*lookup, -1], np.int32)[codes]


def _find(label: str, levels: tuple[str, ...]) -> int:
    """A file's '6.0' or 'TRUE' and a frame's 6 or True are one category; so is one instant in two zones."""
    if label in levels:
        return levels.index(label)
    wanted = _value(label)
    same = [] if wanted is None else [index for index, level in enumerate(levels) if _value(level) == wanted]
    return same[0] if len(same) == 1 else -1


def _value(label: str) -> float | datetime | None:
    if ":" in label:
        with suppress(ValueError):
            return datetime.fromisoformat(label)
    try:
        return int(label) if label.isdecimal() else float({"true": "1", "false": "0"}.get(label.lower(), label))
    except ValueError:
        return None
