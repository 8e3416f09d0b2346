"""The result of choosing among curves, and the list of those on offer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from leastwise.base.records import Finding
from leastwise.document.blocks import Block, Figure
from leastwise.document.report import language, rendered_report
from leastwise.document.terminal import as_text
from leastwise.fit.findings import Findings, notices
from leastwise.fit.immutable import Immutable
from leastwise.fit.showing import data_path, main_figure, report_contents, summary_of, verdict_of
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.figures import with_rivals
from leastwise.models.curve.fit import CurveFit, LinearisedFit
from leastwise.models.curve.presentation import ranking_section, shape_name
from leastwise.tables.threads import require_polars
from leastwise.tables.writing import PathLike, write_bytes
lazy from leastwise.document.html import as_fragment
lazy from leastwise.document.plotting import plot


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Immutable):
    """`table` has a row for each shape, best first; one that is left out has a `status` and a `reason`.

    `best` is the winning fit, and `fits` has every fit by the name of its shape. `doubts` are the findings about
    the ranking itself.

    >>> choose_curve("counts ~ time", "examples/decay.csv").best.shape
    'exponential_offset'
    """

    _table: pl.DataFrame
    fits: frozendict[str, CurveFit]
    doubts: tuple[Finding, ...]

    @property
    def best(self) -> CurveFit:
        return next(iter(self.fits.values()))

    @property
    def table(self) -> pl.DataFrame:
        return self._table.clone()

    @cached_property
    def findings(self) -> Findings:
        """What casts doubt on the ranking: close rivals, too few rows, or scatter that is not constant."""
        return Findings((*self.doubts, *(one for one in self.best.check() if one.code == "unequal_variance")))

    def plot(self, ax: Any = None, lang: str | None = None) -> Any:
        """A matplotlib figure of the leading curves."""
        with language(lang):
            return plot(ranking_figure(self), ax)

    def report(self, path: PathLike, lang: str | None = None, *, steps: bool = False) -> None:
        """The report of the best fit, with the ranking."""
        with language(lang):
            contents = report_contents(self.best, steps, answers=[*ranking_blocks(self), ranking_figure(self)])
            write_bytes(path, rendered_report(path, contents.blocks(), [data_path(self.best)]))

    def _repr_html_(self) -> str:
        return as_fragment([*ranking_blocks(self), ranking_figure(self)])

    def __repr__(self) -> str:
        return as_text([*ranking_blocks(self), *summary_of(self.best), *verdict_of(self.best).blocks])


def ranking_blocks(ranking: Ranking) -> list[Block]:
    textbook = {shape: fit.equation for shape, fit in ranking.fits.items() if isinstance(fit, LinearisedFit)}
    return [*ranking_section(ranking.best.formula, ranking.table, textbook), *notices(ranking.doubts)]


def ranking_figure(ranking: Ranking) -> Figure:
    """The data, with the four leading curves."""
    leaders = ranking.table.filter(status="ok")["shape"][:4]
    rivals = {shape_name(name): ranking.fits[name]._model.as_function() for name in leaders}
    return with_rivals(main_figure(ranking.best), rivals)


def shapes() -> pl.DataFrame:
    """The catalogue: each curve's name, equation and domain, and whether it can be straightened.

    >>> shapes().filter(shape="power")["equation"].item()
    'y = a*x^b'
    """
    require_polars()
    rows: list[Any] = [
        (shape.name, f"y = {shape.equation}", shape.domain, shape.straight and " on ".join(shape.straight))
        for shape in CATALOGUE.values()
    ]
    return pl.DataFrame(rows, ["shape", "equation", "domain", "straight_form"], orient="row")
