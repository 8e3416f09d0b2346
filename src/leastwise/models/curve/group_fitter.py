"""Fitting one curve in many groups: side by side where that is safe, and otherwise one at a time."""

import numpy as np

from leastwise.base.arrays import Array, Floats, Ints, Mask
from leastwise.base.errors import ConvergenceError, DataError
from leastwise.fit.groups import results as statuses
from leastwise.fit.groups.results import GroupResults
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import ratio
from leastwise.models.curve.catalogue import DOMAINS
from leastwise.models.curve.estimation import finish, moderate_ranges
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.fitting import CurveEstimator
from leastwise.models.curve.group_solving import MOST_ROWS, SortedRows, fit_together
from leastwise.solve.group_moments import in_groups
from leastwise.solve.nonlinear.trials import CONVERGED, Trials

_PILOTS = 10  # for each nonlinear parameter, the groups in which a typed model is searched for from nothing


class CurveFitter:
    """Called with a group's index, it gives that group's fit."""

    def __init__(self, estimator: CurveEstimator, frame: ModelFrame, codes: Array, count: int) -> None:
        self._estimator = estimator
        self._frame = frame
        self._task = estimator.task(None)
        order, starts = in_groups(codes, count)
        self._order = frame.indices()[order]
        self._sorted = _sorted_rows(frame, order, starts)
        self._counts = self._sorted.counts
        moderate_ranges(frame, self._sorted.predictors, self._sorted.response)
        self._apart: dict[int, CurveFit] = {}
        self.results = GroupResults.blank(self._task.curve.parameters, self._counts, True, frame.options.has_known_sd)
        waiting = self._screened()
        is_logged = estimator.shape is not None and bool(estimator.shape.logged)
        if self._task.is_plain and not (estimator.linearise or estimator.is_relative or is_logged):
            waiting &= ~self._together(np.flatnonzero(waiting & (self._counts <= MOST_ROWS)))
        for index in np.flatnonzero(waiting).tolist():
            self._alone(index)

    def _rows(self, index: int) -> ModelFrame:
        starts = self._sorted.starts
        return self._frame.only(self._order[starts[index] : starts[index + 1]])

    def _screened(self) -> Mask:
        """Which groups can be fitted. The others are given the status that says why not."""
        status = self.results.status
        shape = self._estimator.shape
        filled = np.flatnonzero(self._counts)
        x = self._sorted.predictors
        starts = self._sorted.starts[filled]
        low = np.minimum.reduceat(x, starts, axis=1)
        high = np.maximum.reduceat(x, starts, axis=1)
        if shape and shape.domain:
            status[filled[~np.logical_and.reduceat(DOMAINS[shape.domain](x[0]), starts)]] = statuses.OUTSIDE_DOMAIN
        if len(self._task.free) > 1:
            status[filled[(low == high).all(axis=0)]] = statuses.CONSTANT_PREDICTOR
        status[self._counts < len(self._task.free)] = statuses.TOO_FEW_ROWS
        if shape and not self._estimator.linearise:
            needs_origin = shape.needs_origin(low[0], high[0]) & (status[filled] == statuses.OK)
            self.results.origins[filled] = np.where(needs_origin, low[0], 0)
        return status == statuses.OK

    def _together(self, chosen: Ints) -> Mask:
        """Fit some groups side by side, and return for every group whether that has succeeded.

        A typed model starts from what a few pilot groups gave, and is believed only where it fits as well as there.
        """
        results = self.results
        task = self._task
        if self._estimator.shape is not None and np.isnan(task.start).all():
            return fit_together(task, self._sorted, chosen, None, results)
        pilots = np.random.default_rng(0).permutation(chosen)[: _PILOTS * max(1, len(task.form.nonlinear))]
        for index in pilots.tolist():
            self._alone(index)
        others = np.setdiff1d(chosen, pilots)
        pilots = pilots[results.status[pilots] == statuses.OK]
        if not (len(pilots) and len(others)):
            return np.zeros(len(self._counts), bool)
        succeeded = fit_together(task, self._sorted, others, results.estimates[pilots].T, results)
        sums = results.sums
        unexplained = ratio(sums.residual, sums.residual + sums.explained)
        scatter = np.nan_to_num(sums.unscaled(ratio(sums.residual, sums.n)))

        def is_usual(misfit: Floats) -> Mask:
            return misfit <= 4 * np.quantile(np.nan_to_num(misfit[pilots]), 0.75)

        return succeeded & (unexplained < 0.5) & (is_usual(unexplained) | is_usual(scatter))

    def _alone(self, index: int) -> None:
        if index in self._apart:
            return
        results = self.results
        try:
            fit = self._apart[index] = self._estimator.fit(self._rows(index))
        except (ConvergenceError, DataError) as error:
            blank = GroupResults.blank(results.terms, self._counts[index : index + 1], True, False)
            status = statuses.OUTSIDE_DOMAIN if isinstance(error, DataError) else statuses.NO_CONVERGENCE
            results.put([index], blank.estimates, blank.errors, blank.sums, status)
        else:
            record(results, index, fit)

    def __call__(self, index: int) -> CurveFit:
        if index in self._apart:
            return self._apart[index]
        setting = self._estimator.setting(self._rows(index))
        found = Trials(self.results.estimates[index, :, None], np.zeros(1), np.array([CONVERGED]))
        return self._estimator.fit_of(finish(setting, self._estimator.task(setting), found), setting.frame)


def _sorted_rows(frame: ModelFrame, order: Array, starts: Ints) -> SortedRows:
    def in_order(values: Array) -> Floats:
        return np.asarray(values, np.float64)[order]

    parts = frame.parts()
    return SortedRows(
        predictors=[in_order(values) for values in parts.predictors],
        response=in_order(parts.response),
        root_weights=None if parts.root_weights is None else in_order(parts.root_weights),
        starts=starts,
    )


def record(results: GroupResults, index: int, fit: CurveFit) -> None:
    findings = {finding.code: finding.details for finding in fit.findings}
    status = statuses.OK
    if "undetermined" in findings:
        status = statuses.UNDETERMINED
    elif "pole_in_data" in findings:
        status = statuses.POLE
    results.put(index, fit.estimates, fit.std_errors, fit._model.sums, status)
    results.origins[index] = findings["shifted_origin"]["origin"] if "shifted_origin" in findings else 0.0
