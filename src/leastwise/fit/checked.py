"""What every least-squares fit can say of its own rows."""

from abc import abstractmethod
from typing import Any

import polars as pl

from leastwise.base.arrays import Floats
from leastwise.document.blocks import Aside, Block, Figure, Heading
from leastwise.document.checks import diagnostics_section, verdict_section
from leastwise.document.figures import check_figures
from leastwise.document.report import Contents
from leastwise.fit.findings import notices
from leastwise.fit.fit import Findings
from leastwise.fit.shown_fit import ShownFit
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference import influence, replicates
from leastwise.inference.checks.review import Review, Subject, review
from leastwise.inference.influence import Press
from leastwise.inference.replicates import LackOfFit


class CheckedFit(ShownFit):
    """A saved fit holds no rows, so it needs the `data` that it was fitted to."""

    @abstractmethod
    def _subject_of(self, frame: ModelFrame) -> Subject: ...

    def _subject(self, data: Any) -> Subject:
        return self._subject_of(self._frame(data))

    def _can_check(self) -> bool:
        return self._own_frame() is not None

    @abstractmethod
    def _influences(self) -> Floats:
        """Row i makes coefficient i, at any scale, from the parts along the geometry's directions."""

    def _review(self, data: Any, shapiro_wilk: bool = False) -> Review:
        return review(self._subject(data), shapiro_wilk)

    def check(self, data: Any = None) -> Findings:
        """The findings of fitting and of the model checks, each with its evidence and a next step.

        >>> [found.code for found in linear(x=range(12), y=[x * x + x % 2 for x in range(12)]).check()][0]
        'curvature'
        """
        return Findings((*self.findings, *self._review(data).findings()))

    def verdict(self) -> tuple[list[Block], Findings]:
        result = self._review(None)
        findings = [*self.findings, *result.findings()]
        return verdict_section(result, notices(findings)), Findings(findings)

    def contents(self, steps: bool = False, checks: bool = True) -> Contents:
        contents = super().contents(steps, checks=False)
        if checks and self._can_check():
            result = self._review(None)
            findings = [*self.findings, *result.findings()]
            contents.findings = findings
            contents.notices = notices(findings)
            contents.verdict = verdict_section(result, notices(findings))
            (title, *table) = diagnostics_section(result.table())
            contents.checks = [*contents.checks, Aside(title.text if isinstance(title, Heading) else "", table)]
        return contents

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        return dict(
            zip(
                ("residuals", "order", "normal", "influence"),
                check_figures(self._subject_of(frame).geometry),
                strict=False,
            )
        )

    def diagnostics(self, data: Any = None, *, shapiro_wilk: bool = False) -> pl.DataFrame:
        """Every test behind `check`, passed or not: `check, test, predictor, statistic, df, p_value, verdict`.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.diagnostics()["check"][0]
        'lack_of_fit'
        """
        return self._review(data, shapiro_wilk).table()

    def lack_of_fit(self, data: Any = None) -> LackOfFit:
        """The residual split into lack of fit and pure error, from rows with the same predictors.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.lack_of_fit().p_value, 2)
        0.06
        """
        subject = self._subject(data)
        parts = replicates.split_of(subject.geometry, subject.predictors)
        return replicates.lack_of_fit(parts, subject.geometry.sums, self.level)

    def influence(self, data: Any = None) -> pl.DataFrame:
        """For each row used: its leverage, its residual in several forms, and what leaving it out would do.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).influence()["leverage"].round(2).to_list()
        [0.7, 0.3, 0.3, 0.7]
        """
        return influence.influence_table(self._subject(data).geometry, self.terms, self._influences())

    def press(self, data: Any = None) -> Press:
        """PRESS and the predicted R²: how well each row is predicted from all the others.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> round(fit.press().predicted_r_squared, 2)
        0.96
        """
        return influence.press(self._subject(data).geometry)
