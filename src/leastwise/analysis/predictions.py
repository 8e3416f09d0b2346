"""Predictions, and amounts read back from a response, as parts of a result."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from leastwise.analysis.result import Answers
from leastwise.base.names import find_column
from leastwise.base.text import say
from leastwise.document.findings import row_count
from leastwise.document.tables import prediction_section
from leastwise.fit.findings import sentence
from leastwise.tables.table import Table
from leastwise.tables.vocabulary import is_label
lazy from leastwise.document.inversion import inversion_section
lazy from leastwise.fit.fit import Fit
lazy from leastwise.fit.groups.group_fits import GroupFits

_MOST_SHOWN = 100  # results, where all go to a file


def add_unknowns(answers: Answers, fit: Fit, amounts: pl.DataFrame, level: float, path: str | None) -> None:
    if path is None or amounts.height <= _MOST_SHOWN:
        answers.add(inversion_section(amounts, fit.predictors[0], level, fit.predicted), unknowns=amounts)
    if path is not None:
        answers.add_table_file(path, amounts)


def add_predictions(
    answers: Answers, fit: Fit | GroupFits, table: Table, level: float | None = None, **options: Any
) -> None:
    predictions = fit.predict(table, level, **options)
    remarks = list(remarks_on(predictions, fit, options))
    if answers.as_json:
        answers.add(predictions=predictions, prediction_notes=remarks)
        return
    headers = {name: find_column(name, table.names) for name in fit.predictors}
    first = table.names[0]
    if first not in (*headers.values(), *headers) and _names_the_rows(table, first):
        headers = {first: first, **headers}
    inputs = {name: table.spelt(header).fill_null("").to_list() for name, header in headers.items()}
    answers.add(prediction_section(inputs, predictions, fit.predicted, level or fit.level, remarks))


def _names_the_rows(table: Table, column: str) -> bool:
    return table.names.count(column) == 1 and bool(table.length) and is_label(table.spelt(column)[0] or "")


def remarks_on(predictions: pl.DataFrame, fit: Fit | GroupFits, options: Mapping[str, Any]) -> Iterator[str]:
    """Sentences that say what the intervals are for, and why any cell is empty."""
    readings = options.get("readings", 1)
    yield say(
        "The first interval is for {mean}, the second for {new}.",
        mean=say("the whole line at once") if options.get("simultaneous") else say("the mean response"),
        new=say("the mean of {count} new readings", count=readings) if readings > 1 else say("one new reading"),
    )
    if fit.predicted != fit.response:
        yield say("Transformed back from {response}, the fit is a median, not a mean.", response=fit.response)
    is_empty = predictions["fit"].is_null()
    extrapolated = predictions["extrapolated"]
    if extrapolated.any():
        yield say("Outside the range of the fitted data: {rows}.", rows=row_count(int(extrapolated.sum())))
    if extrapolated.has_nulls():
        yield say("Empty because a predictor is missing: {rows}.", rows=row_count(extrapolated.null_count()))
    if (is_empty & extrapolated.is_not_null()).any():
        yield say("A row is empty if the model is not defined there, or needs what could not be estimated.")
    if (predictions["pred_low"].is_null() & predictions["conf_low"].is_not_null()).any():
        reasons = [sentence(finding) for finding in fit.findings if finding.code == "prediction_needs_weight"]
        yield reasons[0] if reasons else say("Where a new reading has no weight, its interval is empty.")
