"""A linear model: by least squares or Huber's method, whole or for each group."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

from leastwise.analysis.inputs import open_file, open_on_cluster, row_keywords
from leastwise.analysis.options import LinearOptions
from leastwise.analysis.presenting import Choice, fit_result, group_keys, groups_result
from leastwise.analysis.request import FitRequest
from leastwise.analysis.result import Answers, Result
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.document.blocks import Facts, Heading
from leastwise.document.numbers import number
from leastwise.document.tables import anova_grid, coefficient_grid, plain_grid, tests_section
from leastwise.fit import registry
from leastwise.tables.table import Table
lazy from leastwise.models.linear.fit import LinearFit
lazy from leastwise.models.linear.presentation import box_cox_section, selection_section, shared_lines_section
lazy from leastwise.scale.cluster import connected


def fit(request: FitRequest) -> Result:
    methods = {name: value for name in ("huber", "compare_lines") if (value := getattr(request, name))}
    of_least_squares = request.robust.given() | request.selection.given() | request.extras.given()
    by = group_keys(request.groups, methods | request.results.given() | of_least_squares)
    with connected(request.scheduler) if request.scheduler else nullcontext():
        if request.scheduler:
            table = open_on_cluster(request.file, request.reading)
        else:
            table = open_file(request.file, request.reading, request.formula)
        options = {**row_keywords(request.rows), "level": request.level}
        if by:
            fits = registry.function("linear_by")(request.formula, table, by=by, **options)
            return groups_result(fits, request.groups, request.results)
        if not request.huber:
            return _least_squares(request, table, options | asdict(request.robust))
        if options.pop("sd") or request.compare_lines or of_least_squares:
            raise OptionError(
                "{option} cannot be combined with the options that rest on least squares.", option=option_name("huber")
            )
        fitted = registry.function("huber")(request.formula, table, **options)
        return fit_result(fitted, request.results, Answers(request.results.json))


def _least_squares(request: FitRequest, table: Table, options: dict[str, Any]) -> Result:
    answers = Answers(request.results.json)
    if request.compare_lines:
        comparison = registry.function("compare_lines")(request.formula, table, by=request.compare_lines, **options)
        fitted = comparison.fit
        answers.add(shared_lines_section(comparison.by, comparison.table, fitted.level), line_tests=comparison.table)
    else:
        fitted = registry.function("linear")(request.formula, table, **options)

    rule = request.selection
    choice = Choice()
    if rule.select:
        selection = fitted.select(rule.select, rule.criterion, always=rule.always, enter=rule.enter, remove=rule.remove)
        fitted = selection.best
        blocks = selection_section(selection.method, selection.criterion, selection.table)
        choice = Choice(blocks, {"selection": selection.table})
    elif rule.given():
        names = {name: option_name(name) for name in ("criterion", "always", "enter", "remove", "select")}
        raise OptionError("{criterion}, {always}, {enter} and {remove} go with {select}.", **names)

    _add_extras(answers, fitted, request.extras, table, options)
    return fit_result(fitted, request.results, answers, choice)


def _add_extras(
    answers: Answers, fitted: LinearFit, extras: LinearOptions, data: Table, options: dict[str, Any]
) -> None:
    if extras.anova:
        table = fitted.anova(extras.anova)
        title = say("Analysis of variance, type {type}", type="I" * extras.anova)
        answers.add([Heading(title), anova_grid(table, fitted.level)], anova_by_term=table)
    if extras.against:
        test = fitted.compare(registry.function("linear")(extras.against, data, **options))
        answers.add([Heading(say("Nested models")), *tests_section([test])[1:]], comparison=test)
    if extras.standardised:
        table = fitted.standardised()
        grid = coefficient_grid(table, fitted.df, fitted.level)
        answers.add([Heading(say("Standardised coefficients")), grid], standardised=table)
    if extras.collinearity:
        table = fitted.collinearity()
        condition = fitted.condition_number()
        facts = Facts([(say("Condition number, columns scaled"), number(condition, 4))])
        answers.add([Heading(say("Collinearity")), plain_grid(table)], collinearity=table)
        answers.add([facts], condition_number=condition)
    if extras.box_cox:
        transform = fitted.box_cox()
        answers.add(box_cox_section(transform), box_cox=transform)
