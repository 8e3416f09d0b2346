"""Influence, robust covariance, the checks and best subsets, beside statsmodels."""

from timing import race, within  # isort: skip

import numpy as np
import statsmodels.api as sm
from linear import made_up, ours, statsmodels

import leastwise as lw


def influence():
    x, y, _ = made_up(2000, 5)
    peers = {"statsmodels": lambda: sm.OLS(y, sm.add_constant(x)).fit().get_influence().summary_frame()}
    race("influence, 2,000 x 5", lambda: lw.linear(x=x, y=y).influence(), peers, 100, rounds=3)
    for rows in (10**5, 10**6, 10**7):
        x, y, _ = made_up(rows, 5)
        within(f"influence, {rows:,} x 5", lambda x=x, y=y: lw.linear(x=x, y=y).influence(), rows / 2e6)


def robust():
    x, y, _ = made_up(10**6, 5)
    design, groups = sm.add_constant(x), np.arange(10**6) % 1000
    for name, mine, theirs, target in [
        ("HC3", {"covariance": "HC3"}, ("HC3", None), 5),
        ("Newey-West", {"lags": 10}, ("HAC", {"maxlags": 10}), 2),
        ("cluster", {"cluster": groups}, ("cluster", {"groups": groups}), 2),
    ]:
        peers = {"statsmodels": lambda theirs=theirs: sm.OLS(y, design).fit("pinv", *theirs).bse}
        race(f"{name}, 1,000,000 x 5", lambda mine=mine: ours(x=x, y=y, **mine), peers, target, rounds=5)
    peers = {"statsmodels RLM": lambda: statsmodels(sm.RLM(y, design))}
    race("Huber, 1,000,000 x 5", lambda: lw.huber(x=x, y=y).std_errors, peers, 2, rounds=3)


def checks():
    x, y, _ = made_up(10**6, 10)
    design = sm.add_constant(x)
    peers = {"statsmodels, no checks": lambda: sm.OLS(y, design).fit()}
    race("fit and every check, 1,000,000 x 10", lambda: lw.linear(x=x, y=y).check(), peers, 1)


def subsets():
    rng = np.random.default_rng(25)
    for name, shared, sizes in [
        ("noise", 0, np.zeros(25)),
        ("five real", 0, np.arange(25) < 5),
        ("all alike", 0, np.ones(25)),
        ("correlated", 2, rng.normal(size=25) / 5),
        ("all alike and correlated", 1, np.ones(25)),
    ]:
        x = rng.normal(size=(20_000, 25)) + shared * rng.normal(size=(20_000, 1))
        y = x @ sizes + rng.normal(size=len(x))
        within(f"best subsets of 25, {name}", lambda x=x, y=y: lw.linear(x=x, y=y).select("subsets"), 2)


if __name__ == "__main__":
    influence()
    robust()
    checks()
    subsets()
