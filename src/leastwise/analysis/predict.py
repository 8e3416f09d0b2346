"""New rows, or new readings of the response, through a saved model."""

from typing import Any

from leastwise.analysis.inputs import numbers, open_file, typed_rows
from leastwise.analysis.predictions import add_predictions, add_unknowns, remarks_on
from leastwise.analysis.request import PredictRequest
from leastwise.analysis.result import Answers, Result
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.document.blocks import Paragraph
from leastwise.fit.fit import Fit
from leastwise.fit.loading import load
lazy from leastwise.models.calibration.fit import quantify


def predict(request: PredictRequest) -> Result:
    if (request.file is None) == (not request.at):
        raise OptionError("Give either a file of new rows or {option}.", option=option_name("at"))
    fit = load(request.model)
    if fit.kind == "accumulator":
        fit = fit.fit()
    is_one_fit = isinstance(fit, Fit)
    if not is_one_fit and (request.invert or request.simultaneous):
        names = {name: option_name(name) for name in ("invert", "simultaneous")}
        raise OptionError("{invert} and {simultaneous} are for one fit, not for groups.", **names)
    if request.file is None:
        table = typed_rows(request.at, [fit.predicted] if request.invert else fit.predictors)
    else:
        table = open_file(request.file, request.reading)

    answers = Answers(request.json, inputs=[request.model, table.path])
    weighting = {"weights": request.weights, "sd": request.sd}
    if request.invert:
        given = {name: numbers(name, text) for name, text in weighting.items() if text}
        amounts = quantify(fit, table, request.specimen, request.level, **given)
        add_unknowns(answers, fit, amounts, request.level or fit.level, request.output)
        return answers.result()

    options: dict[str, Any] = {"readings": request.readings, **weighting}
    if request.simultaneous:
        options["simultaneous"] = True
    if request.output is None:
        add_predictions(answers, fit, table, request.level, **options)
    else:
        predictions = fit.predict(table, request.level, **options)
        answers.add_table_file(request.output, table.joined(predictions))
        answers.add([Paragraph(" ".join(remarks_on(predictions, fit, options)))])
    return answers.result()
