"""Fitting one curve in many groups: side by side where that is safe, and otherwise one at a time."""

import numpy as np

from leastwise.base.arrays import Array, Ints, Mask
from leastwise.base.errors import ConvergenceError, DataError
from leastwise.fit.groups import results as statuses
from leastwise.fit.groups.results import GroupResults
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import ratio
from leastwise.models.curve.catalogue import DOMAINS
from leastwise.models.curve.estimation import finish, moderate_ranges
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.fitting import CurveJob
from leastwise.models.curve.group_solving import MOST_ROWS, sprint_groups
from leastwise.solve.group_moments import in_groups
from leastwise.solve.nonlinear.solver import CONVERGED, Trials

_PILOTS = 10  # for each nonlinear parameter, the groups in which a typed model is searched for from nothing


class CurveFitter:
    """Called with a group's index, it gives that group's fit."""

    def __init__(self, job: CurveJob, frame: ModelFrame, codes: Array, count: int) -> None:
        self._job = job
        self._frame = frame
        self._task = job.task(None)
        order, self._starts = in_groups(codes, count)
        self._counts = np.diff(self._starts)
        self._order = frame.indices()[order]
        self._inputs = [np.asarray(values, np.float64)[order] for values in frame.inputs()]
        moderate_ranges(frame.variables, self._inputs[: len(frame.variables)])
        self._apart: dict[int, CurveFit] = {}
        self.results = GroupResults.blank(self._task.curve.parameters, self._counts, True, frame.options.has_known_sd)
        waiting = self._screened()
        if self._task.is_plain and not (job.linearise or job.is_relative or (job.shape and job.shape.logged)):
            waiting &= ~self._together(np.flatnonzero(waiting & (self._counts <= MOST_ROWS)))
        for index in np.flatnonzero(waiting).tolist():
            self._alone(index)

    def _rows(self, index: int) -> ModelFrame:
        return self._frame.only(self._order[self._starts[index] : self._starts[index + 1]])

    def _screened(self) -> Mask:
        status = self.results.status
        shape = self._job.shape
        filled = np.flatnonzero(self._counts)
        x = self._inputs[: self._task.curve.width]
        starts = self._starts[filled]
        low, high = (end.reduceat(x, starts, axis=1) for end in (np.minimum, np.maximum))
        if shape and shape.domain:
            status[filled[~np.logical_and.reduceat(DOMAINS[shape.domain](x[0]), starts)]] = statuses.OUTSIDE_DOMAIN
        if len(self._task.free) > 1:
            status[filled[(low == high).all(axis=0)]] = statuses.CONSTANT_PREDICTOR
        status[self._counts < len(self._task.free)] = statuses.TOO_FEW_ROWS
        if shape and not self._job.linearise:
            self.results.origins[filled] = np.where(
                shape.needs_origin(low[0], high[0]) & (status[filled] == 0), low[0], 0
            )
        return status == statuses.OK

    def _together(self, chosen: Ints) -> Mask:
        """A typed model starts from what a few groups gave, and is believed only where it fits as well as there."""
        results = self.results
        candidates = None
        count = len(self._frame.variables)
        if is_typed := self._job.shape is None or not np.isnan(self._task.start).all():
            pilots = np.random.default_rng(0).permutation(chosen)[: _PILOTS * max(1, len(self._task.form.nonlinear))]
            for index in pilots.tolist():
                self._alone(index)
            chosen = np.setdiff1d(chosen, pilots)
            pilots = pilots[results.status[pilots] == statuses.OK]
            chosen = chosen[: len(chosen) * bool(len(pilots))]
            candidates = results.estimates[pilots].T
        roots = self._inputs[-1] if self._frame.options.weighting else None
        done = sprint_groups(self._task, self._inputs[:count], roots, self._starts, chosen, candidates, results)
        if is_typed and len(chosen):
            sums = results.sums
            unexplained = ratio(sums.residual, sums.residual + sums.explained)
            scatter = np.nan_to_num(sums.unscaled(ratio(sums.residual, sums.n)))
            is_usual = (
                misfit <= 4 * np.quantile(np.nan_to_num(misfit[pilots]), 0.75) for misfit in (unexplained, scatter)
            )
            done &= (unexplained < 0.5) & np.logical_or(*is_usual)
        return done

    def _alone(self, index: int) -> None:
        if index in self._apart:
            return
        results = self.results
        try:
            fit = self._apart[index] = self._job.fit(self._rows(index))
        except (ConvergenceError, DataError) as error:
            blank = GroupResults.blank(results.terms, self._counts[index : index + 1], True, False)
            status = statuses.OUTSIDE_DOMAIN if isinstance(error, DataError) else statuses.NO_CONVERGENCE
            results.put([index], blank.estimates, blank.errors, blank.sums, status)
        else:
            record(results, index, fit)

    def __call__(self, index: int) -> CurveFit:
        if index in self._apart:
            return self._apart[index]
        setting = self._job.setting(self._rows(index))
        found = Trials(self.results.estimates[index, :, None], np.zeros(1), np.array([CONVERGED]))
        return CurveFit(finish(setting, self._job.task(setting), found), setting.frame, self._job.path)


def record(results: GroupResults, index: int, fit: CurveFit) -> None:
    findings = {finding.code: finding.details for finding in fit.findings}
    status = statuses.UNDETERMINED if "undetermined" in findings else statuses.POLE * ("pole_in_data" in findings)
    results.put(index, fit.estimates, fit.std_errors, fit._model.sums, status)
    results.origins[index] = findings["shifted_origin"]["origin"] if "shifted_origin" in findings else 0.0
