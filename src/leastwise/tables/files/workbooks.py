"""Sheets of xlsx, xls and ods files."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
import polars as pl
lazy import fastexcel

from leastwise.base.arrays import Ints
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
# The library fills the whole span of each xls sheet on opening. That is in its Dimensions record (MS-XLS, 2.4.90).
_XLS_DIMENSIONS = re.compile(rb"(?s)\0\x02\x0e\0..\0\0(..[\0\x01]\0).\0(.[\0\x01])\0\0")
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
        for rows, columns in () if self._archive else _XLS_DIMENSIONS.findall(content):
            require_size(int.from_bytes(columns, "little"), int.from_bytes(rows, "little"), len(content))
        self._parts = [part.filename for part in parts]
        with _damage():
            if self._archive and "content.xml" in self._parts:
                self._ods = ods_sheets(self._archive.read("content.xml"))
            self._names = list(self._ods) or fastexcel.read_excel(content).sheet_names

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
            loaded = _load(self._content, name, options)
            lines = np.arange(1, loaded.height + 1)
            return loaded.is_visible, _grid(loaded, lines, lines - 1, {one: one for one in loaded.columns}, {})
        require_size(len(survey.columns), len(survey.lines), survey.count)
        lines = survey.lines.to_numpy()
        is_sparse = lines[-1] * (survey.columns[-1] + 1) > survey.count + _MOST_EMPTY_CELLS
        content = _with_part(self._archive, survey.path, survey.closed_up()) if is_sparse else self._content
        loaded = _load(content, name, options)
        sources = dict(enumerate(survey.columns if is_sparse else range(survey.columns[-1] + 1)))
        grid = _grid(loaded, lines, np.arange(len(lines)) if is_sparse else lines - 1, sources, survey.uncalculated())
        return loaded.is_visible, replace(grid, hidden=survey.hidden()).with_merges(survey.merges())


class _Loaded(NamedTuple):
    """A sheet's cells as text, and the values of those that are numbers, with one column after another."""

    texts: pl.Series
    numbers: pl.Series
    columns: range
    height: int
    is_visible: bool


def _grid(loaded: _Loaded, lines: Ints, rows: Ints, sources: dict[int, int], lacking: dict[int, list[int]]) -> Grid:
    """`rows` and the keys of `sources` are where each line and column was loaded. `lacking` is the uncalculated."""
    places = (np.array(list(sources), np.int64)[:, None] - loaded.columns.start) * loaded.height + rows
    indices = pl.Series(np.where((places < 0) | (rows >= loaded.height), len(loaded.texts), places).ravel())
    is_lacking = np.zeros(places.shape, bool)
    for index, column in enumerate(sources.values()):
        is_lacking[index, lines.searchsorted(lacking.get(column, []))] = True
    texts = loaded.texts.gather(indices, null_on_oob=True).set(pl.Series(is_lacking.ravel()), UNCALCULATED)
    numbers = loaded.numbers.gather(indices, null_on_oob=True).set(pl.Series(is_lacking.ravel()), None)
    starts = {str(column): index * len(lines) for index, column in enumerate(sources.values())}
    frames = [
        pl.DataFrame({name: one.slice(at, len(lines)) for name, at in starts.items()}) for one in (texts, numbers)
    ]
    return Grid(frames[0], frames[1], lines)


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


def _load(content: bytes, name: str, options: ReadOptions) -> _Loaded:
    load = partial(fastexcel.read_excel(content).load_sheet, name, header_row=None, skip_rows=0)

    def joined(sheet: Any, kind: Any) -> pl.Series:
        return pl.concat([pl.Series(dtype=kind), *sheet.to_polars().cast(kind)], rechunk=True)

    sheet = load(dtypes="string")
    texts = joined(sheet, pl.String).str.strip_chars()
    numbers = joined(load(dtypes="float"), pl.Float64)
    if options.decimal == "," or texts.str.contains(r"\d,\d").any():
        # The library takes text such as 1.234 for a number too, but only a true number for true or false.
        numbers = numbers.set(joined(load(dtypes="boolean"), pl.Boolean).is_null(), None)
    if early := (texts.str.contains(r"^1(8|9[0-4])\d+-\d\d-\d\d \d").arg_true() // sheet.height).unique().to_list():
        durations = load(dtypes="duration").to_polars()
        for index in early:
            rows = np.arange(index * sheet.height, (index + 1) * sheet.height)
            texts.scatter(rows, _with_durations(texts[rows], durations[:, index], index, load))
    shown = texts.cast(pl.Float64, strict=False)  # to nine decimals only
    texts = numbers.cast(pl.String).zip_with((shown != numbers).fill_null(False), texts)
    first = sheet.selected_columns[0].absolute_index if sheet.width else 0
    numbers = numbers.set(shown.is_null(), None)
    return _Loaded(texts, numbers, range(first, first + sheet.width), sheet.height, sheet.visible == "visible")


def _with_durations(text: pl.Series, durations: pl.Series, index: int, load: Callable[..., Any]) -> pl.Series:
    """A time with no date is stored like a moment at the start of the calendar. It is spelt as h:mm:ss instead."""
    ticks = durations.cast(pl.Duration("ms")).to_physical()
    if not ticks.count():
        return text
    first = partial(load, skip_rows=ticks.is_not_null().arg_max(), n_rows=1)  # one cell alone shows its format
    is_elapsed = (ticks < 61 * _DAY).all() or first().selected_columns[index].dtype == "duration"
    is_duration = ticks.is_not_null() if is_elapsed else (ticks < _DAY).fill_null(False)
    sign = (ticks < 0).replace_strict({True: "-", False: ""}, default="")
    rest = (ticks.abs() % (_DAY // 24)).cast(pl.Datetime("ms")).dt.strftime(":%M:%S%.f")
    return (sign + (ticks.abs() // (_DAY // 24)).cast(pl.String) + rest).zip_with(is_duration, text)
