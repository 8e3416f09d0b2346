"""The checks, and the tables that go with them, as blocks of a document."""

from collections.abc import Sequence

import polars as pl

from leastwise.base.language import translated
from leastwise.base.text import listed, say
from leastwise.document.blocks import Block, Facts, Grid, Heading, Notice, Paragraph
from leastwise.document.numbers import near_one, number, p_value
from leastwise.document.tables import anova_grid, plain_grid
from leastwise.document.verdicts import check_name
from leastwise.inference.checks.review import Review
from leastwise.inference.distributions import f_critical, f_p_value
from leastwise.inference.influence import Press
from leastwise.inference.replicates import LackOfFit


def verdict_section(review: Review, notices: Sequence[Notice]) -> list[Block]:
    passed = [check_name(outcome.code) for outcome in review.outcomes if outcome.verdict == "passed"]
    if any(notice.severity == "warning" for notice in notices):
        summary = say("Not yet: see the warnings.")
    else:
        summary = say("No check speaks against it.") if passed else say("It could not be checked.")
    if passed:
        summary = say("{summary} Passed: {checks}.", summary=summary, checks=listed(passed))
    return [Heading(say("Can the model be trusted?")), Paragraph(summary), *notices]


def diagnostics_title() -> str:
    return say("Tests behind the checks")


def diagnostics_section(table: pl.DataFrame) -> list[Block]:
    return [Heading(diagnostics_title()), diagnostics_grid(table)]


def diagnostics_grid(table: pl.DataFrame) -> Grid:
    header = [say("Check"), say("Test"), say("Predictor"), say("Verdict"), say("Statistic"), "df", "p"]
    rows = [
        [
            check_name(check),
            translated(test or ""),
            subject or "",
            translated(verdict),
            number(statistic, 4),
            number(df),
            p_value(p),
        ]
        for check, test, subject, statistic, df, p, verdict in table.iter_rows()
    ]
    return Grid(header, rows, labels=4)


def lack_of_fit_section(result: LackOfFit) -> list[Block]:
    df_model = result.table["df"][0]
    df_pooled = result.df + result.df_pure_error
    ratios = [
        (say("F1: lack of fit against pure error"), result.f, result.df, result.df_pure_error),
        (say("F: regression against pure error"), result.f_regression_vs_pure_error, df_model, result.df_pure_error),
        (say("F2: regression against the residual"), result.f_regression_vs_residual, df_model, df_pooled),
    ]
    rows = [
        [
            name,
            f"{df}, {error}",
            number(f, 5),
            p_value(f_p_value(f, df, error)),
            number(f_critical(result.level, df, error), 4),
        ]
        for name, f, df, error in ratios
    ]
    table = anova_grid(result.table, result.level)
    return [
        Heading(say("Repeated measurements, at {count} settings", count=result.settings)),
        Grid(table.header[:4], [row[:4] for row in table.rows]),
        Grid([say("Ratio"), "df", "F", "p", table.header[-1]], rows),
        Facts(
            [
                (say("Std. deviation of pure error"), number(result.sigma_pure_error)),
                (say("Greatest possible R-squared"), near_one(result.max_r_squared)),
            ]
        ),
    ]


def influence_section(table: pl.DataFrame, press: Press) -> list[Block]:
    shown = table.select("row", "fitted", "residual", "leverage", "studentised", "cooks_distance", "dffits")
    facts = [("PRESS", number(press.press)), (say("Predicted R-squared"), near_one(press.predicted_r_squared))]
    return [Heading(say("Influence of each row")), plain_grid(shown), Facts(facts)]
