"""Columns set apart by spaces. A cell may hold single spaces if two or more stand between the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import polars as pl

from leastwise.base.text import width
from leastwise.tables.files.parts import Part, Row
from leastwise.tables.vocabulary import COMMENT, SUMMARY, is_text, is_value, matches

_WORDS = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_PHRASES = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+(?:[ \xa0]\S+)*')
_BRACKETED = re.compile(r"[(\[（].*[)\]）]|[AP]M")


class Span(NamedTuple):
    start: int
    stop: int
    text: str


class Aligned:
    def __init__(self, lines: Sequence[str]) -> None:
        rows = [spans for spans in map(_spans, lines) if any(is_value(span.text) for span in spans)]
        self.width = max(Counter(map(len, rows)).items(), key=lambda item: item[0] * item[1], default=(1, 0))[0]
        columns = zip(*(row for row in rows if len(row) == self.width), strict=True)
        extents = [(min(span.start for span in own), max(span.stop for span in own)) for own in columns]
        self._extents = extents if all(left[1] < right[0] for left, right in pairwise(extents)) else []

    def __call__(self, line: str) -> Row:
        if re.match(COMMENT, line):
            return [line.strip()]
        spans = _spans(line)
        if whole := next((own for own in (spans, _words(line)) if len(own) == self.width), None):
            return [text[1:-1].replace('""', '"') if text[0] == '"' == text[-1] else text for _, _, text in whole]
        texts = [span.text.strip('"') for span in spans]
        if len(spans) > self.width:
            return [line.strip()] if is_text(texts[0]) and is_text(texts[-1]) else texts
        if "  " not in line.strip() and all(map(is_text, texts)) and '"' not in line:
            return [line.strip()]  # a remark
        if not self._extents:  # nothing shows which cell is empty, so none can be used
            return texts if all(map(is_text, texts)) or matches(SUMMARY, texts[0]) else ["NA"] * self.width
        cells = [""] * self.width
        for (start, stop, _), text in zip(spans, texts, strict=True):
            overlaps = [min(stop, right) - max(start, left) for left, right in self._extents]
            place = overlaps.index(max(overlaps))
            cells[place] = f"{cells[place]} {text}".strip()
        return cells

    def frame(self, lines: Sequence[str], count: int) -> pl.DataFrame:
        """`count` columns and one for any further cells. Lines with a word for each column are cut all at once."""
        texts = pl.Series(lines, dtype=pl.String)
        words = texts.str.extract_all(r"\S+")
        odd = ((words.list.len() != self.width) | texts.str.contains(r'["#(\[:]|//') | (self.width > count)).arg_true()
        cut = Part.of_rows([(0, self(line)) for line in texts.gather(odd)], count).cells
        columns = [
            words.list.get(index, null_on_oob=True).scatter(odd, own).alias(own.name) for index, own in enumerate(cut)
        ]
        return pl.DataFrame(columns)


def _cut(line: str, pattern: re.Pattern[str]) -> list[Span]:
    line = re.sub(r"\s#\s.*", "", line).expandtabs()  # a comment may follow the cells
    places = range(len(line) + 1) if line.isascii() else [0, *accumulate(map(width, line))]
    return [Span(places[found.start()], places[found.end()], found[0]) for found in pattern.finditer(line)]


def _words(line: str) -> list[Span]:
    """A unit in brackets stays with its name, and a time with its date."""
    spans: list[Span] = []
    for span in _cut(line, _WORDS):
        if spans and span.start == spans[-1].stop + 1:
            joined = Span(spans[-1].start, span.stop, f"{spans[-1].text} {span.text}")
            is_unit = _BRACKETED.fullmatch(span.text) and not _BRACKETED.fullmatch(spans[-1].text)
            if is_unit or (":" in span.text and is_value(joined.text)):
                spans[-1] = joined
                continue
        spans.append(span)
    return spans


def _spans(line: str) -> list[Span]:
    """Phrases, except that values one space apart are cells of their own."""
    words = _words(line)
    phrases = _cut(line.replace("\t", "  "), _PHRASES)
    if len(phrases) in (1, len(words)):
        return words
    spans = []
    for phrase in phrases:
        inside = _words(phrase.text)
        if any(is_text(word.text) for word in inside):
            spans.append(phrase)
        else:
            spans += [Span(phrase.start + start, phrase.start + stop, text) for start, stop, text in inside]
    return spans
