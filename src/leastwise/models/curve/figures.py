"""The figure of a ranking of curves."""

from collections.abc import Mapping
from dataclasses import replace

from leastwise.base.text import say
from leastwise.document.blocks import Figure, Series
from leastwise.document.figures import as_given, positions
from leastwise.inference.inversion.response import Response


def with_rivals(figure: Figure, rivals: Mapping[str, Response]) -> Figure:
    series = [figure.series[0]]
    for colour, (name, response) in enumerate(rivals.items(), 1):
        x = positions(response, figure.is_logarithmic)
        series.append(Series("line", x, as_given(response, response.at(x)[0]), name, colour))
    return replace(figure, title=say("The leading curves"), series=series)
