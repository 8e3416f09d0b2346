"""The figures of a linear fit with several predictors."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.text import say
from leastwise.document.blocks import Figure, Series
from leastwise.document.figures import horizontal
from leastwise.document.numbers import percent
from leastwise.inference.geometry import Geometry


def coefficient_figure(table: pl.DataFrame, level: float) -> Figure:
    table = table.drop_nulls("conf_low").head(25)
    places = np.arange(table.height, dtype=np.float64)
    estimates, low, high = table["estimate", "conf_low", "conf_high"].to_numpy().T
    series = [
        Series("bars", places, low, top=high),
        Series("points", places, estimates),
        horizontal(np.array([-0.6, table.height - 0.4]), 0.0),
    ]
    label = say("Standardised, with {level} intervals", level=percent(level))
    return Figure(say("Coefficients"), "", label, series, categories=table["term"].to_list())


def added_variable_figures(
    geometry: Geometry, duals: Floats, slopes: Floats, terms: Sequence[str], response: str
) -> list[Figure]:
    """Each row of `duals` makes a coefficient from the response's parts along the directions."""
    *weights, residuals = geometry.gather(lambda piece: [duals @ piece.directions, piece.residuals], len(duals) + 1)
    figures = []
    for term, slope, weight in zip(terms, slopes, weights, strict=True):
        size = np.abs(weight).max()
        x = np.ldexp(weight / size / np.sum((weight / size) ** 2), geometry.sums.exponent) / size
        ends = np.array([x.min(), x.max()])
        series = [
            Series("points", x, slope * x + np.ldexp(residuals, geometry.sums.exponent)),
            Series("line", ends, slope * ends, colour=1),
        ]
        labels = (say("{name}, given the others", name=name) for name in (term, response))
        figures.append(Figure(say("What {name} adds", name=term), next(labels), next(labels), series))
    return figures
