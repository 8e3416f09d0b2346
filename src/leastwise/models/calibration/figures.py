"""The figures of a calibration."""

from dataclasses import replace

import polars as pl

from leastwise.base.text import say
from leastwise.document.blocks import Figure, Series
from leastwise.document.figures import Units, axis_label, horizontal


def with_unknowns(figure: Figure, results: pl.DataFrame) -> Figure:
    x, y = results.select("estimate", "reading").drop_nulls().to_numpy().T
    return replace(figure, series=[*figure.series, Series("marks", x, y, say("Unknowns"), 2)])


def standards_figure(standards: pl.DataFrame, tolerance: float, name: str, units: Units) -> Figure:
    known, errors = standards.select("known", "percent_error").drop_nulls().to_numpy().T
    ends = standards["known"].filter(standards["known"] != 0).to_numpy()
    series = [
        Series("points", known, errors),
        horizontal(ends, tolerance, say("Tolerance")),
        horizontal(ends, -tolerance),
    ]
    return Figure(
        say("Standards read back"),
        axis_label(name, units),
        say("Error, %"),
        series,
        is_logarithmic=bool(0 < ends.min() < ends.max() / 20),
    )
