"""From sums of squares to the statistics of a fit. Every argument may be an array, with an entry for each of many fits.

The conventions are those of R's `lm`: AIC and BIC count σ as a parameter unless it is known.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.inference.distributions import chi2_exceeded, chi2_p_value, f_critical, f_p_value, ratio, t_critical
from leastwise.solve.sums import Sums


@dataclass(frozen=True)
class Statistics:
    """Figures for a fit as a whole; NaN where one is undefined. Critical values and intervals are at `level`."""

    n: int
    rank: int  # the number of coefficients estimated
    df_model: int
    df_residual: int
    rss: float
    ss_regression: float
    ss_total: float
    sigma: float
    variance: float  # s², which is unbiased
    variance_low: float
    variance_high: float
    variance_ml: float
    r_squared: float
    adj_r_squared: float
    centred: bool  # False through the origin, where R² and the sums of squares are about 0, not about the mean
    r: float
    f: float
    f_p_value: float
    f_critical: float
    t_critical: float  # of z, if the standard deviations are known
    chi2: float  # these three test the fit against known standard deviations
    chi2_p_value: float
    chi2_critical: float
    log_likelihood: float
    aic: float
    bic: float
    level: float


def df_of_model(sums: Sums) -> Any:
    """The degrees of freedom of the explained sum of squares."""
    return sums.rank - 1 if sums.centred else sums.rank


def df_of_total(sums: Sums) -> Any:
    """The degrees of freedom of the total sum of squares."""
    return sums.n - 1 if sums.centred else sums.n


def information(sums: Sums, residual: Any, rank: Any) -> dict[str, Any]:
    """The likelihood, AIC and BIC of a model for the same rows, with this scaled residual sum of squares."""
    n = sums.n
    parameters = rank if sums.known_sd else rank + 1  # the variance is one
    if sums.known_sd:
        misfit = sums.unscaled(residual)
    else:
        misfit = n * (np.log(np.where(residual > 0, residual, np.nan) / n) + sums.exponent * np.log(4) + 1)
    deviance = misfit + n * np.log(2 * np.pi) - sums.log_weight
    return {"log_likelihood": -deviance / 2, "aic": deviance + 2 * parameters, "bic": deviance + np.log(n) * parameters}


def summarise(sums: Sums, f: Any, df_error: Any, sign: Any, level: float) -> dict[str, Any]:
    """The fields of `Statistics`. `f` is the overall test, on `df_error`; `sign` is that of r."""
    n = sums.n
    df_model = df_of_model(sums)
    df = sums.n - sums.rank
    total = sums.explained + sums.residual
    r_squared = ratio(sums.explained, total)
    rss = sums.unscaled(sums.residual)
    chi2 = np.where(sums.known_sd & (df > 0), rss, np.nan)
    return {
        "n": n,
        "rank": sums.rank,
        "df_model": df_model,
        "df_residual": df,
        "rss": rss,
        "ss_regression": sums.unscaled(sums.explained),
        "ss_total": sums.unscaled(total),
        "sigma": np.ldexp(np.sqrt(ratio(sums.residual, df)), sums.exponent),
        "variance": ratio(rss, df),
        "variance_low": rss / chi2_exceeded((1 - level) / 2, df),
        "variance_high": rss / chi2_exceeded((1 + level) / 2, df),
        "variance_ml": np.where(df > 0, rss / n, np.nan),
        "r_squared": r_squared,
        "adj_r_squared": 1 - ratio(sums.residual, total) * ratio(df_of_total(sums), df),
        "centred": sums.centred,
        "r": sign * np.sqrt(np.where(sums.centred & (r_squared >= 0), r_squared, np.nan)),
        "f": f,
        "f_p_value": f_p_value(f, df_model, df_error),
        "f_critical": f_critical(level, df_model, df_error),
        "t_critical": t_critical(level, df_error),
        "chi2": chi2,
        "chi2_p_value": chi2_p_value(chi2, df),
        "chi2_critical": np.where(sums.known_sd, chi2_exceeded(1 - level, df), np.nan),
        **information(sums, sums.residual, sums.rank),
        "level": level,
    }


def statistics(sums: Sums, f: float, df_error: float, sign: float, level: float) -> Statistics:
    values = summarise(sums, f, df_error, sign, level)
    return Statistics(**{name: np.asarray(value).item() for name, value in values.items()})
