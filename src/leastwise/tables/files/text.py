"""A text file as a sheet: its first lines cut one by one, and its rows in blocks."""

import io
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
lazy import chardet

from leastwise.base.advice import reading
from leastwise.base.errors import DataError
from leastwise.base.records import note
from leastwise.kernels.threads import mapped_ahead
from leastwise.tables.files.blocks import BlockReader, count_of, decoded_lines
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import HEAD_LINES, SEARCHED_LINES, Part, Row, Sheet, Wanted, line_numbers
from leastwise.tables.files.separators import Cutter

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
MOST_LINE_BYTES = 1 << 24
BLOCK_BYTES = 1 << 23
LARGE_BYTES = 1 << 27
_BLOCK_LINES = 1 << 19


class TextFile:
    """Its stream has lines that end in the byte of a line feed, so that blocks can be cut without decoding."""

    def __init__(self, stream: IO[bytes], encoding: str | None) -> None:
        opening = stream.read(1 << 20)
        sample = opening.replace(bytes(4), b"") if b"\0" in opening else opening  # damage is reported later, by line
        encoding = encoding or chardet.detect(sample, max_bytes=1 << 20, include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            how = reading("encoding", "NAME")
            raise DataError("It is not a table, or its encoding must be given with {how}.", how=how)
        is_usual = re.match("(?i)utf-?8|ascii", encoding)  # ASCII may be more than that further on
        self.findings = [] if is_usual else [note("read_encoding", encoding=encoding)]
        self.encoding = "utf-8" if is_usual else encoding
        self.stream = stream
        if "\n".encode(self.encoding) != b"\n" or re.search(rb"\r[^\r\n]", opening[:10_000]):
            self._transcode()
        self.size = self.stream.seek(0, io.SEEK_END)

    def _transcode(self) -> None:
        self.stream.seek(0)
        text = io.TextIOWrapper(self.stream, self.encoding, "replace")
        self.stream = spool()
        self.encoding = "utf-8"
        while chunk := text.read(1 << 22):
            self.stream.write(chunk.encode())

    def read_line(self) -> bytes:
        line = self.stream.readline(MOST_LINE_BYTES)
        if len(line) == MOST_LINE_BYTES:
            raise DataError("A line is longer than the limit of {most} MB.", most=MOST_LINE_BYTES >> 20)
        return line

    def go_to(self, line: int) -> None:
        self.stream.seek(0)
        for _ in islice(iter(self.read_line, b""), line - 1):
            pass

    def lines(self, first: int, count: int) -> list[str]:
        """Fewer, if they are very long."""
        self.go_to(first)
        block = bytearray()
        found = 0
        while found < count and len(block) < MOST_LINE_BYTES and (line := self.read_line()):
            more = line + self.stream.read(4096) + self.read_line()
            found += more.count(b"\n")
            block += more
        rest = block.split(b"\n", count)[count:]
        return decoded_lines(bytes(block.removesuffix(b"".join(rest))), self.encoding, first)

    def blocks(self, lines: range) -> Iterator[tuple[bytes, range, int]]:
        """Each with its lines, and the number of bytes up to its end. None ends within a quoted cell."""
        self.go_to(lines.start)
        line = lines.start
        end = self.stream.tell()
        length = BLOCK_BYTES
        while end < self.size and line < lines.stop:
            self.stream.seek(end + length)
            reach = length + len(self.read_line())
            self.stream.seek(end)
            block = self.stream.read(reach)
            if b'"' in block and count_of(block, '"') % 2:
                block += self._until_quote()
            count = count_of(block, "\n") + (0 if block.endswith(b"\n") else 1)
            length = min(BLOCK_BYTES, _BLOCK_LINES * len(block) // count)
            if count > 2 * _BLOCK_LINES:
                continue  # with fewer bytes, since the lines are very short
            if line + count > lines.stop:
                count = lines.stop - line
                block = block[: np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))[count - 1] + 1]
            end += len(block)
            yield block, range(line, line + count), end
            line += count

    def _until_quote(self) -> bytes:
        """An odd mark may also stand for inches, so the search does not go far."""
        more = b""
        for line in islice(iter(self.read_line, b""), 100):
            more += line
            if line.count(b'"') % 2:
                break
        return more


class TextSheet(Sheet):
    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self._file = file
        self._columns, self._window = options.window()
        self._first = max(self._window.start, options.header or 0)
        self._lines = file.lines(self._first, max(0, min(HEAD_LINES, self._window.stop - self._first)))
        self._cutter = Cutter(self._lines, options.separator, is_headed=bool(options.header))
        self._has_range = options.range is not None
        self.separator = self._cutter.separator
        self.findings = file.findings
        self.is_large = file.size > LARGE_BYTES
        top = "\n".join(self._lines)
        self.has_commas = re.search(r'"[^",\n]*\d,\d' if self.separator == "," else r",\d", top) is not None
        file.stream.seek(max(0, file.size - 1))
        self.ends_line = self._has_range or file.stream.read(1) in b"\n\r\x1a"

    def rows(self) -> Iterator[tuple[int, Row]]:
        for line, row in self._cutter.rows(self._lines, self._first, is_cut_off=len(self._lines) == HEAD_LINES):
            yield line, row[self._columns]

    def texts(self) -> Iterator[tuple[int, str]]:
        count = max(0, min(SEARCHED_LINES, self._window.stop - self._first))
        return enumerate(self._file.lines(self._first, count), self._first)

    def parts(self, wanted: Wanted) -> Iterator[Part]:
        if self._has_range:  # the cells to the left are read too, and then dropped
            width = self._columns.start + len(wanted.types)
            wanted = wanted._replace(types=dict.fromkeys(range(width)))
        reader = BlockReader(self._cutter, self._file.encoding, wanted, self._file.size)
        blocks = self._file.blocks(range(wanted.lines.start, min(wanted.lines.stop, self._window.stop)))
        for parts, end in (mapped_ahead if self._file.size > BLOCK_BYTES else map)(reader.read, blocks):
            self.done = end / self._file.size
            for cells, lines in parts:
                if self._has_range:
                    yield Part(cells[:, self._columns.start : len(wanted.types)], line_numbers(lines))
                else:
                    yield Part(cells, lines)

    def last_row(self) -> Row:
        self._file.stream.seek(max(0, self._file.size - MOST_LINE_BYTES // 16))
        last = self._file.stream.read().rpartition(b"\n")[2]
        return next(self._cutter.rows(decoded_lines(last, self._file.encoding, 1), 1, is_cut_off=True), (0, []))[1]


def spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(1 << 25)


def cut_short() -> DataError:
    return DataError("It seems to have been cut short, since its last line has no end. If it is whole, end that line.")
