"""What is shown of a fit: its summary, its verdict, its figures and its report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from leastwise.base.errors import UnavailableError
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.document.blocks import Aside, Block, Figure, Heading, Paragraph, Summary
from leastwise.document.checks import diagnostics_grid, diagnostics_title, verdict_section
from leastwise.document.figures import fit_figure, observed_figure, residual_figure, units_of
from leastwise.document.report import Contents, hash_of, source_of
from leastwise.fit.findings import notices
from leastwise.fit.model import (
    Invertible,
    LeastSquares,
    Model,
    MoreFigures,
    OwnMainFigure,
    ReportAnswers,
    WorkedSolution,
)
from leastwise.fit.rows import required
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.checks.review import Review
lazy from leastwise.fit.fit import Fit
lazy from leastwise.fit.groups.group_fits import GroupFits


@dataclass(frozen=True)
class Verdict:
    """The findings of fitting and of any checks, and the blocks that show them."""

    blocks: Sequence[Block]
    findings: tuple[Finding, ...]
    review: Review | None = None


def data_path(result: Fit | GroupFits) -> str | None:
    """The file that was fitted, which no output may overwrite."""
    return result._path


def holds_rows(fit: Fit) -> bool:
    """Whether it has rows to draw."""
    return _shown_rows(fit._model) is not None


def is_least_squares(fit: Fit) -> bool:
    return isinstance(fit._model, LeastSquares)


def summary_of(fit: Fit) -> Summary:
    """What `print` shows, but for the findings."""
    return fit._model.summary()


def verdict_of(fit: Fit, checks: bool = True) -> Verdict:
    model = fit._model
    if not (checks and isinstance(model, LeastSquares)):
        return Verdict(notices(fit.findings), fit.findings)
    review = model.review()
    findings = (*fit.findings, *review.findings())
    return Verdict(verdict_section(review, notices(findings)), findings, review)


def worked_solution(fit: Fit) -> list[Block]:
    if isinstance(fit._model, WorkedSolution):
        return fit._model.steps()
    text = say(
        "Only linear and straightened fits have a worked solution, since the others are found by iteration or by ranks."
    )
    return [Heading(say("Worked solution")), Paragraph(text)]


def main_figure(fit: Fit) -> Figure:
    return _main_figure(fit._model, _shown_rows(fit._model))


def figures_of(fit: Fit) -> dict[str, Figure]:
    """Every figure by its name, the main one first."""
    return _figures(fit._model, _shown_rows(fit._model))


def notebook_blocks(fit: Fit) -> list[Block]:
    frame = _shown_rows(fit._model)
    figures = [] if frame is None else [_main_figure(fit._model, frame)]
    return [*summary_of(fit), *figures, *notices(fit.findings)]


def report_contents(
    fit: Fit, steps: bool = False, checks: bool = True, answers: Sequence[Block] | None = None
) -> Contents:
    """What a report is made from. `answers` take the place of any that the model has of its own."""
    model = fit._model
    frame = _shown_rows(model)
    can_draw = frame is not None or len(fit.predictors) == 1
    verdict = verdict_of(fit, checks and model.rows is not None)
    if answers is None:
        answers = model.answers() if isinstance(model, ReportAnswers) else ()
    source = source_of(fit.formula, fit._path)
    evidence = list[Block]()
    if frame is not None and frame.typical is not None:
        text = say("The figures show a sample of {count:,} rows, with every row that stands out.", count=frame.count)
        evidence.append(Paragraph(text))
    elif frame is not None and say("Input") not in dict(source):
        source.append((say("SHA-256 of the values used"), hash_of(list(frame.inputs()))))
    if verdict.review:
        evidence.append(Aside(diagnostics_title(), [diagnostics_grid(verdict.review.table())]))
    return Contents(
        summary=model.summary(),
        coefficients=fit.coefficients,
        level=fit.level,
        figures=list(_figures(model, frame).values()) if can_draw else [],
        verdict=verdict.blocks,
        findings=verdict.findings,
        notices=notices(verdict.findings),
        answers=answers,
        checks=evidence,
        steps=worked_solution(fit) if steps else (),
        source=source,
    )


def data_and_fit(model: Model, frame: ModelFrame | None) -> Figure:
    """The usual main figure: the fit with its bands or, with several predictors, observed against fitted."""
    description = model.description
    units = units_of(description.findings)
    if isinstance(model, Invertible):
        with suppress(UnavailableError):
            return fit_figure(model.as_function(), frame, description.level, units)
    frame = frame or required(model.rows).whole()
    observed = np.asarray(frame.response(), np.float64)
    return observed_figure(model.fitted(frame), observed, description.response.label, units)


def residual_figures(model: Model, frame: ModelFrame) -> dict[str, Figure]:
    return {"residuals": residual_figure(model.fitted(frame), model.residuals(frame), say("Residual"))}


def _shown_rows(model: Model) -> ModelFrame | None:
    return None if model.rows is None else model.rows.shown()


def _main_figure(model: Model, frame: ModelFrame | None) -> Figure:
    return model.main_figure(frame) if isinstance(model, OwnMainFigure) else data_and_fit(model, frame)


def _figures(model: Model, frame: ModelFrame | None) -> dict[str, Figure]:
    figures = {"fit": _main_figure(model, frame)}
    if frame is not None:
        figures.update(model.more_figures(frame) if isinstance(model, MoreFigures) else residual_figures(model, frame))
    return figures
