"""Where in a sheet the table is: its header, any rows of units or settings, and its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from leastwise.base.errors import DataError
from leastwise.base.records import Finding, note
from leastwise.tables import vocabulary as words
from leastwise.tables.files.parts import Row, Sheet, require_size
from leastwise.tables.vocabulary import is_comment, is_rule, is_unit, is_value, is_word, matches

_ENOUGH_ROWS = 12  # so many alike in succession are surely the table
type Rows = dict[int, Row]  # by line


@dataclass
class Layout:
    """`columns` are positions in the sheet, with a name each; `numeric` are those that hold numbers or times."""

    columns: list[int]
    names: list[str]
    unnamed: list[str]
    numeric: list[int]
    first_line: int
    rows: list[Row]  # the first few
    headings: list[Row]  # the header as it stands, if there is one, and the rows that belong to it
    width: int  # past so many cells, a row of text is longer than the header
    units: dict[str, str]
    findings: list[Finding]


def find_layout(sheet: Sheet, header_line: int | None) -> Layout:
    """`header_line` is 0 if there is no header, and None if that is not known."""
    ragged, shapes = _first_rows(sheet)
    if header_line and header_line not in ragged:
        raise DataError("There is no line {line} to be the header.", line=header_line)
    if not shapes:
        raise DataError("It is empty.")
    width = max(map(len, ragged.values()))
    require_size(width, 1, 1)
    rows = {line: row + [""] * (width - len(row)) for line, row in ragged.items()}
    runs = [list(run) for shape, run in groupby((one for one in shapes if one != header_line), shapes.get) if shape]
    if header_line and runs:  # then only the block under the header counts
        block = _block(rows, runs[0][-1], shapes[runs[0][-1]][0])
        runs = [run for run in runs if run[0] <= block[-1]]
    anchor = max(runs, key=lambda run: (len(run) - 0.9) * len(shapes[run[0]]) ** 2, default=[0])[0]
    usual = shapes.get(anchor, [])
    head = _find_header(rows, anchor, usual) if header_line is None else header_line
    below = [line for line in shapes if line > head]
    passed = _preamble(rows, below, usual, has_header=head > 0)
    first = next(iter(below[len(passed) :]), max(rows) + 1)
    lines = [line for line in _block(rows, first, min(usual, default=0)) if line in shapes]
    body = [rows[line] for line in lines]
    length = len(ragged[head]) if head and not is_comment(rows[head]) else width
    filled = [i for i in range(width) if sum(bool(row[i]) for row in body) > (0 if i < length else len(body) / 2)]
    given = _names(rows[head], filled) if head else []
    if sheet.separator and head and _has_row_names(body, length := max(len(_trimmed(given)), len(ragged[head]))):
        given = ["", *given]
        length += 1
    named = {index: name for index, name in enumerate(given) if name}
    if not (columns := sorted({*filled, *named})):
        raise DataError("It is empty.")
    names = [named.get(index, f"c{index + 1}") for index in columns]
    findings = [note("read_titles", count=top - 1, line=top)] if (top := head or first) > min(rows) else []
    if not head:
        names = ["x", "y"] if len(columns) == 2 else [f"c{number + 1}" for number in range(len(columns))]
        findings.append(note("read_no_header", names=names))
    units = {}
    if line := next((line for line in passed if head and _are_units(rows[line], usual)), None):
        cells = dict(zip(names, (rows[line][index] for index in columns), strict=True))
        units = {name: cell.strip("()[]（）【】") for name, cell in cells.items() if words.is_text(cell)}
        findings.append(note("read_units", line=line))
    if settings := [one for one in passed if head and one != line]:
        findings.append(note("read_skipped", kind="settings", count=len(settings), lines=settings))
    unnamed = [f"c{index + 1}" for index in columns if head and index not in named]
    numeric = [index for index in columns if _holds_values([row[index] for row in body])]
    headings = [rows[line] for line in (head, *passed) if head]
    return Layout(
        columns, names, unnamed, numeric, first, [ragged[line] for line in lines], headings, length, units, findings
    )


def _first_rows(sheet: Sheet) -> tuple[Rows, dict[int, list[int]]]:
    """The rows that are not blank; and for all but comments and rules, the positions of their values."""
    rows: Rows = {}
    shapes: dict[int, list[int]] = {}
    for line, row in (item for item in sheet.rows() if any(item[1])):
        rows[line] = row
        if not is_comment(row) and not is_rule(row):
            shapes[line] = [index for index, cell in enumerate(row) if is_value(cell)]
            if len(shapes[line]) > 1 and all(
                shapes.get(line - back) == shapes[line] for back in range(_ENOUGH_ROWS, 0, -1)
            ):
                break
    return rows, shapes


def _block(rows: Rows, first: int, column: int) -> list[int]:
    """The lines from one on, down to a blank line after which a column of numbers does not go on."""
    lines = [line for line in rows if line >= first]
    ends = (line for line in lines[1:] if line - 1 not in rows and not is_comment(rows[line]))
    end = next((line for line in ends if is_word(rows[line][column]) or not any(map(is_value, rows[line]))), None)
    return list(takewhile(lambda line: line != end, lines))


def _find_header(rows: Rows, anchor: int, numeric: Sequence[int]) -> int:
    """The line of the names nearest above a row of data; or of the first like them; or else of a comment; or 0."""
    if not numeric:
        return max(rows, key=lambda line: 0 if is_comment(rows[line]) else sum(map(bool, rows[line])))
    lines = [line for line in reversed(rows) if line <= anchor]
    for line, row in ((line, rows[line]) for line in lines if not is_comment(rows[line])):
        above = rows.get(line - 1, [])
        is_top = sum(map(bool, above)) < 2 or is_comment(above) or is_rule(above)
        cells = [row[index] for index in numeric]
        is_under_names = not is_top and all(above[index][-1:] not in ":：" for index in numeric)
        if (above and is_data(above, numeric)) or (is_under_names and (_are_units(row, numeric) or not cells[0])):
            continue
        names = _names(row, numeric) if matches(words.NAMES_FOLLOW, next(filter(None, row))[:20]) else row
        if is_header(names, numeric) or (is_top and _is_numbered([rows[one] for one in rows if one >= line], numeric)):
            alike = (one for one in rows if one < line and are_alike(row, rows[one], numeric))
            return next((one for one in alike if not is_comment(rows[one])), line)
    comments = {line: _trimmed(_names(rows[line], numeric)) for line in lines if is_comment(rows[line])}
    fitting = (line for line, names in comments.items() if len(names) == len(_trimmed(rows[anchor])))
    return next(
        (line for line in fitting if is_header(comments[line], numeric) and comments[line][-1][0] not in "(["), 0
    )


def is_header(row: Row, numeric: Sequence[int]) -> bool:
    """Whether it has words over most of the numbers."""
    return 2 * sum(is_word(row[index]) for index in numeric) > len(numeric) - (1 if len(numeric) > 2 else 0)


def is_data(row: Row, numeric: Sequence[int]) -> bool:
    """Whether it has mostly values where they belong, and does not start them with a word."""
    return 2 * sum(is_value(row[index]) for index in numeric) > len(numeric) and not is_word(row[numeric[0]])


def are_alike(header: Row, row: Row, numeric: Sequence[int]) -> bool:
    """Whether a row has the name of a header's first numeric column, and another of its names."""
    return bool(header[numeric[0]]) and header[numeric[0]] in row and len(set(header) & set(row) - {""}) > 1


