"""Result tables and tests as blocks of a document."""

from collections.abc import Mapping, Sequence
from math import inf

import polars as pl

from leastwise.base.language import translated
from leastwise.base.records import TestResult
from leastwise.base.text import say
from leastwise.document.blocks import Block, Grid, Heading, Paragraph
from leastwise.document.numbers import UNDEFINED, number, p_value, percent, resolved, with_uncertainty
from leastwise.formula.design import INTERCEPT

_SOURCES = ("Regression", "Residual", "Total", "Lack of fit", "Pure error")


def term_name(term: str) -> str:
    return translated(term) if term == INTERCEPT else term


def coefficient_grid(table: pl.DataFrame, df: float, level: float) -> Grid:
    header = [say("Term"), say("Estimate"), say("Std. error"), "z" if df == inf else "t", "p", *limit_names(level)]
    rows = [
        [
            term_name(term),
            resolved(value, error),
            number(error, 5),
            number(t, 4),
            p_value(p),
            *(resolved(x, error) for x in limits),
        ]
        for term, value, error, t, p, *limits in table.iter_rows()
    ]
    return Grid(header, rows)


def limit_names(level: float) -> list[str]:
    return [say("{level} low", level=percent(level)), say("{level} high", level=percent(level))]


def anova_grid(table: pl.DataFrame, level: float) -> Grid:
    header = [say("Source"), "df", say("Sum of squares"), say("Mean square"), "F", "p"]
    rows = []
    for source, df, squares, mean, f, p, critical in table.iter_rows():
        cells = [number(mean), number(f, 5), p_value(p), number(critical, 4)]
        rows.append(
            [
                translated(source) if source in _SOURCES or source.startswith("Same ") else source,
                str(df),
                number(squares),
                *("" if cell == UNDEFINED else cell for cell in cells),
            ]
        )
    return Grid([*header, say("Critical F ({alpha})", alpha=percent(1 - level))], rows)


def tests_section(tests: Sequence[TestResult]) -> list[Block]:
    header = [say("Hypothesis"), say("Alternative"), say("Estimate"), say("Statistic"), "p", say("Critical value")]
    rows = [
        [
            test.hypothesis,
            translated(test.alternative),
            resolved(test.estimate, test.std_error),
            f"{distribution_name(test)} = {number(test.statistic, 5)}",
            p_value(test.p_value),
            number(test.critical_value, 4),
        ]
        for test in tests
    ]
    return [Heading(say("Tests")), Grid(header, rows, labels=2)] if tests else []


def distribution_name(test: TestResult) -> str:
    residual = number(test.df_residual, 12)
    return {"t": f"t({residual})", "z": "z", "F": f"F({test.df}, {residual})", "chi2": f"chi2({test.df})"}[
        test.distribution
    ]


def plain_grid(table: pl.DataFrame) -> Grid:
    """Any table, under its own column names."""
    labels = next((index for index, column in enumerate(table) if column.dtype != pl.String), table.width)
    table = table.with_columns(pl.col(pl.String).fill_null(""))
    return Grid(
        [*map(translated, table.columns)], [[_cell(value) for value in row] for row in table.iter_rows()], labels
    )


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return say("yes") if value else say("no")
    return number(value) if isinstance(value, float) or value is None else str(value)


def prediction_section(
    inputs: Mapping[str, Sequence[str]], table: pl.DataFrame, response: str, level: float, notes: Sequence[str]
) -> list[Block]:
    header = [say("Fit"), say("Std. error"), say("Mean low"), say("Mean high"), say("New low"), say("New high"), ""]
    rows = [
        [
            *(values[index] for values in inputs.values()),
            resolved(fit, error),
            number(error, 4),
            *(resolved(limit, error) for limit in limits),
            say("extrapolated") if extrapolated else "",
        ]
        for index, (fit, error, *limits, extrapolated) in enumerate(table.iter_rows())
    ]
    title = say("Predicted {response}, with {level} intervals", response=response, level=percent(level))
    return [Heading(title), Grid([*inputs, *header], rows, labels=0), Paragraph(" ".join(notes))]


def rounded_grid(table: pl.DataFrame, level: float) -> Grid:
    """The table of coefficients as one would quote it."""
    rows = []
    for term, value, error, _, p, low, high in table.iter_rows():
        # A line from ranks has no standard error, so its interval sets the digits.
        spread = error if error is not None or None in (low, high) else (high - low) / 4
        value, uncertainty, low, high = with_uncertainty(value, spread, low, high)
        estimate = value if error is None else f"{value} ± {uncertainty}"
        name = term_name(term)
        rows.append([name, estimate, say("{low} to {high}", low=low, high=high), p_value(p)])
    has_errors = table["std_error"].is_not_null().any()
    header = [
        say("Term"),
        say("Estimate ± std. uncertainty") if has_errors else say("Estimate"),
        say("{level} interval", level=percent(level)),
        "p",
    ]
    shown = 4 if has_errors else 3
    return Grid(header[:shown], [row[:shown] for row in rows])
