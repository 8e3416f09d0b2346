"""The record of a Huber regression."""

from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import ClassVar

from leastwise.document.blocks import Equation, Summary
from leastwise.fit.design_model import DesignModel
from leastwise.fit.linear_equation import linear_equation, on_one_line
from leastwise.fit.model import wald_intervals
from leastwise.fit.statistics import SomeStatistics
from leastwise.inference.distributions import f_critical, f_p_value, ratio, t_critical
from leastwise.models.robust.presentation import huber_summary
from leastwise.solve.linear_model import LinearPredictor


@dataclass(frozen=True)
class HuberStatistics(SomeStatistics):
    """`sigma` is the robust scale, and `f` the Wald test of all the terms but a constant."""

    sigma: float
    f: float
    f_p_value: float
    f_critical: float


@dataclass(frozen=True)
class Variation:
    """Along the fit and, robustly, about it. It decides how many digits the equation needs."""

    explained: float
    residual: float


@dataclass(frozen=True, eq=False, kw_only=True)
class HuberModel(DesignModel[LinearPredictor]):
    kind: ClassVar[str] = "huber"
    scale: float  # of the residuals, at weight 1
    tuning: float
    has_constant: bool  # as an intercept, or as a sum of columns such as all the levels of a category
    explained: float  # the squared length of the fit beyond a constant, in the units of the predictor's spread

    @property
    def variation(self) -> Variation:
        return Variation(self.explained, residual=self.predictor.spread.sigma**2 * self.df if self.df else 0.0)

    @cached_property
    def statistics(self) -> HuberStatistics:
        predictor = self.predictor
        level = predictor.level
        rank = predictor.solution.rank
        df_model = rank - 1 if self.has_constant else rank
        is_testable = predictor.design.intercept or not self.has_constant
        f = ratio(ratio(self.explained, df_model), predictor.spread.sigma**2) if is_testable else nan
        return HuberStatistics(
            n=int(predictor.moments.count),
            rank=rank,
            df_model=df_model,
            df_residual=int(predictor.moments.count - rank),
            centred=self.has_constant,
            t_critical=float(t_critical(level, self.df)),
            level=level,
            sigma=self.scale,
            f=float(f),
            f_p_value=float(f_p_value(f, df_model, self.df)),
            f_critical=float(f_critical(level, df_model, self.df)),
        )

    @property
    def _equation(self) -> Equation:
        return linear_equation(self.predictor, self.variation)

    @property
    def equation(self) -> str:
        return on_one_line(self._equation)

    def summary(self) -> Summary:
        coefficients = wald_intervals(self, self.predictor.level)
        return huber_summary(self.predictor, self._equation, coefficients, self.scale, self.tuning)
