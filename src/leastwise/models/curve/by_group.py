"""A curve for each group."""

from collections.abc import Mapping, Sequence

import numpy as np

from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.groups.remarks import group_remarks
from leastwise.fit.model import described
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import numeric_frame
from leastwise.frame.groups import as_given, grouped, key_names, with_keys_reserved
from leastwise.frame.inputs import open_source
from leastwise.models.curve.constraints import Constraints
from leastwise.models.curve.fitting import curve_estimator
from leastwise.models.curve.group_fitter import CurveFitter
from leastwise.models.curve.groups_record import CurveGroupsModel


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
    description = described(frame, estimator.formula.data.text, fitter.results.terms, estimator.level, remarks)
    model = CurveGroupsModel(
        description=description,
        keys=found,
        results=fitter.results,
        fits=fitter,
        shape=None if estimator.shape is None else estimator.shape.name,
        is_straightened=estimator.linearise,
    )
    return GroupFits(model, table.path)
