"""What a report is made of, whatever it is shown on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from leastwise.base.records import Severity


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Equation:
    """A left side, and one or more ways to write the right side, each a list of parts that must not be broken."""

    left: str
    forms: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Grid:
    """The first `labels` columns hold text, and the others numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notice:
    severity: Severity
    text: str


Block: TypeAlias = Heading | Paragraph | Equation | Grid | Facts | Notice
