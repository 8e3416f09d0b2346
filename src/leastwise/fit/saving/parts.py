"""The saved forms of the parts that most kinds of model have."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import Details, Finding, Severity
from leastwise.fit.findings import sentence
from leastwise.fit.model import Description
from leastwise.fit.saving.form import Form, Mark, copied
from leastwise.fit.saving.ranges import (
    LARGEST,
    MOST_EXPONENT,
    MOST_SCALED,
    SCALED,
    SCALED_SIZE,
    Count,
    Exponent,
    Positive,
    Within,
    require,
    require_rows,
)
from leastwise.formula.calculus import evaluate
from leastwise.formula.design import Variable
from leastwise.formula.functions import OPERATIONS
from leastwise.formula.tree import Apply, Node, Text, names, walk
from leastwise.frame.row_options import RowOptions, Weighting
from leastwise.inference.distributions import check_level
from leastwise.solve.linear_model import Spread
from leastwise.solve.sums import Sums


def require_arithmetic(node: Node, known: Iterable[str] = ("f",)) -> None:
    """Requires that an expression can be worked out from numbers with these names."""
    require(set(names(node)) <= set(known))
    require(not any(isinstance(part, Text) for part in walk(node)))
    require(all(part.head in OPERATIONS for part in walk(node) if isinstance(part, Apply)))
    evaluate(node, lambda _: np.ones(1))  # which fails if a function has the wrong number of arguments


class ModelForm[Record](Form[Record]):
    """The keys that the form of every whole model has."""

    formula: str
    variables: tuple[Variable, ...]  # the predictors, and then the response
    options: RowOptions
    level: Annotated[float, check_level]
    inverse: Annotated[Node, require_arithmetic] | None
    findings: tuple[Finding, ...]

    def description(self, terms: tuple[str, ...]) -> Description:
        *predictors, response = self.variables
        return copied(Description, self, terms=terms, predictors=tuple(predictors), response=response)


class SavedDescription(ModelForm[Description]):
    terms: tuple[str, ...]

    def restored(self) -> Description:
        return self.description(self.terms)


class SavedVariable(Form[Variable]):
    label: str
    expression: Node
    levels: tuple[str, ...] | None

    @classmethod
    def of(cls, record: Variable) -> Self:
        return copied(cls, record, expression=record.node)

    def restored(self) -> Variable:
        require(self.levels is None or len(set(self.levels)) == len(self.levels) > 1)
        return copied(Variable, self, node=self.expression)


class SavedWeighting(Form[Weighting]):
    kind: Literal["weights", "sd"]
    expression: Node
    label: Annotated[str | None, Mark.MAY_BE_ABSENT] = None

    @classmethod
    def of(cls, record: Weighting) -> Self:
        return copied(cls, record, expression=record.node)

    def restored(self) -> Weighting:
        return copied(Weighting, self, node=self.expression)


class SavedOptions(Form[RowOptions]):
    weighting: Weighting | None
    where: Node | None
    exclude: tuple[Positive, ...]
    cluster: Annotated[str | None, Mark.MAY_BE_ABSENT] = None
    required: Annotated[tuple[str, ...], Mark.MAY_BE_ABSENT] = ()
    extras: Annotated[tuple[tuple[str, Node], ...], Mark.MAY_BE_ABSENT] = ()

    def restored(self) -> RowOptions:
        require(self.cluster != "")
        return copied(RowOptions, self)


class SavedFinding(Form[Finding]):
    code: str
    severity: Severity
    details: Details

    def restored(self) -> Finding:
        finding = copied(Finding, self)
        require(sentence(finding))  # which fails if the code is unknown, or a detail is wrong for it
        return finding


class SavedSums(Form[Sums]):
    n: Positive
    rank: Count
    explained: Annotated[float, SCALED]  # negative, for a curve that is worse than the mean
    residual: Annotated[float, SCALED_SIZE]
    exponent: Exponent
    centred: bool
    log_weight: float
    known_sd: bool

    def restored(self) -> Sums:
        require(self.rank <= self.n and abs(self.log_weight) <= self.n * MOST_EXPONENT)
        return copied(Sums, self)


type _Root = Annotated[Floats, Within(-MOST_SCALED, MOST_SCALED, or_nan=True)]


class SavedSpread(Form[Spread]):
    kind: str
    sigma: Annotated[float, Within(0, LARGEST, or_nan=True)]
    df: Annotated[float, Within(0, or_nan=True)]
    root: _Root | None
    blind: Annotated[_Root | None, Mark.MAY_BE_ABSENT] = None
    lags: Annotated[Count | None, Mark.MAY_BE_ABSENT] = None

    def restored(self) -> Spread:
        require(not 0 < self.df < 1)
        require(self.kind == "known" or not self.sigma > MOST_SCALED)
        return copied(Spread, self)


def require_spread_of(spread: Spread, count: int) -> None:
    """Requires that it is the spread of so many estimates."""
    require_rows(spread.root, count)
    require_rows(spread.blind, count)


PART_FORMS = (SavedDescription, SavedVariable, SavedWeighting, SavedOptions, SavedFinding, SavedSums, SavedSpread)
