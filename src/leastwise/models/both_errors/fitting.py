"""Lines for data in which x is measured with error too, as when two methods are compared."""

from collections.abc import Callable, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

from leastwise.base.errors import FormulaError, OptionError
from leastwise.base.names import find_column, one_of
from leastwise.base.records import note, warning
from leastwise.fit.model import described
from leastwise.formula.design import INTERCEPT
from leastwise.formula.tree import is_call, quote
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import numeric_frame
from leastwise.frame.inputs import Source, open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.specification import specify_curve
from leastwise.inference.distributions import check_level
from leastwise.models.both_errors.deming import fit_deming
from leastwise.models.both_errors.fit import LineFit
from leastwise.models.both_errors.grouping import fit_grouping
from leastwise.models.both_errors.line import Line, Pairs
from leastwise.models.both_errors.ranks import fit_ranks
from leastwise.models.both_errors.record import LineModel, PairedRows
from leastwise.models.both_errors.replicates import averaged, has_replicates
from leastwise.models.both_errors.summary import completed
from leastwise.models.both_errors.york import fit_york


def _frame_of(source: Source, arguments: RowArguments) -> tuple[str, ModelFrame]:
    """The text of the formula, and a frame of its one predictor and its response."""
    formula, specification = specify_curve(source, arguments)
    for name in formula.parameters:
        find_column(name, source.table.names)
    if is_call(formula.data.variables[0], "+"):
        raise FormulaError("These lines take one predictor and an intercept, as in 'y ~ x'. For a sum, write I(a + b).")
    return formula.data.text, numeric_frame(source.table, specification)


def _fit_frame(
    text: str, frame: ModelFrame, path: str | None, level: float, method: Callable[[Pairs], Line]
) -> LineFit:
    pairs = Pairs(frame)
    line = completed(method(pairs), pairs, level)
    terms = (INTERCEPT, frame.predictor_variables[0].label)
    description = described(frame, text, terms, level, line.findings)
    return LineFit(LineModel(description, line, pairs.ranges, PairedRows(pairs)), path)


def _fit(source: Source, arguments: RowArguments, level: float, method: Callable[[Pairs], Line]) -> LineFit:
    text, frame = _frame_of(source, arguments)
    return _fit_frame(text, frame, source.table.path, level, method)


def _positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < inf:
        raise OptionError(
            "{name} must be one number above 0, not {value}. For an uncertainty in each row, use York's line.",
            name=name,
            value=str(value)[:40],
        )
    return float(value)


def _interval(interval: str, seed: Any) -> tuple[str, int]:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise OptionError("The seed must be a whole number, 0 or more.")
    return one_of("interval", interval, ("jackknife", "analytic", "bootstrap")), int(seed)


