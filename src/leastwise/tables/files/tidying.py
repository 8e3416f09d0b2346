"""Telling the rows of a table from what stands among and below them: comments, notes, totals and other blocks."""

import re

import numpy as np
import polars as pl

from leastwise.base.advice import reading
from leastwise.base.errors import DataError
from leastwise.tables import vocabulary as words
from leastwise.tables.cells import Style
from leastwise.tables.files.layout import Layout, are_alike, is_data, is_header
from leastwise.tables.files.parts import Part, Row
from leastwise.tables.files.totals import Totals
from leastwise.tables.vocabulary import is_comment, is_rule, is_value, is_word, matches

_MOST_SKIPPED = 100_000
_PLAIN = r"^(?:-?[0-9]*[.,]?[0-9]+|[0-9]{4}-[0-9]{2}-[0-9]{2}[ T0-9:.Z]*)$"


class Tidier:
    """Takes the parts in order. `skipped` has the lines that were left out, by the reason.

    Only a row whose first numeric cell is no value, or whose label is special, is looked at by itself.
    """

    def __init__(self, layout: Layout, style: Style) -> None:
        self._layout = layout
        self._labels = sorted(set(layout.columns) - set(layout.numeric))
        self._markers = marker_columns(layout)[1:] if layout.numeric else self._labels[:1]
        self._totals = Totals(layout.numeric, style)
        self._recent = [layout.first_line - 2, layout.first_line - 1]  # the lines of the last two rows
        self._end: tuple[int, str] | None = None  # the line and the words that ended the table's block
        self._is_closed = False  # whether what follows is surely something else
        self.skipped: dict[str, list[int]] = {}

    def __call__(self, part: Part, is_last: bool) -> Part:
        part = self._without_blank_rows(part)
        height = part.cells.height
        suspects, summaries = self._suspects(part)
        keep = np.ones(height, bool)
        start = 0
        for number, index in enumerate([*suspects, height]):
            if self._end:
                keep[start:index] = False
                self._pass_below(part, range(start, index), *self._end)
            else:
                self._recent = [*self._recent, *map(int, part.lines[max(start, index - 2) : index])][-2:]
            is_trailing = is_last and height - index == len(suspects) - number
            if index < height and (reason := self._judge(part.row(index), int(part.lines[index]), is_trailing)):
                keep[index] = False
                self.skipped.setdefault(reason, []).append(int(part.lines[index]))
                if len(self.skipped[reason]) > _MOST_SKIPPED:
                    raise DataError("More than {most:,} of its lines are not rows. Delete them.", most=_MOST_SKIPPED)
            start = index + 1
        labels = {int(part.lines[index]): label for index, label in summaries.items() if keep[index]}
        part = part.only(keep)
        if totals := self._totals.among(part, labels, is_last):
            self.skipped.setdefault("summary", []).extend(int(part.lines[index]) for index in totals)
            part = part.only(np.isin(np.arange(part.cells.height), totals, invert=True))
        self.skipped.pop("rule", None)
        self._refuse_slipped_rows(part)
        return part

    def _without_blank_rows(self, part: Part) -> Part:
        """Those that are blank where the table's columns are. A part that came as numbers has none."""
        is_blank = None
        for column in map(part.cells.to_series, [*self._layout.numeric, *self._labels]):
            if column.dtype != pl.String:
                return part
            is_empty = column.fill_null("").str.strip_chars() == ""
            is_blank = is_empty if is_blank is None else is_blank & is_empty
            if not is_blank.any():
                return part
        return part if is_blank is None else part.only(~is_blank.to_numpy())

    def _suspects(self, part: Part) -> tuple[list[int], dict[int, str]]:
        """The rows that may not be data; and those with a label such as Total, with that label."""
        rows: set[int] = set()
        summaries: dict[int, str] = {}
        for first in map(part.cells.to_series, self._layout.numeric[:1]):
            if first.dtype == pl.String:
                odd = (~first.str.contains(_PLAIN).fill_null(False)).arg_true()
                if len(odd) > 50:  # a few are quicker to judge one by one than the pattern is to compile
                    odd = odd.filter(~first.gather(odd).str.strip_chars().str.contains(words.VALUE).fill_null(False))
                rows.update(odd)
            elif first.has_nulls():
                typed = [part.cells.to_series(index).name for index in self._layout.numeric[:8]]
                rows.update(part.cells.select(pl.all_horizontal(pl.col(typed).is_null())).to_series().arg_true())
        for index in self._markers:
            column = part.cells.to_series(index)
            names = [heading[index] for heading in self._layout.headings[:1]]
            distinct = column if len(column) < 500 else column.unique()
            if len(distinct) >= 500:
                is_special = distinct.str.strip_chars().str.contains(f"(?:{words.SUMMARY})|{words.COMMENT}")
                distinct = distinct.filter(is_special | distinct.is_in(names))
            texts = set(distinct.to_list()) - {None}
            if found := [text for text in texts if text in names or matches(words.COMMENT, text[:9])]:
                rows.update(column.is_in(found).arg_true())
            if found := [text for text in texts if matches(words.SUMMARY, text.strip())]:
                summaries |= {row: column[row].strip() for row in column.is_in(found).arg_true()}
        return sorted(rows), summaries

    def _judge(self, row: Row, line: int, is_trailing: bool) -> str | None:
        """Why a row is left out, if it is."""
        layout = self._layout
        row += [""] * (layout.columns[-1] + 1 - len(row))
        cells = [row[index] for index in layout.columns]
        if is_rule(row):
            return "rule"
        if any(cells == [heading[index] for index in layout.columns] for heading in layout.headings):
            self._end = None
            self._is_closed = False
            self._recent = [line - 1, line]
            return "header"
        if is_comment(row) or (0 in layout.numeric and matches(r"^(?:#\d|[%!;])", row[0])):
            self._recent = [one + 1 for one in self._recent]
            return "note"
        if not layout.numeric:
            return None
        lead = next((index for index in layout.columns if row[index]), layout.numeric[0])
        if not self._end and matches(words.SUMMARY, row[layout.numeric[0]]):
            return "summary"
        filled = sum(map(bool, cells))
        values = sum(is_value(row[index]) for index in layout.numeric)
        is_words = is_word(row[lead]) and not any(matches(words.NO_RESULT, cell) for cell in cells)
        is_misplaced = is_word(row[layout.numeric[0]])  # words where the numbers start
        is_apart = line - self._recent[1] > self._recent[1] - self._recent[0]  # double spacing sets nothing apart
        is_heading = filled == 1 and matches(words.RESULTS, row[lead])
        if self._end or is_heading or (is_words and is_apart and (is_misplaced or filled == 1)):
            self._end = self._end or (line, ", ".join(filter(None, cells)))
            if is_heading or (filled > 1 and is_header(row, layout.numeric)):
                self._is_closed = not any(are_alike(header, row, layout.numeric) for header in layout.headings[:1])
            return "below"
        self._recent = [self._recent[1], line]
        is_alone = filled == 1 < len(cells) and is_misplaced
        is_footnote = is_trailing and values < 2 and (is_misplaced or filled == 1) and re.search(words.PROSE, row[lead])
        return "note" if is_words and (is_alone or is_footnote) else None

    def _pass_below(self, part: Part, rows: range, end: int, text: str) -> None:
        """Rows like the table's own, with nothing but a remark to set them off, may be neither fitted nor dropped."""
        self.skipped.setdefault("below", []).extend(map(int, part.lines[rows.start : rows.stop]))
        for index in () if self._is_closed else rows:
            row = part.row(index)
            if is_data(row, self._layout.numeric) and not any(row[self._layout.width :]):
                raise DataError(
                    "The table is broken off in line {line} by '{text}', and rows like its own follow. If they belong "
                    "to it, give them the same header, or start that line with #. If not, give {how}.",
                    line=end,
                    text=text,
                    how=reading("range", f"1:{end - 1}"),
                )

    def _refuse_slipped_rows(self, part: Part) -> None:
        """A remark beside a row is harmless, but a cell of the wrong kind shows that the cells have slipped."""
        layout = self._layout
        columns = part.cells.get_columns()
        last = columns[layout.columns[-1]]
        endings = [cell for row in layout.rows for cell in row[layout.columns[-1] :][:1]]
        ends_in_label = bool(layout.numeric) and 2 * sum(map(is_value, endings)) < len(layout.rows)
        for position, extra in enumerate((one.cast(pl.String) for one in columns[layout.width :]), layout.width):
            is_usual = any(len(row) > position for row in layout.rows[:2])  # as when a separator ends each row
            for index in (extra != "" if is_usual else extra.is_not_null()).arg_true():
                cells = [*extra[index].split("\n"), str(last[index]) if ends_in_label else ""]
                if any(is_value(cell.strip()) for cell in cells):
                    raise DataError(
                        "Line {line} has more cells than the header. Put quotes around a cell that holds the "
                        "separator, or choose the columns with {how}.",
                        line=int(part.lines[index]),
                        how=reading("range", "A:B"),
                    )
        if ends_in_label and last.dtype == columns[layout.numeric[-1]].dtype == pl.String and last.has_nulls():
            labels = [text for text in last.drop_nulls().unique().head(1000) if is_word(text)]
            for index in (last.is_null() & columns[layout.numeric[-1]].is_in(labels)).arg_true():
                raise DataError("Line {line} lacks a cell, so the others have slipped.", line=int(part.lines[index]))


def marker_columns(layout: Layout) -> list[int]:
    """The columns that show whether a row is data: the first numeric one, and the first labels."""
    labels = sorted(set(layout.columns) - set(layout.numeric))
    return [*layout.numeric[:1], *labels[:2]]
