"""What a sheet of an xlsx file holds besides values, which the library does not tell (ECMA-376, part 1, 18.3)."""

import posixpath
import re
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import polars as pl

from leastwise.tables.files.options import column_letters, column_position

_FILLED = r' r="([A-Z]+)([0-9]+)"[^>]*'
_FORMULA = re.compile(rf"{_FILLED}><(?:\w+:)?f(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)(?:<(?:\w+:)?v>([^<]*))?".encode())


class Survey:
    """Lines count from 1 and columns from 0. `lines` and `columns` are those that have a cell with anything in it."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        book = fromstring(archive.read("xl/workbook.xml"))
        (sheet,) = (one for one in book.iterfind(".//{*}sheet") if one.get("name") == name)
        (link,) = (value for key, value in sheet.items() if key.endswith("}id"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        (target,) = (one.attrib["Target"] for one in links if one.get("Id") == link)
        self.path = posixpath.normpath(posixpath.join("/xl", target))[1:]
        self._xml = archive.read(self.path)
        self._is_stale = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr"))
        tags = pl.Series([self._xml]).cast(pl.String).str.extract_all(f"{_FILLED}>").explode().drop_nulls()
        places = tags.filter(~tags.str.ends_with("/>")).str.slice(4).str.splitn('"', 2).struct[0]
        self.count = len(places)
        self.lines = places.str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pl.Int64).unique().sort()
        self.columns = sorted(map(column_position, places.str.strip_chars_end("0123456789").unique()))

    def closed_up(self) -> bytes:
        """The sheet without its empty rows and columns, since the library holds every cell up to the farthest."""
        lines = {line: number for number, line in enumerate(self.lines, 1)}
        letters = {column_letters(column): column_letters(number) for number, column in enumerate(self.columns)}

        def moved(found: re.Match[bytes]) -> bytes:
            return f' r="{letters.get(found[1].decode(), "A")}{lines.get(int(found[2]), 1)}"'.encode()

        return re.sub(rb' r="([A-Z]+)([0-9]+)"', moved, re.sub(rb"<(?:\w+:)?dimension [^>]*/>", b"", self._xml))

    def hidden(self) -> list[int]:
        tags = re.findall(rb'row( [^>]*\bhidden="(?:1|true)"[^>]*)', self._xml) if b"hidden=" in self._xml else []
        return [int(found[1]) for tag in tags if (found := re.search(rb' r="([0-9]+)"', tag))]

    def merges(self) -> list[tuple[int, int, int]]:
        """The first column of each, with its first and last line."""
        found = re.findall(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"', self._xml)
        return [(column_position(letters.decode()), int(top), int(bottom)) for letters, top, bottom in found]

    def uncalculated(self) -> dict[int, list[int]]:
        """By column, the lines of formulas with no result.

        Programs that cannot calculate store nothing, or else 0 throughout, and ask for a calculation on opening.
        """
        results: dict[int, dict[int, bytes]] = {}
        for found in _FORMULA.finditer(self._xml) if re.search(rb"f[ >]", self._xml) else ():
            is_empty_text = b't="str"' in found[0]
            result = found[3] or (b"text" if is_empty_text else b"")
            results.setdefault(column_position(found[1].decode()), {})[int(found[2])] = result
        lacking = {}
        for column, own in results.items():
            is_stand_in = self._is_stale and set(own.values()) <= {b"0", b""}
            lacking[column] = [line for line, result in own.items() if is_stand_in or not result]
        return lacking
