"""Rows of totals or means. A category may be called "total", so a label counts only at the end, or if borne out."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from leastwise.tables.cells import Style, without_marks
from leastwise.tables.files.parts import Part, line_numbers
from leastwise.tables.numerals import Ambiguous, read_numerals
from leastwise.tables.vocabulary import ISO_TIME, TOTAL, matches


class Totals:
    """Takes the parts in order, and carries their sums forward, so that the cuts between them do not matter."""

    def __init__(self, numeric: Sequence[int], style: Style) -> None:
        self._numeric = numeric[:6]  # enough to tell
        self._style = style
        self._carried: dict[int, tuple[int, float]] = {}  # by column, the count and the sum
        self._proven: set[str] = set()  # labels that the sums have borne out once

    def among(self, part: Part, labels: Mapping[int, str], is_last: bool) -> list[int]:
        """The indices of such rows. `labels` has words such as Total or SD, by line."""
        self._part = part
        self._read: dict[int, pl.Series] = {}
        self._names = {int(line_numbers(part.lines).searchsorted(line)): labels[line] for line in sorted(labels)}
        end = part.cells.height  # of the rows that have no such label
        while end - 1 in self._names:
            end -= 1
        is_closed = any(index >= end and matches(TOTAL, name) for index, name in self._names.items())
        found = [-1]
        for number, (index, name) in enumerate(self._names.items()):
            is_total = matches(TOTAL, name)
            if (
                is_total
                and name not in self._proven
                and number < 100
                and self._agrees(index, found[-1] + 1, index, True)
            ):
                self._proven.add(name)
            is_summary = name in self._proven if is_total else found[-1] == index - 1 >= 0  # as an SD under a mean
            is_final = is_last and index >= end and list(self._names.values()).count(name) == 1
            if is_summary or (is_final and (is_closed or self._is_apart(end, index))):
                found.append(index)
        if not is_last:
            self._carried = {column: self._sum(column, 0, end) for column in self._numeric}
        for start in (end - 2, end - 1) if is_last else ():  # with no label, a mean must be set off in some way
            if start >= (0 if self._carried else 3):
                is_marked = self._is_apart(start, start) or not all(part.row(start))
                if all(self._agrees(index, 0, start, is_marked) for index in range(start, end)):
                    return sorted([*found[1:], *range(start, end)])
        return found[1:]

    def _is_apart(self, start: int, index: int) -> bool:
        return start > 0 and self._part.lines[index] - self._part.lines[start - 1] > index - start + 1

    def _numbers(self, index: int) -> pl.Series:
        """A column, read roughly."""
        if index not in self._read:
            column = self._part.cells.to_series(index)
            if column.dtype == pl.String and not matches(ISO_TIME, str(column.first())):
                with suppress(Ambiguous):
                    column = read_numerals(
                        without_marks(column), self._style.decimal, self._style.elsewhere, False
                    ).values
            self._read[index] = column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)
        return self._read[index]

    def _sum(self, column: int, start: int, stop: int) -> tuple[int, float]:
        numbers = self._numbers(column)
        numbers = (numbers.clone().scatter(list(self._names), None) if self._names else numbers)[start:stop]
        numbers = numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers
        count, total = self._carried.get(column, (0, 0.0)) if start == 0 else (0, 0.0)
        return count + numbers.count(), total + float(numbers.sum())

    def _agrees(self, row: int, start: int, stop: int, is_marked: bool) -> bool:
        """Whether a row's numbers are the sums, or the means, of other rows, to the digits that it shows."""
        verdicts = {"sum": 0, "mean": 0} if is_marked else {"sum": 0}
        for column in self._numeric:
            value = self._numbers(column)[row]
            count, total = self._sum(column, start, stop)
            if value is None or not math.isfinite(value) or count < 2:
                continue
            slack = 0.0
            if is_marked:
                spread: Any = self._numbers(column)[start : max(stop, 2)].std()
                if not spread:
                    continue  # a column that never changes cannot tell
                decimals = len(np.format_float_positional(value).partition(".")[2])
                slack = min(0.51 * 10.0**-decimals, 0.05 * spread)
            misses = {"sum": abs(total - value), "mean": abs(total / count - value)}
            verdicts = {kind: n + 1 for kind, n in verdicts.items() if misses[kind] <= slack + 1e-9 * abs(value)}
            if not verdicts:
                return False
        return max(verdicts.values()) >= (1 if is_marked else max(2, len(self._numeric))) and (is_marked or value != 0)
