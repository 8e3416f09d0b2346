"""The sheets of an ods file (OpenDocument 1.3, part 3, section 9).

The library that reads other workbooks loses every duration outside 0 to 24 hours here, and tells of no hidden row.
"""

import re
from dataclasses import replace
from itertools import product
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from leastwise.tables.files.grid import Grid, of_columns
from leastwise.tables.files.parts import require_size
from leastwise.tables.vocabulary import UNCALCULATED

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(\d+)H(\d+)M(\d+)(\.\d+)?S")


def ods_sheets(content: bytes) -> dict[str, tuple[Element, bool]]:
    """Each sheet's element, and whether it is visible."""
    root = fromstring(content)
    styles = root.findall(f".//{{*}}table-properties[@{_TABLE}display='false']/..")
    hiding = {value for style in styles for key, value in style.items() if key.endswith("}name")}
    tables = root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table")
    return {one.get(f"{_TABLE}name", ""): (one, one.get(f"{_TABLE}style-name") not in hiding) for one in tables}


def ods_grid(table: Element) -> Grid:
    cells: dict[int, dict[int, tuple[str, float | None]]] = {}
    lines: list[int] = []
    hidden: list[int] = []
    merges = []
    line = 1
    count = 0
    for row in table.iter(f"{_TABLE}table-row"):
        own = range(line, line + int(row.get(f"{_TABLE}number-rows-repeated", 1)))
        column = 0
        before = count
        for cell in row:
            repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            content = _content(cell)
            if content[0] and cell.tag == f"{_TABLE}table-cell":
                count += 1
                require_size(max(len(cells), repeats), len(lines) + len(own), count)
                for position, place in product(range(column, column + repeats), own):
                    cells.setdefault(position, {})[place] = content
                if spanned := cell.get(f"{_TABLE}number-rows-spanned"):
                    merges.append((column, line, line + int(spanned) - 1))
            column += repeats
        if count > before:
            lines += own
            hidden += own if row.get(f"{_TABLE}visibility", "visible") != "visible" else ()
        line = own.stop
    columns = {str(position): [cells[position].get(one, ("", None)) for one in lines] for position in sorted(cells)}
    return replace(of_columns(columns, np.array(lines, np.int64)), hidden=hidden).with_merges(merges)


def _content(cell: Element) -> tuple[str, float | None]:
    """Its text, and its number if it is one. A time is spelt in a form that can be read in only one way."""
    kind = cell.get(f"{_OFFICE}value-type")
    if kind in ("float", "percentage", "currency"):
        return cell.attrib[f"{_OFFICE}value"], float(cell.attrib[f"{_OFFICE}value"])
    if kind == "time" and (parts := _DURATION.fullmatch(cell.attrib[f"{_OFFICE}time-value"])):
        sign, days, hours, minutes, seconds, fraction = parts.groups("")
        return f"{sign}{24 * int(days or 0) + int(hours)}:{minutes:0>2}:{seconds:0>2}{fraction}", None
    if kind in ("date", "boolean"):
        return cell.attrib[f"{_OFFICE}{kind}-value"], None
    if kind is None and not len(cell) and cell.get(f"{_TABLE}formula"):
        return UNCALCULATED, None
    for space in cell.iterfind(".//{*}s"):
        space.text = " "
    return "\n".join("".join(paragraph.itertext()) for paragraph in cell.iterfind("{*}p")).strip(), None
