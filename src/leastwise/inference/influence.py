"""What leaving out each row would do, in closed form (Belsley, Kuh and Welsch, 1980; Cook, 1977; Allen, 1974)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.inference.delta import lengths
from leastwise.inference.distributions import ratio
from leastwise.inference.geometry import Geometry, Piece
from leastwise.tables.results import result_table

_COLUMNS = "fitted residual leverage standardised studentised cooks_distance dffits covratio press_residual"


@dataclass(frozen=True)
class Press:
    """The sum of squared errors when each row is predicted from the others, and the R² that goes with it."""

    press: float
    predicted_r_squared: float


@dataclass(eq=False)
class Deletion:
    """For some rows of a fit with this residual sum of squares. What a row of leverage 1 would do is undefined."""

    residuals: Floats
    leverage: Floats
    rss: float
    df: int
    rank: int

    @cached_property
    def freedom(self) -> Floats:
        return np.where(self.leverage < 1, 1 - self.leverage, nan)

    @cached_property
    def standardised(self) -> Floats:
        return self.residuals / np.sqrt(self.freedom * (self.rss / self.df if self.rss else nan))

    @cached_property
    def variance_ratio(self) -> Floats:
        """The error variance without the row, over that with it; 0 if the others fit exactly."""
        left = self.df - self.standardised**2
        return np.where(left < 1e-13 * self.df / self.freedom, 0.0, left) / (self.df - 1 or nan)

    @cached_property
    def studentised(self) -> Floats:
        with np.errstate(divide="ignore"):
            return self.standardised / np.sqrt(self.variance_ratio)

    @cached_property
    def cooks_distance(self) -> Floats:
        return self.standardised**2 * self.leverage / (self.freedom * (self.rank or nan))


def influence_table(geometry: Geometry, terms: Sequence[str], influences: Floats) -> pl.DataFrame:
    """Row i of `influences` makes coefficient i, at any scale, from the parts along the directions."""
    sums = geometry.sums
    units = influences * ratio(1.0, lengths(influences)[:, None])

    def measures(piece: Piece) -> list[Floats]:
        row = Deletion(piece.residuals, piece.leverage, sums.residual, sums.n - sums.rank, sums.rank)
        unweighted = piece.residuals if piece.roots is None else piece.residuals / piece.roots
        residuals = np.ldexp(unweighted, sums.exponent + geometry.weight_exponent)
        with np.errstate(invalid="ignore", over="ignore"):
            pull = row.studentised / np.sqrt(row.freedom)
            return [
                *(piece.fitted, residuals, row.leverage, row.standardised, row.studentised, row.cooks_distance),
                *(pull * np.sqrt(row.leverage), row.variance_ratio**sums.rank / row.freedom, residuals / row.freedom),
                units @ piece.directions * pull,
            ]

    names = [*_COLUMNS.split(), *(f"dfbetas_{term}" for term in terms)]
    columns = dict(zip(names, geometry.gather(measures, len(names)), strict=True))
    return result_table(row=geometry.frame.row_numbers(), **columns)


def press_part(piece: Piece) -> float:
    return float(np.sum((piece.residuals / np.where(piece.leverage < 1, 1 - piece.leverage, nan)) ** 2))


def press(geometry: Geometry) -> Press:
    total = np.float64(sum(geometry.over(press_part)))
    sums = geometry.sums
    return Press(float(sums.unscaled(total)), float(1 - ratio(total, sums.explained + sums.residual)))