def _is_numbered(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether the first row's numbers are names: beside a name, or as years, equal steps or the only whole ones."""

    def is_series(row: Row) -> bool:
        numbers = [int(row[index]) for index in numeric if row[index].isdecimal() and len(row[index]) < 9]
        steps = {after - before for before, after in pairwise(numbers)}
        is_regular = all(1700 <= number <= 2200 for number in numbers) or (len(numbers) > 2 and len(steps) == 1)
        is_alone = len(rows) > 3 and not any(all(one[index].isdecimal() for index in numeric) for one in rows[1:])
        return len(numbers) == len(numeric) > 1 and 0 not in steps and (is_regular or is_alone)

    if len(rows) < 2 or any(is_word(rows[0][index]) for index in numeric):
        return len(rows) > 1 and all(rows[0][index] and not matches(words.PROSE, rows[0][index]) for index in numeric)
    return numeric[0] > 0 and any(map(is_word, rows[0])) and is_series(rows[0]) and not is_series(rows[1])


def _are_units(row: Row, numeric: Sequence[int]) -> bool:
    cells = [row[index] for index in numeric if row[index] not in ("", "1", "-", "—")]
    return bool(cells) and not any(map(is_value, cells)) and 2 * sum(map(is_unit, cells)) >= len(cells)


def _preamble(rows: Rows, lines: Sequence[int], numeric: Sequence[int], has_header: bool) -> list[int]:
    """The first of these lines, if they hold units or settings; or where there is no header, titles."""

    def is_marked(line: int) -> bool:
        cells = [rows[line][index] for index in numeric]
        has_values = any(map(is_value, cells))
        if not has_header:
            return any(map(is_word, cells)) or not has_values or sum(map(bool, rows[line])) < len(cells[:2])
        if not has_values or _are_units(rows[line], numeric):  # one word alone may be a bad cell
            return _are_units(rows[line], numeric) or (len(cells) > 1 and any(map(is_word, cells)))
        label = next(filter(None, rows[line]))
        return matches(words.SETTING, label) or (is_word(cells[0]) and matches(words.PROSE, cells[0]))

    leading = list(takewhile(lambda line: is_marked(line) or is_word(rows[line][numeric[0]]), lines if numeric else []))
    return leading if any(map(is_marked, leading)) else []


def _holds_values(cells: Sequence[str]) -> bool:
    values = sum(map(is_value, cells))
    return values > 0 and (2 * values >= len(cells) or values >= sum(map(is_word, cells)))


def _trimmed(row: Row) -> Row:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]


