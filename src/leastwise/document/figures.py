"""What each figure shows. Drawing it is another module's job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from leastwise.base.arrays import Floats
from leastwise.base.language import translated
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.document.blocks import Figure, Series
from leastwise.document.numbers import percent
from leastwise.formula.calculus import evaluate, inverse
from leastwise.formula.tree import Name
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.geometry import Geometry
from leastwise.inference.influence import Deletion
from leastwise.inference.intervals import interval_margins
from leastwise.inference.inversion.response import Response
from leastwise.models.both_errors.agreement import BlandAltman
from leastwise.tables.joining import PERCENT_CELLS, scales_of

Units = Mapping[str, str]


def units_of(findings: Sequence[Finding]) -> Units:
    """A cell with a percent sign has become a fraction."""
    units = {name: unit for name, unit in scales_of(findings).items() if unit != PERCENT_CELLS}
    return units | {
        one.details["column"]: translated(one.details["unit"]) for one in findings if one.code == "time_scale"
    }


def _axis(name: str, units: Units) -> str:
    return f"{name} ({units[name]})" if name in units else name


def _level(x: Floats, height: float, label: str = "", colour: int = 0) -> Series:
    return Series("guide", np.array([x.min(), x.max()]), np.full(2, height), label, colour)


def _as_given(response: Response, values: Floats) -> Floats:
    undo = inverse(response.variables[-1].node, Name("f")) if response.is_undone else None
    return values if undo is None else evaluate(undo, lambda _: values)


def _positions(response: Response, is_logarithmic: bool) -> Floats:
    return (np.geomspace if is_logarithmic else np.linspace)(response.low, response.high, 200)


def fit_figure(response: Response, frame: ModelFrame | None, level: float, units: Units) -> Figure:
    """The data, the fit and its bands, in the columns' own units."""
    series = []
    is_logarithmic = False
    if frame is not None:
        inputs = frame.inputs()
        is_plain = response.column is None or response.variables[0].node == Name(response.column)
        x = np.asarray(inputs[0] if is_plain else frame.kept(frame.columns[str(response.column)].numbers()), np.float64)
        series.append(
            Series(
                "points",
                x,
                _as_given(response, np.asarray(inputs[len(response.variables) - 1], np.float64)),
                say("Data"),
            )
        )
        is_logarithmic = 0 < 100 * response.low <= response.high and np.median(x[:10_000]) < response.high / 15
    x = _positions(response, bool(is_logarithmic))
    fit, errors = response.at(x)
    given = _as_given(response, fit)
    margins = interval_margins(errors, response.deviations(x, given, fit), level, response.df, 0)
    names = (
        say("{level} band for the mean", level=percent(level)),
        say("{level} band for a new reading", level=percent(level)),
    )
    for colour, (margin, name) in enumerate(zip(margins, names, strict=True)):
        low = _as_given(response, fit - margin)
        high = _as_given(response, fit + margin)
        is_sound = np.sign(low - given) * np.sign(high - given) <= 0  # a limit that has passed a pole is none
        if (is_sound & (margin > 0)).any():
            series.append(Series("band", x, np.where(is_sound, low, np.nan), name, colour, high))
    y_name = response.y_column if response.is_undone else response.variables[-1].label
    series.insert(frame is not None, Series("line", x, given, say("Fit"), 1))
    return Figure(
        say("The data and the fit"),
        _axis(response.name, units),
        _axis(y_name, units),
        series,
        True,
        bool(is_logarithmic),
    )


def observed_figure(fitted: Floats, observed: Floats, name: str, units: Units) -> Figure:
    ends = np.linspace(fitted.min(), fitted.max(), 100)
    series = [Series("points", fitted, observed, say("Data")), Series("line", ends, ends, say("Perfect fit"), 1)]
    return Figure(
        say("Observed against fitted"), say("Fitted {name}", name=_axis(name, units)), _axis(name, units), series, True
    )


def with_rivals(figure: Figure, rivals: Mapping[str, Response]) -> Figure:
    series = [figure.series[0]]
    for colour, (name, response) in enumerate(rivals.items(), 1):
        x = _positions(response, figure.is_logarithmic)
        series.append(Series("line", x, _as_given(response, response.at(x)[0]), name, colour))
    return replace(figure, title=say("The leading curves"), series=series)


