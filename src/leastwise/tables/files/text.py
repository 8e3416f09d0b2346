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
from leastwise.base.records import Finding, note
from leastwise.kernels.threads import mapped_ahead
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part, Sheet, is_text_type
from leastwise.tables.files.separators import Aligned, delimited, find_separator
from leastwise.tables.vocabulary import MISSING_MARKS

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
MOST_LINE_BYTES = 1 << 24
HEAD_BYTES = 1 << 17
BLOCK_BYTES = 1 << 23
LARGE_BYTES = 1 << 27
_TAIL_BYTES = 1 << 13  # where totals and notes stand
_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # as output copied from a terminal has
_GROUPED_BY_POINT = re.compile(rb"\.\d{3}(?!\d)")


def encoding_of(stream: IO[bytes], options: ReadOptions) -> str:
    import chardet

    stream.seek(0)
    encoding = (
        options.encoding
        or chardet.detect(stream.read(1 << 20), max_bytes=1 << 20, include_encodings=ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise DataError("It is not a table, or its encoding must be given with {how}.", how=reading("encoding", "NAME"))
    return "utf-8" if encoding == "ascii" else encoding  # it may be more than that further on


def encoding_notes(encoding: str) -> list[Finding]:
    return [] if re.match("(?i)utf-?8|ascii", encoding) else [note("read_encoding", encoding=encoding)]


def open_text(stream: IO[bytes], encoding: str, options: ReadOptions) -> Sheet:
    text, findings = _Text(stream, encoding, options), encoding_notes(encoding)
    rest = text.rest if text.start < text.size else None
    return Sheet(text.head, findings, rest, text.separator, text.is_large, text.done, text.ends_line)


class _Text:
    def __init__(self, stream: IO[bytes], encoding: str, options: ReadOptions) -> None:
        stream.seek(0)
        opening = stream.read(HEAD_BYTES)
        stream.seek(0)
        if "\n".encode(encoding)[-2:] not in (b"\n", b"\xbf\n") or (b"\r" in opening and b"\n" not in opening):
            stream, encoding = _in_utf8(stream, encoding), "utf-8"  # so that blocks can be cut at a byte
        self._stream, self._encoding, self._missing = stream, encoding, [*MISSING_MARKS, "-", *options.missing]
        self._has_marks = False  # looking for them is slow, so it waits until one has been seen
        self.size = stream.seek(0, io.SEEK_END)
        self.is_large = self.size > LARGE_BYTES and not options.range
        self._is_strict = self.is_large or options.is_part
        self.start = self.size if self.size <= 8 * HEAD_BYTES or options.range else self._end_of_row(0, HEAD_BYTES)
        lines = self._lines(self._read(0, self.start).removeprefix(b"\xef\xbb\xbf"))
        if max(map(len, lines), default=0) > MOST_LINE_BYTES:
            raise _too_long()
        self.separator = options.separator or find_separator(lines)
        self._aligned = Aligned([line[:100_000] for line in lines[:400]]) if self.separator == " " else None
        self.head, self._next_line = self._by_python(lines, 1), len(lines) + 1
        ending = self._read(max(0, self.size - _TAIL_BYTES), self.size)
        self.ends_line = ending.endswith((b"\n", b"\r", b"\x1a"))
        if self._is_strict and not self.ends_line:
            counts = [line.count(self.separator) for line in self._lines(ending)[-2:]]
            if self.is_large or (counts and counts[-1] < counts[0]):
                raise cut_short()

    def done(self) -> float:
        return self._stream.tell() / self.size

    def _read(self, start: int, stop: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(stop - start)

    def _lines(self, block: bytes) -> list[str]:
        """A byte that makes no sense matters only if it is in a column that is used."""
        if self._is_strict and b"\0" * 8 in block:
            raise DataError("It is damaged: a stretch of it has been filled with zero bytes.")
        text = block.decode(self._encoding, "replace").lstrip("\ufeff").rstrip("\x1a")
        text = _COLOURS.sub("", text.replace("\0", ""))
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

    def _blocks(self) -> Iterator[tuple[bytes, bool]]:
        """Each with whether it is the last."""
        start = self.start
        while (left := self.size - start) > 0:
            stop = (
                self.size if left < 2 * _TAIL_BYTES else self._end_of_row(start, min(BLOCK_BYTES, left - _TAIL_BYTES))
            )
            yield self._read(start, stop), stop == self.size
            start = stop

    def rest(self, width: int, types: Mapping[int, Any], decimal: str) -> Iterator[Part]:
        def parsed(item: tuple[bytes, bool]) -> pl.DataFrame | bytes:
            cells = None if item[1] or b"\0" in item[0] else self._by_polars(item[0], width, types, decimal)
            return item[0] if cells is None else cells

        line = self._next_line
        for block in mapped_ahead(parsed, self._blocks()):
            if isinstance(block, bytes):
                yield self._by_python(lines := self._lines(block), line)
                line += len(lines)
            else:
                yield Part(block, range(line, line + block.height))
                line += block.height

    def _by_polars(self, block: bytes, width: int, types: Mapping[int, Any], decimal: str) -> pl.DataFrame | None:
        """None unless each line is one row."""
        separator, is_foreign = self.separator, not re.match("(?i)utf-?8", self._encoding) and not block.isascii()
        # Decoding only the distinct texts is far quicker. It is safe unless the separator can be half of a character.
        is_deferred = is_foreign and separator in ",;\t"
        if is_foreign:
            block = block.decode("latin-1" if is_deferred else self._encoding, "replace").encode()
        if self._aligned:
            return _split_at_spaces(block, self._aligned)
        if len(separator.encode()) > 1:
            plain = ",;"[separator == "；"]
            block, separator = block.replace(separator.encode(), plain.encode()), plain
        # With a decimal comma polars would take a point for one too, where it may stand for thousands.
        is_doubtful, has_quotes = decimal == "," and b"." in block and _GROUPED_BY_POINT.search(block), b'"' in block
        marks = [mark for mark in self._missing if mark != "-" or not any(map(is_text_type, types.values()))]
        used = [index for index in range(width) if types.get(index) != pl.Null]
        # Left to skip columns, polars would not notice a line with too many cells.
        is_even = len(used) < width and count_of(block, separator) == (width - 1) * count_of(block, "\n")
        types = {index: kind for index, kind in types.items() if kind != pl.Null}
        for wanted, nulls in [(types, None), (types, marks), ({}, None)][2 if is_doubtful else self._has_marks :]:
            with suppress(pl.exceptions.PolarsError):
                cells = pl.read_csv(
                    block,
                    has_header=False,
                    separator=separator,
                    quote_char='"' if has_quotes else None,
                    schema={str(index): wanted.get(index, pl.String) for index in range(width)},
                    columns=used if is_even and wanted else None,
                    null_values=nulls,
                    decimal_comma=decimal == "," != separator,
                    encoding="utf8" if wanted else "utf8-lossy",
                )
                self._has_marks = self._has_marks or nulls is not None
                if not has_quotes or count_of(block, "\n") == cells.height:
                    cells = (
                        cells
                        if cells.width == width
                        else cells.select(
                            cells.get_column(str(i), default=pl.lit(None, pl.Float32).alias(str(i)))
                            for i in range(width)
                        )
                    )
                    return pl.DataFrame([*map(self._decoded, cells)]) if is_deferred else cells
        return None

    def _decoded(self, column: pl.Series) -> pl.Series:
        if not is_text_type(column.dtype):
            return column
        distinct = column.unique().cast(pl.String)
        old = distinct.filter(distinct.str.contains(r"[^\x00-\x7f]"))
        new = [text.encode("latin-1").decode(self._encoding, "replace") for text in old]
        return column.cast(pl.String).replace(old, new).cast(column.dtype) if new else column


def count_of(block: bytes, character: str) -> int:
    signs, step = np.frombuffer(block, np.uint8), 1 << 18  # so that each comparison stays in the cache
    return sum(int(np.count_nonzero(signs[at : at + step] == ord(character))) for at in range(0, len(signs), step))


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
    text = io.TextIOWrapper(stream, encoding, "replace")
    while chunk := text.read(1 << 22):
        copy.write(chunk.encode())
    text.detach()
    return copy


def _too_long() -> DataError:
    return DataError("A line is longer than the limit of {most} MB.", most=MOST_LINE_BYTES >> 20)


def cut_short() -> DataError:
    return DataError("It seems to have been cut short, since its last line has no end. If it is whole, end that line.")
