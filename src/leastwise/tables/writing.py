"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Callable, Iterable
from functools import partial
from math import isfinite
from pathlib import Path

import polars as pl

from leastwise.base.errors import OptionError

PathLike = str | os.PathLike[str]
_MOST_SHEET_ROWS = 1 << 20
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_LIVE = r"^\s*[=+\-@]|^[\t\r]"


def refuse_overwriting(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    target = Path(path).expanduser()
    for source in (file for one in filter(None, inputs) for file in getattr(one, "files", [one])):
        if target.exists() and Path(source).exists() and target.samefile(source):
            raise OptionError("{path} is an input, and is not overwritten. Choose another name.", path=str(path))


def write_whole(path: PathLike, write: Callable[[Path], object], inputs: Iterable[PathLike | None] = ()) -> None:
    """Write beside the target, and give it its name only when it is complete."""
    refuse_overwriting(path, inputs)
    target = Path(os.path.realpath(Path(path).expanduser()))
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not target.is_file():
            raise OptionError("Cannot write {path}: it is not a file.", path=str(path))
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        try:
            write(draft)
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OptionError(
            "Cannot write {path}: {reason}.", path=str(path), reason=error.strerror or str(error)
        ) from None


def _inert(texts: pl.Series) -> pl.Series:
    is_live = texts.str.contains(_LIVE) & texts.cast(pl.Float64, strict=False).is_null()
    return texts.zip_with(~is_live.fill_null(False), "'" + texts)


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    if table.height >= _MOST_SHEET_ROWS:
        raise OptionError("A sheet cannot hold {count:,} rows. Write CSV or Parquet instead.", count=table.height)
    options = {"remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "in_memory": True}
    with Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for index, column in enumerate(table):
            sheet.write_string(0, index, column.name, book.add_format({"bold": True}))
            for row, value in enumerate(column, 1):
                # Left to itself, the library would take some text for a formula or a link.
                is_text = isinstance(value, str) or (isinstance(value, float) and not isfinite(value))
                (sheet.write_string if is_text else sheet.write)(row, index, str(value) if is_text else value)
        sheet.freeze_panes(1, 0)
        sheet.autofit()


def check_table_name(path: PathLike, inputs: Iterable[PathLike | None]) -> str:
    """Gives its ending."""
    refuse_overwriting(path, inputs)
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".xlsx", ".parquet"):
        raise OptionError("The name of an output table must end in .csv, .xlsx or .parquet: {path}", path=str(path))
    return suffix


def write_table(path: PathLike, table: pl.DataFrame, inputs: Iterable[PathLike | None] = ()) -> None:
    """As CSV, xlsx or Parquet, by the ending of the name."""
    suffix = check_table_name(path, ())
    if suffix == ".parquet":
        write_whole(path, table.write_parquet, inputs)
        return
    table = table.with_columns(pl.col(pl.List(pl.Float64)).list.eval(pl.element().cast(pl.String)).list.join("; "))
    if suffix == ".xlsx":
        write_whole(path, partial(_write_workbook, table), inputs)
    else:
        safe = pl.DataFrame([_inert(column) if column.dtype == pl.String else column for column in table])
        safe.columns = _inert(pl.Series(table.columns)).to_list()
        # Without the mark at the start, Excel misreads anything but ASCII.
        is_ascii = all(name.isascii() for name in table.columns) and not any(
            column.str.contains(r"[^\x00-\x7f]").any() for column in table if column.dtype == pl.String
        )
        write_whole(path, lambda draft: safe.write_csv(draft, include_bom=not is_ascii), inputs)


def write_bytes(path: PathLike, content: bytes) -> None:
    write_whole(path, lambda draft: draft.write_bytes(content))
