"""What each figure shows. Drawing it is another module's job."""

from collections.abc import Mapping, Sequence

import numpy as np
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
from leastwise.tables.joining import PERCENT_CELLS, scales_of

type Units = Mapping[str, str]


def units_of(findings: Sequence[Finding]) -> Units:
    """A cell with a percent sign has become a fraction."""
    units = {name: unit for name, unit in scales_of(findings).items() if unit != PERCENT_CELLS}
    return units | {
        one.details["column"]: translated(one.details["unit"]) for one in findings if one.code == "time_scale"
    }


def axis_label(name: str, units: Units) -> str:
    return f"{name} ({units[name]})" if name in units else name


def horizontal(x: Floats, height: float, label: str = "", colour: int = 0) -> Series:
    """A guide line over the range of x."""
    return Series("guide", np.array([x.min(), x.max()]), np.full(2, height), label, colour)


def as_given(response: Response, values: Floats) -> Floats:
    """Values on the scale of the formula's left side, in the units of the response's column."""
    undo = inverse(response.response.node, Name("f")) if response.is_undone else None
    return values if undo is None else evaluate(undo, lambda _: values)


def positions(response: Response, is_logarithmic: bool) -> Floats:
    """The values of x at which a curve is drawn."""
    return (np.geomspace if is_logarithmic else np.linspace)(response.low, response.high, 200)


def fit_figure(response: Response, frame: ModelFrame | None, level: float, units: Units) -> Figure:
    """The data, the fit and its bands, in the columns' own units."""
    series = []
    is_logarithmic = False
    if frame is not None:
        parts = frame.parts()
        is_plain = response.column is None or response.predictors[0].node == Name(response.column)
        x = np.asarray(
            parts.predictors[0] if is_plain else frame.kept(frame.columns[str(response.column)].numbers()), np.float64
        )
        series.append(
            Series(
                "points",
                x,
                as_given(response, np.asarray(parts.response, np.float64)),
                say("Data"),
            )
        )
        is_logarithmic = 0 < 100 * response.low <= response.high and np.median(x[:10_000]) < response.high / 15
    x = positions(response, bool(is_logarithmic))
    fit, errors = response.at(x)
    given = as_given(response, fit)
    margins = interval_margins(errors, response.deviations(x, given, fit), level, response.df, 0)
    names = (
        say("{level} band for the mean", level=percent(level)),
        say("{level} band for a new reading", level=percent(level)),
    )
    for colour, (margin, name) in enumerate(zip(margins, names, strict=True)):
        low = as_given(response, fit - margin)
        high = as_given(response, fit + margin)
        is_sound = np.sign(low - given) * np.sign(high - given) <= 0  # a limit that has passed a pole is none
        if (is_sound & (margin > 0)).any():
            series.append(Series("band", x, np.where(is_sound, low, np.nan), name, colour, high))
    y_name = response.y_column if response.is_undone else response.response.label
    series.insert(0 if frame is None else 1, Series("line", x, given, say("Fit"), 1))
    return Figure(
        say("The data and the fit"),
        axis_label(response.name, units),
        axis_label(y_name, units),
        series,
        True,
        bool(is_logarithmic),
    )


def observed_figure(fitted: Floats, observed: Floats, name: str, units: Units) -> Figure:
    ends = np.linspace(fitted.min(), fitted.max(), 100)
    series = [Series("points", fitted, observed, say("Data")), Series("line", ends, ends, say("Perfect fit"), 1)]
    return Figure(
        say("Observed against fitted"),
        say("Fitted {name}", name=axis_label(name, units)),
        axis_label(name, units),
        series,
        True,
    )


def residual_figure(fitted: Floats, residuals: Floats, label: str) -> Figure:
    series = [Series("points", fitted, residuals), horizontal(fitted, 0.0)]
    return Figure(say("Residuals against the fit"), say("Fitted value"), label, series)


def check_figures(geometry: Geometry) -> dict[str, Figure]:
    """The four plots of a least-squares fit's residuals, by name. A perfect fit has none."""
    sums = geometry.sums
    numbers = geometry.frame.row_numbers().astype(np.float64)
    if not sums.residual:
        return {}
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
    in_order = [Series("points", numbers, values), horizontal(numbers, 0.0)]
    by_leverage = [Series("points", leverage, values), horizontal(leverage, 0.0), named]
    return {
        "residuals": residual_figure(fitted, values, label),
        "order": Figure(say("Residuals in row order"), say("Row"), label, in_order),
        "normal": Figure(say("Normal Q-Q plot"), say("Normal quantile"), label, normal),
        "influence": Figure(say("Influence, with the leading rows named"), say("Leverage"), label, by_leverage),
    }
