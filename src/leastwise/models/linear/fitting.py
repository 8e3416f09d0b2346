"""Fitting linear models."""

from leastwise.fit.rows import StreamedRows
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.inputs import open_source
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.inference.sandwiches import parse_request, with_covariance
from leastwise.models.linear.fit import LinearFit, linear_fit
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.scale.opening import open_stream
from leastwise.scale.stream import StreamPieces
from leastwise.solve.least_squares import fit_sufficient, fit_table


def linear(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    intercept: bool = True,
    weights: PerRow | None = None,
    sd: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    covariance: str | None = None,
    cluster: PerRow | None = None,
    lags: int | None = None,
    level: float = 0.95,
) -> LinearFit:
    """Fit a linear model by least squares.

    Args:
        formula: Such as "y ~ x + log(z)". It can be left out if the table has exactly two numeric columns.
        data: A path or a pattern such as "parts/*.csv"; a pandas, polars, Arrow or Dask table; or a dict of columns.
            Large files and lazy frames are read in batches.
        x: In place of a formula and data, the predictors: one array, or a row for each observation.
        y: The response that goes with `x`.
        intercept: False forces the fit through the origin.
        weights: Relative 1/variance of each row: a column, an expression such as "1/x^2", or an array.
        sd: Known standard deviations, in the same forms or as one number. They are never rescaled.
        where: A condition that rows must meet, such as "x > 0", or an array of booleans.
        exclude: Row numbers to leave out, counted from 1.
        covariance: For unequal scatter, "HC3" (or HC0 to HC2); for rows in time order, "newey-west"; to rest on
            repeated readings alone, "pure-error".
        cluster: A column or array that puts rows with related errors together, for a cluster-robust covariance.
        lags: How many rows apart errors may be related, for Newey-West. By default it is chosen from the residuals.
        level: The confidence level of intervals and critical values.

    >>> fit = linear("y ~ x", {"x": [1, 2, 3, 4], "y": [3.1, 4.9, 7.2, 8.8]})
    >>> fit.equation
    'y = 1.15 + 1.94*x'
    """
    level = check_level(level)
    source = open_source(formula, data, x, y)
    table = source.table
    arguments = RowArguments(weights, sd, where, exclude, cluster)
    if streamed := open_stream(source, arguments, intercept):
        stream, _ = streamed
        request = parse_request(covariance, lags, stream.sufficient.options)
        model = fit_sufficient(stream.sufficient, level, stream.remeasure)
        model = with_covariance(model, StreamPieces(stream, model), request)
        return LinearFit(LeastSquaresModel(model, StreamedRows(stream, model, table.is_remote)), table.path)
    specification = specify(source, arguments, intercept)
    request = parse_request(covariance, lags, specification.options)
    model, rows = fit_table(table, specification, level)
    return linear_fit(with_covariance(model, rows.frame, request), rows, table.path)
