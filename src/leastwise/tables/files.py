"""Tables in files."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from leastwise.base.columns import Column
from leastwise.base.errors import DataError
from leastwise.tables import cells
from leastwise.tables.frames import Frame
from leastwise.tables.table import Lines, Table

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]


class TextTable(Table):
    owned = True

    def __init__(self, texts: pl.DataFrame, names: Sequence[str] | None = None, lines: Lines | None = None) -> None:
        self._texts, self.names, self.length, self.lines = texts, tuple(names or texts.columns), texts.height, lines

    def column(self, name: str, as_text: bool = False) -> Column:
        return cells.from_file(name, self.spelt(name), as_text)

    def spelt(self, name: str) -> pl.Series:
        return self._texts.to_series(self.names.index(name))


def _read_text(content: bytes) -> TextTable:
    import chardet

    text = content.decode(chardet.detect(content, include_encodings=_ENCODINGS)["encoding"] or "utf-8").rstrip()
    header = text.partition("\n")[0]
    separator = max(",;\t", key=header.count)
    names = [name.strip() for name in next(csv.reader([header], delimiter=separator))]
    texts = pl.read_csv(io.StringIO(text), separator=separator, infer_schema=False)
    return TextTable(texts, names, range(2, texts.height + 2))


def open_file(path: Path) -> Table:
    try:
        table: Table
        if path.suffix.lower() == ".parquet":
            frame = pl.read_parquet(path, glob=False)
            table = Frame(frame.columns, frame.height, frame.to_series, owned=True)
        else:
            table = _read_text(path.read_bytes())
    except (OSError, UnicodeError, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise DataError("Cannot read {path}: {reason}.", path=str(path), reason=reason) from None
    table.path = str(path)
    return table
