"""Fitting linear models."""

from dataclasses import replace
from typing import Any

from leastwise.api.inputs import formula_for, open_inputs
from leastwise.api.linear_fit import LinearFit
from leastwise.linear.distributions import check_level
from leastwise.linear.fitting import fit_table
from leastwise.tables.options import row_options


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
    level: float = 0.95,
) -> LinearFit:
    """Fit a linear model by least squares.

    Args:
        formula: Such as "y ~ x + log(z)". It can be left out if the table has exactly two numeric columns.
        data: A path, a pandas, polars or Arrow table, or a dict of columns.
        x: In place of a formula and data, the predictors: one array, or a row for each observation.
        y: The response that goes with `x`.
        intercept: False forces the fit through the origin.
        weights: Relative 1/variance of each row: a column, an expression such as "1/x^2", or an array.
        sd: Known standard deviations, in the same forms or as one number. They are never rescaled.
        where: A condition that rows must meet, such as "x > 0", or an array of booleans.
        exclude: Row numbers to leave out, counted from 1.
        level: The confidence level of intervals and critical values.

    >>> fit = linear("y ~ x", {"x": [1, 2, 3, 4], "y": [3.1, 4.9, 7.2, 8.8]})
    >>> fit.equation
    'y = 1.15 + 1.94*x'
    """
    level = check_level(level)
    text, table = open_inputs(formula, data, x, y)
    options, arrays = row_options(table, weights, sd, where, exclude)
    parsed, assumptions = formula_for(text, table, options, x is not None, bool(intercept))
    model, rows = fit_table(table, parsed, options, arrays, level)
    if assumptions:
        model = replace(model, findings=assumptions + model.findings)
    return LinearFit(model, rows, table.path)