def _names(row: Row, columns: Sequence[int]) -> Row:
    """A header's cells, less a sign such as # or Data: before them. Names in one cell are spread over the columns."""
    names = [" ".join(cell.split()) for cell in row]
    start = next(index for index, name in enumerate(names) if name)
    bare = re.sub(rf"{words.NAMES_FOLLOW}|^(?:#+|//)(?=.)", "", row[start]).strip()
    for pattern in () if any(names[start + 1 :]) else (r"\s*[,;\t]\s*|\s\s+", r"\s+(?![(\[（])"):
        spread = [name for name in re.split(pattern, bare) if not name.endswith(":")]
        if len(row) >= len(spread) > max(columns, default=0) > 0:
            return spread + [""] * (len(row) - len(spread))
    names[start] = " ".join(bare.split())
    return names


def _has_row_names(body: Sequence[Row], count: int) -> bool:
    """R writes a first column that has no header cell."""
    labels = [row[0] for row in body if len(row) > count and row[count]]
    is_counting = labels == [str(number) for number in range(1, len(body) + 1)]
    return len(set(labels)) == len(body) > 2 and (is_counting or all(map(is_word, labels)))


def seems_sideways(layout: Layout) -> bool:
    """A few long rows of numbers under no header of words, each labelled, or else just two."""
    header = layout.headings[:1]
    if header and is_header(header[0], layout.numeric) and 2 * len(layout.unnamed) < len(layout.names):
        return False
    labels = [next(filter(None, row)) for row in header + layout.rows if sum(map(is_value, row)) > 1]
    if all(map(is_word, labels)):
        return 2 <= len(set(labels)) < len(layout.numeric)
    return len(labels) == 2 and len(layout.numeric) > 3