def with_identity(figure: Figure) -> Figure:
    x = next(series.x for series in figure.series if series.kind == "line")
    return replace(figure, series=[*figure.series, Series("guide", x, x, "y = x")])


def with_unknowns(figure: Figure, results: pl.DataFrame) -> Figure:
    x, y = results.select("estimate", "reading").drop_nulls().to_numpy().T
    return replace(figure, series=[*figure.series, Series("marks", x, y, say("Unknowns"), 2)])


def residual_figure(fitted: Floats, residuals: Floats, label: str) -> Figure:
    series = [Series("points", fitted, residuals), _level(fitted, 0.0)]
    return Figure(say("Residuals against the fit"), say("Fitted value"), label, series)


def check_figures(geometry: Geometry) -> list[Figure]:
    sums = geometry.sums
    numbers = geometry.frame.row_numbers().astype(np.float64)
    if not sums.residual:
        return []
    fitted, residuals, leverage = geometry.gather(lambda piece: [piece.fitted, piece.residuals, piece.leverage], 3)
    rows = Deletion(residuals, leverage, sums.residual, sums.n - sums.rank, sums.rank)
    label = say("Standardised residual")
    values = np.nan_to_num(rows.standardised)
    distances = np.nan_to_num(rows.cooks_distance, nan=np.inf)
    ordered = np.sort(values if geometry.frame.typical is None else values[geometry.frame.typical])
    ranks = np.unique(np.r_[:50, -50:0, np.linspace(0, len(ordered) - 1, 400).astype(int)] % len(ordered))
    expected = special.ndtri((ranks + 0.625) / (len(ordered) + 0.25))
    worst = np.argpartition(-distances, min(3, sums.n) - 1)[:3]
    places = np.array([axis[worst] / (np.ptp(axis) or 1.0) for axis in (leverage, values)]).T
    worst = worst[[(np.abs(places[:i] - place).max(axis=1) > 0.06).all() for i, place in enumerate(places)]]
    named = Series("names", leverage[worst], values[worst], texts=[f"{number:.0f}" for number in numbers[worst]])
    normal = [Series("points", expected, ordered[ranks]), Series("guide", expected, expected)]
    return [
        residual_figure(fitted, values, label),
        Figure(
            say("Residuals in row order"),
            say("Row"),
            label,
            [Series("points", numbers, values), _level(numbers, 0.0)],
        ),
        Figure(say("Normal Q-Q plot"), say("Normal quantile"), label, normal),
        Figure(
            say("Influence, with the leading rows named"),
            say("Leverage"),
            label,
            [Series("points", leverage, values), _level(leverage, 0.0), named],
        ),
    ]


def coefficient_figure(table: pl.DataFrame, level: float) -> Figure:
    table = table.drop_nulls("conf_low").head(25)
    places = np.arange(table.height, dtype=np.float64)
    (estimates, low, high) = table["estimate", "conf_low", "conf_high"].to_numpy().T
    series = [
        Series("bars", places, low, top=high),
        Series("points", places, estimates),
        _level(np.array([-0.6, table.height - 0.4]), 0.0),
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


def bland_altman_figure(means: Floats, differences: Floats, result: BlandAltman) -> Figure:
    series = [
        Series("points", means, differences),
        replace(_level(means, result.mean_difference, say("Mean difference"), 1), kind="line"),
        _level(means, result.lower_limit, say("Limits of agreement")),
        _level(means, result.upper_limit),
    ]
    return Figure(
        say("Bland-Altman plot"), say("Mean of the two methods"), "y - x, %" if result.relative else "y - x", series
    )


def standards_figure(standards: pl.DataFrame, tolerance: float, name: str, units: Units) -> Figure:
    known, errors = standards.select("known", "percent_error").drop_nulls().to_numpy().T
    ends = standards["known"].filter(standards["known"] != 0).to_numpy()
    series = [Series("points", known, errors), _level(ends, tolerance, say("Tolerance")), _level(ends, -tolerance)]
    return Figure(
        say("Standards read back"),
        _axis(name, units),
        say("Error, %"),
        series,
        is_logarithmic=bool(0 < ends.min() < ends.max() / 20),
    )
