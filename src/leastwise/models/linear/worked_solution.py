"""The worked solution, as a course on error theory sets it out."""

from collections.abc import Iterator, Sequence
from math import isnan, nan

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.language import later
from leastwise.base.text import listed, say
from leastwise.document.blocks import Block, Facts, Grid, Heading, Paragraph
from leastwise.document.equations import signed_parts
from leastwise.document.numbers import number
from leastwise.inference.distributions import f_critical, ratio
from leastwise.inference.replicates import LackOfFit
from leastwise.inference.statistics import Statistics
from leastwise.solve.centred import Centred
from leastwise.solve.sums import Sums

_LEVELS = (0.1, 0.05, 0.01)
MOST_ROWS = 40


def worked_number(value: float) -> str:
    return number(float(value), 7)


def _factor(value: float) -> str:
    return f"({worked_number(value)})" if value < 0 else worked_number(value)


def grade(f: float, df: int, df_error: float) -> str:
    names = say("not significant"), say("significant at 0.1"), say("significant"), say("highly significant")
    return "-" if isnan(f) else names[sum(bool(f >= f_critical(1 - alpha, df, df_error)) for alpha in _LEVELS)]


def _graded(rows: Sequence[tuple[str, float, int, float, float]]) -> Grid:
    """Each row has a source, its sum of squares and degrees of freedom, and any F with those of its denominator."""
    header = [
        say("Source"),
        say("Sum of squares"),
        "df",
        say("Mean square"),
        "F",
        *(f"F({alpha})" for alpha in _LEVELS),
        say("Verdict"),
    ]
    cells: list[list[str]] = []
    for name, squares, df, f, df_error in rows:
        tests = [number(f, 5), *(number(f_critical(1 - a, df, df_error), 4) for a in _LEVELS), grade(f, df, df_error)]
        mean = number(squares / df) if df and len(cells) < len(rows) - 1 else ""
        cells.append([name, number(squares), str(df), mean, *([""] * 5 if isnan(f) else tests)])
    return Grid(header, cells)


def sums_table(x: Floats, y: Floats) -> Iterator[Block]:
    if len(x) <= MOST_ROWS:
        with np.errstate(over="ignore", invalid="ignore"):  # the fit has a note that squares are out of range
            columns = np.array([x, y, x * x, x * y, y * y], np.float64)
            totals = columns.sum(axis=1)
        rows = [[str(index), *map(worked_number, row)] for index, row in enumerate(columns.T, 1)]
        yield Grid(["i", "x", "y", "x^2", "xy", "y^2"], [*rows, [say("Sum"), *map(worked_number, totals)]])


def linear_steps(
    centred: Centred,
    response: str,
    estimates: Floats,
    figures: Statistics,
    sums: Sums,
    table: Sequence[Block],
    has_intercept: bool,
    is_weighted: bool,
) -> Iterator[Block]:
    is_line = len(centred.terms) == 1
    count = len(centred.terms)
    names = ["x"] if is_line else [f"x{index + 1}" for index in range(count)]
    slopes = ["b"] if is_line else [f"b{index + 1}" for index in range(count)]
    yield Heading(say("Worked solution: means and sums about them"))
    meanings = listed(
        [*(f"{name} = {term}" for name, term in zip(names, centred.terms, strict=True)), f"y = {response}"], most=99
    )
    template = (
        later("Here {meanings}, and n = {n}. Every mean and sum is weighted.")
        if is_weighted
        else later("Here {meanings}, and n = {n}.")
    )
    yield Paragraph(say(template, meanings=meanings, n=figures.n))
    yield from table
    facts = [
        (say("Mean of {name}", name=name), worked_number(mean))
        for name, mean in zip([*names, "y"], [*centred.means, centred.y_mean], strict=True)
    ]
    if is_line:
        facts += [
            ("l_xx = Σx^2 - (Σx)^2/n", worked_number(centred.sxx.item())),
            ("l_xy = Σxy - (Σx)(Σy)/n", worked_number(centred.sxy.item())),
        ]
    yield Facts([*facts, ("l_yy = Σy^2 - (Σy)^2/n", worked_number(centred.syy))])
    if has_intercept and count:
        yield Heading(say("Worked solution: the normal equations"))
        left = [" ".join(signed_parts(list(zip(map(worked_number, row), slopes, strict=True)))) for row in centred.sxx]
        lines = [
            (f"({index + 1})", f"{text} = {worked_number(right)}")
            for index, (text, right) in enumerate(zip(left, centred.sxy, strict=True))
        ]
        lines += [
            ("b = l_xy/l_xx" if is_line else name, worked_number(value))
            for name, value in zip(slopes, estimates[1:], strict=True)
        ]
        taken = "".join(
            f" - {_factor(b)} × {_factor(mean)}"
            for b, mean in zip(estimates[1:], centred.means, strict=True)
            if not isnan(b)
        )
        yield Facts([*lines, ("b0", f"{worked_number(centred.y_mean)}{taken} = {worked_number(estimates[0])}")])
    yield Heading(say("Worked solution: analysis of variance"))
    df = figures.df_residual
    f = float(ratio(sums.explained * df, sums.residual * figures.df_model))
    regression = say("Regression sum of squares U")
    yield _graded(
        [
            (regression, figures.ss_regression, figures.df_model, f, df),
            (say("Residual sum of squares Q"), figures.rss, df, nan, df),
            (say("Total sum of squares S"), figures.ss_total, df + figures.df_model, nan, df),
        ]
    )
    yield Paragraph(
        say(
            "The regression is {grade}. The residual standard deviation is √(Q/{df}) = {sigma}.",
            grade=grade(f, figures.df_model, df),
            df=df,
            sigma=number(figures.sigma, 4),
        )
    )


def replicate_steps(result: LackOfFit, readings: pl.DataFrame) -> Iterator[Block]:
    """`readings` has the predictors, and last the response and the fit."""
    *keys, y, fit = readings.columns
    yield Heading(say("Worked solution: repeated measurements"))
    if result.settings <= MOST_ROWS:
        groups = readings.group_by(keys, maintain_order=True).agg(
            pl.col(y).len().alias("<n>"), pl.col(y).mean(), pl.col(fit).first()
        )
        rows = [
            [str(cell) if isinstance(cell, str) else worked_number(cell) for cell in row] for row in groups.iter_rows()
        ]
        yield Grid([*keys, "m", say("Mean of {name}", name="y"), say("Fit")], rows, 0)
    (_, df, explained, *_), *_, (_, df_total, total, *_) = result.table.rows()
    pure = result.df_pure_error
    yield _graded(
        [
            (say("Regression sum of squares U"), explained, df, result.f_regression_vs_pure_error, pure),
            (say("Lack-of-fit sum of squares Q_L"), result.ss_lack_of_fit, result.df, result.f, pure),
            (say("Error sum of squares Q_E"), result.ss_pure_error, pure, nan, pure),
            (say("Total sum of squares S"), total, df_total, nan, pure),
        ]
    )
    pooled = result.f_regression_vs_residual
    yield Paragraph(
        say(
            "Lack of fit, F1 = {first}, is {misfit}. Against Q_L and Q_E together the regression has F2 = {second}, "
            "which is {grade}.",
            first=number(result.f, 4),
            misfit=grade(result.f, result.df, pure),
            second=number(pooled, 5),
            grade=grade(pooled, df, result.df + pure),
        )
    )
