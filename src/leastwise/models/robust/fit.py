"""Huber regression."""

from leastwise.base.arrays import Floats
from leastwise.fit.fit import Fit
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.inputs import open_source
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.models.robust.huber import TUNING, fit_huber, weights_for
from leastwise.models.robust.record import HuberModel
from leastwise.solve.least_squares import fit_table


class HuberFit(Fit[HuberModel]):
    """What `leastwise.huber` returns. Sums of squares, R² and the likelihood belong to least squares, and are NaN.

    >>> huber(x=range(8), y=[0, 1.1, 1.9, 3, 4.1, 20, 5.9, 7]).robust_weights().argmin().item()
    5
    """

    @property
    def scale(self) -> float:
        """The robust scale of the residuals, at weight 1. It is also `statistics.sigma`."""
        return self._model.scale

    @property
    def tuning(self) -> float:
        """How many times `scale` a row may be from the fit before it is weighted down."""
        return self._model.tuning

    def robust_weights(self, data: Data | None = None) -> Floats:
        """The weight that each row ended with: 1 near the fit, and less far from it."""
        frame = self._frame(data)
        residuals = self._model.residuals(frame)
        roots = frame.root_weights()
        return weights_for(residuals if roots is None else residuals * roots, self.tuning * self.scale)


def huber(
    formula: FormulaOrData | None = None,
    data: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    intercept: bool = True,
    weights: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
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
    return HuberFit(fit_huber(start, rows, tuning), source.table.path)
