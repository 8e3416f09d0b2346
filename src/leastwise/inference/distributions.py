"""Tail areas and critical values. Infinite degrees of freedom stand for a known variance."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from leastwise.base.errors import OptionError

ALTERNATIVES = ("two-sided", "less", "greater")
_CERTAIN = 1 - 1e-15  # any nearer to 1, a tail is lost in rounding


def check_level(level: Any) -> float:
    if not isinstance(level, (float, Real)) or not 0 < float(level) < _CERTAIN:
        raise OptionError("The level must lie between 0 and 1, such as 0.95, not {level}.", level=str(level))
    return float(level)


def _for_each_distinct(function: Callable[..., Any], *arguments: Any) -> Any:
    """Many fits have few different degrees of freedom, and a quantile takes microseconds."""
    if not any(type(one) is np.ndarray and one.size > 1000 for one in arguments):
        return function(*arguments)
    if all(np.min(one) == np.max(one) for one in arguments):
        return np.full(np.broadcast(*arguments).shape, function(*(np.ravel(one)[0] for one in arguments)))
    frame = pl.DataFrame([np.asarray(one, np.float64) for one in np.broadcast_arrays(*arguments)])
    distinct = frame.unique()
    distinct = distinct.with_columns(value=function(*distinct.to_numpy().T))
    return frame.join(distinct, frame.columns, "left", maintain_order="left")["value"].to_numpy()


def t_p_value(statistic: Any, df: Any, alternative: str = "two-sided") -> Any:
    if alternative == "two-sided":
        return 2 * special.stdtr(df, -np.abs(statistic))
    return special.stdtr(df, statistic if alternative == "less" else -statistic)


def t_critical(level: float, df: Any, alternative: str = "two-sided") -> Any:
    tail = _for_each_distinct(special.stdtrit, df, (1 - level) / (2 if alternative == "two-sided" else 1))
    return tail if alternative == "less" else -tail


def chi2_p_value(statistic: Any, df: Any) -> Any:
    return special.chdtrc(np.where(df > 0, df, np.nan), statistic)


def chi2_exceeded(probability: float, df: Any) -> Any:
    """The value that χ² exceeds with this probability."""
    return _for_each_distinct(special.chdtri, np.where(df > 0, df, np.nan), probability)


def f_p_value(statistic: Any, df: Any, df_residual: Any) -> Any:
    known = np.isinf(df_residual)
    return np.where(known, chi2_p_value(statistic * df, df), special.fdtrc(df, df_residual, statistic))[()]


def f_critical(level: float, df: Any, df_residual: Any) -> Any:
    known = np.isinf(df_residual)
    return np.where(
        known, ratio(chi2_exceeded(1 - level, df), df), _for_each_distinct(special.fdtri, df, df_residual, level)
    )[()]


def ratio(top: Any, bottom: Any) -> Any:
    """A quotient that is undefined, not infinite, where the denominator is zero."""
    if type(bottom) is np.ndarray and np.count_nonzero(bottom) == bottom.size:
        return top / bottom
    return (top / np.where(bottom == 0, np.nan, bottom))[()]


def hypotenuse(first: Any, second: Any) -> Any:
    """`np.hypot`, which is ten times slower than the plain formula, and needed only where squares leave the range."""
    with np.errstate(over="ignore", under="ignore"):
        result = np.sqrt(first * first + second * second)
    if np.fmin.reduce(result, initial=1.0) > 1e-140 and np.fmax.reduce(result, initial=1.0) < 1e140:
        return result
    return np.where((result > 1e-140) & (result < 1e140), result, np.hypot(first, second))
