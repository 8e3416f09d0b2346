"""From a path to a table. What kind of file it is follows from its content, whatever its name."""

import gzip
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from leastwise.base.errors import DataError, OptionError
from leastwise.base.records import note
from leastwise.tables.files import text
from leastwise.tables.files.layout import find_layout, seems_sideways, turned
from leastwise.tables.files.options import NO_READ_OPTIONS, ReadOptions
from leastwise.tables.files.parts import Part, Sheet, line_numbers
from leastwise.tables.files.plain import open_plain
from leastwise.tables.files.replicates import Stacked
from leastwise.tables.files.several import Several, matching
from leastwise.tables.files.table import FileTable
from leastwise.tables.files.text import encoding_of, open_text, spool
from leastwise.tables.files.workbooks import open_workbook
from leastwise.tables.origin import Origin, naming
from leastwise.tables.scanned import Scanned, held
from leastwise.tables.table import Table

_HELD_BYTES = 1 << 25  # a file up to this size is read at once, so that it cannot change meanwhile


def open_file(given: str | Path, options: ReadOptions = NO_READ_OPTIONS) -> Table:
    """A lone hyphen stands for standard input. A name that no file has may be a pattern for several."""
    if given == "-":
        return _open_one(None, options)
    name = os.path.expanduser(given)
    is_pattern = re.search(r"[*?\[]", name) and not os.path.exists(name)
    table = open_several(name, options) if is_pattern else _open_one(name, options)
    if table.may_be_large and (is_pattern or os.path.isfile(name)):
        table.reopen = partial(open_file, os.path.abspath(name), options)
    return table


def open_several(pattern: str, options: ReadOptions) -> Several:
    return Several(matching(pattern), partial(_open_one, options=replace(options, is_part=True)))


def _open_one(name: str | None, options: ReadOptions) -> Table:
    path = None if name is None else Origin(name)
    with naming(path):
        stream = _open(path)
        opening = stream.read(8)
        stream.seek(0)
        is_workbook = opening.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        if options.sheet is not None and not is_workbook:
            raise OptionError("Only a workbook has sheets.")
        table: Table
        if opening.startswith(b"PAR1") and isinstance(stream, io.BufferedReader):
            stream.close()
            table = Scanned(pl.scan_parquet(os.path.abspath(str(path)), glob=False, hive_partitioning=False), path)
        elif opening.startswith(b"PAR1"):
            table = held(pl.read_parquet(stream))
            table.path = path
        elif is_workbook:
            table = _first_of(open_workbook(stream.read(), options), options, path)
        else:
            table = _from_text(stream, options, path)
    return Stacked(table, options.replicates) if options.replicates else table


def _from_text(stream: IO[bytes], options: ReadOptions, path: str | None) -> Table:
    encoding = encoding_of(stream, options)
    sheets: list[Callable[[], Sheet]] = [partial(open_text, stream, encoding, options)]
    is_held = isinstance(stream, io.BytesIO) and len(content := stream.getvalue()) <= text.LARGE_BYTES
    if not (is_held and (table := open_plain(content, encoding, options, path))):
        return _first_of(sheets, options, path)
    table.alternatives = partial(_every_way, sheets, options, path)
    return table


def _open(path: Origin | None) -> IO[bytes]:
    stream = sys.stdin.buffer if path is None else Path(path).open("rb")  # noqa: SIM115
    if path is None or not stream.seekable():
        stream = _spooled(stream)
    elif stream.seek(0, io.SEEK_END) <= _HELD_BYTES:
        with stream:
            stream.seek(0)
            stream = io.BytesIO(content := stream.read())
        path.note(content)
    else:
        path.note(None)
    stream.seek(0)
    is_packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    return _spooled(gzip.GzipFile(fileobj=stream, mode="rb")) if is_packed else stream


def _spooled(stream: io.BufferedIOBase | IO[bytes]) -> IO[bytes]:
    copy = spool()
    shutil.copyfileobj(stream, copy, 1 << 22)
    copy.seek(0)
    return copy


def _ways(load: Callable[[], Sheet], options: ReadOptions, path: str | None) -> Iterator[FileTable]:
    """A sheet as a table, the likelier way up first."""
    sheet = _within_range(load(), options)
    layout = find_layout(sheet.head, options, sheet.separator is not None and options.range is None)
    is_sideways = options.sideways or (
        sheet.rest is None and options.header is None and seems_sideways(sheet.head, layout)
    )
    if not is_sideways:
        yield FileTable(sheet, layout, options, path)
    if sheet.rest is None and (part := turned(sheet.head)):
        other = Sheet(part, [*sheet.findings, note("read_sideways")], None, sheet.separator)
        yield FileTable(other, find_layout(part, NO_READ_OPTIONS, False), options, path, has_lines=False)
    elif options.sideways:
        raise DataError("It cannot be read sideways: that takes from 2 to 300 rows.")
    if is_sideways and not options.sideways:
        yield FileTable(sheet, layout, options, path)


def _every_way(sheets: list[Callable[[], Sheet]], options: ReadOptions, path: str | None) -> Iterator[Table]:
    for load in sheets:
        with suppress(DataError):
            yield from _ways(load, options, path)


def _first_of(sheets: list[Callable[[], Sheet]], options: ReadOptions, path: str | None) -> Table:
    """The first sheet that has numbers.

    Other sheets, and its other way up, stay in reserve for a formula to ask for.
    """
    problems, tables = [], []
    for load in sheets:
        try:
            tables.append(next(_ways(load, options, path)))
        except DataError as problem:
            problems.append(problem)
        if tables and len(tables[-1].layout.numeric) > 1:
            break
    if not tables:
        raise problems[0] if problems else DataError("It is empty.")
    table = max(tables, key=lambda table: min(2, len(table.layout.numeric)))
    table.alternatives = partial(_every_way, sheets, options, path)
    return table


def _within_range(sheet: Sheet, options: ReadOptions) -> Sheet:
    if options.range is None:
        return sheet
    (columns, lines), numbers = options.window(), line_numbers(sheet.head.lines)
    part = sheet.head.only((lines.start <= numbers) & (numbers < lines.stop))
    chosen = part.cells.get_columns()[columns]
    if not chosen or not part.cells.height:
        raise DataError("The range {text} holds nothing.", text=options.range)
    return replace(
        sheet, head=Part(pl.DataFrame({str(index): column for index, column in enumerate(chosen)}), part.lines)
    )
