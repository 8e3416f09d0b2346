"""Sheets of xlsx, xls and ods files."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl
lazy import fastexcel

from leastwise.base.errors import DataError
from leastwise.base.names import match
from leastwise.base.records import note
from leastwise.base.text import quoted, suggestion
from leastwise.tables.files.grid import Grid
from leastwise.tables.files.ods import ods_grid, ods_sheets
from leastwise.tables.files.options import ReadOptions
from leastwise.tables.files.parts import Sheet, require_size
from leastwise.tables.files.xlsx import Survey
from leastwise.tables.vocabulary import UNCALCULATED

MOST_UNPACKED_BYTES = 1 << 30
_MOST_EMPTY_CELLS = 1_000_000  # that the library is allowed to hold
_DAY = 86_400_000  # in milliseconds


class Workbook:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._grids: dict[str, Grid] = {}
        self._ods = {}
        self._archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        parts = self._archive.infolist() if self._archive else []
        if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
            raise DataError("Unpacked, the workbook is larger than the limit of 1 GB. Save the sheet as CSV.")
        if self._archive and (damaged := self._archive.testzip()):
            raise DataError("It is damaged: its part {name} does not match its checksum.", name=damaged)
        self._parts = [part.filename for part in parts]
        with _damage():
            if self._archive and "content.xml" in self._parts:
                self._ods = ods_sheets(self._archive.read("content.xml"))
            self._names = list(self._ods) or _reader(content).sheet_names

    def sheets(self, asked: str | int | None) -> list[Callable[[ReadOptions], Sheet]]:
        """What opens the sheet asked for, or each one."""
        if asked is None:
            return [partial(self._sheet, name) for name in self._names]
        numbered = {str(number): name for number, name in enumerate(self._names, 1)}
        if not (found := match(str(asked), self._names) or numbered.get(str(asked))):
            raise DataError(
                "There is no sheet '{name}'.{hint} The sheets are {known}.",
                name=str(asked),
                hint=suggestion(str(asked), self._names),
                known=quoted(self._names),
            )
        return [partial(self._sheet, found)]

    def _sheet(self, name: str, options: ReadOptions) -> Sheet:
        if name not in self._grids:
            with _damage():
                is_visible, grid = self._from_ods(name) if self._ods else self._from_excel(name, options)
            if not is_visible and options.sheet is None:
                raise DataError("It is empty.")
            is_chosen = options.sheet is None and len(self._names) > 1
            findings = [note("read_sheet", name=name, count=len(self._names))] if is_chosen else []
            self._grids[name] = replace(grid, findings=findings)
        return self._grids[name].within(options)

    def _from_ods(self, name: str) -> tuple[bool, Grid]:
        table, is_visible = self._ods[name]
        return is_visible, ods_grid(table)

    def _from_excel(self, name: str, options: ReadOptions) -> tuple[bool, Grid]:
        survey = Survey(self._archive, name) if self._archive and "xl/workbook.xml" in self._parts else None
        if not (survey and survey.count and self._archive):
            is_visible, texts, numbers = _cells(self._content, name, options)
            return is_visible, Grid(texts, numbers, np.arange(1, texts.height + 1))
        require_size(len(survey.columns), len(survey.lines), survey.count)
        lines = survey.lines.to_numpy()
        is_sparse = lines[-1] * (survey.columns[-1] + 1) > survey.count + _MOST_EMPTY_CELLS
        content = _with_part(self._archive, survey.path, survey.closed_up()) if is_sparse else self._content
        is_visible, texts, numbers = _cells(content, name, options)
        rows = pl.Series(np.arange(len(lines)) if is_sparse else lines - 1)
        sources = dict(enumerate(survey.columns)) if is_sparse else {one: one for one in range(survey.columns[-1] + 1)}
        uncalculated = survey.uncalculated()
        cells = []
        values = []
        for source, column in sources.items():
            is_lacking = pl.Series(np.isin(lines, uncalculated.get(column, [])))
            text = texts.get_column(str(source), default=pl.Series(dtype=pl.String))
            number = numbers.get_column(str(source), default=pl.Series(dtype=pl.Float64))
            cells.append(text.gather(rows, null_on_oob=True).set(is_lacking, UNCALCULATED).alias(str(column)))
            values.append(number.gather(rows, null_on_oob=True).set(is_lacking, None).alias(str(column)))
        grid = Grid(pl.DataFrame(cells), pl.DataFrame(values), lines, survey.hidden())
        return is_visible, grid.with_merges(survey.merges())


def _reader(content: bytes) -> Any:
    return fastexcel.read_excel(content)


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except fastexcel.FastExcelError, SyntaxError, KeyError, ValueError:  # the last three are from its XML
        raise DataError("It is not a workbook that can be opened. It may be damaged, or have a password.") from None


def _with_part(archive: ZipFile, path: str, content: bytes) -> bytes:
    copy = io.BytesIO()
    with ZipFile(copy, "w") as changed:
        for name in archive.namelist():
            changed.writestr(name, content if name == path else archive.read(name))
    return copy.getvalue()


def _cells(content: bytes, name: str, options: ReadOptions) -> tuple[bool, pl.DataFrame, pl.DataFrame]:
    """Whether a sheet is visible; each cell as text; and the values of those that are numbers."""
    load = partial(_reader(content).load_sheet, name, header_row=None, skip_rows=0)
    sheet = load(dtypes="string")
    texts = [column.cast(pl.String).str.strip_chars() for column in sheet.to_polars()]
    numbers = load(dtypes="float").to_polars().cast(pl.Float64).get_columns()
    if options.decimal == "," or any(text.str.contains(r"\d,\d").any() for text in texts):
        # The library takes text such as 1.234 for a number too, but only a true number for true or false.
        truths = load(dtypes="boolean").to_polars()
        numbers = [number.set(truth.is_null(), None) for number, truth in zip(numbers, truths, strict=True)]
    early = [index for index, text in enumerate(texts) if text.str.contains(r"^1(8|9[0-4])\d+-\d\d-\d\d \d").any()]
    durations = load(dtypes="duration").to_polars() if early else pl.DataFrame()
    for index in early:
        texts[index] = _with_durations(texts[index], durations.to_series(index), partial(load, use_columns=[index]))
    for index, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        shown = text.cast(pl.Float64, strict=False)  # to nine decimals only
        texts[index] = number.cast(pl.String).zip_with((shown != number).fill_null(False), text)
        numbers[index] = number.set(shown.is_null(), None)
    names = [str(column.absolute_index) for column in sheet.selected_columns]
    frames = [pl.DataFrame(dict(zip(names, columns, strict=True))) for columns in (texts, numbers)]
    return sheet.visible == "visible", frames[0], frames[1]


def _with_durations(text: pl.Series, durations: pl.Series, load: Callable[..., Any]) -> pl.Series:
    """A time with no date is stored like a moment at the start of the calendar. It is spelt as h:mm:ss instead."""
    ticks = durations.cast(pl.Duration("ms")).to_physical()
    if not ticks.count():
        return text
    first = load(skip_rows=ticks.is_not_null().arg_max(), n_rows=1)
    is_elapsed = first.selected_columns[0].dtype == "duration" or (ticks < 61 * _DAY).all()
    is_duration = ticks.is_not_null() if is_elapsed else (ticks < _DAY).fill_null(False)
    sign = (ticks < 0).replace_strict({True: "-", False: ""}, default="")
    rest = (ticks.abs() % (_DAY // 24)).cast(pl.Datetime("ms")).dt.strftime(":%M:%S%.f")
    return (sign + (ticks.abs() // (_DAY // 24)).cast(pl.String) + rest).zip_with(is_duration, text)
