"""Cutting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from leastwise.base.errors import DataError
from leastwise.tables.files.aligned import Aligned
from leastwise.tables.files.parts import Row
from leastwise.tables.vocabulary import COMMENT, is_text, is_value

_SEPARATORS = "\t;；|,，"  # a full-width sign stands for the plain one too, since people mix them when they type
_ONE_COLUMN = "\x1f"


class Cutter:
    """The separator is judged by the lines of the table itself: the longest, or with `is_headed` the first."""

    def __init__(self, lines: Sequence[str], separator: str | None, is_headed: bool = False) -> None:
        self.separator = separator or _even_separator(lines) or _best_separator(_table_lines(lines, is_headed))
        self.aligned = Aligned(_table_lines(lines, is_headed)) if self.separator == " " else None

    def rows(self, lines: Sequence[str], first: int, is_cut_off: bool = False) -> Iterator[tuple[int, Row]]:
        """Each with the number of the line that it starts on. If the lines are cut off, so may the last row be."""
        if self.aligned:
            yield from enumerate(map(self.aligned, lines), first)
            return
        plain = {"，": ",", "；": ";"}.get(self.separator, self.separator)
        # A comment is free text, in which a quotation mark opens nothing.
        texts = (line.replace('"', "") if line.count('"') % 2 and re.match(COMMENT, line) else line for line in lines)
        ended = (text.replace(self.separator, plain) + "\n" for text in texts)
        reader = csv.reader(ended, delimiter=plain, skipinitialspace=plain != "\t")
        done = 0
        try:
            for row in reader:
                is_open = bool(row) and row[-1].endswith("\n") and reader.line_num == len(lines)
                if is_open and is_cut_off:
                    return
                if reader.line_num > done + 1 and _has_swallowed(lines[done + 1 : reader.line_num], plain):
                    raise csv.Error
                yield first + done, [cell.strip() for cell in row]
                done = reader.line_num
        except csv.Error:
            raise DataError(
                "In line {line}, a quotation mark is not closed, or a cell is longer than the limit of {most:,} "
                "characters.",
                line=first + done,
                most=csv.field_size_limit(),
            ) from None


def _has_swallowed(lines: Sequence[str], separator: str) -> bool:
    """Whether the further lines of a quoted cell are really rows."""
    return '"' not in lines[-1] or any(
        separator in line and '"' not in line and any(map(is_value, line.split(separator))) for line in lines
    )


def _even_separator(lines: Sequence[str]) -> str | None:
    """The only one that the header and each of the first rows have equally often, as when a program wrote them."""
    top = lines[:12]
    if len(top) < 3 or not any(map(str.isalpha, top[0])) or any("\t\t" in line or "，" in line for line in top):
        return None
    even = [sign for sign in "\t;|," if sign in top[0] and len({line.count(sign) for line in top}) == 1]
    return even[0] if len(even) == 1 and not re.match(COMMENT, top[0]) else None


def _table_lines(lines: Sequence[str], is_headed: bool) -> list[str]:
    """A run of lines with digits, under the line that may be its header. Comments and blank lines are passed over."""
    runs: list[list[str]] = [[]]
    for line in (line[:2000] for line in lines if line.strip() and not re.match(COMMENT, line)):
        if re.search(r"\d", line):
            runs[-1].append(line)
        else:
            runs.append([line])
    if is_headed and (first := next((run for run in runs if len(run) > 2), None)):
        return first
    longest = max(runs, key=lambda run: max(Counter(len(line.split()) for line in run).values(), default=0))
    return longest if len(longest) > 1 else [line for run in runs for line in run] or list(lines)


def _best_separator(lines: Sequence[str]) -> str:
    """A space stands for columns set apart by spaces."""
    lines = [*lines[:30], *lines[30::9]]
    merits = {}
    for separator in (sign for sign in _SEPARATORS if any(sign in line for line in lines)):
        try:
            rows = [row for _, row in Cutter(lines, separator).rows(lines, 1)]
        except DataError:  # that is reported later, if this is the separator
            rows = [line.split(separator) for line in lines]
        merits[separator] = _merit(rows) or 1e-6 * sum(separator in line for line in lines)
    if "\t" in merits and _are_tabs_padding(lines):
        del merits["\t"]
    spaced = [line.rstrip() for line in lines if len(line.split()) > 1]
    is_tabbed = "\t" in merits and 2 * sum("\t" in line for line in spaced) > len(spaced)  # which beats spaces
    if max(merits.values(), default=0.0) < 1.6 and not is_tabbed:
        if spaced:
            merits[" "] = _merit([*map(Aligned(lines), lines)])
        merits[_ONE_COLUMN] = _merit([[line.strip().strip('"')] for line in lines]) + 1e-7
    return max(merits, key=merits.__getitem__)


def _merit(rows: Sequence[Row]) -> float:
    """The share of the rows' digits that end up in well-formed values, with credit for a header of the same width."""
    data = [row for row in rows if any(map(is_value, row))]
    if not data:
        return 0.0
    common, count = Counter(map(len, data)).most_common(1)[0]
    digits = [(sum(map(str.isdigit, cell)), is_value(cell)) for row in rows for cell in row]
    share = sum(number for number, is_good in digits if is_good) / sum(number for number, _ in digits)
    above = [row for row in rows[: rows.index(data[0]) + 1] if row]
    has_header = any(len(row) == common and is_text(row[-1]) and not is_value(row[0]) for row in above)
    if common == 1 and any(re.search(r"[,;\t，]|\s\s", row[0]) for row in rows if row and is_text(row[0])):
        has_header = False
    return share + 0.3 * count / len(data) + (0.25 if has_header else 0) + (0.1 if common > 1 else 0)


def _are_tabs_padding(lines: Sequence[str]) -> bool:
    """Whether spaces stand between values too, or the fullest rows have their cells after different numbers of tabs."""
    rows = [[cell.strip() for cell in line.split("\t")] for line in lines]
    spaced = (cell for row in rows for cell in row if " " in cell and not is_value(cell))
    patterns = [tuple(index for index, cell in enumerate(row) if cell) for row in rows]
    fullest = [pattern for pattern in patterns if len(pattern) == max(map(len, patterns))]
    is_shifted = 2 * len(fullest) > len(rows) and len(set(fullest)) > 1
    return is_shifted or any(all(map(is_value, cell.split())) for cell in spaced)
