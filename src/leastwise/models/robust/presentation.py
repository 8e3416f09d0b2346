"""The summary of a Huber regression, and the wording of its findings."""

import polars as pl

from leastwise.base.records import Details
from leastwise.base.text import say
from leastwise.document.blocks import Equation, Facts, Summary
from leastwise.document.findings import by_code, rows_named
from leastwise.document.numbers import number
from leastwise.document.tables import coefficient_grid
from leastwise.fit.presentation import rows_and_weights
from leastwise.solve.linear_model import LinearPredictor


def huber_summary(
    predictor: LinearPredictor, equation: Equation, coefficients: pl.DataFrame, scale: float, tuning: float
) -> Summary:
    facts = [(say("Robust scale of the residuals"), number(scale)), (say("Tuning constant"), number(tuning))]
    return Summary(
        title=say("Huber regression: {formula}", formula=predictor.design.formula),
        rows=rows_and_weights(predictor.moments.count, predictor.options.weighting),
        equation=equation,
        estimates=coefficient_grid(coefficients, predictor.spread.df, predictor.level),
        details=[Facts(facts)],
    )


def down_weighted(details: Details) -> str:
    return say("Given less than half weight, as far from the fit: {rows}.", rows=rows_named(details))


def majority_exact(details: Details) -> str:
    return say("Most rows fit exactly, so the scale and the standard errors are 0, and the tests are undefined.")


WORDINGS = by_code(down_weighted, majority_exact)
