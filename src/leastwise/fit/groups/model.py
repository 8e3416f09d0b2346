"""What a model in each of many groups gives to `GroupFits`."""

from typing import Any, Protocol, runtime_checkable

import polars as pl

from leastwise.base.arrays import Array, Floats
from leastwise.base.records import Finding
from leastwise.fit.fit import Fit
from leastwise.fit.groups.results import GroupResults
from leastwise.fit.model import Description
from leastwise.frame.model_frame import ModelFrame


class GroupedModel(Protocol):
    """A frozen record. A group is known by its index among the rows of `keys`."""

    @property
    def kind(self) -> str:
        """The name under which it is saved."""

    @property
    def description(self) -> Description: ...

    @property
    def keys(self) -> pl.DataFrame: ...

    @property
    def results(self) -> GroupResults: ...

    def title(self) -> str: ...

    def findings(self) -> tuple[Finding, ...]:
        """Those of the description, and any about single groups."""

    def statistics(self) -> dict[str, Any]:
        """The fields of `Statistics`, each for all the groups."""

    def fit(self, index: int, path: str | None) -> Fit: ...

    def predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        """The table of predictions, with each row sent to the group that `codes` gives."""


@runtime_checkable
class AdjustsIntervals(Protocol):
    def adjusted(self, table: pl.DataFrame, level: float) -> pl.DataFrame:
        """The table of coefficients, with the model's own tests and intervals in place of Wald's."""
