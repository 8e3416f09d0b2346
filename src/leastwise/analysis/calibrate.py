"""Standards fitted, and the amounts in unknown specimens."""

from dataclasses import asdict

from leastwise.analysis.inputs import open_file, open_second_file, row_keywords
from leastwise.analysis.presenting import fit_result
from leastwise.analysis.request import CalibrateRequest
from leastwise.analysis.result import Answers, Result
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.fit import registry
from leastwise.models.calibration.fit import quantify
from leastwise.models.calibration.fitting import standard_addition
from leastwise.models.calibration.presentation import addition_section
lazy from leastwise.analysis.predictions import add_unknowns


def calibrate(request: CalibrateRequest) -> Result:
    unknowns = request.unknowns or (request.unknowns_sheet and request.file)
    if (unknowns is None and (request.specimen or request.output)) or (unknowns and request.standard_addition):
        names = {name: option_name(name) for name in ("specimen", "output", "unknowns", "standard_addition")}
        raise OptionError("{specimen} and {output} go with {unknowns}, and {standard_addition} does not.", **names)
    asked = request.results
    answers = Answers(asked.json)
    rows = row_keywords(request.rows)
    standards = open_file(request.file, request.reading, request.formula)

    if request.standard_addition:
        line = registry.function("linear")(request.formula, standards, level=request.level, **rows)
        amount = standard_addition(line, interval=asked.inversion_interval)
        answers.add(addition_section(amount, request.level), standard_addition=amount)
        return fit_result(line, asked, answers)

    rows["weights"] = request.rows.weights or "auto"
    options = rows | asdict(request.limits)
    fit = registry.function("calibrate")(request.formula, standards, level=request.level, **options)
    if unknowns:
        specimens = open_second_file(unknowns, request.reading, request.unknowns_sheet)
        answers.inputs.append(specimens.path)
        amounts = quantify(fit, specimens, request.specimen, interval=asked.inversion_interval)
        add_unknowns(answers, fit, amounts, request.level, request.output)
        fit = fit.with_unknowns(amounts)
    return fit_result(fit, asked, answers)
