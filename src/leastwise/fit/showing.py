"""What is shown of a fit: its summary, its verdict, its figures and its report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from leastwise.base.records import Finding
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.document.report import Contents
from leastwise.fit.checked import CheckedFit
from leastwise.fit.findings import notices
from leastwise.fit.fit import Fit


@dataclass(frozen=True)
class Verdict:
    blocks: Sequence[Block]
    findings: tuple[Finding, ...]


def summary_of(fit: Fit) -> Summary:
    return fit.document()


def verdict_of(fit: Fit, checks: bool = True) -> Verdict:
    return Verdict(*fit.verdict()) if checks else Verdict(notices(fit.findings), fit.findings)


def report_contents(
    fit: Any, steps: bool = False, checks: bool = True, answers: Sequence[Block] | None = None
) -> Contents:
    contents: Contents = fit.contents(steps, checks)
    return contents if answers is None else replace(contents, answers=answers)


def main_figure(fit: Any) -> Figure:
    figure: Figure = fit._main_figure(fit._own_frame())
    return figure


def worked_solution(fit: Any) -> list[Block]:
    return list(fit.steps())


def holds_rows(fit: Any) -> bool:
    return fit._own_frame() is not None


def data_path(result: Any) -> str | None:
    path: str | None = result._path
    return path


def is_least_squares(fit: Fit) -> bool:
    return isinstance(fit, CheckedFit)
