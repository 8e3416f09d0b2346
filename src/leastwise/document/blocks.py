"""What a report is made of, whatever it is shown on."""

from collections.abc import Iterator, Sequence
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


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notice:
    severity: Severity
    text: str
    is_about_data: bool = False  # a report keeps these for its end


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


@dataclass(frozen=True)
class Summary:
    """What is shown of one fit. Iterating gives its blocks in the order in which they are printed."""

    title: str
    rows: str | None  # what it was fitted to
    equation: Equation
    estimates: Grid
    details: Sequence[Block]
    derived_from: Summary | None = None  # a fit that this one was worked out from

    def __iter__(self) -> Iterator[Block]:
        yield from self.derived_from or ()
        yield Heading(self.title)
        if self.rows:
            yield Paragraph(self.rows)
        yield self.equation
        yield self.estimates
        yield from self.details
