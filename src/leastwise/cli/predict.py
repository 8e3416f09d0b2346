"""`leastwise predict`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import polars as pl

from leastwise.base.advice import in_quotes
from leastwise.base.errors import OptionError
from leastwise.base.names import find_column
from leastwise.base.text import say
from leastwise.cli.common import FileArguments, Output, numbers
from leastwise.document.blocks import Paragraph
from leastwise.document.findings import row_count
from leastwise.document.tables import prediction_section
from leastwise.fit.findings import sentence
from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.table_fit import TableFit
from leastwise.models.calibration.fit import quantify
from leastwise.models.calibration.presentation import inversion_section
from leastwise.models.linear.accumulator import Accumulator
from leastwise.models.loading import load
from leastwise.tables.files.text_table import TextTable
from leastwise.tables.table import Table
from leastwise.tables.vocabulary import is_label

_MOST_SHOWN = 100  # results, where all go to a file


def predict(
    model: str,
    file: str | None = None,
    /,
    *,
    at: list[str] | None = None,
    level: float | None = None,
    readings: int = 1,
    simultaneous: bool = False,
    weights: str | None = None,
    sd: str | None = None,
    invert: bool = False,
    specimen: str | None = None,
    output: str | None = None,
    json: bool = False,
    lang: Literal["en", "zh"] | None = None,
    source: FileArguments = FileArguments(),
) -> None:
    """Predict from a saved model, with intervals.

    Example: leastwise predict model.json new.csv

    Args:
        model: A file written by --save.
        file: A table of new rows, with the model's predictors.
        at: In place of a file, a point such as "age=10" or "a=1,g=B". May be repeated.
        level: The confidence level; by default that of the fit.
        readings: Give the interval for the mean of this many new readings.
        simultaneous: Widen the intervals of the mean to hold for the whole line at once.
        weights: The weight of each new reading, after a weighted fit.
        sd: The standard deviation of each new reading, after a fit with --sd.
        invert: The table, or --at, has readings of the response: find x from them.
        specimen: With --invert, a column that marks the rows which are replicates of one specimen.
        output: Write the new rows with their predictions to this table.
        lang: The language of all output.
        json: Print one JSON object.
    """
    if (file is None) == (at is None):
        raise OptionError("Give either a file of new rows or --at.")
    fit = load(model)
    fit = fit.fit() if isinstance(fit, Accumulator) else fit
    if isinstance(fit, GroupFits) and (invert or simultaneous):
        raise OptionError("--invert and --simultaneous are for one fit, not for groups.")
    table = typed_rows(at, [fit.predicted] if invert else fit.predictors) if at else source.open(str(file))
    shown = Output(json, inputs=[model, table.path])
    options: dict[str, Any] = {"readings": readings, "weights": weights, "sd": sd}
    options |= {"simultaneous": True} if simultaneous else {}
    if invert:
        given = {name: numbers(f"--{name}", [text]) for name, text in (("weights", weights), ("sd", sd)) if text}
        results = quantify(fit, table, specimen, level, **given)
        add_unknowns(shown, fit, results, level or fit.level, output)
    elif output is None:
        add_predictions(shown, fit, table, level, **options)
    else:
        predictions = fit.predict(table, level, **options)
        shown.write_later(output, table.joined(predictions))
        shown.add([Paragraph(" ".join(_remarks(fit, predictions, options)))])
    shown.show()


def add_unknowns(output: Output, fit: TableFit, results: pl.DataFrame, level: float, path: str | None) -> None:
    if path is None or results.height <= _MOST_SHOWN:
        output.add(inversion_section(results, fit.predictors[0], level, fit.predicted), unknowns=results)
    if path is not None:
        output.write_later(path, results)


def typed_rows(points: Sequence[str], predictors: Sequence[str]) -> Table:
    """Points such as "a=1,g=B". With one predictor, its values alone will do."""
    rows = []
    for point in points:
        pairs = [part.rpartition("=") for part in re.split("[,，]", point)]
        if len(predictors) == 1:
            find_column(pairs[0][0].strip() or predictors[0], predictors)
            rows += [{find_column(name.strip() or predictors[0], predictors): value} for name, _, value in pairs]
            continue
        rows.append({find_column(name.strip(), predictors): value for name, sign, value in pairs if sign})
        if len(rows[-1]) != len(predictors) or len(pairs) != len(predictors):
            raise OptionError("--at needs {form}.", form=in_quotes(",".join(f"{name}=..." for name in predictors)))
    return TextTable.typed_in(rows)


def add_predictions(
    output: Output, fit: TableFit | GroupFits, table: Table, level: float | None = None, **options: Any
) -> None:
    predictions = fit.predict(table, level, **options)
    remarks = list(_remarks(fit, predictions, options))
    if output.as_json:
        output.add([], predictions=predictions, prediction_notes=remarks)
        return
    headers = {name: find_column(name, table.names) for name in fit.predictors}
    first = table.names[0]
    if (
        first not in (*headers.values(), *headers)
        and table.names.count(first) == 1
        and table.length
        and is_label(table.spelt(first)[0] or "")
    ):
        headers = {first: first, **headers}  # it names the rows
    inputs = {name: table.spelt(header).fill_null("").to_list() for name, header in headers.items()}
    output.add(prediction_section(inputs, predictions, fit.predicted, level or fit.level, remarks))


def _remarks(fit: TableFit | GroupFits, predictions: pl.DataFrame, options: dict[str, Any]) -> Iterator[str]:
    readings = options.get("readings", 1)
    yield say(
        "The first interval is for {mean}, the second for {new}.",
        mean=say("the whole line at once") if options.get("simultaneous") else say("the mean response"),
        new=say("the mean of {count} new readings", count=readings) if readings > 1 else say("one new reading"),
    )
    if fit.predicted != fit.response:
        yield say("Transformed back from {response}, the fit is a median, not a mean.", response=fit.response)
    fit_gaps = predictions["fit"].is_null()
    flags = predictions["extrapolated"]
    if flags.any():
        yield say("Outside the range of the fitted data: {rows}.", rows=row_count(int(flags.sum())))
    if flags.has_nulls():
        yield say("Empty because a predictor is missing: {rows}.", rows=row_count(flags.null_count()))
    if (fit_gaps & flags.is_not_null()).any():
        yield say("A row is empty if the model is not defined there, or needs what could not be estimated.")
    if (predictions["pred_low"].is_null() & predictions["conf_low"].is_not_null()).any():
        reasons = [sentence(finding) for finding in fit.findings if finding.code == "prediction_needs_weight"]
        yield reasons[0] if reasons else say("Where a new reading has no weight, its interval is empty.")
