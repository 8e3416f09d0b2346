"""Fitting linear models."""

from typing import Any

from leastwise.frame.inputs import job_for, open_inputs, open_stream
from leastwise.inference.distributions import check_level
from leastwise.inference.sandwiches import parse_request, with_covariance
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.streamed_fit import StreamedFit


def linear(
    formula: Any = None,
    data: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    intercept: bool = True,
    weights: Any = None,
    sd: Any = None,
    where: Any = None,
    exclude: Any = None,
    covariance: str | None = None,
    cluster: Any = None,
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
    text, table = open_inputs(formula, data, x, y)
    if table.may_be_large:
        chosen = {"weights": weights, "sd": sd, "where": where, "exclude": exclude, "cluster": cluster}
        if streamed := open_stream(text, table, bool(intercept), chosen):
            request = parse_request(covariance, lags, streamed[0].digest.options)
            return StreamedFit.of(streamed[0], request, level, table.path, table.is_remote)
    job = job_for(text, table, x is not None, intercept, weights, sd, where, exclude, cluster)
    request = parse_request(covariance, lags, job.options)
    model, rows = job.fit_linear(level)
    return LinearFit(with_covariance(model, rows.frame, request), rows, job.table.path)
