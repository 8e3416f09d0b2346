"""Replicates that stand side by side, put one below another."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.errors import OptionError
from leastwise.base.names import find_column, formula_words
from leastwise.base.records import Finding, note
from leastwise.tables.cells import Style
from leastwise.tables.files.parts import Part, line_numbers
from leastwise.tables.files.table import FileTable
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.table import Table


class Stacked(TextTable):
    """Each row comes once for each replicate, whose values make a last column."""

    _is_stacked = True

    def __init__(self, table: Table, wanted: Sequence[str], name: str | None = None) -> None:
        self._table = table
        self._wanted = wanted
        chosen = [find_column(one, table.names) for one in wanted]
        if len(chosen) == 1:  # all the columns of one name
            chosen = [f"{chosen[0]}_{number + 1}" for number in range(table.names.count(chosen[0]))]
        if len(set(chosen)) < max(2, len(chosen)):
            raise OptionError("Replicates take two or more different columns, such as y1,y2,y3.")
        stem = re.sub(
            r"[\s_.#(\[（-]*\d*$",
            "",
            "".join(c[0] for c in takewhile(lambda c: len(set(c)) == 1, zip(*chosen, strict=False))),
        )
        others = [one for one in table.names if one not in chosen and table.names.count(one) == 1]
        name = name or (stem if stem and stem not in others else "y")
        while name in others:
            name += "_"
        rows = np.arange(table.length).repeat(len(chosen))
        places = rows + table.length * (np.arange(len(rows)) % len(chosen))

        def stacked(read: Callable[[str], Any]) -> list[pl.Series]:
            return [*(read(one).gather(rows) for one in others), pl.concat(map(read, chosen)).gather(places)]

        columns = stacked(table.spelt)
        is_typed = isinstance(table, FileTable) and table._numbers(chosen[0]) is not None
        self._values = stacked(table._numbers) if isinstance(table, FileTable) and is_typed else None
        lines = rows if table.lines is None else line_numbers(table.lines)[rows]
        part = Part(pl.DataFrame({str(index): column for index, column in enumerate(columns)}), lines)
        super().__init__(
            [part],
            [*others, name],
            table._style if isinstance(table, FileTable) else Style("."),
            table.lines is not None,
        )
        self.path = table.path
        self.implicit = table.implicit
        self._chosen = chosen

    def for_formula(self, formula: str) -> Table:
        """The readings take the response's name, if that is no other column's."""
        words = formula_words(formula.partition("~")[0])
        is_new = "~" in formula and len(words) == 1 and not self.mentions(formula.partition("~")[0])
        return Stacked(self._table, self._wanted, words[0]) if is_new else self

    def _numbers(self, name: str) -> pl.Series | None:
        return self._values[self._position(name)] if self._values else None

    def findings(self, used: Sequence[str]) -> list[Finding]:
        own = note("read_replicates", columns=self._chosen, name=self.names[-1])
        first = self._chosen[0]
        name = self.names[-1]
        given = [  # the readings take the unit of their first column
            note(
                "units",
                columns=[name if one == first else one for one in found.details["columns"]],
                units=found.details["units"],
            )
            if found.code == "units"
            else found
            for found in self._table.findings([first if one == name else one for one in used])
        ]
        return [*given, own, *super().findings(used)]
