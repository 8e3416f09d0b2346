"""A text file as a sheet. A large one is read in blocks, by polars where its cells are plain."""

import io
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np
import polars as pl

from leastwise.base.advice import reading
from leastwise.base.errors import DataError
from leastwise.base.records import note
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part, Sheet
from leastwise.tables.files.separators import Aligned, delimited, find_separator
from leastwise.tables.vocabulary import MISSING_MARKS

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
MOST_LINE_BYTES = 1 << 24
HEAD_BYTES = 1 << 17
BLOCK_BYTES = 1 << 24
_TAIL_BYTES = 1 << 13  # where totals and notes stand
_GROUPED_BY_POINT = re.compile(rb"\.\d{3}(?!\d)")


def open_text(stream: IO[bytes], options: ReadOptions) -> Sheet:
    import chardet

    encoding = (
        options.encoding
        or chardet.detect(stream.read(1 << 20), max_bytes=1 << 20, include_encodings=ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise DataError("It is not a table, or its encoding must be given with {how}.", how=reading("encoding", "NAME"))
    text = _Text(stream, encoding, options)
    findings = [] if re.match("(?i)utf-?8|ascii", encoding) else [note("read_encoding", encoding=encoding)]
    return Sheet(text.head, findings, text.rest if text.start < text.size else None, text.separator)


class _Text:
    def __init__(self, stream: IO[bytes], encoding: str, options: ReadOptions) -> None:
        stream.seek(0)
        opening = stream.read(HEAD_BYTES)
        stream.seek(0)
        if "\n".encode(encoding)[-2:] not in (b"\n", b"\xbf\n") or (b"\r" in opening and b"\n" not in opening):
            stream, encoding = _in_utf8(stream, encoding), "utf-8"  # so that blocks can be cut at a byte
        self._stream, self._encoding, self._missing = stream, encoding, [*MISSING_MARKS, "-", *options.missing]
        self.size = stream.seek(0, io.SEEK_END)
        self.start = self.size if self.size <= 8 * HEAD_BYTES or options.range else self._end_of_row(0, HEAD_BYTES)
        lines = self._lines(self._read(0, self.start).removeprefix(b"\xef\xbb\xbf"))
        if max(map(len, lines), default=0) > MOST_LINE_BYTES:
            raise _too_long()
        self.separator = options.separator or find_separator(lines)
        self._aligned = Aligned([line[:100_000] for line in lines[:400]]) if self.separator == " " else None
        self.head, self._next_line = self._by_python(lines, 1), len(lines) + 1

    def _read(self, start: int, stop: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(stop - start)

    def _lines(self, block: bytes) -> list[str]:
        """A byte that makes no sense matters only if it is in a column that is used."""
        text = block.decode(self._encoding, "replace").lstrip("\ufeff").rstrip("\x1a\0")
        return re.split(r"\r*\n|\r", text.removesuffix("\n").rstrip("\r")) if text else []

    def _end_of_row(self, start: int, least: int) -> int:
        """The first end of a line after so many bytes at which, to judge by the lines before it, no quote is open."""
        self._stream.seek(start + least)
        for _ in range(50):
            line = self._stream.readline(MOST_LINE_BYTES)
            if len(line) == MOST_LINE_BYTES:
                raise _too_long()
            end = self._stream.tell()
            following = self._stream.readline(MOST_LINE_BYTES)
            if following.count(b'"') % 2 == 0 == line.count(b'"') % 2:
                break
            self._stream.seek(end)
        return min(end, self.size)

    def _by_python(self, lines: list[str], first: int) -> Part:
        if self._aligned:
            return Part.of_rows([*map(self._aligned, lines)], range(first, first + len(lines)))
        return Part.of_rows(*delimited(lines, self.separator, first))

    def rest(self, width: int, types: Mapping[int, Any], decimal: str) -> Iterator[Part]:
        start, line = self.start, self._next_line
        while start < self.size:
            left = self.size - start
            stop = (
                self.size if left < 2 * _TAIL_BYTES else self._end_of_row(start, min(BLOCK_BYTES, left - _TAIL_BYTES))
            )
            block = self._read(start, stop)
            cells = None if stop == self.size else self._by_polars(block, width, types, decimal)
            if cells is None:
                lines = self._lines(block)
                yield self._by_python(lines, line)
            else:
                yield Part(cells, range(line, line + cells.height))
            start, line = stop, line + (len(lines) if cells is None else cells.height)

    def _by_polars(self, block: bytes, width: int, types: Mapping[int, Any], decimal: str) -> pl.DataFrame | None:
        """None unless each line is one row."""
        separator = self.separator
        if not re.match("(?i)utf-?8", self._encoding) and not block.isascii():
            block = block.decode(self._encoding, "replace").encode()
        if self._aligned:
            return _split_at_spaces(block, self._aligned)
        if len(separator.encode()) > 1:
            block, separator = (
                block.replace(separator.encode(), plain := b",;"[separator == "；" :][:1]),
                plain.decode(),
            )
        # With a decimal comma polars would take a point for one too, where it may stand for thousands.
        attempts = [{}] if decimal == "," and _GROUPED_BY_POINT.search(block) else [types, {}]
        for wanted in attempts:
            with suppress(pl.exceptions.PolarsError):
                cells = pl.read_csv(
                    block,
                    has_header=False,
                    separator=separator,
                    schema={str(index): wanted.get(index, pl.String) for index in range(width)},
                    null_values=[mark for mark in self._missing if wanted and (mark != "-" or len(wanted) == width)]
                    or None,
                    decimal_comma=decimal == "," != separator,
                    encoding="utf8-lossy",
                )
                if b'"' not in block or np.count_nonzero(np.frombuffer(block, np.uint8) == 10) == cells.height:
                    return cells
        return None


def _split_at_spaces(block: bytes, aligned: Aligned) -> pl.DataFrame:
    lines = pl.Series([block.decode("utf-8", "replace").removesuffix("\n")]).str.split("\n").explode()
    words = lines.str.extract_all(r"\S+")
    odd = ((words.list.len() != aligned.width) | lines.str.contains(r'["#(\[:]')).arg_true()
    rows = [aligned(line.rstrip("\r")) for line in lines.gather(odd)]
    columns = {}
    for index in range(max(aligned.width, *map(len, rows), 0)):
        column = words.list.get(index, null_on_oob=True)
        columns[str(index)] = column.scatter(
            odd, pl.Series([row[index] if index < len(row) else None for row in rows], dtype=pl.String)
        )
    return pl.DataFrame(columns)


def spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(1 << 25)


def _in_utf8(stream: IO[bytes], encoding: str) -> IO[bytes]:
    copy = spool()
    with io.TextIOWrapper(stream, encoding, "replace") as text:
        while chunk := text.read(1 << 22):
            copy.write(chunk.encode())
    return copy


def _too_long() -> DataError:
    return DataError("A line is longer than the limit of {most} MB.", most=MOST_LINE_BYTES >> 20)
