"""The result of choosing among curves, and the list of those on offer."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import polars as pl

from leastwise.base.records import Finding
from leastwise.document.blocks import Block, Figure
from leastwise.document.figures import with_rivals
from leastwise.document.report import language, rendered_report
from leastwise.document.terminal import as_text
from leastwise.fit.findings import notices
from leastwise.fit.fit import Findings, Immutable
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.fit import CurveFit
from leastwise.models.curve.presentation import ranking_section, shape_name
from leastwise.tables.writing import PathLike, write_bytes


class Ranking(Immutable):
    """`table` has a row for each shape, best first; one that is left out has a `status` and a `reason`.

    `best` is the winning fit, and `fits` has every fit by the name of its shape. `doubts` are the findings about
    the ranking itself.

    >>> choose_curve("counts ~ time", "examples/decay.csv").best.shape
    'exponential_offset'
    """

    best: CurveFit
    _table: pl.DataFrame
    _fits: dict[str, CurveFit]
    doubts: tuple[Finding, ...]

    def __init__(self, table: pl.DataFrame, fits: dict[str, CurveFit], doubts: Sequence[Finding]) -> None:
        vars(self).update(_table=table, _fits=fits, doubts=tuple(doubts), best=next(iter(fits.values())))

    @property
    def table(self) -> pl.DataFrame:
        return self._table.clone()

    @property
    def fits(self) -> Mapping[str, CurveFit]:
        return MappingProxyType(self._fits)

    @cached_property
    def findings(self) -> Findings:
        """What casts doubt on the ranking: close rivals, too few rows, or scatter that is not constant."""
        return Findings((*self.doubts, *(one for one in self.best.check() if one.code == "unequal_variance")))

    def document(self) -> list[Block]:
        textbook = {shape: fit.equation for shape, fit in self._fits.items() if fit.kind == "linearised"}
        return [*ranking_section(self.best.formula, self._table, textbook), *notices(self.doubts)]

    def figure(self) -> Figure:
        leaders = self._table.filter(status="ok")["shape"][:4]
        return with_rivals(
            self.best._main_figure(self.best._own_frame()),
            {shape_name(name): self._fits[name]._response() for name in leaders},
        )

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        """A matplotlib figure of the leading curves."""
        from leastwise.document.plotting import plot

        with language(lang):
            return plot(self.figure(), ax)

    def report(self, path: PathLike, lang: str | None = None, *, steps: bool = False) -> None:
        """The report of the best fit, with the ranking."""
        with language(lang):
            contents = self.best.contents(steps)
            contents.answers = [*self.document(), self.figure()]
            write_bytes(path, rendered_report(path, contents.blocks(), [self.best._path]))

    def _repr_html_(self) -> str:
        from leastwise.document.html import as_fragment

        return as_fragment([*self.document(), self.figure()])

    def __repr__(self) -> str:
        return as_text([*self.document(), *self.best.document(), *self.best.verdict()[0]])


def shapes() -> pl.DataFrame:
    """The catalogue: each curve's name, equation and domain, and whether it can be straightened.

    >>> shapes().filter(shape="power")["equation"].item()
    'y = a*x^b'
    """
    rows: list[Any] = [
        (shape.name, f"y = {shape.equation}", shape.domain, shape.straight and " on ".join(shape.straight))
        for shape in CATALOGUE.values()
    ]
    return pl.DataFrame(rows, ["shape", "equation", "domain", "straight_form"], orient="row")


def ranking_blocks(ranking: Ranking) -> list[Block]:
    return ranking.document()


def ranking_figure(ranking: Ranking) -> Figure:
    return ranking.figure()
