"""Rows that were read apart, put one below another: their columns, and the findings about them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Ints
from leastwise.base.columns import ALL, Column
from leastwise.base.errors import DataError
from leastwise.base.records import MOST_NAMED, Details, Finding
from leastwise.base.zones import fixed_offset
from leastwise.tables.cells import level_order
from leastwise.tables.series import to_series
from leastwise.tables.table import Lines, Table

PERCENT_CELLS = "<%>"


def _in_order(levels: Sequence[str]) -> tuple[str, ...]:
    return tuple(levels[index] for index in level_order(pl.Series(levels, dtype=pl.String)))


def joined_levels(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """Sorted, unless they were given an order of their own."""
    lists = list(dict.fromkeys(lists))
    levels = tuple({level: None for one in lists for level in one})
    return _in_order(levels) if len(lists) > 1 and all(one == _in_order(one) for one in lists) else levels


def mixed_kinds(name: str) -> DataError:
    return DataError(
        "The column '{name}' is not of one kind throughout: its parts differ in holding numbers, text or times.",
        name=name,
    )


def _spelling(spellings: Sequence[Callable[[int], str]], starts: Ints, row: int) -> str:
    index = int(starts.searchsorted(row, "right")) - 1
    return spellings[index](row - int(starts[index]))


def _offsets(part: Column) -> Array | None:
    """Each row's offset from UTC, in seconds; None in a named zone."""
    if part.offsets is not None:
        return part.offsets
    offset = fixed_offset(part.zone or "UTC")
    return None if offset is None else np.full(len(part), offset.total_seconds(), np.int32)


def _with_clocks(column: Column, parts: Sequence[Column]) -> Column:
    """Parts that differ in their offsets from UTC each keep their own. A named zone holds for all."""
    if all(part.offsets is None and part.zone in (None, column.zone) for part in parts):
        return column
    offsets = [_offsets(part) for part in parts]
    for part, own in zip(parts, offsets, strict=True):
        if own is None:
            return replace(column, zone=part.zone, offsets=None)
    return column.with_offsets(np.concatenate([own for own in offsets if own is not None]))


def joined_columns(parts: Sequence[Column]) -> Column:
    """A part with no values takes the kind of the others."""
    filled = [part for part in parts if part.unreadable is not None or not part.absent().all()] or [parts[0]]
    if len({(part.kind, part.zone is None) for part in filled}) > 1:
        raise mixed_kinds(parts[0].name)
    levels = joined_levels(part.levels for part in filled)
    ticks = max(part.ticks_per_second for part in filled)
    position = {level: index for index, level in enumerate(levels)}

    def values_of(part: Column) -> np.ndarray:
        if not any(part is one for one in filled):
            return np.zeros(len(part), np.uint8)
        if part.levels:
            return np.array([position[level] for level in part.levels], np.int32)[part.values]
        return part.values[ALL] * (ticks // part.ticks_per_second) if ticks > 1 else part.values[ALL]

    missing = np.concatenate([part.absent() for part in parts])
    column = replace(
        filled[0],
        values=np.concatenate([*map(values_of, parts)]),
        missing=missing if missing.any() else None,
        levels=levels,
        ticks_per_second=ticks,
    )
    if column.zone:
        column = _with_clocks(column, parts)
    if all(part.unreadable is None for part in parts):
        return column
    marks = [np.zeros(len(part), bool) if part.unreadable is None else part.unreadable for part in parts]
    spelling = partial(_spelling, [part.spelling or str for part in parts], np.cumsum([0, *map(len, parts)]))
    return replace(column, unreadable=np.concatenate(marks), spelling=spelling)


def joined_findings(first: Iterable[Finding], second: Iterable[Finding], rows_between: int) -> tuple[Finding, ...]:
    """Findings that count rows are added up, and the others are said once."""

    def topic(finding: Finding) -> object:
        is_counted = finding.code.startswith(("rows_", "zero_weight", "read_skipped"))
        return (finding.code, finding.details.get("kind")) if is_counted else finding

    found = {topic(finding): finding for finding in first}
    for finding in second:
        if (key := topic(finding)) is not finding:
            old: Any = found[key].details if key in found else {"count": 0}
            new = dict(finding.details)
            new["count"] += old["count"]
            if "rows" in new:
                new["rows"] = [row + rows_between for row in new["rows"]]
            for name in {"rows", "lines", "columns"}.intersection(new):
                both = [*old.get(name, ()), *new[name]][:MOST_NAMED]
                new[name] = list(dict.fromkeys(both)) if name == "columns" else both
            finding = replace(finding, details=Details(**new))
        found[key] = finding
    return tuple(found.values())


def without_lines(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Among several files, a line number alone says nothing."""
    return tuple(
        replace(one, details=Details(**{**one.details, "lines": ()})) if "lines" in one.details else one
        for one in findings
    )


def scales_of(findings: Iterable[Finding]) -> dict[str, str]:
    """The unit that each column was seen to have."""
    units: dict[str, str] = {}
    for finding in findings:
        details = finding.details
        if finding.code == "units":
            units |= zip(details["columns"], details["units"], strict=True)
        elif finding.code == "read_cells" and details["kind"] in ("unit", "percent"):
            units |= dict.fromkeys(details["columns"], details["value"] if details["kind"] == "unit" else PERCENT_CELLS)
    return units


def require_same_scales(first: Iterable[Finding], second: Iterable[Finding]) -> None:
    """A percent sign changes the values, so it must be everywhere; any other unit need only not be contradicted."""
    one = scales_of(first)
    other = scales_of(second)
    for name in one | other:
        units = {one.get(name), other.get(name)}
        if len(units) > 1 and (None not in units or PERCENT_CELLS in units):
            raise DataError("The column '{name}' is not in the same unit in every part of the data.", name=name)


class Held(Table):
    """Columns that are already typed."""

    owned = True

    def __init__(self, columns: dict[str, Column], length: int, lines: Lines | None = None) -> None:
        self._columns = columns
        self.names = tuple(columns)
        self.length = length
        self.lines = lines

    def column(self, name: str, as_text: bool = False) -> Column:
        return self._columns[name]

    def spelt(self, name: str) -> pl.Series:
        return to_series(self._columns[name]).cast(pl.String)
