"""Findings as sentences: those that any fit can have, and those that a kind declares."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.document import findings, reading, verdicts
from leastwise.document.blocks import Notice
from leastwise.document.findings import Wording
from leastwise.document.terminal import as_text
from leastwise.fit.groups import presentation as groups
from leastwise.fit.plain import plain
from leastwise.fit.registry import KINDS

_COMMON = findings.WORDINGS | reading.WORDINGS | verdicts.WORDINGS | groups.WORDINGS
_ABOUT_DATA = ("read_", "rows_", "zero_weight", "units", "formula_assumed")


@cache
def _wording_of(code: str) -> Wording:
    if code in _COMMON:
        return _COMMON[code]
    for kind in sorted(KINDS, key=lambda kind: not kind.is_loaded):  # the kind that found it is loaded already
        if code in (declared := kind.wordings()):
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


def with_messages(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [{**plain(finding), "message": sentence(finding)} for finding in findings]


class Findings(tuple[Finding, ...]):
    """A tuple of findings that prints as sentences."""

    def __repr__(self) -> str:
        return as_text(notices(self)) or say("No findings.")
