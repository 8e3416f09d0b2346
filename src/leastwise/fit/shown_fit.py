"""Plots and reports of a fit."""

from contextlib import suppress
from typing import Any

import numpy as np

from leastwise.base.errors import UnavailableError
from leastwise.base.names import one_of
from leastwise.base.text import say
from leastwise.document.blocks import Block, Figure, Heading, Paragraph
from leastwise.document.figures import fit_figure, observed_figure, residual_figure, units_of
from leastwise.document.report import Contents, hash_of, language, rendered_report, source_of
from leastwise.fit.findings import notices
from leastwise.fit.table_fit import TableFit
from leastwise.frame.model_frame import ModelFrame
from leastwise.tables.writing import PathLike, write_bytes


class ShownFit(TableFit):
    def figures(self, data: Any = None) -> dict[str, Figure]:
        """What each plot shows, by its name. The first is the main one.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> list(fit.figures())[:2]
        ['fit', 'residuals']
        """
        fit = self if data is None else self.with_data(data)
        frame = fit._own_frame()
        return {"fit": fit._main_figure(frame), **(fit._more_figures(frame) if frame else {})}

    def plot(self, which: str = "fit", ax: Any = None, *, data: Any = None, lang: str | None = None) -> Any:
        """A matplotlib figure, drawn on `ax` if that is given. `which` is a name from `figures()`.

        >>> type(linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).plot("residuals")).__name__
        'Figure'
        """
        from leastwise.document.plotting import plot

        with language(lang):
            if which == "fit" and data is None:
                return plot(self._main_figure(self._own_frame()), ax)
            found = self.figures(data)
            return plot(found[one_of("plot", which, list(found))], ax)

    def steps(self) -> list[Block]:
        """The worked solution, as blocks of a document."""
        text = say(
            "Only linear and straightened fits have a worked solution, since the others are found by iteration or by "
            "ranks."
        )
        return [Heading(say("Worked solution")), Paragraph(text)]

    def report(self, path: PathLike, lang: str | None = None, *, steps: bool = False, data: Any = None) -> None:
        """Write a report as .html, .docx or .md. `lang` is "en" or "zh", and `steps` adds the worked solution.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.report("spring.md", lang="zh", steps=True)
        """
        with language(lang):
            contents = (self if data is None else self.with_data(data)).contents(steps)
            write_bytes(path, rendered_report(path, contents.blocks(), [self._path]))

    def contents(self, steps: bool = False, checks: bool = True) -> Contents:
        """What a report is made from."""
        frame = self._own_frame()
        verdict, findings = self.verdict() if checks and frame else ([*notices(self.findings)], self.findings)
        shown = list(self.figures().values()) if frame or len(self.predictors) == 1 else []
        contents = Contents(self.document(), self.coefficients, self.level, shown, verdict, findings, notices(findings))
        contents.steps = self.steps() if steps else ()
        contents.source = source_of(self.formula, self._path)
        if frame and frame.typical is not None:
            contents.checks = [
                Paragraph(
                    say(
                        "The figures show a sample of {count:,} rows, with every row that stands out.",
                        count=frame.count,
                    )
                )
            ]
        elif frame and say("Input") not in dict(contents.source):
            contents.source.append((say("SHA-256 of the values used"), hash_of(list(frame.inputs()))))
        return contents

    def _repr_html_(self) -> str:
        from leastwise.document.html import as_fragment

        shown = [self._main_figure(frame)] if (frame := self._own_frame()) else []
        return as_fragment([*self.document(), *shown, *notices(self.findings)])

    def _main_figure(self, frame: ModelFrame | None) -> Figure:
        units = units_of(self.findings)
        with suppress(UnavailableError):
            return fit_figure(self._response(), frame, self.level, units)
        frame = frame or self._frame(None)
        observed = np.asarray(frame.inputs()[len(self._variables) - 1], np.float64)
        return observed_figure(self._fitted(frame), observed, self.response, units)

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        return {"residuals": residual_figure(self._fitted(frame), self._residuals(frame), say("Residual"))}
