"""Repeated measurements: the residual split into lack of fit and pure error (Draper and Smith, 1998, section 2.1)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from leastwise.base.arrays import Array, Floats, Ints
from leastwise.base.columns import ALL
from leastwise.base.errors import UnavailableError
from leastwise.base.records import TestResult
from leastwise.base.text import say
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.anova import Source, source_table
from leastwise.inference.distributions import ratio
from leastwise.inference.geometry import Geometry
from leastwise.inference.statistics import df_of_model, df_of_total
from leastwise.inference.wald import f_result
from leastwise.solve.sums import Sums


@dataclass(frozen=True, kw_only=True)
class LackOfFit(TestResult):
    """S = U + Q_L + Q_E. The test is F1, of lack of fit against pure error, on `df` and `df_residual`."""

    settings: int
    ss_lack_of_fit: float
    df_lack_of_fit: int
    ss_pure_error: float
    df_pure_error: int
    sigma_pure_error: float
    f_regression_vs_pure_error: float
    f_regression_vs_residual: float
    max_r_squared: float  # what the best possible function of the predictors would reach
    table: pl.DataFrame


@dataclass(frozen=True)
class Split:
    """The two parts of the residual sum of squares, in the units of `Sums`."""

    settings: int
    lack: float
    pure: float


def first_of_setting(columns: Sequence[Array], length: int) -> Ints | None:
    """For each row, the first row that has the same value in every column. None if no setting is repeated."""
    if not columns:
        return np.zeros(length, np.int64) if length > 1 else None
    ordered = np.sort(columns[0])
    if not (ordered[1:] == ordered[:-1]).any():
        return None
    frame = pl.DataFrame({str(index): values for index, values in enumerate(columns)})
    rows = np.arange(length)
    if len(columns) > 1:  # a row with a hash of its own needs no closer look
        ordered = np.sort(hashes := frame.hash_rows().to_numpy())
        if not len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
            return None
        if len(shared) < length // 8:
            frame = frame[rows := np.flatnonzero(pl.Series(hashes).is_in(pl.Series(shared).implode()))]
    first = np.arange(length)
    first[rows] = frame.with_columns(row=rows).select(pl.col("row").first().over(frame.columns)).to_series().to_numpy()
    return first if (first[rows] != rows).any() else None


def replicates_in(frame: ModelFrame, predictors: Sequence[str]) -> Ints | None:
    return first_of_setting([frame.kept(frame.columns[name].values[ALL]) for name in predictors], frame.count)


def split(first: Ints, residuals: Floats, roots: Floats | None) -> Split:
    """`residuals` are weighted. Taken from the first of their setting, equal readings leave exactly no error."""
    plain, weights = (residuals, None) if roots is None else (residuals / roots, roots * roots)
    offsets = plain - plain[first]
    totals = np.bincount(first, weights, len(first))
    heads = np.flatnonzero(totals)
    means = np.asarray(np.bincount(first, offsets if weights is None else offsets * weights, len(first)), np.float64)
    means[heads] /= totals[heads]
    within = offsets - means[first]
    lack = np.sum(totals[heads] * (means[heads] + plain[heads]) ** 2)
    return Split(len(heads), float(lack), float(np.sum(within * within * (1.0 if weights is None else weights))))


def split_of(geometry: Geometry, predictors: Sequence[str]) -> Split:
    first = replicates_in(geometry.frame, predictors)
    if first is None:
        raise UnavailableError("No setting of the predictors is repeated, so there is no estimate of pure error.")
    if not geometry.is_weighted:
        return split(first, geometry.gather(lambda piece: [piece.residuals], 1)[0], None)
    residuals, roots = geometry.gather(lambda piece: [piece.residuals, np.asarray(piece.roots)], 2)
    return split(first, residuals, roots)


def lack_of_fit(parts: Split, sums: Sums, level: float) -> LackOfFit:
    df_model = df_of_model(sums)
    df_lack = parts.settings - sums.rank
    df_pure = sums.n - parts.settings
    lack = parts.lack if df_lack else 0.0
    total = sums.explained + sums.residual
    pure = parts.pure / df_pure
    regression = ratio(sums.explained, df_model)
    f_lack = float(ratio(ratio(lack, df_lack), pure))
    f_pure = float(ratio(regression, pure))
    f_pooled = float(ratio(regression, sums.residual / (df_lack + df_pure)))
    sources = [
        Source("Regression", df_model, sums.explained, f_pure),
        Source("Lack of fit", df_lack, lack, f_lack),
        Source("Pure error", df_pure, parts.pure),
        Source("Total", df_of_total(sums), total),
    ]
    return LackOfFit(
        **asdict(f_result(say("no lack of fit"), f_lack, df_lack, df_pure, level)),
        settings=parts.settings,
        ss_lack_of_fit=float(sums.unscaled(lack)),
        df_lack_of_fit=df_lack,
        ss_pure_error=float(sums.unscaled(parts.pure)),
        df_pure_error=df_pure,
        sigma_pure_error=float(np.ldexp(np.sqrt(pure), sums.exponent)),
        f_regression_vs_pure_error=f_pure,
        f_regression_vs_residual=f_pooled,
        max_r_squared=float(1 - ratio(parts.pure, total)),
        table=source_table(sums, sources, df_pure, level),
    )
