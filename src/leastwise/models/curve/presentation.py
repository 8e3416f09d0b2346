"""The documents for curves and their ranking, and the wording of their findings."""

import re
from collections.abc import Mapping
from math import sqrt

import numpy as np
import polars as pl

from leastwise.base.advice import either
from leastwise.base.columns import number_label
from leastwise.base.records import Details
from leastwise.base.text import listed, quoted, say
from leastwise.document.blocks import Block, Equation, Facts, Grid, Heading, Summary
from leastwise.document.findings import by_code, row_count
from leastwise.document.numbers import UNDEFINED, digits_for, near_one, number, p_value
from leastwise.document.tables import coefficient_grid
from leastwise.fit.presentation import as_operand, error_facts, rows_and_weights
from leastwise.fit.statistics import SomeStatistics
from leastwise.formula.calculus import substitute
from leastwise.formula.tree import Number, render
from leastwise.models.curve.model import CurveModel

_MOST_RANKED = 8


def curve_equation(model: CurveModel, filled: bool) -> str:
    """The right side, with the parameters' names or, if `filled`, with their values."""
    node = model.curve.node
    if filled:
        scatter = 1e-3 * sqrt(model.sums.residual / model.sums.n) or 1e-11
        values = {}
        for name, value, unit in zip(model.curve.parameters, model.theta.tolist(), model.units.tolist(), strict=True):
            digits = min(17, digits_for(value, scatter * unit)) if unit else 15
            values[name] = Number(value, spelling=number(value, digits))
        node = substitute(node, **values)
    text = render(node).replace("+ -", "- ").replace("- -", "+ ").replace("--", "")
    return re.sub(r"<(\d+)>", lambda found: as_operand(model.variables[int(found[1])]), text)


def _equation(model: CurveModel) -> Equation:
    forms = [re.split(r" (?=[-+] )", curve_equation(model, filled)) for filled in (False, True)]
    response = model.response_variable
    return Equation(response.label, forms)


def _parameter_grid(model: CurveModel, coefficients: pl.DataFrame) -> Grid:
    grid = coefficient_grid(coefficients, model.spread.df, model.level)
    rows = [
        [*row[:2], say("held"), *[""] * 4] if held else row for row, held in zip(grid.rows, model.held, strict=True)
    ]
    return Grid([say("Parameter"), *grid.header[1:]], rows)


def curve_summary(model: CurveModel, coefficients: pl.DataFrame, statistics: SomeStatistics) -> Summary:
    name = say("{formula}, as {shape}", formula=model.formula, shape=model.shape) if model.shape else model.formula
    facts = [(say("R-squared"), near_one(statistics.r_squared))]
    facts += error_facts(statistics, model.sums.known_sd, model.options.weighting is not None)
    if model.is_relative:
        facts[1] = (say("Relative std. deviation"), facts[1][1])
    rows = rows_and_weights(model.sums.n, model.options.weighting)
    if model.is_relative:
        rows = say("Fitted to {rows}, with errors in proportion to the response.", rows=row_count(model.sums.n))
    title = say("Curve: {name}", name=name)
    return Summary(title, rows, _equation(model), _parameter_grid(model, coefficients), [Facts(facts)])


def linearised_summary(
    model: CurveModel, coefficients: pl.DataFrame, statistics: SomeStatistics, line: Summary
) -> Summary:
    facts = [
        (say("R-squared on the original scale"), near_one(statistics.r_squared)),
        (say("Residual std. deviation there"), number(statistics.sigma)),
    ]
    title = say(
        "Straightened {shape} fit, transformed back: {formula}", formula=model.formula, shape=shape_name(model.shape)
    )
    return Summary(title, None, _equation(model), _parameter_grid(model, coefficients), [Facts(facts)], line)


def shape_name(shape: str | None) -> str:
    """Textbooks in other languages have their own names for the five that can be straightened."""
    names = {
        "exponential": say("exponential"),
        "power": say("power"),
        "logarithmic": say("logarithmic"),
        "hyperbola": say("hyperbola"),
        "s_curve": say("s_curve"),
    }
    return names.get(str(shape), str(shape))


