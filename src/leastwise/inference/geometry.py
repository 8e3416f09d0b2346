"""The rows of a least-squares fit as geometry: orthonormal directions that the model spans, and the residual."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints, Wide
from leastwise.formula.tree import Name
from leastwise.frame.levels import distinct
from leastwise.frame.model_frame import ModelFrame
from leastwise.kernels import routes
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import fitted_combination
from leastwise.solve.sums import Sums

WHOLE_LEVERAGE = 1 - 1e-11  # from here on, the fit passes through a row whatever its value
_MANY_COLUMNS = 16
_MILD_CANCELLING = 1e3


class Clusters(NamedTuple):
    codes: Array  # for each row, an index into `marks`
    marks: Ints  # for each cluster, a haphazard number that is the same in any batch


@dataclass(eq=False)
class Piece:
    """Some rows. Directions and residuals are multiplied by `roots`, the root weights, if there are any."""

    directions: Floats  # one row for each coefficient that was estimated
    residuals: Floats  # in the units of `Sums`
    fitted: Floats  # in the response's units
    roots: Floats | None
    start: int = 0  # the position of the first among the rows used
    clusters: Clusters | None = None

    @cached_property
    def leverage(self) -> Floats:
        leverage = np.einsum("ij,ij->j", self.directions, self.directions)
        leverage[leverage > WHOLE_LEVERAGE] = 1.0
        return leverage

    @classmethod
    def joined(cls, pieces: Sequence[Piece]) -> Piece:
        roots = [piece.roots for piece in pieces if piece.roots is not None]
        return cls(
            directions=np.hstack([piece.directions for piece in pieces]),
            residuals=np.hstack([piece.residuals for piece in pieces]),
            fitted=np.hstack([piece.fitted for piece in pieces]),
            roots=np.hstack(roots) if roots else None,
        )

    def only(self, chosen: Array) -> Piece:
        roots = None if self.roots is None else self.roots[chosen]
        return Piece(self.directions[:, chosen], self.residuals[chosen], self.fitted[chosen], roots)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.residuals))


class Pieces(Protocol):
    """The rows of a fit, wherever they are. Results come, and are merged, in the order of the rows."""

    sums: Sums

    def over[Result](self, work: Callable[[Piece], Result]) -> Iterator[Result]: ...

    def fold[Result](self, work: Callable[[Piece], Result], merge: Callable[[Result, Result], Result]) -> Result: ...

    def held(self) -> Geometry: ...


@dataclass(eq=False)
class Geometry:
    """`read` gives the piece for some rows of the table. Root weights are multiplied by `2 ** weight_exponent`."""

    frame: ModelFrame
    sums: Sums
    read: Callable[[slice], Piece]
    is_weighted: bool
    weight_exponent: int

    def over[Result](self, work: Callable[[Piece], Result]) -> Iterator[Result]:
        clusters = self._clusters

        def of_rows(rows: slice, span: slice) -> Result:
            piece = self.read(rows)
            piece.start = span.start
            piece.clusters = clusters and Clusters(clusters.codes[span], clusters.marks)
            return work(piece)

        # Pieces this small stay in the cache through several NumPy steps.
        return self.frame.over_pieces(of_rows, 4 * self.sums.rank + 16)

    def fold[Result](self, work: Callable[[Piece], Result], merge: Callable[[Result, Result], Result]) -> Result:
        return reduce(merge, self.over(work))

    def held(self) -> Geometry:
        return self

    @cached_property
    def _clusters(self) -> Clusters | None:
        if (name := self.frame.options.cluster) is None:
            return None
        codes, labels = distinct(Name(name), self.frame.columns)
        return Clusters(self.frame.kept(codes), pl.Series(labels, dtype=pl.String).hash().to_numpy().view(np.int64))

    def gather(self, work: Callable[[Piece], list[Floats]], count: int) -> Floats:
        """`work` gives vectors and matrices with a column for each row; they are collected in so many rows."""
        out = np.empty((count, self.frame.count))

        def fill(piece: Piece) -> None:
            np.concatenate(np.atleast_2d(*work(piece), np.empty((0, len(piece.residuals)))), out=out[:, piece.span])

        list(self.over(fill))
        return out

    def whole(self) -> Piece:
        def parts(piece: Piece) -> list[Floats]:
            roots = [] if piece.roots is None else [piece.roots]
            return [piece.leverage, piece.residuals, piece.fitted, *roots, piece.directions]

        first_direction = 4 if self.is_weighted else 3
        rows = self.gather(parts, first_direction + self.sums.rank)
        piece = Piece(rows[first_direction:], rows[1], rows[2], rows[3] if self.is_weighted else None)
        piece.leverage = rows[0]
        return piece


def linear_geometry(model: LinearModel, frame: ModelFrame) -> Geometry:
    solution = model.solution
    basis = model.basis
    recipe = basis.recipe(weighted=False)
    kept = solution.kept
    units = routes.product(routes.widen(np.diag(solution.inverse_norms)[kept]), solution.remainders[:, :-1])
    # Where few digits cancel, a float64 matrix product is as good as one in two floats, and far quicker.
    is_mild = len(kept) > _MANY_COLUMNS and (np.abs(units[0]) @ model.moments.norms).max() < _MILD_CANCELLING
    first: Wide = routes.widen(np.eye(recipe.size)) if is_mild else units
    residual = solution.remainders[:, -1:]
    if not solution.squares[-1]:  # a perfect fit, whose residuals would only be rounding
        residual = residual * 0.0
    transform = np.concatenate([first, fitted_combination(model), residual], axis=1)
    compiled = routes.worth_compiling_pass(frame.count, int(np.count_nonzero(transform[0])))

    def read(rows: slice) -> Piece:
        inputs = frame.inputs(rows)
        values = routes.combine(inputs, recipe, transform, compiled)
        directions = units[0] @ values[:-2] if is_mild else values[:-2]
        residuals = values[-1]
        roots = frame.root_weights_in(inputs) if basis.weighted else None
        if roots is not None:
            roots = roots * basis.rescale[0, -1]
            directions *= roots
            residuals *= roots
        return Piece(directions, residuals, np.ldexp(values[-2], solution.response_exponent), roots)

    return Geometry(frame, model.sums, read, basis.weighted, basis.weight_exponent)
