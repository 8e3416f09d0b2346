"""Sheets of xlsx, xls and ods files."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.errors import DataError
from leastwise.base.names import match
from leastwise.base.records import note
from leastwise.base.text import quoted, suggestion
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Part, Sheet

MOST_UNPACKED_BYTES = 1 << 30
_MOST_CELLS = 200_000_000  # in the rectangle that a sheet spans, all of which the library would hold


def open_workbook(content: bytes, options: ReadOptions) -> list[Callable[[], Sheet]]:
    """The sheet asked for, or all the visible ones."""
    import fastexcel

    if content.startswith(b"PK"):
        _check_size(content)
    try:
        book = fastexcel.read_excel(content)
    except fastexcel.FastExcelError:
        raise DataError("It is not a workbook that can be opened. It may be damaged, or have a password.") from None
    names, asked = book.sheet_names, options.sheet

    def load(name: str) -> Sheet:
        try:
            texts, numbers = (
                book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind) for kind in ("string", "float")
            )
            hidden = texts.visible != "visible" and asked is None
            part = Part.of_rows([], []) if hidden else _as_text(texts, numbers)
        except fastexcel.FastExcelError as error:
            raise DataError(
                "The sheet '{name}' is damaged: {reason}", name=name, reason=str(error).splitlines()[0]
            ) from None
        return Sheet(part, [note("read_sheet", name=name, count=len(names))] * (asked is None and len(names) > 1))

    if asked is not None:
        found = match(str(asked), names)
        if found is None and not (str(asked).isdecimal() and 1 <= int(asked) <= len(names)):
            raise DataError(
                "There is no sheet '{name}'.{hint} The sheets are {known}.",
                name=str(asked),
                hint=suggestion(str(asked), names),
                known=quoted(names),
            )
        names = [found or names[int(asked) - 1]]
    return [partial(load, name) for name in names]


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise DataError("Unpacked, the workbook is larger than the limit of 1 GB. Save the sheet as CSV.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    corner = re.search(r'<dimension ref="\w+:([A-Z]{1,3}\d{1,7})"', sheet.read(4096).decode("latin-1"))
                columns, lines = ReadOptions(range=f"A1:{corner[1] if corner else 'A1'}").window()
                if columns.stop * len(lines) > _MOST_CELLS:
                    raise DataError(
                        "A sheet spans more than {most:,} cells. Delete what lies far from the table.", most=_MOST_CELLS
                    )


def _as_text(texts: Any, numbers: Any) -> Part:
    """The library's own text for a number has only nine decimals."""
    first = texts.selected_columns[0].absolute_index if texts.selected_columns else 0
    columns = [pl.Series([None] * texts.height, dtype=pl.String)] * max(first, not texts.selected_columns)
    for text, number in zip(texts.to_polars(), numbers.to_polars(), strict=True):
        text = text.cast(pl.String).str.strip_chars()
        is_cut = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        text = number.cast(pl.Float64).cast(pl.String).zip_with(is_cut, text)
        # A time without a date, or a duration, comes as a moment at the very start of the calendar.
        if (is_early := text.str.contains(r"^(1899-12-3[01]|1900-0[12]-\d\d) \d\d:").fill_null(False)).any():
            days = (text.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32) + 25568).clip(0)
            hours = days * 24 + text.str.slice(11, 2).cast(pl.Int32, strict=False)
            text = (hours.cast(pl.String) + text.str.slice(13)).zip_with(is_early, text)
        columns.append(text.fill_null(""))
    return Part(
        pl.DataFrame({str(index): column for index, column in enumerate(columns)}), np.arange(1, len(columns[0]) + 1)
    )
