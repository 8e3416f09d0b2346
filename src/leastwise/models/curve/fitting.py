"""Fitting curves, and choosing among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from leastwise.base.advice import either, option
from leastwise.base.errors import DataError, FormulaError, OptionError
from leastwise.base.names import one_of
from leastwise.base.text import listed, quoted, say
from leastwise.fit.findings import sentence
from leastwise.fit.rows import HeldRows
from leastwise.formula.curve_formula import CurveFormula, parse_curve
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import numeric_frame
from leastwise.frame.inputs import Source, open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.specification import Specification, specify_curve
from leastwise.inference.distributions import check_level
from leastwise.inference.sandwiches import Request, estimate, parse_request
from leastwise.models.curve.catalogue import CATALOGUE, Shape, find_shape
from leastwise.models.curve.constraints import Constraints
from leastwise.models.curve.estimation import Setting, fit_curve
from leastwise.models.curve.fit import CurveFit, LinearisedFit
from leastwise.models.curve.model import CurveModel, curve_geometry
from leastwise.models.curve.optimum import Task
from leastwise.models.curve.ranking import rank_shapes, ranking_table
from leastwise.models.curve.ranking_result import Ranking
from leastwise.models.curve.record import FittedCurve, StraightenedCurve
from leastwise.models.curve.straightened import straighten
from leastwise.solve.nonlinear.expression import curve_of
from leastwise.tables.table import Table

_RANKING_STEPS = 50
_FREE = Constraints()


@dataclass(frozen=True)
class CurveEstimator:
    """A curve and the way to fit it, which can be applied to any model frame, such as that of each group."""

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
        return LinearisedFit(StraightenedCurve.of(straighten(setting, shape), setting.frame), self.path)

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
        return self.fit_of(model, frame)

    def fit_of(self, curve: CurveModel, frame: ModelFrame) -> CurveFit:
        return CurveFit(FittedCurve(curve, HeldRows(frame)), self.path)


def curve_estimator(
    source: Source,
    arguments: RowArguments,
    *,
    errors: str,
    linearise: bool,
    level: float,
    shape: str | None = None,
    constraints: Constraints = _FREE,
    covariance: str | None = None,
    lags: int | None = None,
) -> tuple[CurveEstimator, Specification]:
    """The estimator that the options of `curve` ask for, and the specification of its model frame."""
    level = check_level(level)
    is_relative = one_of("kind of errors", errors, ("constant", "relative")) == "relative"
    named = None if shape is None else find_shape(shape)
    formula, specification = specify_curve(source, arguments, frozenset() if named else constraints.names)
    request = parse_request(covariance, lags, specification.options)
    if [is_relative, bool(linearise), specification.options.weighting is not None].count(True) > 1:
        raise OptionError("Relative errors, straightening and weights each say how the rows count. Give only one.")
    estimator = CurveEstimator(
        formula=formula,
        path=source.table.path,
        linearise=bool(linearise),
        is_relative=is_relative,
        level=level,
        shape=named,
        constraints=constraints,
        request=request,
    )
    return estimator, specification


def curve(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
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
    covariance: str | None = None,
    cluster: PerRow | None = None,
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
    source = open_source(formula, data, x, y)
    estimator, specification = curve_estimator(
        source,
        RowArguments(weights, sd, where, exclude, cluster),
        errors=errors,
        linearise=linearise,
        level=level,
        shape=shape,
        constraints=Constraints(start, fixed, bounds),
        covariance=covariance,
        lags=lags,
    )
    estimator.require_curve()
    return estimator.fit(numeric_frame(source.table, specification))


def has_parameters(formula: str | None, table: Table) -> bool:
    return formula is not None and bool(parse_curve(formula, table.names).parameters)


def _no_parameters(parameters: Iterable[str]) -> FormulaError:
    return FormulaError(
        "With a shape, the formula only names the data, as in 'y ~ x', but there is no column {names}.",
        names=quoted(parameters),
    )


def choose_curve(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    shapes: Iterable[str] | None = None,
    x: Values | None = None,
    y: Values | None = None,
    linearise: bool = False,
    errors: str = "constant",
    weights: PerRow | None = None,
    sd: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> Ranking:
    """Fit every shape that applies, or those in `shapes`, to the same rows, and rank them by AICc.

    With `linearise`, the five textbook fits are ranked, on the original scale. Other arguments are as for `curve`.

    >>> choose_curve("counts ~ time", "examples/decay.csv").best.shape
    'exponential_offset'
    """
    source = open_source(formula, data, x, y)
    arguments = RowArguments(weights, sd, where, exclude)
    estimator, specification = curve_estimator(source, arguments, errors=errors, linearise=linearise, level=level)
    if estimator.formula.parameters:
        raise _no_parameters(estimator.formula.parameters)
    field = [shape for shape in CATALOGUE.values() if shape.straight or not linearise]
    if shapes is not None:
        field = list(dict.fromkeys(map(find_shape, [shapes] if isinstance(shapes, str) else shapes)))
    setting = estimator.setting(numeric_frame(source.table, specification))
    fits = dict[str, CurveFit]()
    low, high = setting.ranges
    if not field or (low == high).any() or setting.frame.count < 3:
        raise DataError("Choosing a curve needs a shape to try, and 3 rows or more in which both x and y vary.")

    def fit(shape: Shape, thorough: bool) -> CurveModel:
        if linearise:
            fits[shape.name] = estimator.straightened(setting, shape)
        else:
            task = setting.task_for(shape)
            model = fit_curve(setting, task if thorough else replace(task, steps=_RANKING_STEPS), thorough)
            fits[shape.name] = estimator.fit_of(model, setting.frame)
        return fits[shape.name]._model.curve

    entries, findings = rank_shapes(setting, field, fit)
    reasons = [entry.cause if isinstance(entry.cause, str | None) else sentence(entry.cause) for entry in entries]
    if entries[0].status != "ok":
        parts = [
            say("{shape}: {reason}", shape=entry.shape.name, reason=why)
            for entry, why in zip(entries, reasons, strict=True)
        ]
        raise DataError("No curve can be fitted. {reasons}", reasons=listed(parts, most=5))
    ranked = {entry.shape.name: fits[entry.shape.name] for entry in entries if entry.model}
    return Ranking(ranking_table(setting, entries, reasons), frozendict(ranked), tuple(findings))
