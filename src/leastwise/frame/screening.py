"""Which rows a model can use, and why the others are left out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.base.arrays import Ints, Mask
from leastwise.base.columns import ALL, Column, number_label
from leastwise.base.errors import DataError
from leastwise.base.language import later
from leastwise.base.records import MOST_NAMED, Details, Finding, note
from leastwise.base.text import listed, say
from leastwise.formula.binding import Bound, with_units
from leastwise.formula.tree import Name, Node, names, quote, render
from leastwise.frame.row_options import RowOptions, Weighting
from leastwise.kernels.threads import over_parts, over_pieces, pieces
from leastwise.tables.table import Lines, Table

_WORRYING_SHARE = 0.2  # of rows dropped


def named_rows(table: Table, marked: Mask) -> dict[str, Any]:
    """The details of a finding about some rows: how many there are, and the numbers and lines of the first."""
    indices: list[int] = []
    for rows in pieces(len(marked), 1):
        indices.extend((np.flatnonzero(marked[rows])[: MOST_NAMED - len(indices)] + rows.start).tolist())
    return row_details(indices, int(np.count_nonzero(marked)), table.lines)


def row_details(
    indices: Sequence[int] | Ints, count: int, lines: Lines | None, numbers: Ints | None = None
) -> dict[str, Any]:
    places = [] if lines is None else [int(lines[index]) for index in indices]
    rows = [int(index + 1 if numbers is None else numbers[index]) for index in indices]
    return {"count": count, "rows": rows, "lines": places}


def dropping(details: Details, left: int) -> Finding:
    is_worrying = details["count"] > _WORRYING_SHARE * (details["count"] + left)
    return Finding("rows_dropped", "warning" if is_worrying else "note", details)


class Screen:
    """Narrows `keep` step by step. A row is counted under the first reason that rules it out."""

    def __init__(self, table: Table, columns: Mapping[str, Column]) -> None:
        self._table = table
        self._columns = columns
        self.keep = np.ones(table.length, bool)
        self.findings: list[Finding] = []

    @property
    def kept_or_all(self) -> Mask | None:
        """`keep`, or None if every row is kept."""
        return None if self.keep.all() else self.keep

    def choose(self, options: RowOptions, needed: Sequence[str]) -> None:
        """Apply `exclude` and `where`, then drop the rows that lack a value in a needed column."""
        if options.exclude:
            excluded = np.zeros_like(self.keep)
            excluded[np.array(options.exclude) - 1] = True
            self.keep &= ~excluded
            self.findings.append(note("rows_excluded", **named_rows(self._table, excluded)))
        dropped = np.zeros_like(self.keep)
        culprits = []
        if options.where is not None:
            dropped = self._filter(options.where)
            self._refuse_unreadable(names(options.where), dropped)
            culprits = [name for name in names(options.where) if (self._columns[name].absent() & dropped).any()]
        self._refuse_unreadable(needed, self.keep)

        def mark_gaps(rows: slice) -> list[str]:
            found = []
            for name in needed:
                if (gaps := self._columns[name].absent(rows)).any() and (gaps := gaps & self.keep[rows]).any():
                    dropped[rows] |= gaps
                    found.append(name)
            return found

        culprits += [name for found in over_parts(mark_gaps, len(dropped), 1 << 18) for name in found]
        if dropped.any():
            columns = [name for name in self._columns if name in culprits]
            details = Details(**named_rows(self._table, dropped), columns=columns)
            self.keep &= ~dropped
            self.findings.append(dropping(details, int(np.count_nonzero(self.keep))))

    def _filter(self, where: Node) -> Mask:
        """Returns the rows for which the condition is undecided."""
        condition = Bound(with_units(where, self._columns, None), self._columns)
        undecided = np.zeros_like(self.keep)
        before = np.count_nonzero(self.keep)
        for rows in pieces(len(undecided), 1):
            truth = condition.truth(rows)
            if ((truth != 0) & (truth != 1) & ~np.isnan(truth)).any():
                raise DataError("where must be a condition, such as 'x > 0', but is '{text}'.", text=render(where))
            self.keep[rows] &= truth != 0
            undecided[rows] = self.keep[rows] & np.isnan(truth)
        count = int(before - np.count_nonzero(self.keep))
        self.findings.append(note("rows_filtered", where=render(where), count=count))
        return undecided

    def _refuse_unreadable(self, needed: Iterable[str], among: Mask) -> None:
        for name in needed:
            column = self._columns[name]
            if column.unreadable is not None and column.spelling and (bad := column.unreadable & among).any():
                found = named_rows(self._table, bad)
                first = found["rows"][0] - 1
                raise DataError(
                    "In {place}, the column '{name}' has '{cell}', which is not {kind}. Correct such cells (rows "
                    "{rows}). {advice} If the column holds categories, write C({spelt}).",
                    advice=self._table.unreadable_advice(column.spelling(first)[:60]),
                    place=self._table.place(first),
                    name=name,
                    cell=column.spelling(first)[:60],
                    kind=say("a number") if column.kind == "number" else say("a time"),
                    rows=listed((row + (self._table.start or 0) for row in found["rows"]), found["count"]),
                    spelt=quote(name),
                )

    def weigh(self, weighting: Weighting, frozen: bool, lenient: bool = False) -> None:
        values = Bound(weighting.node, self._columns, frozen)
        zero = np.zeros_like(self.keep)
        for rows in pieces(len(zero), 1):
            part = values(rows)
            allowed = np.isfinite(part) & (part >= 0 if weighting.kind == "weights" else part > 1e-300)
            if lenient:
                self.keep[rows] &= allowed
            if (bad := self.keep[rows] & ~allowed).any():
                index = int(bad.argmax())
                raise DataError(
                    "Weights must be finite and not negative, but '{text}' is {value} in {place}."
                    if weighting.kind == "weights"
                    else "Standard deviations must be finite and above 0, but '{text}' is {value} in {place}.",
                    text=weighting.text,
                    value=number_label(part[index]),
                    place=self._table.place(rows.start + index),
                )
            zero[rows] = self.keep[rows] & (part == 0)
        if zero.any():
            self.findings.append(note("zero_weight", **named_rows(self._table, zero)))
            self.keep[zero] = False

    def require_finite(self, label: str, node: Node, frozen: bool) -> None:
        values = Bound(node, self._columns, frozen)

        def check(rows: slice) -> None:
            if (bad := self.keep[rows] & ~np.isfinite(values(rows))).any():
                raise self._not_finite(label, node, rows.start + int(bad.argmax()))

        if isinstance(node, Name):  # its gaps are gone, so only an infinity can be wrong
            given = self._columns[node.name].values
            if given.dtype.kind != "f" or not any(np.isinf(given[rows]).any() for rows in pieces(len(given), 1)):
                return
        list(over_pieces(check, len(self.keep), 1))

    def _not_finite(self, label: str, node: Node, row: int) -> DataError:
        place = self._table.place(row)
        inputs = [self._columns[name] for name in names(node)]
        for column in inputs:
            if np.isinf(column.numbers(slice(row, row + 1))).any():
                return DataError("The column '{name}' is infinite in {place}.", name=column.name, place=place)
        values = [f"{column.name} = {number_label(column.values[row : row + 1][0])}" for column in inputs]
        return DataError(
            "'{label}' has no finite value in {place}, where {values}.", label=label, place=place, values=listed(values)
        )

    def require_rows(self) -> None:
        if self.keep.any():
            return
        for name, column in self._columns.items():
            if column.absent(ALL).all():
                raise DataError("No rows are left to fit: the column '{name}' has no values.", name=name)
        raise no_rows_left(self.findings)


def no_rows_left(findings: Iterable[Finding]) -> DataError:
    reasons = {
        "rows_excluded": later("{count} excluded"),
        "rows_filtered": later("{count} ruled out by where"),
        "rows_dropped": later("{count} with missing values"),
        "zero_weight": later("{count} of weight zero"),
    }
    counts = [say(reasons[one.code], count=one.details["count"]) for one in findings if one.code in reasons]
    if not counts:
        return DataError("The data have no rows.")
    return DataError("No rows are left to fit: {reasons}.", reasons=listed(counts))
