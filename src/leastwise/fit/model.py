"""What a model gives to `Fit`. Every model is a `Model`; the other protocols are for what only some have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.records import Finding, TestResult
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.fit.rows import RowSource
from leastwise.fit.statistics import SomeStatistics
from leastwise.formula.design import Variable
from leastwise.formula.tree import Node, names
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions, Weighting
from leastwise.inference.checks.review import Review, Subject
from leastwise.inference.intervals import coefficient_table
from leastwise.inference.inversion.response import Response
from leastwise.inference.statistics import Statistics
from leastwise.solve.least_squares import undo_response


@dataclass(frozen=True)
class Description:
    """What was fitted, to which rows, and what was noticed on the way."""

    formula: str
    terms: tuple[str, ...]
    predictors: tuple[Variable, ...]
    response: Variable
    options: RowOptions
    level: float
    inverse: Node | None  # the response's column from the response, called `f`, if it is a function of one
    findings: tuple[Finding, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """In the order of a model frame."""
        return (*self.predictors, self.response)

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        return names(*(variable.node for variable in self.predictors))

    @property
    def predicted(self) -> str:
        """The response's column if the response can be undone, and otherwise the response itself."""
        return names(self.response.node)[0] if self.inverse else self.response.label


def described(
    frame: ModelFrame, formula: str, terms: Sequence[str], level: float, findings: Iterable[Finding]
) -> Description:
    """The description of a model of this frame, whose own findings come after the frame's."""
    return Description(
        formula=formula,
        terms=tuple(terms),
        predictors=frame.predictor_variables,
        response=frame.response_variable,
        options=frame.options,
        level=level,
        inverse=undo_response(frame),
        findings=(*frame.findings, *findings),
    )


class Model(Protocol):
    """A frozen record of what was estimated, with the source of its rows. A saved model has none."""

    @property
    def kind(self) -> str:
        """The name under which it is saved."""

    @property
    def description(self) -> Description: ...

    @property
    def rows(self) -> RowSource | None: ...

    @property
    def estimates(self) -> Floats: ...

    @property
    def std_errors(self) -> Floats: ...

    @property
    def covariance(self) -> Floats: ...

    @property
    def df(self) -> float: ...

    @property
    def statistics(self) -> Statistics | SomeStatistics: ...

    @property
    def equation(self) -> str: ...

    @property
    def reading_weighting(self) -> Weighting | None:
        """How the scatter of a new reading is found."""

    def scatter(self, gradients: Floats) -> Floats:
        """For quantities with these rows of derivatives, a matrix whose rows' products are their covariances."""

    def fitted(self, frame: ModelFrame) -> Floats:
        """The mean at each row of the frame."""

    def residuals(self, frame: ModelFrame) -> Floats: ...

    def predict(self, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool) -> pl.DataFrame:
        """The table of predictions. `deviations` are the new readings', relative to a reading of weight 1."""

    def joined(self, frame: ModelFrame) -> Self | None:
        """The model with these rows; None if they are not those that it was fitted to."""

    def summary(self) -> Summary:
        """What `print` shows, but for the findings."""


@runtime_checkable
class Invertible(Protocol):
    def as_function(self) -> Response:
        """The mean as a function of the one predictor. With several, it raises `UnavailableError`."""


@runtime_checkable
class LeastSquares(Protocol):
    """Has the geometry on which the checks, influence and the analysis of variance rest."""

    def anova(self, type: int | str | None) -> pl.DataFrame: ...

    def subject(self) -> Subject:
        """All the rows, as the checks see them."""

    def influences(self) -> Floats:
        """Row i makes coefficient i, at any scale, from the parts along the geometry's directions."""

    def review(self, shapiro_wilk: bool = False) -> Review: ...


@runtime_checkable
class OwnIntervals(Protocol):
    """Its intervals are not the estimates plus and minus t standard errors."""

    def intervals(self, level: float) -> pl.DataFrame: ...


@runtime_checkable
class OwnTests(Protocol):
    """Its hypotheses are not tested by the delta method."""

    def test(self, text: str, alternative: str | None, level: float) -> TestResult: ...


@runtime_checkable
class Underdetermined(Protocol):
    """The data may leave some estimates open, and yet determine a function of them."""

    def any_solution(self) -> Floats:
        """The estimates, with one of the equally good values for each that is not determined."""


@runtime_checkable
class OwnMainFigure(Protocol):
    def main_figure(self, frame: ModelFrame | None) -> Figure: ...


@runtime_checkable
class MoreFigures(Protocol):
    def more_figures(self, frame: ModelFrame) -> Mapping[str, Figure]:
        """The figures after the main one, by name. Other models get a plot of the residuals."""


@runtime_checkable
class WorkedSolution(Protocol):
    def steps(self) -> list[Block]: ...


@runtime_checkable
class ReportAnswers(Protocol):
    def answers(self) -> Sequence[Block]:
        """What its report gives between the verdict and the details."""


def wald_intervals(model: Model, level: float) -> pl.DataFrame:
    """The table of coefficients, with each interval symmetric about its estimate."""
    return coefficient_table(model.description.terms, model.estimates, model.std_errors, model.df, level)
