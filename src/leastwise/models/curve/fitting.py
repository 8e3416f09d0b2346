"""Fitting curves, and choosing among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leastwise.base.advice import either, option
from leastwise.base.errors import DataError, FormulaError, OptionError
from leastwise.base.names import one_of
from leastwise.base.records import Finding
from leastwise.base.text import listed, quoted, say
from leastwise.fit.findings import sentence
from leastwise.formula.curve_formula import CurveFormula, parse_curve
from leastwise.frame.building import draw_numbers
from leastwise.frame.inputs import one_predictor, open_inputs
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions, row_options
from leastwise.inference.distributions import check_level
from leastwise.inference.sandwiches import Request, estimate, parse_request
from leastwise.models.curve.catalogue import CATALOGUE, Shape, find_shape
from leastwise.models.curve.constraints import Constraints
from leastwise.models.curve.estimation import Setting, fit_curve
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.linearised_fit import LinearisedFit
from leastwise.models.curve.model import CurveModel, curve_geometry
from leastwise.models.curve.optimum import Task
from leastwise.models.curve.ranking import rank_shapes, ranking_table
from leastwise.models.curve.ranking_result import Ranking
from leastwise.models.curve.straightened import straighten
from leastwise.solve.nonlinear.expression import curve_of
from leastwise.tables.table import Table

_RANKING_STEPS = 50
_FREE = Constraints()


@dataclass(frozen=True)
class CurveJob:
    """All that has been asked of a curve, but for the rows."""

    formula: CurveFormula
    path: str | None
    linearise: bool
    is_relative: bool
    level: float
    shape: Shape | None
    constraints: Constraints
    request: Request | None

    def setting(self, frame: ModelFrame) -> Setting:
        return Setting(frame, self.formula.data.text, self.is_relative, self.level)

    def task(self, setting: Setting | None) -> Task:
        """With no setting, a shape counts x from 0."""
        if self.shape:
            return self.constraints.applied(
                setting.task_for(self.shape) if setting else Task.plain(self.shape.curve, self.shape)
            )
        formula = self.formula
        return self.constraints.applied(
            Task.plain(curve_of(formula.expression, formula.parameters, len(formula.data.variables)))
        )

    def require_curve(self) -> None:
        if self.shape and self.formula.parameters:
            raise _no_parameters(self.formula.parameters)
        if not (self.shape or self.formula.parameters):
            raise OptionError(
                "Name a shape, as in {how}; type a model with parameters; or let {other} rank the shapes.",
                how=option("shape", "exponential"),
                other=either("leastwise curve", "choose_curve"),
            )
        if self.linearise and (self.shape is None or self.constraints.names or self.request):
            raise OptionError("Straightening takes a shape, and no start values, constraints or covariance.")

    def straightened(self, setting: Setting, shape: Shape) -> LinearisedFit:
        return LinearisedFit.of(straighten(setting, shape), setting.frame, self.path)

    def fit(self, frame: ModelFrame) -> CurveFit:
        setting = self.setting(frame)
        if self.linearise and self.shape:
            return self.straightened(setting, self.shape)
        model = fit_curve(setting, self.task(setting))
        if self.request and model.sums.residual and model.sums.rank:
            geometry = curve_geometry(model, frame)
            kept = np.ones(model.sums.rank, bool)
            spread, findings = estimate(self.request, geometry, model.predictors, kept)
            model = replace(model, spread=spread, findings=(*model.findings, *findings))
        return CurveFit(model, frame, self.path)


def curve_job(
    text: str | None,
    table: Table,
    from_xy: bool,
    options: RowOptions,
    errors: str,
    linearise: bool,
    level: float,
    shape: str | None = None,
    constraints: Constraints = _FREE,
    request: Request | None = None,
) -> tuple[CurveJob, tuple[Finding, ...]]:
    """Also what had to be assumed."""
    level = check_level(level)
    is_relative = one_of("kind of errors", errors, ("constant", "relative")) == "relative"
    if sum(map(bool, (is_relative, linearise, options.weighting))) > 1:
        raise OptionError("Relative errors, straightening and weights each say how the rows count. Give only one.")
    named = None if shape is None else find_shape(shape)
    (text, assumptions) = one_predictor(text, table, options, from_xy)
    formula = parse_curve(text, table.names, frozenset() if named else constraints.names)
    return CurveJob(formula, table.path, bool(linearise), is_relative, level, named, constraints, request), assumptions


def curve(
    formula: Any = None,
    data: Any = None,
    *,
    shape: str | None = None,
    x: Any = None,
    y: Any = None,
    linearise: bool = False,
    start: Mapping[str, float | None] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    errors: str = "constant",
    weights: Any = None,
    sd: Any = None,
    where: Any = None,
    exclude: Any = None,
    covariance: str | None = None,
    cluster: Any = None,
    lags: int | None = None,
    level: float = 0.95,
) -> CurveFit:
    """Fit a curve by least squares on the original scale. No start values are needed.

    Args:
        formula: "y ~ x" with a `shape`; or a model such as "y ~ a*exp(-k*x) + c", in which the names that are not
            columns are parameters.
        data: A path, a pandas, polars or Arrow table, or a dict of columns.
        shape: A name from `leastwise.shapes()`.
        linearise: Fit the straightened line instead, as textbooks do, and transform it back.
        start: Values to start from, for any of the parameters. None only says that a name is a parameter.
        fixed: Values for parameters that are not to be fitted.
        bounds: The lower and upper limit of any parameter; either may be None.
        errors: "relative" if the scatter is in proportion to the response.

    The other arguments are those of `linear`.

    >>> curve("y ~ a*exp(-k*x)", {"x": [0, 1, 2, 3, 4], "y": [8.1, 3.9, 2.1, 1.0, 0.5]}).estimates.round(2)
    array([8.07, 0.7 ])
    """
    text, table = open_inputs(formula, data, x, y)
    options, arrays = row_options(table, weights, sd, where, exclude, cluster)
    asked = (
        errors,
        linearise,
        level,
        shape,
        Constraints(start, fixed, bounds),
        parse_request(covariance, lags, options),
    )
    job, assumptions = curve_job(text, table, x is not None, options, *asked)
    job.require_curve()
    return job.fit(draw_numbers(table, job.formula.data, options, arrays, assumptions))


def has_parameters(formula: str | None, table: Table) -> bool:
    return formula is not None and bool(parse_curve(formula, table.names).parameters)


def _no_parameters(parameters: Iterable[str]) -> FormulaError:
    return FormulaError(
        "With a shape, the formula only names the data, as in 'y ~ x', but there is no column {names}.",
        names=quoted(parameters),
    )


def choose_curve(
    formula: Any = None,
    data: Any = None,
    *,
    shapes: Iterable[str] | None = None,
    x: Any = None,
    y: Any = None,
    linearise: bool = False,
    errors: str = "constant",
    weights: Any = None,
    sd: Any = None,
    where: Any = None,
    exclude: Any = None,
    level: float = 0.95,
) -> Ranking:
    """Fit every shape that applies, or those in `shapes`, to the same rows, and rank them by AICc.

    With `linearise`, the five textbook fits are ranked, on the original scale. Other arguments are as for `curve`.

    >>> choose_curve("counts ~ time", "examples/decay.csv").best.shape
    'exponential_offset'
    """
    text, table = open_inputs(formula, data, x, y)
    options, arrays = row_options(table, weights, sd, where, exclude)
    job, assumptions = curve_job(text, table, x is not None, options, errors, linearise, level)
    if job.formula.parameters:
        raise _no_parameters(job.formula.parameters)
    field = [shape for shape in CATALOGUE.values() if shape.straight or not linearise]
    if shapes is not None:
        field = list(dict.fromkeys(map(find_shape, [shapes] if isinstance(shapes, str) else shapes)))
    setting = job.setting(draw_numbers(table, job.formula.data, options, arrays, assumptions))
    fits = dict[str, CurveFit]()
    low, high = setting.ranges
    if not field or (low == high).any() or setting.frame.count < 3:
        raise DataError("Choosing a curve needs a shape to try, and 3 rows or more in which both x and y vary.")

    def fit(shape: Shape, pains: bool) -> CurveModel:
        if linearise:
            fits[shape.name] = job.straightened(setting, shape)
        else:
            task = setting.task_for(shape)
            model = fit_curve(setting, task if pains else replace(task, steps=_RANKING_STEPS), pains)
            fits[shape.name] = CurveFit(model, setting.frame, job.path)
        return fits[shape.name]._model

    entries, findings = rank_shapes(setting, field, fit)
    reasons = [entry.cause if isinstance(entry.cause, str | None) else sentence(entry.cause) for entry in entries]
    if entries[0].status != "ok":
        parts = [
            say("{shape}: {reason}", shape=entry.shape.name, reason=why)
            for entry, why in zip(entries, reasons, strict=True)
        ]
        raise DataError("No curve can be fitted. {reasons}", reasons=listed(parts, most=5))
    ranked = {entry.shape.name: fits[entry.shape.name] for entry in entries if entry.model}
    return Ranking(ranking_table(setting, entries, reasons), ranked, findings)
