"""Which sheet of a file is meant, under which header, and which way up. The names in a formula settle that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from leastwise.base.errors import DataError
from leastwise.base.names import formula_words
from leastwise.tables.files.grid import turned
from leastwise.tables.files.layout import find_layout, seems_sideways
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Sheet
from leastwise.tables.files.table import FileTable
from leastwise.tables.vocabulary import is_comment

type Opener = Callable[[ReadOptions], Sheet]
_MOST_HEADERS = 8  # that are tried in one sheet


def likeliest(sheets: Sequence[Opener], options: ReadOptions, path: str | None) -> FileTable:
    """The first sheet with two columns of numbers, unless an earlier one is like it but has yet to be filled in."""
    tables = []
    problems = []
    for opener in sheets:
        try:
            tables.append(next(_ways(opener, options, path)))
        except DataError as problem:
            problems.append(problem)
        if tables and len(tables[-1].layout.numeric) > 1:
            break
    if not tables:
        raise problems[0] if problems else DataError("It is empty.")
    fullest = max(tables, key=lambda table: min(2, len(table.layout.numeric)))
    names = set(fullest.names) if fullest.has_header else set()
    table = next((table for table in tables if names.intersection(table.names)), fullest)
    table.alternatives = partial(_alternatives, sheets, options, path)
    return table


def _ways(opener: Opener, options: ReadOptions, path: str | None) -> Iterator[FileTable]:
    """A sheet as a table, the likelier way up first."""
    sheet = opener(options)
    if options.range and not any(any(row) for _, row in sheet.rows()):
        raise DataError("The range {text} holds nothing.", text=options.range)
    upright = FileTable(sheet, find_layout(sheet, options.header), options, path)
    is_sideways = options.sideways or (options.header is None and seems_sideways(upright.layout))
    if not is_sideways:
        yield upright
    if grid := turned(sheet):
        yield FileTable(grid, find_layout(grid, None), options, path, has_lines=False)
    elif options.sideways:
        raise DataError("It cannot be read sideways: that takes from 2 to 300 rows.")
    if is_sideways and not options.sideways:
        yield upright


def _alternatives(
    sheets: Sequence[Opener], options: ReadOptions, path: str | None, formula: str
) -> Iterator[FileTable]:
    """Each sheet either way up, under each line with the formula's names, and under none instead of a comment."""
    words = [word.casefold() for word in formula_words(formula)]
    for opener in sheets:
        headers = []
        with suppress(DataError):
            if options.header is None and not options.sideways:
                texts = ((line, text.casefold()) for line, text in opener(options).texts())
                counts = {line: sum(word in text for word in words) for line, text in texts}
                headers = sorted(filter(counts.get, counts), key=lambda line: -counts[line])[:_MOST_HEADERS]
            for table in _ways(opener, options, path):
                yield table
                headers += [0] if any(map(is_comment, table.layout.headings[:1])) else []
        for line in headers:
            with suppress(DataError):
                table = next(_ways(opener, replace(options, header=line), path))
                if table.layout.numeric:
                    yield table
