"""What a report is made of, whatever it is shown on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from leastwise.base.arrays import Floats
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
    is_estimates: bool = False  # a report shows these rounded, and this grid only on request


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notice:
    severity: Severity
    text: str


@dataclass(frozen=True)
class Series:
    """A "band" and "bars" reach from `y` to `top`; "columns" stand between edges in `x`; "names" are written at
    their points. `colour` is an index.
    """

    kind: Literal["points", "marks", "line", "guide", "band", "bars", "columns", "names"]
    x: Floats
    y: Floats
    label: str = ""
    colour: int = 0
    top: Floats | None = None
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """With `categories`, it lies on its side, and x counts them."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    is_main: bool = False
    is_logarithmic: bool = False  # in x
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Aside:
    """What a reader opens only if interested."""

    title: str
    blocks: Sequence[Block]


type Block = Heading | Paragraph | Equation | Grid | Facts | Notice | Figure | Aside
