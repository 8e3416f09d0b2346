"""One pass over the rows: the cross-products that every linear result comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import isfinite

import numpy as np

from leastwise.base.arrays import Floats, Inputs, Wide
from leastwise.formula.design import Variable
from leastwise.formula.functions import SECONDS_IN
from leastwise.formula.tree import is_call, walk
from leastwise.frame.model_frame import ModelFrame
from leastwise.kernels import routes
from leastwise.kernels.threads import over_pieces
from leastwise.solve.basis import Basis, Layout, choose_basis, plain_basis

_QUICK_ROWS = 4096  # so few that a second pass costs less than a look ahead


@dataclass(eq=False)
class Moments:
    """Cross-products of the internal columns to about 30 digits, with the least and greatest of each input."""

    count: int
    gram: Wide
    ranges: Floats
    log_weight: float  # the sum of the weights' logarithms
    checksums: Floats  # these depend on the order of the rows, and on the machine

    def merge(self, other: Moments) -> Moments:
        """The moments of these rows followed by others, in the same basis."""
        with np.errstate(all="ignore"):
            return Moments(
                self.count + other.count,
                routes.wide_sum(self.gram, other.gram),
                np.array([np.minimum(self.ranges[0], other.ranges[0]), np.maximum(self.ranges[1], other.ranges[1])]),
                self.log_weight + other.log_weight,
                self.checksums * 1.125 + other.checksums,
            )

    @cached_property
    def norms(self) -> Floats:
        return np.sqrt(self.gram[0].diagonal())

    def matches(self, other: Moments, variables: Sequence[Variable] = ()) -> bool:
        """Whether both come from the same rows, in whatever order.

        Where `variables` count time, batches may have rounded it from origins of their own.
        """
        has_times = any(is_call(part, *SECONDS_IN) for variable in variables for part in walk(variable.node))
        tolerance = (1e-12 if has_times else 1e-26) * np.outer(self.norms, self.norms)
        with np.errstate(all="ignore"):
            difference = np.abs((self.gram - other.gram).sum(axis=0))
            return self.count == other.count and bool((difference <= tolerance).all())


def over_rows[Result](frame: ModelFrame, work: Callable[[Inputs, bool], Result], transform: Wide) -> list[Result]:
    """The results of `work`, which applies `transform` to each piece's inputs, and is told whether to compile."""
    compiled = routes.worth_compiling_pass(frame.count, int(np.count_nonzero(transform[0])))
    return list(over_pieces(lambda rows: work(frame.inputs(rows), compiled), frame.length, transform.shape[2]))


def measure(frame: ModelFrame, basis: Basis, transform: Wide = routes.NO_TRANSFORM) -> Moments:
    """The moments of the internal columns, or of the combinations of them that `transform` makes."""
    recipe = basis.recipe(weighted=True)
    # Borrowed rows are verified later by their checksums, which only one route can reproduce.
    compiled = (
        not frame.owned
        or routes.worth_compiling_products(frame.count, recipe.size)
        or (transform.size > 0 and routes.worth_compiling_pass(frame.count, int(np.count_nonzero(transform[0]))))
    )

    def of_piece(rows: slice) -> Moments:
        inputs = frame.inputs(rows)
        gram, surveys = routes.cross_products(inputs, recipe, transform, compiled)
        log_weight = 0.0
        if basis.weighted and (roots := frame.root_weights_in(inputs)) is not None:
            with np.errstate(all="ignore"):
                log_weight = 2 * float(np.log(roots).sum())
        return Moments(len(inputs[0]), gram, ranges=surveys[:2], log_weight=log_weight, checksums=surveys[2])

    return reduce(Moments.merge, over_pieces(of_piece, frame.length, recipe.size))


def first_pass(frame: ModelFrame, layout: Layout) -> tuple[Basis, Moments] | None:
    """A basis that suits the rows, and their moments in it. None if they turn out to need screening."""
    centres = None
    if frame.length <= _QUICK_ROWS and max(layout.degrees) == 1:
        basis = plain_basis(layout, frame.options.weighting is not None)
    else:
        centres, ranges = _look_ahead(frame)
        if not np.isfinite(ranges).all():
            return None
        basis = choose_basis(layout, centres, ranges)
    moments = measure(frame, basis)
    if not frame.screened and not isfinite(sum(moments.norms.tolist()) + moments.log_weight):
        return None
    if basis.suits(moments.ranges):
        return basis, moments
    basis = choose_basis(layout, centres or _look_ahead(frame)[0], moments.ranges)
    return basis, measure(frame, basis)


def _look_ahead(frame: ModelFrame) -> tuple[list[float], Floats]:
    """The median of each input in a few rows, and its least and greatest there."""
    values = np.sort(np.array(frame.inputs(frame.probe), np.float64))
    return values[:, values.shape[1] // 2].tolist(), values[:, [0, -1]].T
