"""A curve at new rows, with intervals to first order."""

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats
from leastwise.curves.model import CurveModel
from leastwise.kernels.threads import over_pieces
from leastwise.linear.intervals import interval_margins, outside, prediction_table
from leastwise.tables.sample import Sample


def predict_curve(
    model: CurveModel, sample: Sample, deviations: Floats, level: float, simultaneous: bool
) -> pl.DataFrame:
    """Outside the curve's domain, and where it depends on what the data leave open, the row is null."""

    def work(rows: slice) -> tuple[Array, ...]:
        inputs = sample.inputs(rows)
        fit, gradients = model.at(inputs)
        with np.errstate(all="ignore"):
            scattered = np.ldexp(model.scatter(gradients), -unit)
            errors = np.ldexp(np.sqrt(np.vecdot(scattered, scattered)), unit)
        is_known = np.isfinite(fit) & ~model.is_unseen(gradients)
        return (
            np.where(is_known, fit, np.nan),
            np.where(is_known, errors, np.nan),
            outside(inputs, model.ranges, range(model.curve.width)),
        )

    unit = np.frexp(np.abs(model.ranges[:, -1]).max())[1]  # keeps squares within range
    fit, errors, extrapolated = map(np.concatenate, zip(*over_pieces(work, sample.length, 32), strict=True))
    scatter = np.ldexp(model.spread.sigma, model.sums.exponent) * deviations * (np.abs(fit) if model.is_relative else 1)
    margins = interval_margins(errors, scatter, level, model.spread.df, model.sums.rank * simultaneous)
    return prediction_table(fit, errors, margins, extrapolated, sample.keep, model.inverse)