def deming(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    x_to_y_variance: float | None = None,
    x_sd: float | None = None,
    y_sd: float | None = None,
    specimen: PerRow | None = None,
    x_replicates: Sequence[str] = (),
    y_replicates: Sequence[str] = (),
    errors: str = "constant",
    interval: str = "jackknife",
    seed: int = 0,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """Fit Deming's line. It needs the ratio of the error variances; with none, 1 is assumed, and a warning says so.

    Args:
        formula: Such as "new ~ reference".
        data: A path, a pandas, polars or Arrow table, or a dict of columns.
        x_to_y_variance: The variance of x's errors over that of y's.
        x_sd: With `y_sd`, the two standard deviations, in place of the ratio.
        specimen: A column that marks the rows which are replicates of one specimen. The ratio is then measured, and
            the means are fitted.
        x_replicates: With `y_replicates`, the same for replicates that stand side by side: the names of their columns.
        errors: "relative" for weighted Deming regression, if the errors are in proportion to the level.
        interval: "jackknife", "analytic" or "bootstrap".
        seed: For the bootstrap.

    The other arguments are those of `linear`.

    >>> deming(x=[1, 2, 3, 4], y=[1.1, 1.9, 3.2, 3.9], x_to_y_variance=1).estimates.round(3)
    array([0.084, 0.976])
    """
    is_relative = one_of("kind of errors", errors, ("constant", "relative")) == "relative"
    is_wide = bool(x_replicates or y_replicates)
    has_sd = x_sd is not None or y_sd is not None
    if [x_to_y_variance is not None, has_sd, is_wide or specimen is not None].count(True) > 1:
        raise OptionError("Give only one of the ratio, the two standard deviations, and replicates.")
    ratio = None if x_to_y_variance is None else _positive("x_to_y_variance", x_to_y_variance)
    if has_sd:
        quotient = _positive("x_sd", x_sd) / _positive("y_sd", y_sd)
        ratio = _positive("(x_sd/y_sd)^2", quotient * quotient)
    extras: tuple[tuple[str, str], ...] = ()
    if is_wide:
        is_short = any(isinstance(names, str) or len(names) < 2 for names in (x_replicates, y_replicates))
        if is_short or (formula is not None and data is not None):
            raise OptionError("Replicates side by side take two columns or more for each of x and y, and no formula.")
        data = formula if data is None else data
        formula = f"{quote(y_replicates[0])} ~ {quote(x_replicates[0])}"
        extras = (
            *(("x_replicates", name) for name in x_replicates[1:]),
            *(("y_replicates", name) for name in y_replicates[1:]),
        )
    level = check_level(level)
    source = open_source(formula, data, x, y)
    text, frame = _frame_of(source, RowArguments(where=where, exclude=exclude, cluster=specimen, extras=extras))
    measured = dict[str, float]()
    if has_replicates(frame):
        frame, measured = averaged(frame, level)

    def method(pairs: Pairs) -> Line:
        taken = measured.get("x_to_y_variance", ratio)
        line = fit_deming(pairs, "deming", taken or 1.0, is_relative, *_interval(interval, seed))
        line.figures |= measured
        if taken is None:
            low, high = sorted((line.figures["slope_y_on_x"], line.figures["slope_x_on_y"]))
            line.findings.append(warning("variance_ratio_assumed", low=low, high=high))
        if measured:
            line.findings.append(note("replicates_averaged", columns=[*x_replicates, *y_replicates], n=pairs.n))
        return line

    return _fit_frame(text, frame, source.table.path, level, method)


def orthogonal(formula: FormulaOrData | None = None, data: Data | None = None, **options: Any) -> LineFit:
    """The line nearest to the points at right angles: `deming` with a ratio of 1. x and y must share their units.

    >>> orthogonal(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).estimates.round(3)
    array([1.133, 1.947])
    """
    return deming(formula, data, x_to_y_variance=1.0, **options)


def geometric_mean(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    interval: str = "jackknife",
    seed: int = 0,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """The line whose slope is the ratio of the standard deviations of y and x: the reduced major axis.

    >>> geometric_mean(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).estimates.round(3)
    array([1.139, 1.944])
    """
    level = check_level(level)
    source = open_source(formula, data, x, y)
    arguments = RowArguments(where=where, exclude=exclude)
    return _fit(
        source,
        arguments,
        level,
        lambda pairs: fit_deming(pairs, "geometric-mean", None, False, *_interval(interval, seed)),
    )


def york(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x_sd: PerRow | None,
    y_sd: PerRow | None,
    x: Values | None = None,
    y: Values | None = None,
    correlation: PerRow = 0.0,
    scale_errors: bool = False,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """Fit York's line, for a stated uncertainty in each x and y.

    `x_sd`, `y_sd` and the errors' `correlation` are each a column, an expression, a number or an array. They are taken
    as stated; `scale_errors` multiplies the standard errors by √MSWD instead.

    >>> york(x=[1, 2, 3, 4], y=[1.1, 1.9, 3.2, 3.9], x_sd=0.1, y_sd=[0.1, 0.1, 0.2, 0.2]).statistics.mswd < 1
    True
    """
    if x_sd is None or y_sd is None:
        raise OptionError("York's line needs the uncertainties of both x and y.")
    extras = (("x_sd", x_sd), ("y_sd", y_sd), ("correlation", correlation))
    level = check_level(level)
    source = open_source(formula, data, x, y)
    arguments = RowArguments(where=where, exclude=exclude, extras=extras)
    return _fit(source, arguments, level, lambda pairs: fit_york(pairs, scale_errors))


def passing_bablok(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """Fit Passing and Bablok's line, by their rule of 1983. A few wild rows hardly move it.

    >>> passing_bablok(x=[1, 2, 3, 4, 5], y=[2, 4, 6, 8, 30]).estimates
    array([0., 2.])
    """
    level = check_level(level)
    source = open_source(formula, data, x, y)
    arguments = RowArguments(where=where, exclude=exclude)
    return _fit(source, arguments, level, lambda pairs: fit_ranks(pairs, "passing-bablok", level))


def theil_sen(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """Fit the line whose slope is the median of those between all pairs of rows. It takes x as exact.

    >>> theil_sen(x=[1, 2, 3, 4, 5], y=[2, 4, 6, 8, 30]).estimates
    array([0., 2.])
    """
    level = check_level(level)
    source = open_source(formula, data, x, y)
    arguments = RowArguments(where=where, exclude=exclude)
    return _fit(source, arguments, level, lambda pairs: fit_ranks(pairs, "theil-sen", level))


def wald_line(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    groups: int = 2,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> LineFit:
    """Join the means of the lower and the upper half by x; or with `groups=3`, as Bartlett did, the outer thirds.

    It assumes that the errors do not move rows from one group to another.

    >>> wald_line(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).estimates.round(3)
    array([1., 2.])
    """
    if groups not in (2, 3):
        raise OptionError("groups must be 2, for Wald's line, or 3, for Bartlett's.")
    level = check_level(level)
    source = open_source(formula, data, x, y)
    arguments = RowArguments(where=where, exclude=exclude)
    return _fit(source, arguments, level, lambda pairs: fit_grouping(pairs, groups))
