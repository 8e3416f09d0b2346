"""Findings as sentences: those that any fit can have, and those that a kind declares."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from leastwise.base.records import Finding
from leastwise.document import findings, reading, verdicts
from leastwise.document.blocks import Notice
from leastwise.document.findings import Wording
from leastwise.fit.plain import plain

_COMMON = findings.WORDINGS | reading.WORDINGS | verdicts.WORDINGS
_DECLARING = ("fit.groups", "models.curve", "models.both_errors", "models.calibration")
_ABOUT_DATA = ("read_", "rows_", "zero_weight", "units", "formula_assumed")


@cache
def _wording_of(code: str) -> Wording:
    if code in _COMMON:
        return _COMMON[code]
    for package in _DECLARING:
        if code in (declared := import_module(f"leastwise.{package}.presentation").WORDINGS):
            return declared[code]
    raise KeyError(code)


def sentence(finding: Finding) -> str:
    return _wording_of(finding.code)(finding.details)


def is_about_data(finding: Finding) -> bool:
    return finding.code.startswith(_ABOUT_DATA) and finding.severity == "note"


def notices(found: Iterable[Finding]) -> list[Notice]:
    """Warnings first."""
    ordered = sorted(found, key=lambda finding: finding.severity != "warning")
    return [Notice(finding.severity, sentence(finding), is_about_data(finding)) for finding in ordered]


def with_messages(findings: tuple[Finding, ...]) -> list[dict[str, Any]]:
    return [{**plain(finding), "message": sentence(finding)} for finding in findings]
