"""A curve at new rows, with intervals to first order."""

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.intervals import interval_margins, outside, prediction_table
from leastwise.kernels.threads import over_pieces
from leastwise.models.curve.model import CurveModel


def curve_at(model: CurveModel, frame: ModelFrame) -> tuple[Floats, Floats]:
    """The fit and its standard error; NaN outside the curve's domain, and where the data leave it open."""
    unit = np.frexp(np.abs(model.ranges[:, -1]).max())[1]  # keeps squares within range

    def work(rows: slice) -> Floats:
        fit, gradients = model.at(frame.predictors(rows))
        with np.errstate(all="ignore"):
            scattered = np.ldexp(model.scatter(gradients), -unit)
            errors = np.ldexp(np.sqrt(np.vecdot(scattered, scattered)), unit)
            return np.where(np.isfinite(fit) & ~model.is_unseen(gradients), [fit, errors], np.nan)

    fit, errors = np.hstack(list(over_pieces(work, frame.length, 32)))
    return fit, errors


def reading_scatter(model: CurveModel, fit: Floats) -> Floats | float:
    return float(np.ldexp(model.spread.sigma, model.sums.exponent)) * (np.abs(fit) if model.is_relative else 1.0)


def predict_curve(
    model: CurveModel, frame: ModelFrame, deviations: Floats, level: float, simultaneous: bool
) -> pl.DataFrame:
    fit, errors = curve_at(model, frame)
    scatter = reading_scatter(model, fit) * deviations
    band = model.sums.rank if simultaneous else 0
    margins = interval_margins(errors, scatter, level, model.spread.df, band)
    extrapolated = outside(frame.predictors(), model.ranges, range(model.curve.width))
    return prediction_table(fit, errors, margins, extrapolated, frame.keep, model.inverse)
