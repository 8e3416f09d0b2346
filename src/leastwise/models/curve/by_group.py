"""A curve for each group."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats
from leastwise.base.text import say
from leastwise.fit.groups import results as statuses
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.groups.remarks import group_remarks
from leastwise.fit.groups.results import GroupResults
from leastwise.fit.saving import stored
from leastwise.fit.saving.stored_groups import restore_keys
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import numeric_frame
from leastwise.frame.groups import as_given, grouped, key_names, with_keys_reserved
from leastwise.frame.inputs import open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.intervals import prediction_table
from leastwise.inference.statistics import summarise
from leastwise.models.curve.constraints import Constraints
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.fitting import curve_estimator
from leastwise.models.curve.group_fitter import CurveFitter, record
from leastwise.models.curve.linearised_fit import LinearisedFit
from leastwise.solve.group_moments import members
from leastwise.solve.least_squares import undo_response

_KINDS = {kind.kind: kind for kind in (CurveFit, LinearisedFit)}


class CurveGroupFits(GroupFits):
    kind = "curve_groups"
    shape: str | None
    _fits: Callable[[int], CurveFit]
    _linearise: bool

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def _title(self) -> str:
        return say(
            "Curve in groups: {formula}", formula=f"{self.formula} ({self.shape})" if self.shape else self.formula
        )

    def _summary(self) -> dict[str, Any]:
        return summarise(self._results.sums, np.nan, self._results.df, np.nan, self.level) | {"f_critical": np.nan}

    def _fit(self, index: int) -> CurveFit:
        return self._fits(index)

    def intervals(self, level: float) -> pl.DataFrame:
        table = super().intervals(level)
        if not self._linearise:
            return table
        # A straightened fit's intervals are transformed back, and so are not symmetric.
        figures = table.columns[-4:]
        count = len(self.terms)
        values = table[figures].to_numpy(writable=True)
        for index in np.flatnonzero(self._results.sums.rank).tolist():
            values[index * count : (index + 1) * count] = self._fit(index).intervals(level)[figures].to_numpy()
        return table.with_columns(pl.DataFrame(values, figures, orient="row").fill_nan(None))

    def _predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        nothing = np.zeros(0)
        indices = frame.indices()
        parts = [prediction_table(nothing, nothing, (nothing, nothing), nothing > 0, None, None)]
        places = np.full(frame.length, np.nan)
        count = 0
        deviations = np.broadcast_to(deviations, len(codes))
        for index, positions in members(codes, np.intersect1d(codes, np.flatnonzero(self._results.sums.rank))):
            parts.append(self._fit(index)._predict(frame.only(indices[positions]), deviations[positions], level, False))
            places[indices[positions]] = count + np.arange(len(positions))
            count = count + len(positions)
        return pl.concat(parts).select(pl.all().gather(pl.Series(places, nan_to_null=True).cast(int)))

    def _stored(self) -> dict[str, Any]:
        results = self._results
        return {
            "formula": self.formula,
            "shape": self.shape,
            "terms": self.terms,
            "variables": [stored.store_variable(variable) for variable in self._variables],
            "counts": results.sums.n.tolist(),
            "statuses": [statuses.STATUSES[status] for status in results.status],
            "kind": (LinearisedFit if self._linearise else CurveFit).kind,
            "fits": {str(index): self._fit(index)._stored() for index in np.flatnonzero(results.sums.rank).tolist()},
            **stored.store_context(self._options, self.level, self._inverse, self._noticed),
        }

    @classmethod
    def restored(cls, saved: Any) -> Self:
        keys = restore_keys(saved["keys"])
        (options, level, inverse, findings) = stored.restore_context(saved)
        counts = stored.floats(saved["counts"], keys.height).astype(np.int64)
        kind = _KINDS[saved["kind"]]
        results = GroupResults.blank([*map(str, saved["terms"])], counts, True, options.has_known_sd)
        results.status[:] = [*map(statuses.STATUSES.index, saved["statuses"])]
        fits = {int(index): kind.restored(fit) for index, fit in saved["fits"].items()}
        for index, fit in fits.items():
            record(results, index, fit)
        variables = tuple(map(stored.restore_variable, saved["variables"]))
        given = {"formula": str(saved["formula"]), "shape": saved["shape"], "level": level, "_variables": variables}
        given |= {"_options": options, "_inverse": inverse, "_noticed": findings, "_linearise": kind is LinearisedFit}
        return cls(_keys=keys, _results=results, _fits=fits.__getitem__, _path=None, **given)


def curve_by(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    by: PerRow | Sequence[str],
    shape: str | None = None,
    x: Values | None = None,
    y: Values | None = None,
    linearise: bool = False,
    start: Mapping[str, float | None] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    errors: str = "constant",
    weights: PerRow | None = None,
    sd: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> GroupFits:
    """Fit the same curve in each group of rows, with no start values. A group that cannot be fitted gets a `status`.

    `by` is as for `linear_by`, and the other arguments are those of `curve`.

    >>> data = {"g": list("aaaabbbb"), "x": [0, 1, 2, 3] * 2, "y": [8, 4, 2, 1, 27, 9, 3, 1]}
    >>> curve_by("y ~ a*exp(-k*x)", data, by="g").coefficients["estimate"].round(3).to_list()
    [8.0, 0.693, 27.0, 1.099]
    """
    key_columns = key_names(by)
    source = with_keys_reserved(open_source(formula, data, x, y), key_columns)
    table = source.table
    estimator, specification = curve_estimator(
        source,
        RowArguments(weights, sd, where, exclude),
        errors=errors,
        linearise=linearise,
        level=level,
        shape=shape,
        constraints=Constraints(start, fixed, bounds),
    )
    estimator.require_curve()
    specification, keys = grouped(table, specification, key_columns)
    frame = numeric_frame(table, specification)
    codes = frame.kept(keys.codes)
    found = keys.table
    if frame.options.where:
        wanted, codes = np.unique(codes, return_inverse=True)
        found = found[wanted]
    fitter = CurveFitter(estimator, frame, codes, found.height)
    found = as_given(found, table)
    remarks = group_remarks(found, fitter.results, (~estimator.task(None).fixed).tolist())
    given: dict[str, Any] = {
        "formula": estimator.formula.data.text,
        "shape": estimator.shape and estimator.shape.name,
        "level": estimator.level,
    }
    given |= {"_options": frame.options, "_inverse": undo_response(frame), "_noticed": (*frame.findings, *remarks)}
    given |= {"_variables": frame.variables, "_linearise": estimator.linearise, "_path": table.path}
    return CurveGroupFits(_keys=found, _results=fitter.results, _fits=fitter, **given)
