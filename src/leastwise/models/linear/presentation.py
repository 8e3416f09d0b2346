"""The document for a linear fit."""

from collections.abc import Iterator
from math import isnan

import polars as pl

from leastwise.base.language import translated
from leastwise.base.text import say
from leastwise.document.blocks import Block, Facts, Heading, Summary
from leastwise.document.findings import by_code
from leastwise.document.numbers import near_one, number, percent
from leastwise.document.tables import anova_grid, coefficient_grid, plain_grid
from leastwise.fit.linear_equation import linear_equation
from leastwise.fit.presentation import error_facts, rows_and_weights
from leastwise.inference.statistics import Statistics
from leastwise.models.linear.box_cox import BoxCox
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
        linear_equation(model, model.sums, centred),
        coefficient_grid(coefficients, model.spread.df, model.level),
        [anova_grid(anova, model.level), Facts(facts)],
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


def shared_lines_section(by: str, table: pl.DataFrame, level: float) -> list[Block]:
    title = say("Do the groups of {name} share a line? A small p says no.", name=by)
    return [Heading(title), anova_grid(table, level)]


def box_cox_section(result: BoxCox) -> list[Block]:
    power = say(
        "{power}, {level} interval {low} to {high}",
        power=number(result.power, 3),
        level=percent(result.level),
        low=number(result.conf_low, 3),
        high=number(result.conf_high, 3),
    )
    advice = say("none is needed") if result.suggested == 1 else result.formula
    return [Heading(say("Box-Cox transform")), Facts([(say("Best power"), power), (say("Transform"), advice)])]


def selection_section(method: str, criterion: str, table: pl.DataFrame) -> list[Block]:
    if "terms" in table.columns:
        terms = pl.col("terms").list.join(" + ").replace("", "1")
        table = table.head(10).with_columns(terms).drop("rss", "r_squared")
    else:
        table = table.with_columns(action=pl.Series([*map(translated, table["action"])]))
    title = say("Selection ({method}) by {criterion}", method=translated(method), criterion=criterion.upper())
    return [Heading(title), plain_grid(table)]


WORDINGS = by_code()
