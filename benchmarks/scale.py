"""Groups, and files that are read in batches, beside the fastest peers."""

from timing import peak_megabytes, process, race, seconds  # isort: skip

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import polars_ds as pds
from scipy.optimize import curve_fit

import leastwise as lw

QUERY = "select g, regr_slope(y, x), regr_intercept(y, x), regr_r2(y, x) from readings group by g"
STATSMODELS = """
import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
print(sm.OLS(table["y"], sm.add_constant(table.drop(columns="y"))).fit().summary())
"""
POLARS_DS = """
import sys, polars, polars_ds
table = polars.read_csv(sys.argv[1])
print(table.select(polars_ds.lin_reg_report(*table.columns[:-1], target="y", add_bias=True)).unnest(polars.all()))
"""


def lines(count=100_000, rows=50):
    rng = np.random.default_rng(1)
    g, (x, noise) = rng.permutation(np.arange(count).repeat(rows)), rng.normal(size=(2, count * rows))
    numbered = pl.DataFrame({"g": g, "x": x, "y": rng.normal(size=count)[g] * x + noise})
    for name, frame in (("numbers", numbered), ("text", numbered.with_columns(pl.format("sensor-{}", "g").alias("g")))):
        duckdb.sql("create or replace table readings as select * from frame")

        def ours(frame=frame):
            return lw.linear_by("y ~ x", frame, by="g").coefficients

        race(f"{count:,} lines, keys are {name}", ours, {"DuckDB": lambda: duckdb.sql(QUERY).pl()}, 2)
    report = pds.lin_reg_report("x", target="y", add_bias=True)
    race(f"{count:,} lines", partial(ours, numbered), {"polars-ds": lambda: numbered.group_by("g").agg(report)}, 10, 1)


def curves(count=10_000, rows=30):
    rng = np.random.default_rng(2)
    x, a, b = rng.uniform(0, 5, (count, rows)), rng.uniform(1, 10, count), -rng.uniform(0.2, 1.5, count)
    y = a[:, None] * np.exp(b[:, None] * x) + 0.05 * rng.normal(size=x.shape)
    frame = pl.DataFrame({"g": np.arange(count).repeat(rows), "x": x.ravel(), "y": y.ravel()})

    def loop():
        return [curve_fit(lambda x, a, b: a * np.exp(b * x), x[g], y[g], (a[g], b[g])) for g in range(count)]

    for name, formula, shape in (("named", "y ~ x", "exponential"), ("typed", "y ~ a*exp(b*x)", None)):
        ours = partial(lw.curve_by, formula, frame, by="g", shape=shape)
        race(f"{count:,} exponentials, {name}", lambda ours=ours: ours().coefficients, {"curve_fit": loop}, 5, 3)


def made_up(rows):
    x = np.random.default_rng(3).normal(size=(6, rows))
    return pl.DataFrame({**{f"x{j}": x[j] for j in range(5)}, "y": x.sum(axis=0)})


def files(rows=10**7):
    with tempfile.TemporaryDirectory() as folder:
        frame, path = made_up(rows), Path(folder, "large.csv")
        frame.write_csv(path, float_precision=6)
        ours = (sys.executable, "-m", "leastwise", "fit", path, "y ~ .", "--no-checks")
        for name, script, target in (("pandas + statsmodels", STATSMODELS, 4), ("polars-ds", POLARS_DS, 1)):
            peer = (sys.executable, "-c", script, path)
            race(f"CSV of {rows:,} x 6, whole process", process(*ours), {name: process(*peer)}, target, 3)
            print(f"{name}: {peak_megabytes(*peer)} MB")
        print(f"{path.stat().st_size / 1e6:.0f} MB file: {seconds(process(*ours)):.2f} s, {peak_megabytes(*ours)} MB")
        print(f"with the checks: {seconds(process(*ours[:-1])):.2f} s, {peak_megabytes(*ours[:-1])} MB")
        with path.open("ab") as stream:
            for _ in range(9):
                frame.write_csv(stream, float_precision=6, include_header=False)
        print(f"{path.stat().st_size / 1e6:.0f} MB file: {seconds(process(*ours)):.2f} s, {peak_megabytes(*ours)} MB")


def messages():
    """What a worker sends for one partition, and the time to merge two such."""
    one, other = (lw.Accumulator("y ~ .").update(made_up(1000)) for _ in range(2))
    size, merging = len(pickle.dumps(one._aggregate)), seconds(lambda: one.merge(other), 100)
    print(f"an aggregate: {size} bytes; a merge: {1e3 * merging:.2f} ms")


if __name__ == "__main__":
    lines()
    curves()
    files()
    messages()
