"""A table as an xlsx file. A column that a spreadsheet's own types would change is written as text."""

import io
from math import isfinite
from pathlib import Path
from typing import Any

import polars as pl
lazy from xlsxwriter import Workbook

from leastwise.base.errors import OptionError
from leastwise.tables.export.texts import as_texts, is_text_in_files

# From Microsoft's "Excel specifications and limits".
_MOST_ROWS = 1 << 20
_MOST_COLUMNS = 1 << 14
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15

_MILLISECONDS_IN_DAY = 86_400_000
_SERIAL_OF_1970 = 25_569  # a date is a count of days
_FIRST_SERIAL = 61  # 1 March 1900; before it, spreadsheets disagree about the count
_END_SERIAL = 2_958_466  # the year 10000
_TIME_FORMATS = frozendict(
    {
        pl.Date: "yyyy-mm-dd",
        pl.Datetime: "yyyy-mm-dd hh:mm:ss",
        pl.Time: "hh:mm:ss",
        pl.Duration: "[h]:mm:ss",
    }
)


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    if table.height >= _MOST_ROWS:
        raise OptionError("A sheet cannot hold {count:,} rows. Write CSV or Parquet instead.", count=table.height)
    if table.width > _MOST_COLUMNS:
        raise OptionError("A sheet cannot hold {count:,} columns. Write CSV or Parquet instead.", count=table.width)
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True, "use_zip64": True})
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    for index, column in enumerate(table):
        _write_text(sheet, 0, index, column.name, bold)
        cells, pattern = _cells(column)
        style = book.add_format({"num_format": pattern}) if pattern else None
        if pattern:
            sheet.set_column(index, index, len(pattern) + 2)  # or a spreadsheet shows only ####
        for row, value in enumerate(cells, 1):
            if isinstance(value, str) or (isinstance(value, float) and not isfinite(value)):
                _write_text(sheet, row, index, str(value))
            elif value is not None:
                sheet.write(row, index, value, style)
    sheet.freeze_panes(1, 0)
    sheet.autofit()
    book.close()
    path.write_bytes(content.getbuffer())


def _write_text(sheet: Any, row: int, index: int, text: str, *style: Any) -> None:
    """Left to itself, the library would take some text for a formula, a link or its own markup, and cut long text."""
    if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
        raise OptionError(
            "A cell cannot hold the long text in row {row}, column {column}. Write CSV or Parquet instead.",
            row=row + 1,
            column=index + 1,
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, index, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, index, text, *style)


def _cells(column: pl.Series) -> tuple[pl.Series, str | None]:
    """A column's values as numbers or text, and the number format that shows them."""
    if column.dtype.is_temporal():
        return _time_cells(column)
    if is_text_in_files(column) or _has_too_many_digits(column):
        return as_texts(column), None
    return column, None


def _has_too_many_digits(column: pl.Series) -> bool:
    if not (column.dtype.is_integer() or column.dtype.is_decimal()):
        return False
    digits = column.cast(pl.String).str.replace(r"(\.\d*?)0*$", "$1").str.replace_all(r"^[-0.]+|\.", "")
    return (digits.str.len_bytes() > _MOST_DIGITS).any()


def _time_cells(column: pl.Series) -> tuple[pl.Series, str | None]:
    """Days, as a spreadsheet counts them; or text, if it could not show every value or tell them all apart."""
    kind = column.dtype
    local = column
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        local = column.dt.replace_time_zone(None)
        if local.dt.replace_time_zone(kind.time_zone, ambiguous="null").null_count() > column.null_count():
            return as_texts(column), None  # the hour that comes twice when the clocks go back
    is_dated = kind in (pl.Date, pl.Datetime)
    if is_dated:
        milliseconds = local.dt.epoch("ms") + _SERIAL_OF_1970 * _MILLISECONDS_IN_DAY
    else:
        milliseconds = (local.cast(pl.Duration("ns")) if kind == pl.Time else local).dt.total_milliseconds()
    days = milliseconds / _MILLISECONDS_IN_DAY
    is_shown = days.is_between(_FIRST_SERIAL if is_dated else 0, _END_SERIAL, closed="left").all()
    ticks_in_millisecond = {"us": 10**3, "ns": 10**6}.get(
        "ns" if kind == pl.Time else getattr(kind, "time_unit", ""), 1
    )
    if not is_shown or (local.to_physical() % ticks_in_millisecond != 0).any():
        return as_texts(column), None
    decimals = ".000" if (milliseconds % 1000 != 0).any() else ""
    return days, _TIME_FORMATS[kind.base_type()] + decimals
