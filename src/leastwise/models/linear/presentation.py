"""The document for a linear fit."""

from collections.abc import Iterator
from math import isnan

import polars as pl

from leastwise.base.language import translated
from leastwise.base.text import say
from leastwise.document.blocks import Block, Facts, Heading, Summary
from leastwise.document.checks import box_cox_section as box_cox_section
from leastwise.document.checks import selection_section as selection_section
from leastwise.document.equations import linear_equation
from leastwise.document.findings import row_count
from leastwise.document.numbers import near_one, number, p_value, percent
from leastwise.document.tables import anova_grid, coefficient_grid
from leastwise.frame.row_options import Weighting
from leastwise.inference.statistics import Statistics
from leastwise.solve.centred import centred_sums
from leastwise.solve.linear_model import LinearModel


def linear_summary(
    model: LinearModel, coefficients: pl.DataFrame, statistics: Statistics, anova: pl.DataFrame
) -> Summary:
    centred = centred_sums(model) if model.is_line else None
    facts = list(_facts(model, statistics))
    if centred:
        sums = (number(value) for value in (centred.sxx.item(), centred.sxy.item(), centred.syy))
        facts.append((say("Sums about the means"), "Sxx = {}, Sxy = {}, Syy = {}".format(*sums)))
    return Summary(
        say("Linear regression: {formula}", formula=model.design.formula),
        rows_and_weights(statistics.n, model.options.weighting),
        linear_equation(model, centred),
        coefficient_grid(coefficients, model.spread.df, model.level),
        [anova_grid(anova, model.level), Facts(facts)],
    )


def rows_and_weights(count: int, weighting: Weighting | None) -> str:
    if weighting is None:
        return say("Fitted to {rows}.", rows=row_count(count))
    if weighting.kind == "sd":
        return say("Fitted to {rows}, with known standard deviations {sd}.", rows=row_count(count), sd=weighting.text)
    return say(
        "Fitted to {rows}, with weights {text} (relative 1/variance).",
        rows=row_count(count),
        text=translated(weighting.label) if weighting.label else weighting.text,
    )


def _facts(model: LinearModel, statistics: Statistics) -> Iterator[tuple[str, str]]:
    shares: str = say(
        "{value}, adjusted {adjusted}",
        value=near_one(statistics.r_squared),
        adjusted=near_one(statistics.adj_r_squared),
    )
    if not isnan(statistics.r):
        shares += f"; {'r' if model.is_line else 'R'} = {near_one(statistics.r)}"
    yield say("R-squared") if statistics.centred else say("Uncentred R-squared"), shares
    yield from error_facts(statistics, model.sums.known_sd, model.options.weighting is not None)


def error_facts(statistics: Statistics, known_sd: bool, weighted: bool) -> Iterator[tuple[str, str]]:
    if known_sd:
        yield (
            say("Chi-squared of the fit"),
            say(
                "{chi2} on {df} df, p = {p} (critical value {critical})",
                chi2=number(statistics.chi2),
                df=statistics.df_residual,
                p=p_value(statistics.chi2_p_value),
                critical=number(statistics.chi2_critical, 4),
            ),
        )
    else:
        yield (
            say("Residual s at weight 1") if weighted else say("Residual std. deviation"),
            say("{sigma} on {df} df", sigma=number(statistics.sigma), df=statistics.df_residual),
        )
        yield (
            say("Error variance"),
            say(
                "{variance}, {level} interval {low} to {high}; maximum likelihood {ml}",
                variance=number(statistics.variance),
                level=percent(statistics.level),
                low=number(statistics.variance_low, 5),
                high=number(statistics.variance_high, 5),
                ml=number(statistics.variance_ml),
            ),
        )
    yield say("Critical z") if known_sd else say("Critical t"), number(statistics.t_critical, 4)
    likelihood = (number(value) for value in (statistics.log_likelihood, statistics.aic, statistics.bic))
    yield say("Log-likelihood"), "{}; AIC {}, BIC {}".format(*likelihood)


def huber_summary(model: LinearModel, coefficients: pl.DataFrame, scale: float, tuning: float) -> Summary:
    facts = [(say("Robust scale of the residuals"), number(scale)), (say("Tuning constant"), number(tuning))]
    return Summary(
        say("Huber regression: {formula}", formula=model.design.formula),
        rows_and_weights(model.sums.n, model.options.weighting),
        linear_equation(model, None),
        coefficient_grid(coefficients, model.spread.df, model.level),
        [Facts(facts)],
    )


def shared_lines_section(by: str, table: pl.DataFrame, level: float) -> list[Block]:
    title = say("Do the groups of {name} share a line? A small p says no.", name=by)
    return [Heading(title), anova_grid(table, level)]
