"""Two methods compared, or any line whose x has errors too."""

from contextlib import suppress
from typing import Any

from leastwise.analysis.inputs import numbers, open_file, row_keywords, split_commas
from leastwise.analysis.options import ErrorOptions
from leastwise.analysis.presenting import fit_result
from leastwise.analysis.request import CompareRequest
from leastwise.analysis.result import Answers, Result
from leastwise.base.advice import option
from leastwise.base.errors import OptionError
from leastwise.base.names import one_of
from leastwise.base.text import say
from leastwise.document.blocks import Heading
from leastwise.document.tables import plain_grid
from leastwise.fit import registry
from leastwise.models.both_errors.fit import with_relative_differences
from leastwise.models.both_errors.presentation import agreement_section, bias_section, bland_altman_section


def compare(request: CompareRequest) -> Result:
    errors = _error_keywords(request.errors)
    rows = row_keywords(request.rows)
    weighting = [name for name in ("weights", "sd") if rows.pop(name)]
    chosen = one_of("method", request.method or _default_method(errors), list(registry.METHODS))
    method = registry.METHODS[chosen]
    for name in [*errors, *weighting]:
        if name not in method.options:
            raise OptionError("{option} does not go with the method {method}.", option=option(name), method=chosen)
    data = open_file(request.file, request.reading, request.formula)
    options = {**method.presets, **errors, **rows}
    fit = registry.function(method.function)(request.formula, data, level=request.level, **options)

    answers = Answers(request.results.json)
    agreement = fit.agreement()
    answers.add(agreement_section(agreement, request.level), agreement=agreement)
    if request.decision_levels:
        bias = fit.bias(numbers("decision_levels", *request.decision_levels))
        answers.add(bias_section(bias, request.level), bias=bias)
    limits = fit.bland_altman(request.relative)
    answers.add(bland_altman_section(limits, fit.terms[1], fit.response), bland_altman=limits)
    if request.true_points:
        points = fit.true_points()
        answers.add([Heading(say("Estimated true points")), plain_grid(points)], true_points=points)
    return fit_result(with_relative_differences(fit, request.relative), request.results, answers)


def _error_keywords(errors: ErrorOptions) -> dict[str, Any]:
    """The options that were given, as an estimator takes them."""
    keywords = errors.given()
    for name, value in keywords.items():
        if name.endswith("_replicates"):
            keywords[name] = split_commas(value)
        elif name.endswith("_sd"):
            with suppress(ValueError):  # it is a column or an expression
                keywords[name] = float(value)
    return keywords


def _default_method(errors: dict[str, Any]) -> str:
    """York if each row has its own errors, Deming if the errors are described at all, and otherwise Passing-Bablok."""
    if "scale_errors" in errors or any(isinstance(errors.get(name), str) for name in ("x_sd", "y_sd", "correlation")):
        return "york"
    return "deming" if errors else "passing-bablok"
