"""Writing a table in the format that its name asks for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from leastwise.base.errors import OptionError
from leastwise.tables.export.texts import as_texts, is_text_in_files
from leastwise.tables.export.workbook import write_workbook
from leastwise.tables.writing import PathLike, write_whole

# A spreadsheet runs a cell that starts like this, unless it is a plain number. Chinese ones take full-width signs too.
_LIVE = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"


def _inert(texts: pl.Series) -> pl.Series:
    is_live = texts.str.contains(_LIVE) & texts.cast(pl.Float64, strict=False).is_null()
    return texts.zip_with(~is_live.fill_null(False), "'" + texts)


def _write_csv(table: pl.DataFrame, path: Path) -> None:
    texts = [_inert(as_texts(column)) for column in table if is_text_in_files(column) or column.dtype == pl.Duration]
    names = _inert(pl.Series(table.columns))
    safe = table.with_columns(texts)
    safe.columns = names.to_list()
    # Without the mark at the start, Excel misreads anything but ASCII.
    needs_mark = any(column.str.contains(r"[^\x00-\x7f]").any() for column in (names, *texts))
    safe.write_csv(path, include_bom=needs_mark)


_WRITERS: frozendict[str, Callable[[pl.DataFrame, Path], None]] = frozendict(
    {
        ".csv": _write_csv,
        ".xlsx": write_workbook,
        ".parquet": pl.DataFrame.write_parquet,
    }
)


def table_ending(path: PathLike) -> str:
    if (ending := Path(path).suffix.lower()) not in _WRITERS:
        raise OptionError("The name of an output table must end in .csv, .xlsx or .parquet: {path}", path=str(path))
    return ending


def write_table(path: PathLike, table: pl.DataFrame) -> None:
    write_whole(path, partial(_WRITERS[table_ending(path)], table))
