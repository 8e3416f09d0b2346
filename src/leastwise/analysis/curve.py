"""A named curve or a typed model, or the best of the named curves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from leastwise.analysis.inputs import open_file, row_keywords, split_commas
from leastwise.analysis.presenting import Choice, fit_result, group_keys, groups_result
from leastwise.analysis.request import CurveRequest
from leastwise.analysis.result import Answers, Result
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.document.blocks import Heading
from leastwise.document.tables import plain_grid
from leastwise.fit import registry
from leastwise.models.curve.fitting import has_parameters
lazy from leastwise.models.curve.ranking_result import ranking_blocks, ranking_figure, shapes


def curve(request: CurveRequest) -> Result:
    asked = request.results
    answers = Answers(asked.json)
    if request.list_shapes:
        catalogue = shapes()
        answers.add([plain_grid(catalogue)], shapes=catalogue)
        return answers.result()
    if request.file is None:
        raise OptionError("Give a table to fit, or {option}.", option=option_name("list_shapes", "--list"))

    formula = request.formula
    table = open_file(request.file, request.reading, formula)
    constraints = {name: dict(_assignments(name, texts)) for name, texts in request.parameters.given().items()}
    options = row_keywords(request.rows)
    options |= {"linearise": request.linearise, "errors": request.errors, "level": request.level}
    for_one_fit = {name: value for name in ("shapes", "profile") if (value := getattr(request, name))}
    if by := group_keys(request.groups, for_one_fit | asked.given() | request.robust.given()):
        fits = registry.function("curve_by")(formula, table, by=by, shape=request.shape, **options, **constraints)
        return groups_result(fits, request.groups, asked)

    if request.shape or constraints or request.robust.given() or has_parameters(formula, table):
        if request.shapes:
            raise OptionError(
                "{option} is for ranking, which takes no shape, parameters or covariance.", option=option_name("shapes")
            )
        options |= constraints | asdict(request.robust)
        fit = registry.function("curve")(formula, table, shape=request.shape, **options)
        choice = Choice()
    else:
        candidates = split_commas(request.shapes) if request.shapes else None
        ranking = registry.function("choose_curve")(formula, table, shapes=candidates, **options)
        fit = ranking.best
        figure = ranking_figure(ranking) if asked.report or asked.plot or not asked.json else None
        choice = Choice(ranking_blocks(ranking), {"ranking": ranking.table}, ranking.doubts, figure)

    if request.profile:
        limits = fit.profile()
        answers.add([Heading(say("Profile intervals")), plain_grid(limits)], profile=limits)
    return fit_result(fit, asked, answers, choice)


def _assignments(option: str, texts: Sequence[str]) -> Iterator[tuple[str, float | tuple[float | None, ...] | None]]:
    """Each parameter's name with its value, or with its two bounds."""
    is_range = option == "bounds"
    for part in split_commas(texts):
        name, _, text = part.partition("=")
        try:
            values = tuple(float(one) if one.strip() else None for one in re.split("[:：]", text))
        except ValueError:
            values = ()
        if len(values) != (2 if is_range else 1):
            form = "NAME=LOW:HIGH" if is_range else "NAME=NUMBER"
            raise OptionError("{option} takes {form}, not '{part}'.", option=option_name(option), form=form, part=part)
        yield name.strip(), values if is_range else values[0]
