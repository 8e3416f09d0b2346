"""Putting a result together, for one fit or for a fit to each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leastwise.analysis.inputs import split_commas, typed_rows
from leastwise.analysis.options import GroupOptions, ResultOptions
from leastwise.analysis.questions import add_diagnostics, add_questions
from leastwise.analysis.result import Answers, OutputFile, Result
from leastwise.base.advice import option, option_name
from leastwise.base.errors import OptionError
from leastwise.base.records import Finding
from leastwise.document.blocks import Block, Figure
from leastwise.document.report import rendered_plot, rendered_report
from leastwise.fit.findings import notices, with_messages
from leastwise.fit.fit import Fit
from leastwise.fit.showing import (
    Verdict,
    data_path,
    holds_rows,
    main_figure,
    report_contents,
    summary_of,
    verdict_of,
    worked_solution,
)
lazy from leastwise.analysis.predictions import add_predictions
lazy from leastwise.fit.groups.group_fits import GroupFits
lazy from leastwise.fit.groups.showing import group_blocks, group_figure, group_report, group_values

_MOST_PLOTTED = 100_000  # rows; past this, a text plot would cost another pass and show a blot
_FOR_GROUPS_TOO = ("at", "no_checks", "report", "plot", "lang", "save", "json")


@dataclass(frozen=True)
class Choice:
    """How a fit was chosen among others, which is shown before it. A `figure` takes the place of the fit's own."""

    blocks: Sequence[Block] = ()
    values: Mapping[str, Any] = frozendict()
    findings: Sequence[Finding] = ()
    figure: Figure | None = None


_NO_CHOICE = Choice()


def fit_result(fit: Fit, asked: ResultOptions, answers: Answers, choice: Choice = _NO_CHOICE) -> Result:
    """The fit, the `answers` so far, what else was asked for, and last the verdict, where it stays in sight."""
    add_questions(answers, fit, asked)
    add_diagnostics(answers, fit, asked)
    whole = Answers(asked.json, files=answers.files, inputs=[*answers.inputs, data_path(fit)])

    if asked.report:
        blocks = [*choice.blocks, *([choice.figure] if choice.figure else []), *answers.blocks]
        contents = report_contents(fit, steps=asked.steps, checks=not asked.no_checks, answers=blocks)
        verdict = Verdict(contents.verdict, tuple(contents.findings))  # so that the checks are run once
        whole.files.append(OutputFile(asked.report, rendered_report(asked.report, contents.blocks(), whole.inputs)))
    else:
        verdict = verdict_of(fit, checks=not asked.no_checks)
    whole.findings = [*choice.findings, *verdict.findings]

    figure = None
    if asked.plot or (not asked.json and fit.statistics.n <= _MOST_PLOTTED and holds_rows(fit)):
        figure = choice.figure or main_figure(fit)
    if asked.plot and figure:
        whole.files.append(OutputFile(asked.plot, rendered_plot(asked.plot, figure, whole.inputs)))
    if asked.save:
        whole.files.append(OutputFile(asked.save, fit))

    if asked.json:
        whole.values = {**choice.values, **fit.to_dict(), **answers.values}
        whole.values["findings"] = with_messages(whole.findings)
        return whole.result()
    whole.add([*choice.blocks, *summary_of(fit)])
    if figure and figure.series[0].kind == "points":
        whole.add([figure])
    whole.add(answers.blocks)
    if asked.steps:
        whole.add(worked_solution(fit))
    whole.add(verdict.blocks)
    return whole.result()


def group_keys(groups: GroupOptions, given: Mapping[str, object]) -> list[str]:
    """The columns to group by, if any. `given` holds the request's options that may be for one fit only."""
    if not groups.by:
        if groups.output or groups.output_statistics:
            raise OptionError(
                "{output} and {statistics} go with {by}.",
                output=option_name("output"),
                statistics=option_name("output_statistics"),
                by=option_name("by"),
            )
        return []
    for name in given:
        if name not in _FOR_GROUPS_TOO:
            raise OptionError(
                "{option} is for one fit. Choose a group with {where} in place of {by}.",
                option=option(name),
                where=option_name("where"),
                by=option_name("by"),
            )
    return split_commas(groups.by)


def groups_result(fits: GroupFits, groups: GroupOptions, asked: ResultOptions) -> Result:
    answers = Answers(asked.json, findings=list(fits.findings), inputs=[data_path(fits)])
    if asked.json:
        answers.add(**group_values(fits))
    else:
        answers.add([*group_blocks(fits), *notices(fits.findings)])
    if asked.at:
        add_predictions(answers, fits, typed_rows(asked.at, fits.predictors))
    if groups.output:
        answers.add_table_file(groups.output, fits.coefficients)
    if groups.output_statistics:
        answers.add_table_file(groups.output_statistics, fits.statistics, "output_statistics")
    if asked.report:
        report = rendered_report(asked.report, group_report(fits), answers.inputs)
        answers.files.append(OutputFile(asked.report, report))
    if asked.plot:
        answers.files.append(OutputFile(asked.plot, rendered_plot(asked.plot, group_figure(fits), answers.inputs)))
    if asked.save:
        answers.files.append(OutputFile(asked.save, fits))
    return answers.result()
