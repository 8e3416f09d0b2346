"""Huber regression."""

from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any, Self

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.document.blocks import Summary
from leastwise.fit.design_fit import DesignFit
from leastwise.fit.saving.stored import store
from leastwise.frame.arguments import RowArguments
from leastwise.frame.inputs import open_source
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level, ratio
from leastwise.inference.statistics import Statistics, only_tests, statistics
from leastwise.models.linear.presentation import huber_summary
from leastwise.models.robust.huber import TUNING, fit_huber, weights_for
from leastwise.solve.least_squares import fit_table


class HuberFit(DesignFit):
    """What `leastwise.huber` returns. Sums of squares, R² and the likelihood belong to least squares, and are NaN.

    >>> huber(x=range(8), y=[0, 1.1, 1.9, 3, 4.1, 20, 5.9, 7]).robust_weights().argmin().item()
    5
    """

    kind = "huber"
    scale: float  # of the residuals, at weight 1; it is also `statistics.sigma`
    tuning: float

    @cached_property
    def statistics(self) -> Statistics:
        model = self._model
        sums = self._model.sums
        is_testable = model.design.intercept or not sums.centred
        f = ratio(ratio(sums.explained, sums.rank - sums.centred), model.spread.sigma**2) if is_testable else nan
        return replace(only_tests(statistics(sums, f, model.spread.df, 1.0, self.level)), sigma=self.scale)

    def robust_weights(self, data: Any = None) -> Floats:
        """The weight that each row ended with: 1 near the fit, and less far from it."""
        frame = self._frame(data)
        roots = frame.inputs()[-1] if frame.options.weighting else 1.0
        return weights_for(self.residuals(data) * roots, self.tuning * self.scale)

    def document(self) -> Summary:
        return huber_summary(self._model, self.coefficients, self.scale, self.tuning)

    def _stored(self) -> dict[str, Any]:
        return super()._stored() | {"scale": store(self.scale), "tuning": self.tuning}

    @classmethod
    def restored(cls, saved: Any) -> Self:
        return super().restored(saved)._with(scale=float(saved["scale"]), tuning=float(saved["tuning"]))


def huber(
    formula: Any = None,
    data: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    intercept: bool = True,
    weights: Any = None,
    where: Any = None,
    exclude: Any = None,
    tuning: float = TUNING,
    level: float = 0.95,
) -> HuberFit:
    """Fit a linear model so that a few wild responses count for little. It is no defence against a wild predictor.

    A row more than `tuning` robust standard deviations from the fit is weighted down. The other arguments are those
    of `linear`.

    >>> huber(x=range(7), y=[0.1, 0.9, 2.1, 30, 3.9, 5.1, 5.9]).estimates.round(1)
    array([0.1, 1. ])
    """
    source = open_source(formula, data, x, y)
    specification = specify(source, RowArguments(weights=weights, where=where, exclude=exclude), intercept)
    start, rows = fit_table(source.table, specification, check_level(level))
    model, scale = fit_huber(start, rows.frame, tuning)
    scale = float(np.ldexp(scale, model.sums.exponent))
    return HuberFit(model, rows, source.table.path)._with(scale=scale, tuning=float(tuning))
