"""What the commands share: options for choosing rows, and gathering output."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import polars as pl
from cyclopts import Parameter

from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.cli.printing import json_pieces, print_pieces
from leastwise.document.blocks import Block, Figure, Paragraph
from leastwise.document.findings import row_count
from leastwise.document.terminal import as_text
from leastwise.tables.export.table import table_ending, write_table
from leastwise.tables.files.opening import open_several
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.reading import read
from leastwise.tables.remote import Remote
from leastwise.tables.table import Table
from leastwise.tables.writing import all_or_none, check_outputs


@Parameter(name="*", group="Rows and weights")
@dataclass(frozen=True)
class RowArguments:
    """
    Args:
        weights: Relative 1/variance of each row: a column, or an expression such as "1/x^2".
        sd: Known standard deviations: a column, an expression or one number.
        where: Use only the rows that meet a condition, such as "x > 0".
        exclude: Row numbers to leave out, counted from 1 below the header, such as 3,7,10-12.
    """

    weights: str | None = None
    sd: str | None = None
    where: str | None = None
    exclude: list[str] | None = None

    def keywords(self) -> dict[str, Any]:
        excluded = None if self.exclude is None else _row_numbers(",".join(self.exclude))
        return {"weights": self.weights, "sd": self.sd, "where": self.where, "exclude": excluded}


ALL_ROWS = RowArguments()


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True)
class FileArguments:
    """
    Args:
        sheet: The name of a sheet, or its number from 1.
        range: The cells to read, such as B3:D40, B:D or 3:40.
        header: The number of the header's line; 0 if there is none.
        encoding: Such as gbk.
        separator: One character, tab or space.
        decimal: The decimal mark: point or comma.
        date_order: Whether the day or the month comes first: dmy or mdy.
        missing: Further marks for a missing value, such as n.d. May be repeated.
        sideways: Each variable is a row.
        replicates: Columns that hold repeated readings of the response, such as y1,y2,y3.
    """

    sheet: str | None = None
    range: str | None = None
    header: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    sideways: bool = False
    replicates: list[str] | None = None

    def _keywords(self) -> dict[str, Any]:
        return {**vars(self), "replicates": split_commas(self.replicates or ())}

    def on_cluster(self, pattern: str) -> Table:
        """Each file is read by a worker, which must find it under the same name."""
        files = open_several(os.path.expanduser(pattern), ReadOptions(**self._keywords()))
        return Remote(files.head, lambda _, openers=files.openers: openers, files.path)  # type: ignore[misc]

    def open(self, path: str, formula: str | None = None) -> Table:
        table = read(path, **self._keywords())
        return table.for_formula(formula) if formula else table

    def open_another(self, path: str, sheet: str | None) -> Table:
        """A second file is taken to be written in the same way, but laid out in its own."""
        return read(
            path,
            sheet=sheet,
            encoding=self.encoding,
            decimal=self.decimal,
            date_order=self.date_order,
            missing=self.missing or (),
        )


@Parameter(name="*", group="Robust standard errors")
@dataclass(frozen=True)
class CovarianceArguments:
    """
    Args:
        covariance: HC3 (or HC0 to HC2) for unequal scatter, newey-west for rows in time order, or pure-error.
        cluster: A column that puts rows with related errors together.
        lags: For newey-west, how many rows apart errors may be related. By default, chosen from the residuals.
    """

    covariance: str | None = None
    cluster: str | None = None
    lags: int | None = None


def split_commas(texts: Sequence[str]) -> list[str]:
    """An option may be repeated, or have its values separated by commas."""
    return [part.strip() for text in texts for part in re.split("[,，]", text) if part.strip()]


def numbers(option: str, texts: Sequence[str]) -> list[float]:
    try:
        return [float(part) for part in split_commas(texts)]
    except ValueError:
        raise OptionError(
            "{option} takes numbers, such as 1.5,20, not '{text}'.", option=option, text=",".join(texts)
        ) from None


def _row_numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in filter(None, re.split(r"[,，\s]+", text)):
        found = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= 10**7:
            raise OptionError("--exclude takes row numbers, such as 3,7,10-12, not '{part}'.", part=part)
        numbers.extend(span)
    return numbers


@dataclass
class Output:
    """Nothing is printed until all has been worked out, so that an error leaves no half result."""

    as_json: bool
    values: dict[str, Any] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    inputs: list[str | None] = field(default_factory=list)
    files: list[tuple[str, Callable[[], None]]] = field(default_factory=list)

    def add(self, blocks: Sequence[Block], **values: Any) -> None:
        self.blocks.extend(blocks)
        self.values.update(values)

    def write(self, path: str, writer: Callable[[], None]) -> None:
        self.files.append((path, writer))

    def write_later(self, path: str, table: pl.DataFrame, key: str = "output") -> None:
        table_ending(path)
        self.write(path, partial(write_table, path, table))
        self.add([Paragraph(say("Wrote {rows} to {path}.", rows=row_count(table.height), path=path))], **{key: path})

    def show(self) -> None:
        """Write the files and print the result. If any of that fails, no file is left or changed."""
        check_outputs([path for path, _ in self.files], self.inputs)
        pieces = json_pieces(self.values) if self.as_json else [as_text(self.blocks)]
        with all_or_none() if self.files else nullcontext():
            for _, write in self.files:
                write()
            print_pieces(pieces)
