"""The rows and variables that a model reads from a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from leastwise.base.arrays import Array, Floats, Inputs, Ints, Mask
from leastwise.base.columns import ALL, Column, rounding
from leastwise.base.records import MOST_NAMED, Finding
from leastwise.formula.binding import Bound
from leastwise.formula.design import Variable
from leastwise.formula.tree import Name
from leastwise.frame.levels import distinct
from leastwise.frame.row_options import NO_OPTIONS, RowOptions, Weighting
from leastwise.frame.screening import row_details
from leastwise.kernels.threads import over_pieces, pieces
from leastwise.tables.table import Lines, lines_at, place_of

type Reader = Array | Bound  # or anything else that can be sliced like an array
_PROBE_ROWS = 64


@dataclass(eq=False, slots=True)
class Parts:
    """The values of some rows of a model frame. A categorical predictor holds each row's index among its levels."""

    predictors: Inputs
    response: Array
    root_weights: Floats | None


@dataclass(eq=False)
class ModelFrame:
    """The rows that a model uses, by part: `predictors`, `response`, `root_weights`, `clusters` and `extras`.

    The parts are read on demand, for all the rows or a slice of the table, so that large data are never copied.
    `variables` are the predictors and then the response; rows to predict at have none. `keep` marks the rows used, and
    None means all.

    If it is not `screened`, it may yet hold NaN, infinities or bad weights, which a first pass will show. Rows picked
    from a table have their `numbers` there; if only some were picked at random, `typical` marks those.
    """

    sources: Mapping[str, Column] | None  # None if the variables are themselves the columns
    length: int
    variables: tuple[Variable, ...]
    readers: Sequence[Reader] | Floats
    options: RowOptions
    keep: Mask | None = None
    screened: bool = True
    owned: bool = True  # if not, the caller may yet change the values
    findings: tuple[Finding, ...] = ()
    lines: Lines | None = None
    numbers: Ints | None = None
    typical: Mask | None = None
    has_response: bool = True

    @property
    def predictor_variables(self) -> tuple[Variable, ...]:
        return self.variables[:-1] if self.has_response else self.variables

    @property
    def response_variable(self) -> Variable:
        assert self.has_response
        return self.variables[-1]

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        if self.sources is not None:
            return self.sources
        return {v.label: Column(v.label, "number", row) for v, row in zip(self.variables, self.readers, strict=True)}

    @cached_property
    def count(self) -> int:
        return self.length if self.keep is None else int(np.count_nonzero(self.keep))

    def predictors(self, rows: slice = ALL) -> Inputs:
        """The values of each predictor."""
        return self._read(slice(len(self.predictor_variables)), rows)

    def response(self, rows: slice = ALL) -> Array:
        assert self.has_response
        count = len(self.variables)
        return self._read(slice(count - 1, count), rows)[0]

    def root_weights(self, rows: slice = ALL) -> Floats | None:
        """The square roots of the weights, or 1/sd. None if the rows count equally."""
        if self.options.weighting is None:
            return None
        return self.options.weighting.roots(self._read(slice(len(self.variables), None), rows)[0])

    def parts(self, rows: slice = ALL) -> Parts:
        """The predictors, the response and the root weights, in one reading."""
        assert self.has_response
        values = self.inputs(rows)
        count = len(self.variables) - 1
        return Parts(values[:count], values[count], self.root_weights_in(values))

    def clusters(self) -> Array | None:
        """A code for each row's cluster, if there are clusters."""
        if self.options.cluster is None:
            return None
        return self.kept(distinct(Name(self.options.cluster), self.columns)[0])

    def extras(self, option: str) -> list[Floats]:
        """The further numbers that were given for each row under this option's name."""
        return [self.kept(Bound(node, self.columns)(ALL)) for name, node in self.options.extras if name == option]

    def inputs(self, rows: slice = ALL) -> Inputs:
        """The parts as the kernels take them: each variable, and last the root weights if there are any."""
        values = self._read(ALL, rows)
        if weighting := self.options.weighting:
            values[-1] = weighting.roots(values[-1])
        return values

    def root_weights_in(self, inputs: Inputs) -> Floats | None:
        """The root weights among what `inputs` gave."""
        return inputs[-1] if self.options.weighting else None

    def _read(self, chosen: slice, rows: slice) -> Inputs:
        if isinstance(self.readers, np.ndarray):
            return self.readers[chosen, rows]
        values = [read(rows) if isinstance(read, Bound) else read[rows] for read in self.readers[chosen]]
        if self.keep is not None and not (kept := self.keep[rows]).all():
            indices = np.flatnonzero(kept)
            values = [column.take(indices) for column in values]
        return values

    def over_pieces[Result](self, work: Callable[[slice, slice], Result], width: int) -> Iterator[Result]:
        """`work` is given some rows of the table, and the place of those kept among all that are."""
        keep = self.keep
        cuts = pieces(self.length, width)
        counts = (cut.stop - cut.start if keep is None else int(np.count_nonzero(keep[cut])) for cut in cuts)
        spans = {
            cut.start: slice(*ends) for cut, ends in zip(cuts, pairwise(accumulate(counts, initial=0)), strict=True)
        }
        return over_pieces(lambda rows: work(rows, spans[rows.start]), self.length, width)

    def row_numbers(self) -> Ints:
        return self.indices() + 1 if self.numbers is None else self.kept(self.numbers)

    def indices(self) -> Ints:
        return np.arange(self.length) if self.keep is None else np.flatnonzero(self.keep)

    def kept(self, values: Array) -> Array:
        """Of values for all the table's rows, those of the rows used."""
        return values if self.keep is None else values[self.keep]

    def named(self, positions: Ints) -> dict[str, Any]:
        """The details of a finding about some of the rows used, given their positions among those."""
        first = positions[:MOST_NAMED]
        indices = first if self.keep is None else self.indices()[first]
        return row_details(indices, len(positions), self.lines, self.numbers)

    def only(self, indices: Ints) -> ModelFrame:
        """A copy of some of the rows used, given their indices in the table."""
        columns = {name: column.only(indices) for name, column in self.columns.items()}
        codes = {index: self.readers[index][indices] for index, one in enumerate(self.variables) if one.levels}  # type: ignore[index]
        readers = readers_of(self.variables, codes, self.options.weighting, columns, frozen=False)
        lines = None if self.lines is None else lines_at(self.lines, indices)
        numbers = indices + 1 if self.numbers is None else self.numbers[indices]
        notes = about_columns(self.findings)
        options = replace(self.options, exclude=()) if self.options.exclude else self.options
        return ModelFrame(
            sources=columns,
            length=len(indices),
            variables=self.variables,
            readers=readers,
            options=options,
            findings=notes,
            lines=lines,
            numbers=numbers,
            has_response=self.has_response,
        )

    def held(self) -> ModelFrame:
        """With its own copy of the columns, which must all be numbers."""
        if self.owned:
            return self
        columns = {name: column.copy() for name, column in self.columns.items()}
        readers = readers_of(self.variables, {}, self.options.weighting, columns, frozen=False)
        return replace(self, sources=columns, readers=readers, owned=True)

    def place(self, position: int) -> str:
        details = self.named(np.array([position]))
        return place_of(details["rows"][0], next(iter(details["lines"]), None))

    @cached_property
    def probe(self) -> slice:
        """A few rows from all over the table, at least one of them kept."""
        spread = slice(0, self.length, max(1, self.length // _PROBE_ROWS))
        if self.keep is None or np.count_nonzero(self.keep[spread]) >= min(8, self.count):
            return spread
        first = int(self.keep.argmax())
        return slice(first, first + _PROBE_ROWS**2)

    def roundings(self) -> Floats:
        """For each variable, the relative error that the storage of its inputs may have left in it."""
        if isinstance(self.readers, np.ndarray):
            return np.array([rounding(self.readers.dtype)] * len(self.readers))
        return np.array(
            [
                read.rounding(self.probe) if isinstance(read, Bound) else rounding(read.dtype)
                for read in self.readers[: len(self.variables)]
            ]
        )


def about_columns(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Those that hold for any part of the rows."""
    return tuple(one for one in findings if one.code in ("time_scale", "units", "read_cells"))


def made_up(variables: Sequence[Variable], values: Sequence[Floats]) -> ModelFrame:
    """Rows that come from no table, at which to evaluate a fit."""
    return ModelFrame(None, len(values[0]), tuple(variables), list(values), NO_OPTIONS, has_response=False)


def readers_of(
    variables: Sequence[Variable],
    codes: Mapping[int, Array],
    weighting: Weighting | None,
    columns: Mapping[str, Column],
    frozen: bool,
) -> list[Reader]:
    readers: list[Reader] = []
    for index, variable in enumerate(variables):
        if variable.levels:
            readers.append(codes[index])
        elif isinstance(variable.node, Name):
            readers.append(columns[variable.node.name].values)
        else:
            readers.append(Bound(variable.node, columns, frozen))
    return [*readers, Bound(weighting.node, columns, frozen)] if weighting else readers
