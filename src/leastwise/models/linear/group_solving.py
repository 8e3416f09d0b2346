"""One linear model for each of many groups: the same elimination and factorisation as for one fit, side by side.

The groups share a basis. One whose digits would suffer from that is found by its error bounds, and fitted on its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints, Mask, Wide
from leastwise.base.errors import DataError
from leastwise.fit.groups.results import ALIASED, CONSTANT_PREDICTOR, OK, TOO_FEW_ROWS, GroupResults, scaled_sigma
from leastwise.frame.model_frame import ModelFrame, about_columns
from leastwise.inference.intervals import interval_margins, outside, prediction_table
from leastwise.inference.prediction import mean_at, without_response
from leastwise.kernels import routes
from leastwise.kernels.threads import over_parts
from leastwise.solve.basis import Layout
from leastwise.solve.conversion import combined, multiplied
from leastwise.solve.elimination import recipe_powers, scaled_recipes, transposed
from leastwise.solve.group_moments import GroupMoments, members
from leastwise.solve.least_squares import CONSTANT, Digest, exact_columns, fit_digest, fit_rows
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.magnitudes import require_coefficients, require_comparable_sd, require_spreads
from leastwise.solve.moments import first_pass
from leastwise.solve.reduction import Sparse, reduce, to_wide
from leastwise.solve.rows import Rows
from leastwise.solve.sums import Sums

_MOST_DOUBT = 2.0**-48
_CELLS_AT_ONCE = 1 << 16


class _Factors(NamedTuple):
    """As `orthogonalise` gives them, with the groups last."""

    combinations: Wide
    parts: Wide
    squares: Floats
    sizes: Floats
    doubts: Floats


def _times(many: Wide, matrix: Wide | None) -> Wide:
    return many if matrix is None else multiplied(transposed(matrix), many.swapaxes(2, 3)).swapaxes(2, 3)


class _Elimination:
    """The exact steps, which all the groups share. None stands for the internal columns themselves."""

    def __init__(self, digest: Digest, columns: Sequence[Sparse] | None) -> None:
        norms = digest.moments.norms
        self._noises = np.array([digest.basis.noises(row, digest.roundings) for row in np.eye(len(norms))]).T
        self.reduced = self.recipes = self._shares = None
        self.exponent = 0
        self.exponents = np.zeros(len(norms) - 1, int)
        if columns is not None:
            reduction = reduce(columns, norms.tolist())
            powers = recipe_powers(reduction.recipes)
            self.exponent = reduction.exponents[-1]
            self.reduced = to_wide(reduction.reduced, len(norms))
            self.recipes = scaled_recipes(reduction.recipes, powers)
            self.exponents = np.add(powers[:-1], self.exponent)
            self._shares = to_wide(reduction.shares[-1:], len(columns))

    def factorise(self, grams: Wide) -> _Factors:
        sizes = np.sqrt(grams[:, 0].diagonal(axis1=1, axis2=2))
        noises = np.einsum("ij,gj->gi", self._noises, sizes)
        if self.reduced is not None:
            grams = combined(self.reduced, grams)
            sizes, noises = (np.einsum("ij,gj->gi", np.abs(self.reduced[0]), one) for one in (sizes, noises))
        combinations, parts, figures = routes.orthogonalise(grams, *map(np.ascontiguousarray, (sizes, noises)))
        squares, sizes, _, doubts = np.ascontiguousarray(figures.transpose(1, 2, 0))
        return _Factors(combinations, parts, squares, sizes, doubts)

    def explained(self, factors: _Factors) -> Floats:
        """The scaled sum of squares that each column adds."""
        parts = factors.parts[:, 0, -1] if self._shares is None else multiplied(self._shares, factors.parts)[:, 0, 0]
        return parts.T[:-1] ** 2 * factors.squares[:-1]


def _inverse_norms(squares: Floats) -> Floats:
    return 1 / np.sqrt(np.where(squares[:-1] > 0, squares[:-1], np.inf))


@dataclass(eq=False)
class LinearGroups:
    """`apart` has the groups that had to be fitted on their own."""

    digest: Digest
    moments: GroupMoments
    level: float
    apart: dict[int, LinearModel] = field(default_factory=dict)

    @cached_property
    def _elimination(self) -> _Elimination:
        return _Elimination(self.digest, None if self.digest.basis.is_design else exact_columns(self.digest.basis))

    @cached_property
    def _about_mean(self) -> _Elimination | None:
        """For columns that add up to a constant, although there is no intercept."""
        basis = self.digest.basis
        if basis.layout.design.intercept or not fit_digest(self.digest, self.level).sums.centred:
            return None
        return _Elimination(self.digest, [CONSTANT, *exact_columns(basis)])

    @cached_property
    def _solved(self) -> tuple[GroupResults, Ints]:
        design = self.digest.basis.layout.design
        counts = self.moments.counts
        centred = design.intercept or self._about_mean is not None
        _ = self._elimination
        results = GroupResults.blank(design.labels, counts, centred, self.digest.options.has_known_sd)
        require_spreads((*design.variables, design.response), self.digest.moments.ranges)
        require_coefficients(self._elimination.exponents.tolist())
        if results.sums.known_sd:
            require_comparable_sd(self._elimination.exponent - self.digest.basis.weight_exponent)
        routes.worth_compiling(len(counts) * self.moments.size**2, 0)
        doubtful = over_parts(
            lambda some: self._solve(some, results), len(counts), _CELLS_AT_ONCE // self.moments.size**2 + 1
        )
        return results, np.flatnonzero(np.concatenate(doubtful))

    @property
    def doubtful(self) -> Ints:
        return self._solved[1]

    def _solve(self, some: slice, results: GroupResults) -> Mask:
        steps = self._elimination
        basis = self.digest.basis
        counts = self.moments.counts[some]
        design = basis.layout.design
        grams = self.moments.grams(some)
        factors = steps.factorise(grams)
        squares = factors.squares
        kept = factors.squares[:-1] > 0
        loadings = np.ascontiguousarray(_times(factors.combinations, steps.recipes)[:, 0].transpose(1, 2, 0))[:, :-1]
        reach = np.sqrt(np.sum((loadings[:-1] * _inverse_norms(squares)[:, None]) ** 2, axis=0))
        # What is far below the arithmetic's own error is an exact 0.
        estimates = np.where(np.abs(loadings[-1]) > 2.0**-90 * factors.sizes[-1] * reach, -loadings[-1], 0.0)
        if other := self._about_mean:
            explained = np.ldexp(
                other.explained(other.factorise(grams))[1:].sum(axis=0), 2 * (other.exponent - steps.exponent)
            )
        else:
            explained = steps.explained(factors)[int(design.intercept) :].sum(axis=0)
        low, high = np.ascontiguousarray(self.moments.ranges[some].transpose(1, 2, 0))
        numeric = [index for index, variable in enumerate(design.variables) if not variable.levels]
        rank = kept.sum(axis=0)
        is_level = (low == high)[len(design.variables)] & results.sums.centred
        is_constant = (low == high)[numeric].any(axis=0)
        is_short = counts < len(kept)
        residual = np.where(is_level | (counts <= rank), 0.0, squares[-1])
        sums = Sums(
            counts,
            rank,
            np.where(is_level, 0.0, explained),
            residual,
            steps.exponent - basis.weight_exponent,
            results.sums.centred,
            self.moments.log_weights[some],
            results.sums.known_sd,
        )
        status = np.where(
            rank == len(kept), OK, np.where(is_short, TOO_FEW_ROWS, np.where(is_constant, CONSTANT_PREDICTOR, ALIASED))
        )
        if not kept.all():  # a coefficient that an aliased column could stand in for has no value of its own
            units = np.where(reach > 0, reach, np.inf)
            is_open = (np.abs(loadings[:-1]) / units > 1e-13 * factors.sizes[:-1, None]) & ~kept[:, None]
            estimates[is_open.any(axis=0) | ~kept] = np.nan
        errors = np.where(np.isnan(estimates), np.nan, reach * scaled_sigma(sums))
        estimates, errors = np.ldexp([estimates, errors], steps.exponents[:, None])
        results.put(some, estimates.T, errors.T, sums, status)
        # A remainder of 0 is believed only where the rows show why.
        is_lost = (~kept & (factors.sizes[:-1] > 0)).any(axis=0) & ~is_constant
        is_lost |= (factors.doubts[:-1] * kept > _MOST_DOUBT).any(axis=0)
        is_lost |= ~is_level & (counts > rank) & ((squares[-1] == 0) | (factors.doubts[-1] > _MOST_DOUBT))
        is_lost |= ((high - low > 0) & ((high - low) * basis.rescale[0][:, None] < 2.0**-100)).any(axis=0)
        return is_lost & ~is_short

    @cached_property
    def results(self) -> GroupResults:
        results = self._solved[0]
        for index, model in self.apart.items():
            is_open = ~model.solution.kept | np.any(
                [*model.solution.dependencies.values(), 0 * model.solution.kept], axis=0
            )
            estimates, errors = (np.where(is_open, np.nan, one) for one in (model.solution.estimates, model.std_errors))
            status = OK if not is_open.any() else results.status[index] or ALIASED
            results.put(index, estimates, errors, model.sums, status)
        return results

    def model(self, index: int) -> LinearModel:
        """From the moments alone."""
        if index in self.apart:
            return self.apart[index]
        digest = self.digest
        times = about_columns(digest.findings)
        own = replace(
            digest, moments=self.moments.of(index), findings=times, options=replace(digest.options, exclude=())
        )
        return fit_digest(own, self.level)

    def predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        """`codes` has the group of each row that is kept."""
        basis = self.digest.basis
        results = self.results
        steps = self._elimination
        count = len(basis.layout.design.variables)
        is_present = np.bincount(codes, minlength=len(results.status)) > 0
        present = np.flatnonzero(is_present)
        local = (is_present.cumsum(dtype=np.int32) - 1)[codes]
        fit = np.full(len(codes), np.nan)
        errors = np.full(len(codes), np.nan)
        extrapolated = np.zeros(len(codes), bool)
        inputs = without_response(frame.inputs(), count, frame.count)
        sigma = results.sigma
        numeric = [index for index, variable in enumerate(basis.layout.design.variables) if not variable.levels]
        if len(codes):
            factors = steps.factorise(self.moments.grams(present))
            transforms = np.ascontiguousarray(_times(factors.combinations, steps.reduced))
            units = _inverse_norms(factors.squares) * np.ldexp(sigma[present], basis.weight_exponent)

            def work(rows: slice) -> None:
                own = local[rows]
                values = [one[rows] for one in inputs]
                remainders = routes.combine_by_group(values, basis.recipe(weighted=False), own, transforms)
                fit[rows] = -np.ldexp(remainders[-1], steps.exponent)  # the residual of a response of 0
                errors[rows] = np.hypot.reduce(np.abs(remainders[:-1] * units[:, own]), axis=0)
                ranges = self.moments.ranges[codes[rows]].transpose(1, 2, 0)
                extrapolated[rows] = outside(values, ranges, numeric, self.digest.roundings)

            over_parts(work, len(codes), _CELLS_AT_ONCE)
        fit[results.status[codes] != OK] = errors[results.status[codes] != OK] = np.nan
        is_special = (results.status == ALIASED) & (results.sums.rank > 0)
        is_special[[index for index in self.apart if results.status[index] == OK]] = True
        indices = frame.indices()
        for index, positions in members(codes, np.flatnonzero(is_special & is_present)):
            fit[positions], errors[positions] = mean_at(self.model(index), frame.only(indices[positions]))
        margins = interval_margins(errors, sigma[codes] * deviations, level, results.df[codes], 0)
        return prediction_table(fit, errors, margins, extrapolated, frame.keep, self.digest.inverse)


def rows_apart(frame: ModelFrame, layout: Layout) -> Rows:
    measured = first_pass(frame, layout)
    assert measured
    return Rows(frame, *measured)


def fitted_apart(frame: ModelFrame, codes: Array, chosen: Ints, layout: Layout, level: float) -> dict[int, LinearModel]:
    """`codes` has the group of each row that is kept."""
    models = {}
    indices = frame.indices() if len(chosen) else chosen
    for index, positions in members(codes, chosen):
        with suppress(DataError):  # every term is zero, which the group's status already says
            models[index] = fit_rows(rows_apart(frame.only(indices[positions]), layout), level)
    return models
