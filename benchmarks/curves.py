"""Curves with no start values, beside peers that are given the truth to start from."""

from timing import race, within  # isort: skip

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import lmfit
import numpy as np
from scipy.optimize import curve_fit

import leastwise as lw

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.curves import CASES, is_as_good_as_scipy, random_problem

TIMED = ("exponential", "michaelis_menten", "exponential_offset", "logistic4", "gaussian", "sine")


def reliability(trials=500):
    rng = np.random.default_rng(4)
    for shape in CASES:
        good = 0
        for _ in range(trials):
            function, x, y, truth = random_problem(shape, rng)
            with suppress(lw.ConvergenceError):
                good += is_as_good_as_scipy(lw.curve(x=x, y=y, shape=shape), function, x, y, truth)
        print(f"{shape:20} as good as curve_fit from the truth in {good / trials:.1%}", flush=True)


def ours(shape, problems):
    return [lw.curve(x=x, y=y, shape=shape).std_errors for _, x, y, _ in problems]


def with_lmfit(model, problems):
    return [model.fit(y, x=x, **dict(zip(model.param_names, truth, strict=True))) for _, x, y, truth in problems]


def with_scipy(problems):
    return [curve_fit(*problem) for problem in problems]


def small():
    for shape in CASES:
        problems = [random_problem(shape, np.random.default_rng(seed), 30, 0) for seed in range(20)]
        peers = {"lmfit": partial(with_lmfit, lmfit.Model(problems[0][0], nan_policy="propagate"), problems)}
        race(f"{shape}, 20 sets of 30 points", partial(ours, shape, problems), peers, 1, rounds=3)


def large():
    for shape in TIMED:
        problems = [random_problem(shape, np.random.default_rng(6), 10**6, 0)]
        race(
            f"{shape}, 1,000,000 points",
            partial(ours, shape, problems),
            {"curve_fit": partial(with_scipy, problems)},
            2,
            3,
        )


def ranking():
    for shape in TIMED:
        _, x, y, _ = random_problem(shape, np.random.default_rng(5), 50, 0)
        within(f"ranking, 50 points of {shape}", partial(lw.choose_curve, x=x, y=y), 0.3)


if __name__ == "__main__":
    small()
    large()
    ranking()
    reliability()
