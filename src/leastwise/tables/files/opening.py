"""From a path to a table. What kind of file it is follows from its content, whatever its name."""

import gzip
import io
import os
import re
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from leastwise.base.errors import OptionError
from leastwise.formula.tree import in_backticks
from leastwise.tables.files.choosing import likeliest
from leastwise.tables.files.options import NO_READ_OPTIONS, ReadOptions
from leastwise.tables.files.replicates import Stacked
from leastwise.tables.files.several import Several, matching
from leastwise.tables.files.text import TextFile, TextSheet, spool
from leastwise.tables.origin import Origin, naming
from leastwise.tables.scanned import open_parquet
from leastwise.tables.table import Table
from leastwise.tables.threads import require_polars
lazy from leastwise.tables.files.workbooks import Workbook

_HELD_BYTES = 1 << 25  # a file up to this size is read at once, so that it cannot change meanwhile


def open_file(given: str | Path, options: ReadOptions = NO_READ_OPTIONS) -> Table:
    """A lone hyphen stands for standard input. A name that no file has may be a pattern for several."""
    require_polars()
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
            table = open_parquet(os.path.abspath(str(path)), path)
        elif opening.startswith(b"PAR1"):
            table = open_parquet(stream, path)
        elif is_workbook:
            table = likeliest(Workbook(stream.read()).sheets(options.sheet), options, path)
        else:
            table = likeliest([partial(TextSheet, TextFile(stream, options.encoding))], options, path)
    if options.replicates:
        return Stacked(table.for_formula(" + ".join(map(in_backticks, options.replicates))), options.replicates)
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
