"""A fitted line with errors in both variables: the pairs that go in, and what is kept of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import nan

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.errors import DataError
from leastwise.base.records import Finding
from leastwise.fit.statistics import SomeStatistics
from leastwise.frame.model_frame import ModelFrame
from leastwise.solve.magnitudes import require_slope, require_spreads

RESAMPLES = 999


@dataclass(frozen=True, kw_only=True)
class LineStatistics(SomeStatistics):
    """`sigma` is the scatter of y about the line. What a method does not give is NaN."""

    rss: float = nan
    sigma: float = nan
    r_squared: float = nan
    r: float = nan
    chi2: float = nan  # these two test York's line against the stated uncertainties
    chi2_p_value: float = nan
    slope_y_on_x: float = nan  # the slope lies between these two, whatever the ratio of the variances
    slope_x_on_y: float = nan
    x_to_y_variance: float = nan
    x_to_y_variance_low: float = nan  # if it was measured from replicates
    x_to_y_variance_high: float = nan
    x_error_variance: float = nan  # relative, if the errors are
    y_error_variance: float = nan
    mswd: float = nan
    cusum: float = nan
    cusum_p_value: float = nan


@dataclass(eq=False)
class Line:
    """y = height + slope*(x - centre). The rows of `root` multiply to the covariance of the height and the slope.

    `draws` has resampled heights and slopes, and `limits` the coefficients' limits at the fit's level, where these
    do not follow from `root`. `reading_sd` is that of a new y; with `is_relative`, as a share of its level.
    """

    method: str
    centre: float
    height: float
    slope: float
    root: Floats | None
    df: float
    reading_sd: float
    is_relative: bool = False
    draws: Floats | None = None
    limits: Floats | None = None
    figures: dict[str, float] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def at(self, x: Floats) -> Floats:
        return self.height + self.slope * (x - self.centre)

    @property
    def intercept(self) -> float:
        value = self.height - self.slope * self.centre
        return 0.0 if abs(value) < 4e-16 * abs(self.height) else value


class Pairs:
    """`u` and `v` are x and y less their means, over powers of two that bring them near 1."""

    def __init__(self, frame: ModelFrame) -> None:
        self.frame = frame
        self.n = frame.count
        self.x = np.ascontiguousarray(frame.predictors()[0], np.float64)
        self.y = np.ascontiguousarray(frame.response(), np.float64)
        self.ranges = np.array([(values.min(), values.max()) for values in (self.x, self.y)]).T
        if self.n < 3:
            raise DataError("A line with errors in both variables needs 3 rows or more, not {n}.", n=self.n)
        if self.ranges[0, 0] == self.ranges[1, 0]:
            name = frame.predictor_variables[0].label
            raise DataError("'{name}' is the same in every row, so the line would be vertical.", name=name)
        require_spreads(frame.variables, self.ranges)
        self.x_unit, self.y_unit = np.ldexp(1.0, np.frexp(np.ptp(self.ranges, axis=0))[1]).tolist()
        require_slope(frame.predictor_variables[0], frame.response_variable, self.x_unit, self.y_unit)
        self.x_mean, self.y_mean = (float(values[0] + (values - values[0]).mean()) for values in (self.x, self.y))
        self.u = (self.x - self.x_mean) / self.x_unit
        self.v = (self.y - self.y_mean) / self.y_unit

    @cached_property
    def sums(self) -> tuple[float, float, float]:
        """Sxx, Sxy and Syy, of `u` and `v`."""
        u = self.u - self.u.mean()
        v = self.v - self.v.mean()
        return float(np.sum(u * u)), float(np.sum(u * v)), float(np.sum(v * v))

    @property
    def units(self) -> Floats:
        """Of the height and of the slope, as a column."""
        return np.array([[self.y_unit], [self.y_unit / self.x_unit]])

    def line(self, method: str, scaled: Floats, root: Floats | None, df: float, reading_sd: float) -> Line:
        """From the height and slope in terms of `u` and `v`."""
        height, slope = (scaled * self.units[:, 0]).tolist()
        root = None if root is None else root * self.units
        return Line(method, self.x_mean, self.y_mean + height, slope, root, df, reading_sd)

    def is_exact(self, height: float, slope: float) -> bool:
        """Whether the rows miss a line, in terms of `u` and `v`, by no more than rounding."""
        sizes = np.abs(self.ranges).max(axis=0)
        noise = 2.0**-51 * (sizes[1] / self.y_unit + abs(slope) * sizes[0] / self.x_unit)
        return bool(np.abs(self.v - height - slope * self.u).max() <= 2 * noise)

    def require_covariance(self) -> None:
        sxx, sxy, syy = self.sums
        if abs(sxy) <= 1e-14 * np.sqrt(sxx * syy):
            raise DataError("x and y do not vary together at all, so no line through them is better than another.")


def root_of(deviations: Floats) -> Floats:
    """A 2 by 2 matrix whose rows have the same products as those given."""
    return np.transpose(np.linalg.qr(deviations.T, mode="r")) if np.isfinite(deviations).all() else np.full((2, 2), nan)


def resampled(estimate: Callable[[Ints], Floats], n: int, size: int, seed: int) -> Floats:
    """The bootstrap (Efron, 1979). `estimate` takes rows of row numbers, and gives a height and a slope for each."""
    random = np.random.default_rng(seed)
    batch = max(1, 200_000 // size)
    parts = [
        estimate(random.integers(0, n, (min(batch, RESAMPLES - done), size))) for done in range(0, RESAMPLES, batch)
    ]
    draws = np.hstack(parts)
    return draws.compress(np.isfinite(draws).all(axis=0), axis=1)


def root_of_draws(draws: Floats) -> Floats:
    if draws.shape[1] < RESAMPLES / 2:
        return np.full((2, 2), nan)
    return root_of((draws - draws.mean(axis=1, keepdims=True)) / np.sqrt(draws.shape[1] - 1))
