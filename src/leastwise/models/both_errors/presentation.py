"""The documents for lines with errors in both variables and for method comparison, and their findings' wording."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np
import polars as pl

from leastwise.base.advice import either, option
from leastwise.base.arrays import Floats
from leastwise.base.records import Details
from leastwise.base.text import quoted, say
from leastwise.document.blocks import Block, Equation, Facts, Grid, Heading, Notice, Summary
from leastwise.document.equations import Part, written
from leastwise.document.findings import by_code, row_count
from leastwise.document.numbers import near_one, number, p_equals, p_value, percent, resolved
from leastwise.document.tables import coefficient_grid, limit_names
from leastwise.fit.presentation import as_operand
from leastwise.formula.design import Variable
from leastwise.models.both_errors.agreement import BlandAltman
from leastwise.models.both_errors.line import Line, LineStatistics


def method_name(line: Line) -> str:
    return {
        "deming": say("Weighted Deming line") if line.is_relative else say("Deming line"),
        "geometric-mean": say("Geometric-mean line"),
        "york": say("York line"),
        "passing-bablok": say("Passing-Bablok line"),
        "theil-sen": say("Theil-Sen line"),
        "wald": say("Wald's grouping line"),
        "bartlett": say("Bartlett's grouping line"),
    }[line.method]


def line_equation(line: Line, x: Variable, ranges: Floats) -> list[str]:
    reach = np.abs(ranges).max(axis=0)
    parts = [Part(line.intercept, "", 1.0), Part(line.slope, as_operand(x), float(reach[0]))]
    return written(parts, max(1e-3 * line.figures["sigma"], 1e-13 * reach[1]))


def line_summary(
    formula: str,
    response: str,
    equation: Sequence[str],
    line: Line,
    coefficients: pl.DataFrame,
    statistics: LineStatistics,
) -> Summary:
    grid = coefficient_grid(coefficients, line.df, statistics.level)
    if line.root is None:
        grid = Grid([*grid.header[:2], *grid.header[5:]], [[*row[:2], *row[5:]] for row in grid.rows])
    return Summary(
        say("{method}: {formula}", method=method_name(line), formula=formula),
        say("Fitted to {rows}.", rows=row_count(statistics.n)),
        Equation(response, [equation]),
        grid,
        [Facts(list(_facts(line, statistics)))],
    )


def _facts(line: Line, figures: LineStatistics) -> Iterator[tuple[str, str]]:
    yield say("Correlation"), near_one(figures.r)
    if not isnan(figures.x_to_y_variance):
        ratio = number(figures.x_to_y_variance, 4)
        if not isnan(figures.x_to_y_variance_low):
            low = number(figures.x_to_y_variance_low, 3)
            high = number(figures.x_to_y_variance_high, 3)
            ratio = say(
                "{value}, {level} interval {low} to {high}",
                value=ratio,
                level=percent(figures.level),
                low=low,
                high=high,
            )
        yield say("Error variance of x over y"), ratio
        yield (
            say("Relative error variances") if line.is_relative else say("Error variances"),
            f"x {number(figures.x_error_variance, 4)}, y {number(figures.y_error_variance, 4)}",
        )
        yield (
            say("Slope at the extreme ratios"),
            say(
                "{low} if x is exact, {high} if y is",
                low=number(figures.slope_y_on_x, 5),
                high=number(figures.slope_x_on_y, 5),
            ),
        )
    if not isnan(figures.mswd):
        values = {"mswd": number(figures.mswd, 4), "chi2": number(figures.chi2, 5), "p": p_equals(figures.chi2_p_value)}
        yield "MSWD", say("{mswd}; chi-squared {chi2} on {df} df, {p}", df=figures.df_residual, **values)
    if not isnan(figures.cusum):
        yield say("Cusum test of linearity"), f"{number(figures.cusum, 4)}, {p_equals(figures.cusum_p_value)}"


def agreement_section(table: pl.DataFrame, level: float) -> list[Block]:
    verdicts = {True: say("yes"), False: say("not shown"), None: "-"}
    names = say("Constant bias: intercept against 0"), say("Proportional bias: slope against 1")
    rows = [
        [name, *(number(value, 5) for value in (estimate, low, high)), p_value(p), verdicts[differs]]
        for name, (_, estimate, low, high, _, p, differs) in zip(names, table.iter_rows(), strict=True)
    ]
    return [
        Heading(say("Do the methods agree?")),
        Grid(["", say("Estimate"), *limit_names(level), "p", say("Biased?")], rows),
    ]


def bias_section(table: pl.DataFrame, level: float) -> list[Block]:
    rows = [
        [
            number(at),
            *(resolved(value, error, 3) for value in (bias, low, high)),
            number(share, 3),
            say("extrapolated") if beyond else "",
        ]
        for at, bias, error, low, high, share, beyond in table.iter_rows()
    ]
    return [
        Heading(say("Bias at the decision levels")),
        Grid([say("Level"), say("Bias"), *limit_names(level), "%", ""], rows, 0),
    ]


def bland_altman_section(result: BlandAltman, x: str, y: str) -> list[Block]:
    figures = [
        (say("Mean difference"), result.mean_difference, result.mean_margin),
        (say("Lower limit of agreement"), result.lower_limit, result.limit_margin),
        (say("Upper limit of agreement"), result.upper_limit, result.limit_margin),
    ]
    rows = [[name, *(number(value + side * margin, 4) for side in (0, -1, 1))] for name, value, margin in figures]
    title = say(
        "Bland-Altman: {y} - {x}, in percent of their mean" if result.relative else "Bland-Altman: {y} - {x}", x=x, y=y
    )
    blocks: list[Block] = [Heading(title), Grid(["", say("Estimate"), *limit_names(result.level)], rows)]
    if result.trend or result.widening:
        text = say("The differences change with the level, so these limits do not hold throughout.")
        blocks.append(Notice("warning", text))
    return blocks


def variance_ratio_assumed(details: Details) -> str:
    return say(
        "The errors of x and y were assumed to be equal. With other ratios the slope could be anything from {low} to "
        "{high}. Give {ratio}, or replicates.",
        low=number(details["low"], 4),
        high=number(details["high"], 4),
        ratio=either("--x-to-y-variance", "x_to_y_variance="),
    )


def replicates_averaged(details: Details) -> str:
    if details["columns"]:
        return say(
            "The means of the replicates in {columns} are fitted, under the first names.",
            columns=quoted(details["columns"]),
        )
    return say("The means of {n} specimens are fitted, each under the number of its first row.", n=details["n"])


def errors_scaled(details: Details) -> str:
    return say(
        "The standard errors are multiplied by the square root of the MSWD, {factor}.",
        factor=number(details["factor"], 3),
    )


def high_mswd(details: Details) -> str:
    return say(
        "The scatter is more than the stated uncertainties allow (MSWD {mswd}, {p}). Either they are too small, and "
        "the "
        "standard errors with them, or the relation is not straight. To widen the errors, use {how}.",
        mswd=number(details["mswd"], 3),
        p=p_equals(details["p_value"]),
        how=option("scale_errors"),
    )


def grouping_assumed(details: Details) -> str:
    return say(
        "The line joins two groups of {size} rows. It assumes that errors move no row into or out of a group.",
        **details,
    )


def exact_x_assumed(details: Details) -> str:
    return say("Theil-Sen takes x as exact. If x has errors too, the slope comes out too flat.")


def mirrored(details: Details) -> str:
    return say("The rule is for a rising line. As y falls with x, it was applied to -y.")


def weak_relation(details: Details) -> str:
    return say(
        "x and y hardly vary together (r = {r}), so the slope and its interval cannot be trusted.",
        r=number(details["r"], 2),
    )


def no_interval(details: Details) -> str:
    return say(
        "There are no standard errors or intervals, since with some rows left out no line can be fitted. Add rows at "
        "other values of x."
    )


def unbounded_slope(details: Details) -> str:
    return say(
        "The rows are too few, or too alike in x, to give the {level} intervals both their ends.",
        level=percent(details["level"]),
    )


def not_straight(details: Details) -> str:
    return say(
        "The rows lie above and below the line in runs (cusum test, {p}), so the relation is not straight. Narrow "
        "the range, or transform both.",
        p=p_equals(details["p_value"]),
    )


WORDINGS = by_code(
    variance_ratio_assumed,
    replicates_averaged,
    errors_scaled,
    high_mswd,
    grouping_assumed,
    exact_x_assumed,
    mirrored,
    weak_relation,
    no_interval,
    unbounded_slope,
    not_straight,
)
