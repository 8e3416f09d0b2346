"""The residuals that the checks look at, and ways to see them with a fault allowed for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.inference.checks.limits import MOST_CELLS
from leastwise.inference.geometry import Geometry, Piece
from leastwise.kernels.threads import over_pieces

_RUNS = 64  # a sample is so many runs of neighbouring rows, so that it keeps their autocorrelation


@dataclass(eq=False)
class Predictor:
    """`next_power` is the lowest that the model lacks; 0 for a category, whose `values` are codes."""

    label: str
    values: Array
    next_power: int
    ends: tuple[float, float]
    next_term: str = ""

    def scaled(self, rows: slice = slice(None), centred: bool = True) -> Floats:
        """Within -1 and 1."""
        low, high = self.ends
        centre = low / 2 + high / 2 if centred else 0.0
        return np.subtract(self.values[rows], centre, dtype=np.float64) / (max(high - centre, centre - low) or 1.0)

    @cached_property
    def is_sorted(self) -> bool:
        return is_sorted(self.values)

    def only(self, keep: Mask) -> Predictor:
        values = self.values[keep]
        return replace(self, values=values, ends=(float(values.min()), float(values.max())))


def is_sorted(values: Array) -> bool:
    def ordered(part: Array) -> bool:
        return bool((part[1:] >= part[:-1]).all() or (part[1:] <= part[:-1]).all())

    return ordered(values[:64]) and ordered(values)


@dataclass(eq=False)
class Evidence:
    """`positions` are those of the rows among all that were fitted; None if it has them all."""

    rows: Piece
    predictors: list[Predictor]
    response: Array
    has_constant: bool
    positions: Ints | None = None
    is_curve: bool = False

    @property
    def n(self) -> int:
        return len(self.response)

    @property
    def df(self) -> int:
        return self.n - len(self.rows.directions)

    @cached_property
    def rss(self) -> float:
        return float(np.einsum("i,i->", self.rows.residuals, self.rows.residuals))

    @cached_property
    def fitted(self) -> Predictor:
        return Predictor("", self.rows.fitted, 2, (self.rows.fitted.min(), self.rows.fitted.max()))

    def named(self, label: str | None) -> Predictor:
        """With no label, the fitted values."""
        return next((predictor for predictor in self.predictors if predictor.label == label), self.fitted)

    @cached_property
    def sizes(self) -> Floats:
        """Absolute residuals, corrected for leverage; the typical size where a row has no residual."""
        sizes = 1 - self.rows.leverage
        lone = np.flatnonzero(sizes == 0)
        sizes[lone] = 1.0
        np.abs(np.divide(self.rows.residuals, np.sqrt(sizes, out=sizes), out=sizes), out=sizes)
        sizes[lone] = np.sqrt(2 / np.pi * self.rss / self.df)
        return sizes

    def total(self, work: Callable[[slice], tuple[Floats, ...]]) -> list[Floats]:
        """The sums of what `work` gives for each piece of the rows."""
        width = 4 * (len(self.rows.directions) + len(self.predictors)) + 16
        parts = over_pieces(work, self.n, width)
        totals = list(next(parts))
        for part in parts:
            totals = [total + more for total, more in zip(totals, part, strict=True)]
        return totals

    def weighted(self, values: Floats, rows: slice = slice(None)) -> Floats:
        return values if self.rows.roots is None else values * self.rows.roots[rows]

    def only(self, keep: Mask) -> Evidence:
        """Fitted again to some of the rows."""
        rows = self.rows
        positions = np.flatnonzero(keep) if self.positions is None else self.positions[keep]
        piece = _refitted(rows.only(keep))
        predictors = [predictor.only(keep) for predictor in self.predictors]
        return Evidence(piece, predictors, self.response[keep], self.has_constant, positions, self.is_curve)

    def lacking(self, positions: Ints) -> Evidence:
        if not len(positions):
            return self
        return self.only(~np.isin(np.arange(self.n) if self.positions is None else self.positions, positions))

    def with_terms(self, columns: Floats) -> Evidence:
        added = self.weighted(columns)
        added /= np.maximum(np.linalg.norm(added, axis=1, keepdims=True), 1e-300)
        return replace(self, rows=_refitted(replace(self.rows, directions=np.vstack([self.rows.directions, added]))))

    def reweighted(self, spreads: Floats) -> Evidence:
        rows = self.rows
        roots = spreads.mean() / spreads
        piece = Piece(rows.directions * roots, rows.residuals * roots, rows.fitted, self.weighted(roots))
        return replace(self, rows=_refitted(piece))


def _refitted(piece: Piece) -> Piece:
    squares, vectors = np.linalg.eigh(piece.directions @ piece.directions.T)
    kept = squares > 1e-9 * squares.max(initial=0.0)  # a curve may have no parameter left free
    directions = (vectors[:, kept] / np.sqrt(squares[kept])).T @ piece.directions
    residuals = piece.residuals - (directions @ piece.residuals) @ directions
    return replace(piece, directions=directions, residuals=residuals)


def collect(geometry: Geometry, next_powers: Mapping[int, int], ranges: Floats) -> Evidence:
    """The evidence of all the rows, or of a sample if they are many. `next_powers` has each numeric predictor."""
    frame = geometry.frame
    rank = geometry.sums.rank
    room = max(MOST_CELLS // (rank + 4), 20 * rank)
    positions = None
    if frame.typical is not None:
        positions = np.flatnonzero(frame.typical)
        rows = _refitted(geometry.whole().only(positions))
        values = [column[positions] for column in frame.predictors()]
        response = frame.response()[positions]
    elif frame.count <= room:
        rows = geometry.whole()
        values = list(frame.predictors())
        response = frame.response()
    else:
        length = room * frame.length // (frame.count * _RUNS)
        cuts = [slice(start, start + length) for start in np.linspace(0, frame.length - length, _RUNS, dtype=int)]
        rows = _refitted(Piece.joined([geometry.read(cut) for cut in cuts]))
        values = [np.concatenate(runs) for runs in zip(*map(frame.predictors, cuts), strict=True)]
        response = np.concatenate([frame.response(cut) for cut in cuts])
        chosen = np.zeros(frame.length, bool)
        for cut in cuts:
            chosen[cut] = True
        positions = np.flatnonzero(frame.kept(chosen))
    predictors = [
        Predictor(
            variable.label,
            column,
            power := next_powers.get(index, 0),
            tuple(ranges[:, index]),
            variable.spelt(power or 1),
        )
        for index, (variable, column) in enumerate(zip(frame.predictor_variables, values, strict=True))
    ]
    return Evidence(rows, predictors, response, geometry.sums.centred, positions)
