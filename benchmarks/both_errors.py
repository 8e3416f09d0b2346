"""Lines with errors in both variables: speed beside the peers, and how often their intervals cover the truth."""

from timing import peak_megabytes, race, seconds, within  # isort: skip

import shutil
import subprocess
import sys

import numpy as np
from odrpack import odr_fit
from scipy.stats import theilslopes

import leastwise as lw

rng = np.random.default_rng(5)
MCR = """x <- runif(5000, 1, 20); y <- 1.1 * x + rnorm(5000, 0, 0.3); suppressMessages(library(mcr))
cat(median(replicate(3, system.time(mcreg(x, y, method.reg = "PaBa", method.ci = "analytical"))[["elapsed"]])))"""
PEAK = """import numpy as np, leastwise as lw
x = np.random.default_rng(0).uniform(1, 20, 10**6)
lw.passing_bablok(x=x, y=x + np.random.default_rng(1).normal(size=10**6)).coefficients
"""


def made_up(n, sx=0.2, sy=0.3):
    true = np.linspace(2, 20, n)
    return true + sx * rng.normal(size=n), 1 + 1.5 * true + sy * rng.normal(size=n)


def all_pairs(x, y):
    first, second = np.triu_indices(len(x), 1)
    return np.sort((y[second] - y[first]) / (x[second] - x[first]))


def speed():
    sx, sy = rng.uniform(0.1, 0.4, (2, 10**5))
    x, y = made_up(10**5, sx, sy)
    peers = {
        "odrpack": lambda: odr_fit(lambda x, b: b[0] + b[1] * x, x, y, [1.0, 1.5], weight_x=sx**-2, weight_y=sy**-2)
    }
    race("York, 100,000", lambda: lw.york(x=x, y=y, x_sd=sx, y_sd=sy).std_errors, peers, 5)
    x, y = made_up(10**4)
    race("Theil-Sen, 10,000", lambda: lw.theil_sen(x=x, y=y).coefficients, {"SciPy": lambda: theilslopes(y, x)}, 50, 3)
    x, y = made_up(5000)
    race(
        "Passing-Bablok, 5,000",
        ours := lambda: lw.passing_bablok(x=x, y=y).coefficients,
        {"NumPy, all pairs": lambda: all_pairs(x, y)},
        10,
        3,
    )
    if shutil.which("Rscript"):
        theirs = float(subprocess.run(["Rscript", "-e", MCR], check=True, capture_output=True).stdout)
        print(f"{'Passing-Bablok, 5,000':44} R's mcr takes {theirs} s: {theirs / seconds(ours, 5):.0f}x  target 10x")
    x, y = made_up(10**6)
    within("Passing-Bablok, 1,000,000", lambda: lw.passing_bablok(x=x, y=y).coefficients, 10, 1)
    within(
        "the same, rounded to one decimal", lambda: lw.passing_bablok(x=x.round(1), y=y.round(1)).coefficients, 10, 1
    )
    print(f"its peak memory, whole process: {peak_megabytes(sys.executable, '-c', PEAK)} MB")
    within("weighted Deming, jackknife, 1,000,000", lambda: lw.deming(x=x, y=y, errors="relative").std_errors, 10, 1)


def coverage(trials=1500):
    """Each method under its own assumptions, at n = 40. The new specimen has x = 8."""
    true, spread = np.linspace(2, 20, 40), np.linspace(0.5, 1.5, 40)
    cases = {
        "Deming": (0.2, 0.4, 0.4, lambda x, y: lw.deming(x=x, y=y, x_sd=0.2, y_sd=0.4)),
        "weighted Deming": (
            0.02 * true,
            0.03 * true,
            0.24,
            lambda x, y: lw.deming(x=x, y=y, x_sd=2, y_sd=3, errors="relative"),
        ),
        "geometric mean": (0.2, 0.3, 0.3, lambda x, y: lw.geometric_mean(x=x, y=y)),
        "York": (0.2 * spread, 0.4 / spread, 0.4, lambda x, y: lw.york(x=x, y=y, x_sd=0.2 * spread, y_sd=0.4 / spread)),
        "Passing-Bablok": (0.2, 0.3, 0.3, lambda x, y: lw.passing_bablok(x=x, y=y)),
        "Theil-Sen": (0, 0.3, 0.3, lambda x, y: lw.theil_sen(x=x, y=y)),
        "Wald": (0.05, 0.3, 0.3, lambda x, y: lw.wald_line(x=x, y=y)),
        "Bartlett": (0.05, 0.3, 0.3, lambda x, y: lw.wald_line(x=x, y=y, groups=3)),
        "least squares": (0, 0.3, 0.3, lambda x, y: lw.linear(x=x, y=y)),
        "calibration, 1/x^2 errors": (0, 0.03 * true, 0.24, lambda x, y: lw.calibrate(x=x, y=y)),
    }
    for name, (sx, sy, reading_sd, fitter) in cases.items():
        slopes, inverted = [], []
        for _ in range(trials):
            fit = fitter(*made_up(40, sx, sy))
            low, high = fit.coefficients["conf_low", "conf_high"].row(1)
            slopes.append(low <= 1.5 <= high)
            found = fit.invert(13 + reading_sd * rng.normal(size=20), **({"sd": reading_sd} if name == "York" else {}))
            inverted.append(((found["conf_low"] <= 8) & (found["conf_high"] >= 8)).mean())
        print(f"{name:28} slope {np.mean(slopes):.1%}   inverted x {np.mean(inverted):.1%}", flush=True)


if __name__ == "__main__":
    speed()
    coverage()