def ranking_section(formula: str, table: pl.DataFrame, equations: Mapping[str, str]) -> list[Block]:
    """`equations` are the fitted ones that are to be shown."""
    ranked = table.filter(status="ok")
    left_out = table.filter(pl.col("status") != "ok")
    header = [
        say("Shape"),
        say("Parameters"),
        say("AICc above best"),
        say("Weight"),
        say("Residual s"),
        say("R-squared"),
    ]
    rows = [
        [
            shape_name(row["shape"]),
            str(row["parameters"]),
            *(UNDEFINED if row[key] is None else f"{row[key]:.2f}" for key in ("delta_aicc", "weight")),
            number(row["sigma"], 4),
            near_one(np.nan if row["r_squared"] is None else row["r_squared"]),
            p_value(row["lack_of_fit_p_value"]),
        ]
        for row in ranked.head(_MOST_RANKED).to_dicts()
    ]
    if ranked["lack_of_fit_p_value"].is_not_null().any():
        header.append(say("Lack of fit p"))
    blocks: list[Block] = [
        Heading(say("Curves for {formula}, best first", formula=formula)),
        Grid(header, [row[: len(header)] for row in rows]),
    ]
    statuses = {
        "duplicate": say("the same as another"),
        "too_few_rows": say("too few rows"),
        "no_convergence": say("no convergence"),
        "not_applicable": say("not defined for these data"),
        "pole": say("a pole among the data"),
        "undetermined": say("parameters not determined"),
    }
    groups = left_out.group_by("status", maintain_order=True).agg("shape").rows()
    facts = [(shape_name(shape), equations[shape]) for shape in ranked["shape"] if shape in equations]
    if ranked.height > _MOST_RANKED:
        facts.append((say("Worse still"), listed(ranked["shape"][_MOST_RANKED:], most=99)))
    facts += [(say("Left out: {why}", why=statuses[status]), listed(shapes, most=99)) for status, shapes in groups]
    return [*blocks, Facts(facts)] if facts else blocks


def undetermined(details: Details) -> str:
    return say(
        "The data cannot determine {names}: very different values fit equally well. Check the formula for a slip, fix "
        "a parameter with {how}, use a simpler curve, or measure over a wider range.",
        names=quoted(details["parameters"]),
        how=either("--fixed NAME=VALUE", "fixed={...}"),
    )


def poorly_determined(details: Details) -> str:
    return say(
        "The data hardly determine {names}, and the usual intervals may be far off. See {how}, fix a parameter, or "
        "measure over a wider range.",
        names=quoted(details["parameters"]),
        how=either("--profile", "fit.profile()"),
    )


def at_bound(details: Details) -> str:
    return say(
        "The fit would go beyond the bounds of {names}. The other errors are as if that were fixed there.",
        names=quoted(details["parameters"]),
    )


def pole_in_data(details: Details) -> str:
    return say(
        "The curve goes to infinity among the data, at {name} = {value}.",
        name=details["name"],
        value=number(details["value"], 4),
    )


def start_abandoned(details: Details) -> str:
    return say("The start values led to no sound fit, so this one was found by a search.")


def shifted_origin(details: Details) -> str:
    return say(
        "As '{name}' is so far from 0, the curve counts it from {origin}.",
        name=details["name"],
        origin=number_label(details["origin"]),
    )


def close_rivals(details: Details) -> str:
    return say(
        "The data cannot tell these apart: {shapes}. Choose by what is known of the process.",
        shapes=listed(details["shapes"]),
    )


def no_clear_shape(details: Details) -> str:
    return say("No curve is clearly better than a constant, so the winner may only be following the scatter.")


def too_few_for_aicc(details: Details) -> str:
    return say(
        "With {rows}, AICc is not defined. Only the curves with {count} parameters are compared, by their residuals.",
        rows=row_count(details["n"]),
        count=details["parameters"],
    )


WORDINGS = by_code(
    undetermined,
    poorly_determined,
    at_bound,
    pole_in_data,
    start_abandoned,
    shifted_origin,
    close_rivals,
    no_clear_shape,
    too_few_for_aicc,
)
