"""A linear fit with standard errors and p-values, beside the fastest peers."""

from timing import process, race  # isort: skip

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import linregress

import leastwise as lw

PEER_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols("y ~ x1", pandas.read_csv(sys.argv[1])).fit().summary())
"""


def made_up(rows, predictors):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, predictors))
    y = x @ rng.normal(size=predictors) + rng.normal(size=rows)
    return x, y, {**{f"x{j + 1}": x[:, j].copy() for j in range(predictors)}, "y": y}


def ours(*arguments, **options):
    fit = lw.linear(*arguments, **options)
    return fit.std_errors, fit.p_values


def statsmodels(model):
    fit = model.fit()
    return fit.bse, fit.pvalues


def large(rows, predictors, target):
    x, y, columns = made_up(rows, predictors)
    frame = pl.DataFrame(columns)
    peers = {"polars-ds": lambda: frame.select(pds.lin_reg_report(*frame.columns[:-1], target="y", add_bias=True))}
    if predictors == 1:
        peers["scipy linregress"] = partial(linregress, x[:, 0], y)
    race(f"{rows:,} x {predictors}, polars frame", partial(ours, "y ~ .", frame), peers, target)
    race(f"{rows:,} x {predictors}, row-major array", partial(ours, x=x, y=y), peers, target)


def small():
    x, y, columns = made_up(100, 5)
    with_constant, formula, frame = sm.add_constant(x), "y ~ x1 + x2 + x3 + x4 + x5", pd.DataFrame(columns)
    peers = {"statsmodels OLS": lambda: statsmodels(sm.OLS(y, with_constant))}
    race("100 x 5, arrays", partial(ours, x=x, y=y), peers, 2, repeats=500)
    peers = {"statsmodels formula": lambda: statsmodels(smf.ols(formula, frame))}
    race("100 x 5, formula on pandas", partial(ours, formula, frame), peers, 10, repeats=50)
    race("100 x 5, formula on polars", partial(ours, formula, pl.DataFrame(columns)), peers, 10, repeats=50)


def command():
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(made_up(20, 1)[2]).write_csv(path := Path(folder, "small.csv"))
        peers = {"pandas + statsmodels": process(sys.executable, "-c", PEER_SCRIPT, path)}
        race("20 rows, whole process", process(sys.executable, "-m", "leastwise", "fit", path), peers, 2)


if __name__ == "__main__":
    for shape in [(10**7, 1, 5), (10**6, 10, 5), (200_000, 100, 2.5), (50_000, 500, 1)]:
        large(*shape)
    small()
    command()
