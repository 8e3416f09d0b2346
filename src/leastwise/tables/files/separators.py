"""Cutting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from leastwise.base.errors import DataError
from leastwise.base.text import width
from leastwise.tables.vocabulary import SUMMARY, is_text, is_value, matches

WIDE_COMMA = "，"  # stands for both kinds of comma, which people mix when they type
_WORDS = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_PHRASES = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+(?:[ \xa0]\S+)*')
_BRACKETED = re.compile(r"[(\[（].*[)\]）]|[AP]M")


def delimited(lines: Sequence[str], separator: str, first: int = 1) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of the line that each starts on."""
    if separator in "，；":
        plain = ",;"[separator == "；"]
        lines, separator = [line.replace(separator, plain) for line in lines], plain
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=separator != "\t")
    rows, numbers, done = [], [], 0
    try:
        for row in reader:
            if reader.line_num > done + 1 and _has_swallowed(lines[done + 1 : reader.line_num], separator):
                raise csv.Error
            rows.append(row)
            numbers.append(first + done)
            done = reader.line_num
    except csv.Error:
        raise DataError(
            "In line {line}, a quotation mark is not closed, or a cell is longer than the limit of {most:,} "
            "characters.",
            line=first + done,
            most=csv.field_size_limit(),
        ) from None
    return rows, numbers


def _has_swallowed(lines: Sequence[str], separator: str) -> bool:
    """Whether the further lines of a quoted cell are really rows."""
    return '"' not in lines[-1] or any(
        separator in line and '"' not in line and any(map(is_value, line.split(separator))) for line in lines
    )


class Aligned:
    """Columns set apart by spaces. A cell may hold single spaces if two or more stand between the columns."""

    def __init__(self, lines: Sequence[str]) -> None:
        rows = [spans for spans in map(self._spans, lines) if any(is_value(text) for _, _, text in spans)]
        self.width = max(Counter(map(len, rows)).items(), key=lambda item: item[0] * item[1], default=(1, 0))[0]
        full = [row for row in rows if len(row) == self.width]
        extents = [
            (min(span[0] for span in column), max(span[1] for span in column)) for column in zip(*full, strict=True)
        ]
        is_aligned = all(left[1] < right[0] for left, right in pairwise(extents))
        self._extents = extents if is_aligned else []

    @staticmethod
    def _cut(line: str, pattern: re.Pattern[str]) -> list[tuple[int, int, str]]:
        line = line.expandtabs()
        places = range(len(line) + 1) if line.isascii() else [0, *accumulate(map(width, line))]
        return [(places[found.start()], places[found.end()], found[0]) for found in pattern.finditer(line)]

    def _words(self, line: str) -> list[tuple[int, int, str]]:
        """A unit in brackets stays with its name, and a time with its date."""
        spans: list[tuple[int, int, str]] = []
        for start, stop, text in self._cut(line, _WORDS):
            is_next = bool(spans) and start == spans[-1][1] + 1
            if is_next and (
                (_BRACKETED.fullmatch(text) and not _BRACKETED.fullmatch(spans[-1][2]))
                or (":" in text and is_value(f"{spans[-1][2]} {text}"))
            ):
                start, _, before = spans.pop()
                text = f"{before} {text}"
            spans.append((start, stop, text))
        return spans

    def _spans(self, line: str) -> list[tuple[int, int, str]]:
        words, phrases = self._words(line), self._cut(line.replace("\t", "  "), _PHRASES)
        if len(phrases) in (1, len(words)):
            return words
        spans = []
        for start, stop, text in phrases:
            inside = [word for word in words if start <= word[0] < stop]
            spans += inside if inside and not any(is_text(word[2]) for word in inside) else [(start, stop, text)]
        return spans

    def __call__(self, line: str) -> list[str]:
        if line.lstrip().startswith("#"):
            words = self._words(line.replace("#", " ", 1))
            return (
                [text for _, _, text in words]
                if len(words) == self.width and all(is_text(w[2]) for w in words)
                else [line]
            )
        spans = next((s for s in (self._spans(line), self._words(line)) if len(s) == self.width), None)
        if spans is not None:
            return [text[1:-1].replace('""', '"') if text[0] == '"' == text[-1] else text for _, _, text in spans]
        spans, cells = self._spans(line), [""] * self.width
        if len(spans) > self.width and is_text(spans[0][2]) and is_text(spans[-1][2]):
            return [line]  # a sentence
        for start, stop, text in spans if self._extents and len(spans) < self.width else ():
            place = max(
                range(self.width), key=lambda i: min(stop, self._extents[i][1]) - max(start, self._extents[i][0])
            )
            cells[place] = f"{cells[place]} {text}".strip()
        if any(cells) or len(spans) > self.width:
            return [cell.strip('"') for cell in (cells if any(cells) else [text for _, _, text in spans])]
        if all(is_text(span[2]) for span in spans) or matches(SUMMARY, spans[0][2]):
            return [text.strip('"') for _, _, text in spans]
        return ["NA"] * self.width  # nothing shows which cell is empty, so none can be used


def _merit(rows: Sequence[Sequence[str]]) -> float:
    """The share of the rows' digits that end up in well-formed values, with credit for a header of the same width."""
    rows = [[cell.strip() for cell in row] for row in rows]
    data = [row for row in rows if any(map(is_value, row))]
    if not data:
        return 0.0
    common, count = Counter(map(len, data)).most_common(1)[0]
    digits = [(sum(map(str.isdigit, cell)), is_value(cell)) for row in rows for cell in row]
    share = sum(number for number, is_good in digits if is_good) / sum(number for number, _ in digits)
    has_header = any(
        len(row) == common and row[-1:] and is_text(row[-1]) and not is_value(row[0])
        for row in rows[: rows.index(data[0]) + 1] or rows
    )
    if common == 1:
        has_header = has_header and not any(
            re.search(r"[,;\t，]|\s\s", row[0]) for row in rows if row and is_text(row[0])
        )
    return share + 0.3 * count / len(data) + 0.25 * has_header + 0.1 * (common > 1)


def _is_tabbed(lines: Sequence[str]) -> bool:
    """Whether most lines have the same number of tabs, with never two values between them."""
    tabs, count = Counter(line.count("\t") for line in lines).most_common(1)[0]
    rows = [line.split("\t") for line in lines if line.count("\t") == tabs]
    cells = (cell.strip() for row in rows for cell in row)
    is_crowded = any(sum(map(is_value, cell.split())) > 1 and not is_value(cell) for cell in cells)
    return tabs > 0 and 2 * count > len(lines) and all(rows[0][1:]) and not is_crowded


def find_separator(lines: Sequence[str]) -> str:
    """A space stands for columns set apart by spaces."""
    lines = [line[:2000] for line in (*lines[:60], *lines[60:400:17]) if line.strip()]
    merits = {}
    for separator in "\t;；|," + WIDE_COMMA:
        if any(separator in line for line in lines):
            try:
                rows = delimited(lines, separator)[0]
            except DataError:  # that is reported later, if this is the separator
                rows = [line.split(separator) for line in lines]
            merits[separator] = _merit(rows) or 1e-6 * sum(separator in line for line in lines)
    if max(merits.values(), default=0.0) < 1.6 and not ("\t" in merits and _is_tabbed(lines)):
        merits[" "] = _merit([*map(Aligned(lines), lines)]) * any(len(line.split()) > 1 for line in lines)
        merits["\x1f"] = _merit([[line.strip().strip('"')] for line in lines]) + 1e-7  # one column
    return max(merits, key=merits.__getitem__)
