"""The figures of a method comparison."""

from dataclasses import replace

from leastwise.base.arrays import Floats
from leastwise.base.text import say
from leastwise.document.blocks import Figure, Series
from leastwise.document.figures import horizontal
from leastwise.models.both_errors.agreement import BlandAltman


def with_identity(figure: Figure) -> Figure:
    x = next(series.x for series in figure.series if series.kind == "line")
    return replace(figure, series=[*figure.series, Series("guide", x, x, "y = x")])


def bland_altman_figure(means: Floats, differences: Floats, result: BlandAltman) -> Figure:
    series = [
        Series("points", means, differences),
        replace(horizontal(means, result.mean_difference, say("Mean difference"), 1), kind="line"),
        horizontal(means, result.lower_limit, say("Limits of agreement")),
        horizontal(means, result.upper_limit),
    ]
    return Figure(
        say("Bland-Altman plot"), say("Mean of the two methods"), "y - x, %" if result.relative else "y - x", series
    )
