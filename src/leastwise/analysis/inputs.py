"""The tables and the numbers that a request's texts stand for."""

import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from leastwise.analysis.options import ReadingOptions, RowOptions
from leastwise.base.advice import in_quotes, option_name
from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.tables.reading import read
from leastwise.tables.table import Table
lazy from leastwise.tables.files.opening import open_several
lazy from leastwise.tables.files.options import ReadOptions
lazy from leastwise.tables.files.text_table import TextTable
lazy from leastwise.tables.remote import Remote

_COMMA = "[,，]"
_LONGEST_SPAN = 10**7  # of row numbers


def split_commas(texts: Sequence[str]) -> list[str]:
    """The values of an option that may be repeated, or have them separated by commas."""
    return [part.strip() for text in texts for part in re.split(_COMMA, text) if part.strip()]


def numbers(name: str, *texts: str) -> list[float]:
    """The numbers in the texts that were given to the option `name`."""
    try:
        return [float(part) for part in split_commas(texts)]
    except ValueError:
        raise OptionError(
            "{option} takes numbers, such as 1.5,20, not '{text}'.", option=option_name(name), text=",".join(texts)
        ) from None


def row_keywords(rows: RowOptions) -> dict[str, Any]:
    """The options as an estimator takes them."""
    return {**asdict(rows), "exclude": _row_numbers(",".join(rows.exclude)) if rows.exclude else None}


def _row_numbers(text: str) -> list[int]:
    rows: list[int] = []
    for part in filter(None, re.split(r"[,，\s]+", text)):
        found = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= _LONGEST_SPAN:
            raise OptionError(
                "{option} takes row numbers, such as 3,7,10-12, not '{part}'.", option=option_name("exclude"), part=part
            )
        rows.extend(span)
    return rows


def _reading_keywords(reading: ReadingOptions) -> dict[str, Any]:
    return {**asdict(reading), "replicates": split_commas(reading.replicates)}


def open_file(path: str, reading: ReadingOptions, formula: str | None = None) -> Table:
    table = read(path, **_reading_keywords(reading))
    return table.for_formula(formula) if formula else table


def open_second_file(path: str, reading: ReadingOptions, sheet: str | None) -> Table:
    """A table that is taken to be written in the same way as the first, but laid out in its own."""
    return read(
        path,
        sheet=sheet,
        encoding=reading.encoding,
        decimal=reading.decimal,
        date_order=reading.date_order,
        missing=reading.missing,
    )


def open_on_cluster(pattern: str, reading: ReadingOptions) -> Table:
    """A table whose files are each read by a worker, which must find them under the same names."""
    files = open_several(os.path.expanduser(pattern), ReadOptions(**_reading_keywords(reading)))
    openers = files.openers
    return Remote(files.head, lambda _: openers, files.path)


def typed_rows(points: Sequence[str], predictors: Sequence[str]) -> Table:
    """A table of points such as "a=1,g=B". With one predictor, its values alone will do."""
    rows = []
    for point in points:
        pairs = [part.rpartition("=") for part in re.split(_COMMA, point)]
        if len(predictors) == 1:
            rows += [{find_column(name.strip() or predictors[0], predictors): value} for name, _, value in pairs]
            continue
        row = {find_column(name.strip(), predictors): value for name, sign, value in pairs if sign}
        if len(row) != len(predictors) or len(pairs) != len(predictors):
            form = in_quotes(",".join(f"{name}=..." for name in predictors))
            raise OptionError("{option} needs {form}.", option=option_name("at"), form=form)
        rows.append(row)
    return TextTable.typed_in(rows)
