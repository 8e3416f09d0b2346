"""One linear model for each of many groups, with each group's status.

The groups share a basis. One whose digits would suffer from that is found by its error bounds, and fitted on its own.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.base.errors import DataError
from leastwise.fit.groups.results import ALIASED, CONSTANT_PREDICTOR, OK, TOO_FEW_ROWS, GroupResults, scaled_sigma
from leastwise.frame.model_frame import ModelFrame, about_columns
from leastwise.inference.intervals import interval_margins, prediction_table
from leastwise.inference.prediction import group_means, mean_at
from leastwise.kernels import routes
from leastwise.kernels.threads import over_parts
from leastwise.solve.basis import Layout
from leastwise.solve.group_moments import GroupMoments, members
from leastwise.solve.group_solver import GroupSolver
from leastwise.solve.least_squares import SufficientStatistics, fit_rows, fit_sufficient, measure_frame
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.magnitudes import require_coefficients, require_comparable_sd, require_spreads
from leastwise.solve.sums import Sums

_CELLS_AT_ONCE = 1 << 16


class _Solved(NamedTuple):
    results: GroupResults
    doubtful: Ints


@dataclass(eq=False)
class LinearGroups:
    """`sufficient` is that of all the rows together. `apart` has the groups that had to be fitted on their own."""

    sufficient: SufficientStatistics
    moments: GroupMoments
    level: float
    apart: dict[int, LinearModel] = field(default_factory=dict)

    @property
    def doubtful(self) -> Ints:
        """The groups that should be fitted on their own."""
        return self._solved.doubtful

    @cached_property
    def results(self) -> GroupResults:
        results = self._solved.results
        for index, model in self.apart.items():
            unidentified = model.solution.unidentified
            estimates = np.where(unidentified, np.nan, model.solution.estimates)
            errors = np.where(unidentified, np.nan, model.std_errors)
            status = (results.status[index] or ALIASED) if unidentified.any() else OK
            results.put(index, estimates, errors, model.sums, status)
        return results

    def model(self, index: int) -> LinearModel:
        """One group's model, from its moments alone."""
        if index in self.apart:
            return self.apart[index]
        pooled = self.sufficient
        own = replace(
            pooled,
            moments=self.moments.of(index),
            findings=about_columns(pooled.findings),
            options=replace(pooled.options, exclude=()),
        )
        return fit_sufficient(own, self.level)

    def predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        """The table of predictions. `codes` has the group of each row that is kept."""
        results = self.results
        sigma = results.sigma
        fit, errors, extrapolated = group_means(self._solver, self.moments, sigma, frame, codes)
        has_failed = results.status[codes] != OK
        fit[has_failed] = np.nan
        errors[has_failed] = np.nan
        # Only a group's own model has the digits of a second pass, or can tell which rows are estimable.
        needs_model = (results.status == ALIASED) & (results.sums.rank > 0)
        needs_model[[index for index in self.apart if results.status[index] == OK]] = True
        if needs_model.any():
            indices = frame.indices()
            for index, positions in members(codes, np.unique(codes[needs_model[codes]])):
                fit[positions], errors[positions] = mean_at(self.model(index), frame.only(indices[positions]))
        margins = interval_margins(errors, sigma[codes] * deviations, level, results.df[codes], 0)
        return prediction_table(fit, errors, margins, extrapolated, frame.keep, self.sufficient.inverse)

    @cached_property
    def _centred(self) -> bool:
        """Whether there is an intercept, or columns that add up to a constant."""
        pooled = self.sufficient
        return pooled.basis.layout.design.intercept or fit_sufficient(pooled, self.level).sums.centred

    @cached_property
    def _solver(self) -> GroupSolver:
        return GroupSolver(self.sufficient, self._centred)

    @cached_property
    def _solved(self) -> _Solved:
        pooled = self.sufficient
        solver = self._solver
        design = pooled.basis.layout.design
        counts = self.moments.counts
        cells = self.moments.size**2
        require_spreads((*design.variables, design.response), pooled.moments.ranges)
        require_coefficients(solver.exponents.tolist())
        if pooled.options.has_known_sd:
            require_comparable_sd(solver.response_exponent - pooled.basis.weight_exponent)
        results = GroupResults.blank(design.labels, counts, self._centred, pooled.options.has_known_sd)
        routes.worth_compiling(len(counts) * cells, 0)  # the parts are too small to ask for it one by one
        is_doubtful = over_parts(lambda some: self._solve(some, results), len(counts), _CELLS_AT_ONCE // cells + 1)
        return _Solved(results, np.flatnonzero(np.concatenate(is_doubtful)))

    def _solve(self, some: slice, results: GroupResults) -> Mask:
        """Put some groups into `results`, and return which of them are doubtful."""
        solver = self._solver
        basis = self.sufficient.basis
        counts = self.moments.counts[some]
        solved = solver.solve(self.moments.grams(some))
        low, high = np.ascontiguousarray(self.moments.ranges[some].transpose(1, 2, 0))
        is_constant = low == high
        has_constant_predictor = is_constant[basis.layout.numeric_predictors].any(axis=0)
        has_nothing_to_explain = is_constant[len(basis.layout.design.variables)] & self._centred
        width = len(solved.kept)
        rank = solved.kept.sum(axis=0)
        has_residual = (counts > rank) & ~has_nothing_to_explain
        is_short = counts < width
        sums = Sums(
            n=counts,
            rank=rank,
            explained=np.where(has_nothing_to_explain, 0.0, solved.explained),
            residual=np.where(has_residual, solved.residual, 0.0),
            exponent=solver.response_exponent - basis.weight_exponent,
            centred=self._centred,
            log_weight=self.moments.log_weights[some],
            known_sd=results.sums.known_sd,
        )
        fault = np.where(is_short, TOO_FEW_ROWS, np.where(has_constant_predictor, CONSTANT_PREDICTOR, ALIASED))
        scaled_errors = np.where(np.isnan(solved.estimates), np.nan, solved.unit_errors * scaled_sigma(sums))
        estimates, errors = np.ldexp([solved.estimates, scaled_errors], solver.exponents[:, None])
        results.put(some, estimates.T, errors.T, sums, np.where(rank == width, OK, fault))
        # A remainder of 0 is believed only where the rows show why.
        is_doubtful = (solved.has_cancelled & ~has_constant_predictor) | solved.has_vague_column
        is_doubtful |= solved.has_vague_residual & has_residual
        spreads = high - low  # in the shared basis, a tiny one would underflow when squared
        is_doubtful |= ((spreads > 0) & (spreads * basis.rescale[0][:, None] < 2.0**-100)).any(axis=0)
        return is_doubtful & ~is_short


def fitted_apart(frame: ModelFrame, codes: Array, chosen: Ints, layout: Layout, level: float) -> dict[int, LinearModel]:
    """The models of the chosen groups, each in a basis of its own. `codes` has the group of each row that is kept."""
    models = {}
    indices = frame.indices() if len(chosen) else chosen
    for index, positions in members(codes, chosen):
        with suppress(DataError):  # every term is zero, which the group's status already says
            models[index] = fit_rows(measure_frame(frame.only(indices[positions]), layout), level)
    return models
