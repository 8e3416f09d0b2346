"""A fit of rows that come in batches, and later passes over them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Ints, Wide
from leastwise.base.columns import Column
from leastwise.frame.building import replay
from leastwise.frame.model_frame import ModelFrame, about_columns
from leastwise.inference.checks.rows import unusual
from leastwise.inference.geometry import Geometry, Piece, linear_geometry
from leastwise.kernels.routes import wide_sum
from leastwise.scale.aggregate import within_batch
from leastwise.scale.passes import Passes
from leastwise.solve.conversion import variables_of
from leastwise.solve.least_squares import SufficientStatistics
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.moments import Moments, measure
from leastwise.solve.rows import changed_data
from leastwise.solve.sums import Sums
from leastwise.tables.joining import Held, joined_columns
from leastwise.tables.keys import Directory, keyed
from leastwise.tables.table import Table

SAMPLE_CELLS = 1 << 22


@dataclass(frozen=True)
class _Part:
    """The rows that were picked from one batch."""

    columns: dict[str, Column]
    numbers: Ints
    lines: Array | None
    marks: Array | None


@dataclass(frozen=True)
class _Picked:
    """Some rows out of `length`."""

    length: int
    parts: list[_Part]

    def then(self, other: _Picked) -> _Picked:
        later = [replace(part, numbers=part.numbers + self.length) for part in other.parts]
        return _Picked(self.length + other.length, [*self.parts, *later])


def _joined(arrays: list[Array | None]) -> Array | None:
    present = [array for array in arrays if array is not None]
    return np.concatenate(present) if present else None


def _on_batch(
    sufficient: SufficientStatistics, work: Callable[[ModelFrame, Table], Any], batch: Table
) -> tuple[Moments | None, Any]:
    frame = replay(batch, variables_of(sufficient.basis), within_batch(sufficient.options, batch), {})
    return measure(frame, sufficient.basis) if frame.count else None, work(frame, batch)


def _both(merge: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    """Two pairs of moments and a result, merged. None stands for no rows."""
    steps = zip((Moments.merge, merge), first, second, strict=True)
    return tuple(a if b is None else b if a is None else step(a, b) for step, a, b in steps)


def _verify(sufficient: SufficientStatistics, moments: Moments | None) -> None:
    if moments is None or not moments.matches(sufficient.moments, variables_of(sufficient.basis)):
        raise changed_data()


def _finished(sufficient: SufficientStatistics, finish: Callable[[Any], Any], both: Any) -> Any:
    _verify(sufficient, both[0])
    return finish(both[1])


@dataclass(frozen=True)
class Stream:
    """Every pass takes the moments again, and refuses if the rows have changed."""

    passes: Passes
    sufficient: SufficientStatistics
    has_lines: bool

    def fold(self, work: Callable[[ModelFrame, Table], Any], merge: Any, finish: Any = lambda result: result) -> Any:
        sufficient = self.sufficient
        return self.passes.fold(
            partial(_on_batch, sufficient, work), partial(_both, merge), partial(_finished, sufficient, finish)
        )

    def map[Result](self, work: Callable[[ModelFrame, Table], Result]) -> Iterator[Result]:
        total = None
        for moments, result in self.passes.map(partial(_on_batch, self.sufficient, work)):
            total = total.merge(moments) if total and moments else total or moments
            yield result
        _verify(self.sufficient, total)

    def remeasure(self, transform: Wide) -> Wide:
        basis = self.sufficient.basis
        return self.fold(lambda frame, _: measure(frame, basis, transform).gram if frame.count else None, wide_sum)

    def whole(self) -> ModelFrame:
        """All the rows, in memory."""
        sufficient = self.sufficient
        frame = replay(self.passes.source(), variables_of(sufficient.basis), sufficient.options, {}, hold=True)
        _verify(sufficient, measure(frame, sufficient.basis))
        return frame

    def with_some(
        self, pick: Callable[[ModelFrame, Table], tuple[Ints, Array | None]], use: Callable[[ModelFrame, Any], Any]
    ) -> Any:
        """What `use` makes of some rows from every batch, and of their marks.

        `pick` gives the indices of those rows in a batch, and perhaps a mark for each.
        """
        sufficient = self.sufficient
        has_lines = self.has_lines

        def work(frame: ModelFrame, batch: Table) -> _Picked:
            if not frame.count:
                return _Picked(batch.length, [])
            indices, marks = pick(frame, batch)
            some = frame.only(indices)
            lines = np.asarray(some.lines) if has_lines and some.lines is not None else None
            return _Picked(batch.length, [_Part(dict(some.columns), indices + 1, lines, marks)])

        def finish(picked: _Picked) -> Any:
            parts = picked.parts
            columns = {name: joined_columns([part.columns[name] for part in parts]) for name in parts[0].columns}
            numbers = np.concatenate([part.numbers for part in parts])
            table = Held(columns, len(numbers), _joined([part.lines for part in parts]))
            options = replace(sufficient.options, where=None, exclude=())
            frame = replay(table, variables_of(sufficient.basis), options, {}, hold=True)
            frame = replace(frame, numbers=numbers, findings=about_columns(sufficient.findings))
            return use(frame, _joined([part.marks for part in parts]))

        return self.fold(work, _Picked.then, finish)

    def with_sample(self, model: LinearModel, use: Callable[[ModelFrame], Any]) -> Any:
        """A run of neighbouring rows from each batch, and every row that could be an outlier or influential."""
        sums = model.sums
        share = max(SAMPLE_CELLS // (sums.rank + 4), 20 * sums.rank) / sums.n

        def pick(frame: ModelFrame, batch: Table) -> tuple[Ints, Array | None]:
            if share >= 1:
                return frame.indices(), None
            length = int(np.ceil(share * frame.count))
            first = int(np.random.default_rng(batch.start).integers(frame.count - length + 1))
            pieces = linear_geometry(model, frame).over(
                lambda piece: unusual(piece, sums.n, sums.rank, sums.residual)[0]
            )
            positions = np.union1d(
                np.arange(first, first + length), np.hstack([[], *(pieces if sums.residual else ())])
            )
            return frame.indices()[positions.astype(int)], (first <= positions) & (positions < first + length)

        return self.with_some(pick, lambda frame, marks: use(replace(frame, typical=marks)))

    def with_groups(self, keys: pl.DataFrame, chosen: Ints, use: Callable[[ModelFrame, Array], Any]) -> Any:
        """The rows of some groups, and the group of each."""
        directory = Directory(keys[chosen])
        as_text = self.passes.as_text

        def pick(frame: ModelFrame, batch: Table) -> tuple[Ints, Array | None]:
            own = keyed(batch, directory.names, as_text)
            codes = np.append(directory.find(own.table), -1)[frame.kept(own.codes)]
            return frame.indices()[codes >= 0], chosen[codes[codes >= 0]]

        return self.with_some(pick, use)


class StreamPieces:
    """The geometry of a fit to a stream."""

    def __init__(self, stream: Stream, model: LinearModel) -> None:
        self._stream = stream
        self._model = model
        self.sums: Sums = model.sums

    def over[Result](self, work: Callable[[Piece], Result]) -> Iterator[Result]:
        for results in self._stream.map(
            lambda frame, _: [*linear_geometry(self._model, frame).over(work)] if frame.count else []
        ):
            yield from results

    def fold[Result](self, work: Callable[[Piece], Result], merge: Callable[[Result, Result], Result]) -> Result:
        model = self._model
        return self._stream.fold(
            lambda frame, _: linear_geometry(model, frame).fold(work, merge) if frame.count else None, merge
        )

    def held(self) -> Geometry:
        return linear_geometry(self._model, self._stream.whole())
