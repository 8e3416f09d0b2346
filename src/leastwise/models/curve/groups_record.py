"""The record of a curve in each of many groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats
from leastwise.base.records import Finding
from leastwise.base.text import say
from leastwise.fit.groups.results import GroupResults
from leastwise.fit.model import Description
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.intervals import prediction_table
from leastwise.inference.statistics import summarise
from leastwise.models.curve.fit import CurveFit
from leastwise.solve.group_moments import members


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveGroupsModel:
    kind: ClassVar[str] = "curve_groups"
    description: Description
    keys: pl.DataFrame
    results: GroupResults
    fits: Callable[[int], CurveFit]  # by the index of the group
    shape: str | None
    is_straightened: bool

    def fitted_groups(self) -> list[int]:
        """The indices of the groups that have a fit."""
        indices: list[int] = np.flatnonzero(self.results.sums.rank).tolist()
        return indices

    def title(self) -> str:
        formula = self.description.formula
        return say("Curve in groups: {formula}", formula=f"{formula} ({self.shape})" if self.shape else formula)

    def findings(self) -> tuple[Finding, ...]:
        return self.description.findings

    def statistics(self) -> dict[str, Any]:
        results = self.results
        return summarise(results.sums, np.nan, results.df, np.nan, self.description.level) | {"f_critical": np.nan}

    def fit(self, index: int, path: str | None) -> CurveFit:
        return self.fits(index)

    def adjusted(self, table: pl.DataFrame, level: float) -> pl.DataFrame:
        """A straightened fit's intervals are transformed back, and so are not symmetric."""
        if not self.is_straightened:
            return table
        columns = ["statistic", "p_value", "conf_low", "conf_high"]
        count = len(self.description.terms)
        values = table[columns].to_numpy(writable=True)
        for index in self.fitted_groups():
            values[index * count : (index + 1) * count] = self.fits(index).intervals(level)[columns].to_numpy()
        return table.with_columns(pl.DataFrame(values, columns, orient="row").fill_nan(None))

    def predict(self, frame: ModelFrame, codes: Array, deviations: Floats, level: float) -> pl.DataFrame:
        nothing = np.zeros(0)
        indices = frame.indices()
        parts = [prediction_table(nothing, nothing, (nothing, nothing), nothing > 0, None, None)]
        places = np.full(frame.length, np.nan)
        count = 0
        deviations = np.broadcast_to(deviations, len(codes))
        for index, positions in members(codes, np.intersect1d(codes, np.flatnonzero(self.results.sums.rank))):
            parts.append(
                self.fits(index)._model.predict(frame.only(indices[positions]), deviations[positions], level, False)
            )
            places[indices[positions]] = count + np.arange(len(positions))
            count += len(positions)
        return pl.concat(parts).select(pl.all().gather(pl.Series(places, nan_to_null=True).cast(int)))
