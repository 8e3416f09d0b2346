"""An expression tied to the columns of a table, with its text and times turned into numbers."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from leastwise.base.arrays import Floats, Mask
from leastwise.base.columns import Column, number_label, rounding
from leastwise.base.errors import DataError, FormulaError
from leastwise.base.text import quoted, suggestion
from leastwise.formula.calculus import ZERO, derivative, evaluate
from leastwise.formula.functions import OPERATIONS, SECONDS_IN
from leastwise.formula.times import elapsed, seconds_after, seconds_since_epoch, time_text, with_offset
from leastwise.formula.tree import BINDING, COMPARISONS, Apply, Name, Node, Number, Text, apply, names, render, rewrite

_MIRRORED = frozendict({"<": ">", ">": "<", "<=": ">=", ">=": "<="})
_ROUNDING = 2.0**-52


def typed_origin(node: Node) -> tuple[str, str] | None:
    """The column and the origin of a node such as `hours(t, "2026-01-31")`."""
    match node:
        case Apply(head, (Name(name), Text(text))) if head in SECONDS_IN:
            return name, text
    return None


def with_zoned_origins(node: Node, columns: Mapping[str, Column]) -> Node:
    """Give each typed origin the offset from UTC that it has in these columns."""

    def zoned(part: Node) -> Node | None:
        if not (isinstance(part, Apply) and (origin := typed_origin(part))):
            return None
        name, text = origin
        return apply(part.head, Name(name), Text(with_offset(text, columns[name]))) if name in columns else part

    return rewrite(node, zoned)


def with_units(node: Node, columns: Mapping[str, Column], keep: Mask | None) -> Node:
    """Give each time a unit and an origin: by default days since the earliest kept row, or seconds of a duration."""

    def complete(part: Node) -> Node | None:
        if isinstance(part, Apply) and any(isinstance(operand, Text) for operand in part.operands):
            return with_zoned_origins(part, columns)
        unit = None
        if isinstance(part, Apply) and part.head in SECONDS_IN:
            unit = part.head
            part = part.operands[0] if len(part.operands) == 1 else part
        if not isinstance(part, Name):
            return None
        column = columns[part.name]
        if column.kind == "duration":
            return apply(unit or "seconds", part)
        if column.kind != "time":
            return None
        usable = ~column.absent() if keep is None else keep & ~column.absent()
        ticks = column.values[:]
        earliest = int((usable & (ticks == ticks[usable].min())).argmax()) if usable.any() else None
        return apply(unit or "days", part, Text(time_text(column, earliest)))

    def share_origin(part: Node) -> Node | None:
        """The difference of two times needs one origin for both."""
        if isinstance(part, Apply) and part.head in ("-", *COMPARISONS):
            first, second = (complete(side) if isinstance(side, Name) else None for side in part.operands)
            if isinstance(first, Apply) and isinstance(second, Apply) and first.head == second.head == "days":
                return apply(part.head, first, apply("days", second.operands[0], first.operands[1]))
        return complete(part)

    return rewrite(node, share_origin)


class Bound:
    """Calling it gives the expression's values on some rows. `frozen` says that it comes from an earlier fit."""

    def __init__(self, node: Node, columns: Mapping[str, Column], frozen: bool = False) -> None:
        self._columns = columns
        self._frozen = frozen
        self._text = render(node)
        self._readers: dict[str, Callable[[slice], Floats]] = {}
        self._roundings: dict[str, float] = {}
        self._length = len(next(iter(columns.values())))
        self._node = rewrite(node, self._bind)

    def __call__(self, rows: slice) -> Floats:
        """NaN wherever an input is not finite, even if the expression would hide that, as exp(-x) does."""
        inputs = {name: read(rows) for name, read in self._readers.items()}
        values = evaluate(self._node, inputs.__getitem__)
        for column in inputs.values() if isinstance(self._node, Apply) else ():
            if not (finite := np.isfinite(column)).all():
                values = np.where(finite, values, np.nan)
        return self._for_each(rows, values)

    def truth(self, rows: slice) -> Floats:
        """As a condition: 1, 0, or NaN where a missing value leaves it open."""
        return self._for_each(rows, evaluate(self._node, lambda name: self._readers[name](rows)))

    def _for_each(self, rows: slice, values: Floats) -> Floats:
        return values if values.ndim else np.broadcast_to(values, len(range(self._length)[rows]))

    def rounding(self, rows: slice) -> float:
        """The relative error that rounding the inputs leaves in the values, judged on some rows."""
        inputs = {name: read(rows) for name, read in self._readers.items()}
        values = np.abs(evaluate(self._node, inputs.__getitem__))
        errors = np.zeros_like(values)
        with np.errstate(all="ignore"):
            for name, error in self._roundings.items():
                errors += np.abs(evaluate(derivative(self._node, name), inputs.__getitem__) * inputs[name]) * error
        usable = np.isfinite(values) & np.isfinite(errors) & (values > 0)
        # The median, since a function may be very steep at a few points.
        return _ROUNDING + (float(np.median(errors[usable] / values[usable])) if usable.any() else 0.0)

    def _input(self, read: Callable[[slice], Floats], error: float) -> Name:
        name = str(len(self._readers))
        self._readers[name] = read
        self._roundings[name] = error
        return Name(name)

    def _bind(self, node: Node) -> Node | None:
        if isinstance(node, Name):
            column = self._columns[node.name]
            if column.kind != "number":
                raise not_numbers(column, self._text)
            return self._input(column.numbers, rounding(column.values.dtype))
        if isinstance(node, Text):
            raise FormulaError("In '{text}', quoted text can only be compared with a column.", text=self._text)
        if isinstance(node, Number):
            return None
        if node.head in SECONDS_IN:
            return self._elapsed(node.operands, SECONDS_IN[node.head])
        if node.head in ("=", *COMPARISONS):
            return self._comparison("==" if node.head == "=" else node.head, *node.operands)
        if node.head not in OPERATIONS:
            raise FormulaError("'{head}' cannot be used inside '{text}'.", head=node.head, text=self._text)
        return None

    def _elapsed(self, operands: tuple[Node, ...], seconds_in_unit: int) -> Node:
        subject = operands[0]
        origin = operands[-1]
        column = self._columns[subject.name] if isinstance(subject, Name) else None
        if column and column.kind == "time" and isinstance(origin, Text):
            start = seconds_since_epoch(origin.text, column, self._frozen)
        elif column and column.kind == "duration" and len(operands) == 1:
            start = Fraction(0)
        else:
            raise DataError(
                "'{text}' needs a column of times (and any origin in quotes), or a column of durations.",
                text=self._text,
            )
        return self._input(partial(elapsed, column, start, seconds_in_unit), _ROUNDING)

    def _comparison(self, sign: str, left: Node, right: Node) -> Node:
        if isinstance(left, Apply) and BINDING.get(left.head) == BINDING["=="]:  # a chain, as in 0 < x < 5
            return rewrite(apply("and", left, apply(sign, left.operands[1], right)), self._bind)
        if isinstance(right, Name) and not names(left):
            sign, left, right = _MIRRORED.get(sign, sign), right, left
        column = self._columns[left.name] if isinstance(left, Name) else None
        if column and column.is_partial and isinstance(right, Text) and column.absent().all():
            return apply(sign, self._input(column.numbers, 0.0), ZERO)
        if column and column.kind == "time" and isinstance(right, Text):
            return apply(sign, self._input(partial(seconds_after, column, right.text), 0.0), ZERO)
        if column and column.kind == "category" and sign in ("==", "!=") and isinstance(right, Text | Number):
            level = right.text if isinstance(right, Text) else number_label(right.value)
            if level not in column.levels and not (self._frozen or column.is_partial):
                raise unknown_level(level, column.name, column.levels)
            code = column.levels.index(level) if level in column.levels else -1
            return apply(sign, self._input(column.numbers, 0.0), Number(code))
        if column and column.kind == "number" and isinstance(right, Number) and column.values.dtype == np.float32:
            right = Number(float(np.float32(right.value)))  # or 0.1 would never equal a stored 0.1
        return apply(sign, rewrite(left, self._bind), rewrite(right, self._bind))


def not_numbers(column: Column, use: str) -> DataError:
    if column.kind == "category":
        return DataError(
            "'{use}' needs numbers, but the column '{name}' holds text, such as {levels}.",
            use=use,
            name=column.name,
            levels=quoted(column.levels[:3]),
        )
    return DataError("'{use}' needs numbers, but the column '{name}' holds times.", use=use, name=column.name)


def unknown_level(level: str, name: str, known: tuple[str, ...]) -> DataError:
    return DataError(
        "'{name}' has no category '{level}'.{hint} Its categories are {known}.",
        name=name,
        level=level,
        hint=suggestion(level, known),
        known=quoted(known),
    )
