"""Where in a sheet the table is: its header, any row of units, and its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from leastwise.base.advice import reading
from leastwise.base.errors import DataError
from leastwise.base.records import Finding, note
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part
from leastwise.tables.vocabulary import RULE, is_text, is_unit, is_value, matches

_ROWS_LOOKED_AT = 300
_NO_RESULT = r"(?i)^(?:n\.?d\.?|bdl|[<>].*|err(?:or)?|inf(?:inity)?|ovf|overflow|missing|none|未检出|\?+|[-\d.,]+)$"
Row = list[str]


@dataclass
class Layout:
    """`columns` are positions in the sheet, with a name each; `numeric` are those that hold numbers or times.

    The data start at the row `first` of the sheet. Past `width` cells, a row is longer than the header.
    """

    columns: list[int]
    names: list[str]
    unnamed: list[str]
    numeric: list[int]
    first: int
    width: int | None = None
    header: Row = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def is_comment(row: Row) -> bool:
    first = next(filter(None, row), "")
    return first.startswith(("#", "//")) and is_text(first) and not re.fullmatch(r"#\d*", first)


def is_rule(row: Row) -> bool:
    return any(matches(RULE, cell) for cell in row) and all(not cell or set(cell) <= set("-=_+|:*─━ ") for cell in row)


def _heads(row: Row, numeric: Sequence[int], is_amid_table: bool) -> bool:
    """Whether a row could name these columns. Amid a table, rising numbers are data."""
    named = [cell for cell in (row[index] for index in numeric) if is_text(cell) and not matches(_NO_RESULT, cell)]
    return (2 * len(named) > len(numeric) - (len(numeric) > 2) and not is_rule(row)) or (
        bool(named) and not is_amid_table and _is_numbered(row, numeric)
    )


def _is_numbered(row: Row, numeric: Sequence[int]) -> bool:
    """Whether some columns are headed by rising whole numbers, such as years or wavelengths."""
    numbers = [int(row[index]) for index in numeric if row[index].isdecimal() and len(row[index]) < 9]
    is_rest_text = all(row[index].isdecimal() or is_text(row[index]) for index in numeric)
    return len(numbers) > 1 and numbers == sorted(set(numbers)) and is_rest_text and len(numbers) < len(numeric)


def find_layout(part: Part, options: ReadOptions, is_delimited: bool) -> Layout:
    raw = part.cells.head(_ROWS_LOOKED_AT).rows()
    rows = [[cell or "" for cell in row] for row in raw]
    if options.header and options.header not in list(part.lines[: len(rows)]):
        raise DataError("There is no line {line} to be the header.", line=options.header)
    start = list(part.lines[: len(rows)]).index(options.header) + 1 if options.header else 0
    valued = [
        () if is_comment(row) or index < start else tuple(i for i, c in enumerate(row) if is_value(c))
        for index, row in enumerate(rows)
    ]
    if not any(map(any, rows)):
        raise DataError("It is empty.")
    patterns = Counter(filter(None, valued))
    # Rows with gaps count towards the full pattern that they are part of.
    usual = max(
        patterns,
        key=lambda own: (
            (len(own) + 1) * sum(n * len(p) / len(own) for p, n in patterns.items() if set(p) <= set(own))
            - (patterns[own] == 1) * len(own)
        ),
        default=(),
    )
    if options.header is not None:
        head, first = start - 1 if start else None, start or next((i for i, own in enumerate(valued) if own), 0)
    elif usual:
        head, first = _find_header(rows, valued, usual, part)
    else:
        head = max(range(len(rows)), key=lambda index: sum(map(bool, rows[index])) * (not is_comment(rows[index])))
        first = head + 1
    units = None
    below = next((i for i in range(first, len(rows)) if any(rows[i]) and not is_rule(rows[i])), None)
    if head is not None and below is not None and usual and _are_units(rows[below], rows[head], usual):
        units, first = rows[below], below + 1
    layout = _named(part, None if head is None else rows[head], rows[first:], first, is_delimited)
    if not layout.columns:
        raise DataError("It is empty.")
    layout.numeric = [
        i
        for i in layout.columns
        if 2 * sum(is_value(row[i]) for row in rows[first:])
        >= max(1, sum(is_text(row[i]) or is_value(row[i]) for row in rows[first:]))
    ]
    if head is not None and is_delimited:
        layout.width = max(sum(cell is not None for cell in raw[head]), max(layout.columns) + 1 if layout.width else 0)
    titles = [
        int(part.lines[i]) for i in range(first if head is None else head) if any(rows[i]) and not is_rule(rows[i])
    ]
    layout.findings += (
        [note("read_titles", count=len(titles), line=int(part.lines[first if head is None else head]))]
        if titles
        else []
    )
    if units:
        layout.units = {
            name: units[i].strip("()[]（）【】")
            for i, name in zip(layout.columns, layout.names, strict=True)
            if is_text(units[i])
        }
        layout.findings.append(note("read_units", line=int(part.lines[first - 1])))
    return layout


def _find_header(
    rows: list[Row], valued: list[tuple[int, ...]], usual: tuple[int, ...], part: Part
) -> tuple[int | None, int]:
    """The header above the longest run of data, and the row after it."""
    runs: dict[int | None, list[int]] = {}
    current: int | None = None
    seen: dict[tuple[str, ...], int] = {}
    for index, row in enumerate(rows):
        is_mixed = (
            0 < len(valued[index]) < len(usual)
            and not runs
            and 0 < len([i for i in usual if is_text(row[i])]) == len(usual) - len(valued[index])
        )
        is_amid_table = (current is not None or bool(runs)) and any(rows[index - 1]) and tuple(row) not in seen
        is_bad_cell = is_amid_table and len(usual) == 1 and current is not None and current in runs
        if (_heads(row, usual, is_amid_table) and not is_bad_cell and not set(usual) <= set(valued[index])) or (
            is_mixed and current is None and _is_short_name(row, usual)
        ):
            is_units = current is not None and current not in runs and _are_units(row, rows[current], usual)
            if not is_units and not (is_comment(row) and (current is not None and not is_comment(rows[current]))):
                current = seen.setdefault(tuple(row), index)
        elif 2 * len(set(usual) & set(valued[index])) > len(usual):
            runs.setdefault(current, []).append(index)
    if not runs:
        return None, next(index for index, own in enumerate(valued) if own)
    head = max(runs, key=lambda key: len(runs[key]) * (1 if key is None else 3))
    rival = next(
        (key for key in runs if key not in (head, None) and len(runs[key]) >= 3 and _is_short_name(rows[key], usual)),
        None,
    )
    if head is not None and rival is not None:
        lines = sorted(int(part.lines[key]) for key in (head, rival))
        raise DataError(
            "It seems to hold two tables, headed in lines {first} and {second}. Choose one with {how}.",
            first=lines[0],
            second=lines[1],
            how=reading("range", f"{lines[0]}:{lines[1] - 1}"),
        )
    if head is not None:
        return head, head + 1
    first, later = runs[None][0], runs[None][1:]
    while (
        first and valued[first - 1] and sum(map(bool, rows[first - 1])) > 1 and not is_text(rows[first - 1][usual[0]])
    ):
        first -= 1
    is_whole = [all(rows[index][i].isdecimal() for i in usual) for index in (first, *later)]
    if any(map(is_text, rows[first])) and is_whole[0] and len(later) > 2 and not any(is_whole[1:]):
        return first, first + 1  # names of columns that are numbers, such as years
    return None, first


def _is_short_name(row: Row, numeric: Sequence[int]) -> bool:
    return all(
        (row[i] and len(row[i]) < 40 and not row[i].endswith((":", "：")) and not matches(_NO_RESULT, row[i]))
        or is_value(row[i])
        for i in numeric
    )


def _are_units(row: Row, header: Row, numeric: Sequence[int]) -> bool:
    cells = [row[index] for index in numeric if row[index]]
    if (
        not any(map(is_text, cells))
        or any(is_value(cell) and cell != "1" for cell in cells)
        or not all(header[i] for i in numeric)
    ):
        return False
    return 2 * sum(is_unit(cell) for cell in cells if is_text(cell)) >= sum(map(is_text, cells)) and not any(
        header[i].endswith((":", "：")) for i in numeric
    )


def _named(part: Part, header: Row | None, body: list[Row], first: int, is_delimited: bool) -> Layout:
    def is_filled(index: int) -> bool:
        return bool((part.cells.to_series(index).slice(first).fill_null("") != "").any())

    if header is None:
        columns = list(filter(is_filled, range(part.cells.width)))
        names = ["x", "y"] if len(columns) == 2 else [f"c{number}" for number in range(1, len(columns) + 1)]
        return Layout(columns, names, [], [], first, findings=[note("read_no_header", names=names)])
    given = [" ".join(cell.split()) for cell in header]
    start = next(index for index, cell in enumerate(given) if cell) if any(given) else 0
    given[start] = given[start].lstrip("#/ ") if is_comment(given) else given[start]
    count, width = max((i + 1 for i, cell in enumerate(given) if cell), default=0), None
    if is_delimited and count < len(given) and part.cells[first - 1, count] is None and _has_row_names(body, count):
        given, width = ["", *given[:-1]], count + 1
    columns = [index for index, cell in enumerate(given) if cell or is_filled(index)]
    names = [given[index] or f"c{index + 1}" for index in columns]
    return Layout(
        columns, names, [name for i, name in zip(columns, names, strict=True) if not given[i]], [], first, width, header
    )


def _has_row_names(body: list[Row], count: int) -> bool:
    """R writes a first column that has no header cell."""
    rows = [row for row in body if any(row)]
    labels = [row[0] for row in rows]
    is_counting = labels == [str(number) for number in range(1, len(rows) + 1)]
    return (
        len(rows) > 2
        and all(row[count] for row in rows)
        and len(set(labels)) == len(rows)
        and (is_counting or all(map(is_text, labels)))
    )


def turned(part: Part) -> Part | None:
    """The table with its rows as columns, if it could be one that lies on its side.

    A label that comes again continues.
    """
    if part.cells.height > _ROWS_LOOKED_AT:
        return None
    rows = [[cell or "" for cell in row] for row in part.cells.rows()]
    left = min(
        (next(i for i, cell in enumerate(row) if cell) for row in rows if sum(map(is_value, row)) > 1), default=0
    )
    rows = [
        row[left:] for row in rows if sum(map(bool, row[left + 1 :])) > 1 and not is_rule(row) and not is_comment(row)
    ]
    most = max((sum(map(bool, row)) for row in rows), default=0)
    rows = [row for row in rows if any(map(is_value, row)) or sum(map(bool, row)) >= most - 1]
    if len(rows) < 2:
        return None
    if not all(is_text(row[0]) or not row[0] for row in rows):
        columns = rows
    else:
        joined: dict[str, Row] = {}
        for row in rows:
            joined.setdefault(row[0], [row[0]]).extend(row[1:])
        columns = list(joined.values())
    length = max(map(len, columns))
    cells = {str(index): column + [""] * (length - len(column)) for index, column in enumerate(columns)}
    return Part(pl.DataFrame(cells), range(1, length + 1))


def seems_sideways(part: Part, layout: Layout) -> bool:
    """A few long rows of numbers under no header, each labelled, or else just two."""
    rows = [row for row in part.cells.head(_ROWS_LOOKED_AT).rows() if sum(is_value(cell or "") for cell in row) > 1]
    labels = [next(filter(None, row)) for row in rows]
    is_labelled = all(map(is_text, labels))
    count = len(set(labels)) if is_labelled else len(rows)
    has_header = (
        bool(layout.header)
        and not _is_numbered(layout.header, layout.numeric)
        and len(layout.unnamed) * 2 < len(layout.names)
    )
    return (
        not has_header
        and 2 <= count < len(layout.numeric)
        and (is_labelled or (count == 2 and len(layout.numeric) > 3))
    )
