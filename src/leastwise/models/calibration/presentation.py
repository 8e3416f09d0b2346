"""The documents for a calibration and for x found from y, and the wording of their findings."""

from collections.abc import Iterator
from math import isnan

import polars as pl

from leastwise.base.language import translated
from leastwise.base.records import Details
from leastwise.base.text import say
from leastwise.document.blocks import Block, Facts, Grid, Heading, Paragraph, Summary
from leastwise.document.findings import by_code, rows_named
from leastwise.document.inversion import status_name
from leastwise.document.numbers import UNDEFINED, near_one, number, p_equals, with_uncertainty
from leastwise.document.tables import coefficient_grid, limit_names
from leastwise.fit.linear_equation import linear_equation
from leastwise.fit.presentation import rows_and_weights
from leastwise.inference.statistics import Statistics
from leastwise.models.calibration.limits import Limits
from leastwise.solve.linear_model import LinearModel

_MOST_STANDARDS = 60


def _signed(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:+.1f}"


def calibration_summary(
    model: LinearModel,
    coefficients: pl.DataFrame,
    statistics: Statistics,
    weightings: pl.DataFrame,
    standards: pl.DataFrame | None,
    tolerance: float,
    limits: Limits,
) -> Summary:
    blocks: list[Block] = [Facts([(say("R-squared"), near_one(statistics.r_squared))])]
    if weightings.height > 1:
        rows = [
            [translated(name), _signed(score), number(worst, 3), say("chosen") if chosen else ""]
            for name, score, worst, chosen in weightings.iter_rows()
        ]
        rule = say(
            "The score is the gain in restricted log-likelihood. Unless weights were asked for, the highest wins, if "
            "it "
            "reaches 2 or halves an error that is outside the tolerance."
        )
        header = [say("Weights"), say("Score"), say("Worst error, %"), ""]
        blocks += [Heading(say("Choice of weights")), Grid(header, rows), Paragraph(rule)]
    if standards is not None:
        shown = (
            standards
            if standards.height <= _MOST_STANDARDS
            else standards.filter(~pl.col("within_tolerance")).head(_MOST_STANDARDS)
        )
        rows = [
            [
                str(row),
                number(known),
                number(reading),
                number(found, 5),
                _signed(error),
                say("outside") if ok is False else "",
            ]
            for row, known, reading, found, error, ok in shown.iter_rows()
        ]
        title = say("Standards read back, against a tolerance of {tolerance}%", tolerance=number(tolerance))
        blocks += [
            Heading(title),
            Grid([say("Row"), say("Known"), say("Reading"), say("Found"), say("Error, %"), ""], rows, 0),
        ]
    return Summary(
        say("Calibration: {formula}", formula=model.design.formula),
        rows_and_weights(statistics.n, model.options.weighting),
        linear_equation(model, model.sums),
        coefficient_grid(coefficients, model.spread.df, model.level),
        [*blocks, *_limits_section(limits)],
    )


def _limits_section(limits: Limits) -> Iterator[Block]:
    if isnan(limits.decision):
        yield Paragraph(say("Detection limits are given only for a straight line with an intercept and some scatter."))
        return
    din = say("DIN 32645 calibration method, alpha = {alpha}", alpha=number(limits.alpha))
    rows = [
        (say("Decision"), din, limits.decision),
        (say("Detection"), din, limits.detection),
        (say("Quantification"), f"{din}, k = {number(limits.k)}", limits.quantification),
        (say("Detection"), say("ICH: 3.3 residual s / slope"), limits.ich_detection),
        (say("Quantification"), say("ICH: 10 residual s / slope"), limits.ich_quantification),
    ]
    yield Heading(say("Limits"))
    yield Grid([say("Limit"), say("Recipe"), say("Value")], [[*row[:2], number(row[2], 3)] for row in rows], 2)


def addition_section(table: pl.DataFrame, level: float) -> list[Block]:
    *figures, status = table.row(0)
    row = [*with_uncertainty(*figures), status_name(status)]
    header = [say("Amount in the specimen"), say("Std. uncertainty"), *limit_names(level), ""]
    return [Heading(say("Standard addition")), Grid(header, [row], 0)]


def out_of_tolerance(details: Details) -> str:
    return say(
        "Read back more than {tolerance}% off: {rows}, by up to {worst}%. Results at those levels may be as far off. "
        "Check those standards, narrow the range, or add a square term.",
        tolerance=number(details["tolerance"]),
        rows=rows_named(details),
        worst=number(details["worst"], 3),
    )


def flat_calibration(details: Details) -> str:
    return say(
        "The signal does not clearly change with the standards ({p}), so results have no bounds.",
        p=p_equals(details["p_value"]),
    )


WORDINGS = by_code(out_of_tolerance, flat_calibration)
