"""How often the checks warn: on correct models, on planted faults, and on departures too small to matter."""

import sys
from collections import Counter

import numpy as np
from scipy.signal import lfilter

import leastwise as lw

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
rng = np.random.default_rng(1)


def warnings_of(fit):
    return {finding.code for finding in fit.check() if finding.severity == "warning"}


def correct(n, predictors, draw):
    x = draw((n, predictors))
    return lw.linear(x=x, y=x.sum(axis=1) + rng.normal(size=n))


def grouped(n, each):
    x, g = np.repeat(np.arange(n // each), each), np.arange(n) % 2
    return lw.linear(
        "y ~ C(x) + g" if each > 2 else "y ~ C(x)", {"x": x, "g": g, "y": x + g * (each > 2) + rng.normal(size=n)}
    )


def replicated(n):
    x = np.repeat(np.arange(5.0), n // 5)
    return lw.linear(x=x, y=x + rng.normal(size=n))


def planted(fault, n=100, size=1.0, is_sorted=False):
    x, noise = rng.uniform(-1, 1, n), rng.normal(size=n)
    x = np.sort(x) if is_sorted else x
    if fault == "curvature":
        noise += size * 2 * x**2
    elif fault == "unequal_variance":
        noise *= 1 + size * 2 * (x + 1)
    elif fault == "outlier":
        noise[rng.integers(n)] += 6
    elif fault == "autocorrelation":
        noise = lfilter([1], [1, -0.7 * size], rng.normal(size=n + 50))[50:]
    else:
        noise += size * noise**2
    return lw.linear(x=x, y=1 + 2 * x + noise)


def show(name, make, trials, code=None):
    seen = [warnings_of(make()) for _ in range(trials)]
    rate = np.mean([code in codes if code else bool(codes) for codes in seen])
    others = Counter(other for codes in seen for other in codes if other != code).most_common(3)
    print(
        f"{name:46} {rate:6.1%}   ", ", ".join(f"{other} {count / trials:.1%}" for other, count in others), flush=True
    )


if __name__ == "__main__":
    print("Correct models that get any warning (at most 10%)")
    draws = {"uniform": lambda shape: rng.uniform(-1, 1, shape), "normal": lambda shape: rng.normal(size=shape)}
    for n in (10, 20, 50, 100, 1000, 100_000):
        for predictors in (1, 2, 5):
            for name, draw in draws.items():
                trials = TRIALS if n <= 1000 else TRIALS // 20
                show(f"n = {n:,}, {predictors} {name} x", lambda: correct(n, predictors, draw), trials)  # noqa: B023
    for n in (10, 30, 100):
        show(f"n = {n}, five repeated settings", lambda n=n: replicated(n), TRIALS)
    for n, each in ((20, 2), (24, 4), (60, 6), (60, 20)):
        show(f"n = {n}, groups of {each}", lambda n=n, each=each: grouped(n, each), TRIALS)
    print("Planted faults that are named, n = 100 (at least 90%), and other warnings")
    for code in ("curvature", "unequal_variance", "outlier", "autocorrelation"):
        for order in (False, True):
            name = f"{code}{', sorted by x' * order}"
            show(name, lambda code=code, order=order: planted(code, is_sorted=order), TRIALS, code)
    print("Slight departures that get any warning, n = 1,000,000")
    for code in ("curvature", "unequal_variance", "outlier", "autocorrelation", "non_normal"):
        show(code, lambda code=code: planted(code, 10**6, 0.02), 5)
