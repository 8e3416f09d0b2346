"""Taking out the rows of a table that are not data: blank rows, repeated headers, totals, and notes."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import polars as pl

from leastwise.base.advice import reading
from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.base.errors import DataError
from leastwise.tables.cells import Style, without_marks
from leastwise.tables.files.layout import Layout, Row, is_comment, is_rule
from leastwise.tables.files.parts import Part
from leastwise.tables.numerals import Ambiguous, read_numerals
from leastwise.tables.vocabulary import ISO_TIME, SUMMARY, TOTAL, VALUE, is_text, is_value, matches

_LAST_ROWS = 40
_PLAIN = r"^(?:-?[0-9]*[.,]?[0-9]+|[0-9]{4}-[0-9]{2}-[0-9]{2}[ T0-9:.Z]*)$"


class Tidier:
    """Takes the parts in order. `skipped` has the lines that were left out, by the reason."""

    def __init__(self, layout: Layout, style: Style) -> None:
        self._layout, self._style = layout, style
        self._labels = [index for index in layout.columns if index not in layout.numeric]
        self._is_whole = True  # whether a part is the whole table
        self.skipped: dict[str, list[int]] = {}

    def __call__(self, part: Part, is_last: bool) -> Part:
        needed = [str(index) for index in range(max(self._layout.columns) + 1)]
        if lacking := needed[part.cells.width :]:
            part = part._replace(cells=part.cells.with_columns(pl.lit(None, pl.String).alias(name) for name in lacking))
        cells, keep = part.cells, ~self._blank(part.cells)
        reasons = {
            index: reason for index in self._suspects(cells, keep) if (reason := self._judge(_row(cells, index)))
        }
        if is_last:
            self._judge_ending(cells, keep, reasons)
        keep[list(reasons)] = False
        self._judge_totals(cells, keep, reasons, is_last)
        for index, reason in sorted(reasons.items()):
            keep[index] = False
            if reason != "rule":
                self.skipped.setdefault(reason, []).append(int(part.lines[index]))
        part, self._is_whole = part.only(keep), False
        self._refuse_long_rows(part)
        return Part(pl.DataFrame([*map(part.cells.to_series, self._layout.columns)]), part.lines)

    def _blank(self, cells: pl.DataFrame) -> Mask:
        columns = [cells.to_series(index) for index in self._layout.columns]
        if any(column.dtype != pl.String and not column.has_nulls() for column in columns):
            return np.zeros(cells.height, bool)
        empty = [
            column.is_null() if column.dtype != pl.String else column.fill_null("").str.strip_chars() == ""
            for column in columns
        ]
        return pl.DataFrame(empty).select(pl.all_horizontal(pl.all())).to_series().to_numpy(writable=True)

    def _suspects(self, cells: pl.DataFrame, keep: Mask) -> list[int]:
        """Rows with text where a number belongs, or with no number at all."""
        columns = [cells.to_series(index) for index in self._layout.numeric]
        if all(column.dtype != pl.String for column in columns) and not all(column.has_nulls() for column in columns):
            return []
        odd, lacking = np.zeros(cells.height, bool), np.full(cells.height, bool(columns))
        for column in columns:
            if column.dtype == pl.String:
                is_odd = ~column.str.contains(_PLAIN).fill_null(False)
                if is_odd.any():
                    if is_odd.sum() > 50:  # a few are quicker to judge one by one than the pattern is to compile
                        is_odd &= ~column.str.strip_chars().str.contains(VALUE).fill_null(False)
                    odd |= (is_odd & without_marks(column).is_not_null()).to_numpy()
                lacking &= is_odd.to_numpy()
            else:
                lacking &= column.has_nulls() and column.is_null().to_numpy()
        return np.flatnonzero((odd | lacking) & keep).tolist()

    def _judge(self, row: Row) -> str | None:
        layout = self._layout
        if is_rule(row):
            return "rule"
        if layout.header and all(row[i] == layout.header[i] for i in layout.numeric):
            return "header"
        if any(matches(SUMMARY, row[i]) for i in layout.numeric[:1]):
            return "summary"
        return "note" if is_comment(row) and not all(is_value(row[i]) for i in layout.numeric) else None

    def _judge_ending(self, cells: pl.DataFrame, keep: Mask, reasons: dict[int, str]) -> None:
        """Going up from the end, for as long as the rows are not data."""
        numeric, start = self._layout.numeric, max(0, cells.height - _LAST_ROWS)
        ending = [index for index in range(start, cells.height) if keep[index]]

        def is_mostly_numbers(row: Row) -> bool:
            return 2 * sum(is_value(row[i]) for i in numeric) > len(numeric)

        def is_data(row: Row) -> bool:
            return is_mostly_numbers(row) and not any(is_text(row[i]) for i in numeric)

        last = next(
            (i for i in reversed(ending) if is_data(row := _row(cells, i)) and not self._summary_label(row)), None
        )
        if last is None or not numeric:
            return
        for index in (index for index in ending if index > last and index not in reasons):
            row, is_apart = _row(cells, index), not keep[last:index].all() or any(last < i < index for i in reasons)
            filled, texts = [cell for cell in row if cell], [cell for cell in row if is_text(cell)]
            is_prose = any(re.search(r"\S\s+\S+\s+\S|[:：=]|^\*|[\u4e00-\u9fff]{5}", cell) for cell in texts[:1])
            in_number = bool(texts) and any(row[i] == texts[0] == filled[0] for i in numeric)
            if self._summary_label(row):
                continue
            if (
                (texts and not is_data(row) and is_apart)
                or (is_prose and not is_mostly_numbers(row))
                or (in_number and len(filled) == 1 < len(numeric))
            ):
                reasons[index] = "note"

    def _summary_label(self, row: Row) -> str | None:
        return next((row[i] for i in self._labels if matches(SUMMARY, row[i])), None)

    def _judge_totals(self, cells: pl.DataFrame, keep: Mask, reasons: dict[int, str], is_last: bool) -> None:
        """A category may well be called "max" or "total", so a label counts only at the end, or if the sums
        bear it out.
        """
        labelled = np.zeros(cells.height, bool)
        for index in self._labels:
            column = cells.to_series(index)
            distinct = column if len(column) < 500 else column.unique().cast(pl.String)
            if len(distinct) < 500:  # too few to repay compiling the pattern
                found = [text for text in set(distinct.to_list()) if text and matches(SUMMARY, text.strip())]
            else:
                found = distinct.filter(distinct.str.strip_chars().str.contains(SUMMARY)).unique().to_list()
            labelled |= bool(found) and column.is_in(found).fill_null(False).to_numpy()
        places, data = (
            np.flatnonzero(labelled & keep),
            np.flatnonzero(keep & ~labelled) if is_last or labelled.any() else None,
        )
        if data is None or not len(data) or not self._layout.numeric:
            return
        values = _Values(cells, self._layout.numeric, self._style, keep)
        names = [str(self._summary_label(_row(cells, int(index)))).casefold() for index in places[:5000]]
        is_closing = is_last and any(
            index > data[-1] and matches(TOTAL, name) for index, name in zip(places, names, strict=False)
        )
        previous = -1
        for index, name in zip(places.tolist(), names, strict=False):
            since, above = data[(previous < data) & (data < index)], data[data < index]
            is_borne_out = matches(TOTAL, name) and (
                values.summarised(index, since, 2) or values.summarised(index, above, 2)
            )
            is_alone = (
                index > data[-1]
                and is_last
                and names.count(name) == 1
                and (is_closing or not keep[data[-1] : index].all())
            )
            if is_borne_out or is_alone or (reasons.get(index - 1) == "summary" and not matches(TOTAL, name)):
                reasons[index], previous = "summary", index
        if is_last and self._is_whole:
            self._judge_unlabelled(cells, values, data, keep, reasons)

    def _judge_unlabelled(
        self, cells: pl.DataFrame, values: _Values, data: Ints, keep: Mask, reasons: dict[int, str]
    ) -> None:
        for count in (2, 1):
            last, above = data[-count:].tolist(), data[:-count]
            if len(above) >= 3:
                is_marked = not keep[above[-1] : last[0]].all() or any(
                    not _row(cells, last[0])[i] for i in self._layout.columns
                )
                if all(
                    values.summarised(index, above, 1 if is_marked else len(self._layout.numeric), is_marked)
                    for index in last
                ):
                    reasons |= dict.fromkeys(last, "summary")
                    return

    def _refuse_long_rows(self, part: Part) -> None:
        """A remark beside a row is harmless, but a further number shows that the cells have slipped."""
        for column in part.cells.get_columns()[self._layout.width or part.cells.width :]:
            if (is_filled := column.fill_null("") != "").any() and (
                slipped := is_filled & column.str.contains(VALUE)
            ).any():
                raise DataError(
                    "Line {line} has more cells than the header. Put quotes around a cell that holds the separator, or "
                    "choose the columns with {how}.",
                    line=int(part.lines[int(slipped.arg_true()[0])]),
                    how=reading("range", "A:B"),
                )


class _Values:
    """The numeric columns, read roughly."""

    def __init__(self, cells: pl.DataFrame, numeric: list[int], style: Style, keep: Mask) -> None:
        self._columns, self._style, self._keep = [cells.to_series(index) for index in numeric], style, keep
        self._read: dict[int, Floats] = {}

    def _numbers(self, index: int) -> Floats:
        if index not in self._read:
            self._read[index] = self._typed(self._columns[index]).cast(pl.Float64).to_numpy()
        return self._read[index]

    def _typed(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column
        if not re.fullmatch(ISO_TIME, column[int(self._keep.argmax())] or ""):
            with suppress(Ambiguous):
                texts = without_marks(column).set(pl.Series(~self._keep), None)
                return read_numerals(texts, self._style.decimal, self._style.elsewhere, False).values
        return pl.repeat(None, len(column), eager=True)

    def summarised(self, row: int, rows: Ints, least: int, or_mean: bool = True) -> bool:
        """Whether a row's numbers are the sums, or the means, of other rows, to the digits that it shows."""
        if len(rows) < 2:
            return False

        def agrees(value: float, others: Floats, summary: Callable[[Floats], float]) -> bool | None:
            """None for a column that cannot tell."""
            if not len(others := others[np.isfinite(others)]) or others.min() == others.max():
                return None
            decimals = len(np.format_float_positional(value).partition(".")[2])
            slack = min(0.51 * 10.0**-decimals, 0.05 * others.std()) if or_mean else 0.0
            return bool(abs(summary(others) - value) <= slack + 1e-9 * abs(value))

        for summary in (np.sum, np.mean)[: 1 + or_mean]:
            verdicts = []
            for values in (one for one in map(self._numbers, range(len(self._columns))) if np.isfinite(one[row])):
                verdicts.append(agrees(values[row], values[rows], summary))
                if verdicts[-1] is False:
                    break
            else:
                if verdicts.count(True) + or_mean > 1 and (or_mean or len(verdicts) >= least):
                    return True
        return False


def _row(cells: pl.DataFrame, index: int) -> Row:
    return ["" if cell is None else str(cell).strip() for cell in cells.row(index)]
