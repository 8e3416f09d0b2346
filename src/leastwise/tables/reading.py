"""Opening a file with options."""

from collections.abc import Sequence
from pathlib import Path

from leastwise.tables.files.opening import open_file
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.table import Table
from leastwise.tables.writing import PathLike


def read(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    range: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: str | Sequence[str] = (),
    sideways: bool = False,
    replicates: Sequence[str] = (),
) -> Table:
    """Open a file, to pass as the data of any fit. A path alone will do, unless one of these options is needed.

    Args:
        path: A text file, workbook or Parquet file, perhaps gzipped; "-" for standard input.
        sheet: The name of a sheet, or its number from 1.
        range: The cells to read, such as "B3:D40", "B:D" or "3:40".
        header: The number of the header's line; 0 if there is none.
        encoding: Such as "gbk".
        separator: One character, "tab" or "space".
        decimal: "point" or "comma".
        date_order: "dmy" or "mdy".
        missing: Further marks for a missing value, such as "n.d.".
        sideways: Each variable is a row.
        replicates: Columns that hold repeated readings of the response.

    >>> read("examples/spring.csv", range="1:4").to_polars().rows()
    [(10, 125.52), (10, 125.59), (20, 130.57)]
    """
    options = ReadOptions(sheet, range, header, encoding, separator, decimal, date_order, missing, sideways, replicates)
    return open_file(path if isinstance(path, str) else Path(path), options)
