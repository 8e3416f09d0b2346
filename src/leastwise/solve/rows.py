"""Later passes over the rows of a fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leastwise.base.arrays import Floats, Inputs, Wide
from leastwise.base.errors import DataError
from leastwise.frame.model_frame import ModelFrame
from leastwise.kernels import routes
from leastwise.solve.basis import Basis
from leastwise.solve.elimination import Problem
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.moments import Moments, measure, over_rows


@dataclass(eq=False)
class Rows:
    """A model frame, with the moments that it had when it was fitted."""

    frame: ModelFrame
    basis: Basis
    moments: Moments

    def verified(self) -> ModelFrame:
        """The frame. If its values are borrowed, this takes a pass over them to see that they have not changed."""
        if not self.frame.owned:
            now = measure(self.frame, self.basis)
            if not (now.matches(self.moments) and np.array_equal(now.checksums, self.moments.checksums, True)):
                raise changed_data()
        return self.frame


def changed_data() -> DataError:
    return DataError("The data have changed since they were fitted. Fit again, or fit a copy of them.")


@dataclass(eq=False)
class _Remeasure:
    """Further passes over the rows, which are verified before the first."""

    rows: Rows
    basis: Basis

    @cached_property
    def _frame(self) -> ModelFrame:
        return self.rows.verified()

    def __call__(self, transform: Wide) -> Wide:
        return measure(self._frame, self.basis, transform).gram


def problem_of(model: LinearPredictor, rows: Rows | None) -> Problem:
    """The model's normal equations, for solving other models from the same moments."""
    norms = model.moments.norms
    remeasure = None if rows is None else _Remeasure(rows, model.basis)
    return Problem(model.moments.gram, norms, model.basis.noises(norms, model.roundings), remeasure)


def fitted_combination(model: LinearPredictor) -> Wide:
    """One row, which makes the scaled fitted value from the internal columns."""
    return routes.product(model.solution.effects, model.solution.remainders[:, :-1])


def project(frame: ModelFrame, basis: Basis, transform: Wide, weighted: bool = False) -> Floats:
    """Combinations of the internal columns, for every kept row."""
    recipe = basis.recipe(weighted)
    transform = np.ascontiguousarray(transform)

    def work(inputs: Inputs, compiled: bool) -> Floats:
        return routes.combine(inputs, recipe, transform, compiled)

    parts = over_rows(frame, work, transform)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def fitted_values(model: LinearPredictor, frame: ModelFrame) -> Floats:
    """The fit at every kept row."""
    return np.ldexp(project(frame, model.basis, fitted_combination(model))[0], model.solution.response_exponent)


def residuals(model: LinearPredictor, frame: ModelFrame) -> Floats:
    """The response less the fit at every kept row, unweighted."""
    if model.solution.squares[-1] == 0:
        return np.zeros(frame.count)
    scaled = project(frame, model.basis, model.solution.remainders[:, -1:])[0]
    return np.ldexp(scaled, model.solution.response_exponent)
