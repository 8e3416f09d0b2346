"""Each shape of the catalogue, written out independently, with random parameters for x from 0 to 1 and y near 1."""

import warnings

import numpy as np
from numpy import exp, log, pi, sin
from scipy.optimize import curve_fit


def _case(function, draw, units, least_x=0.0):
    return function, draw, units, least_x


def _either(u):
    return 1 if u(0, 1) < 0.5 else -1


# `units` gives each parameter's powers of the units of x and of y.
CASES = {
    "line": _case(lambda x, a, b: a + b * x, lambda u: [u(-1, 1), u(-2, 2)], "0,1 -1,1"),
    "quadratic": _case(
        lambda x, a, b, c: a + b * x + c * x**2, lambda u: [u(-1, 1), u(-2, 2), u(-2, 2)], "0,1 -1,1 -2,1"
    ),
    "cubic": _case(
        lambda x, a, b, c, d: a + b * x + c * x**2 + d * x**3,
        lambda u: [u(-2, 2) for _ in "abcd"],
        "0,1 -1,1 -2,1 -3,1",
    ),
    "inverse": _case(lambda x, a, b: a + b / x, lambda u: [u(-1, 1), u(-1, 1)], "0,1 1,1", 0.05),
    "logarithmic": _case(lambda x, a, b: a + b * log(x), lambda u: [u(-1, 1), u(-1, 1)], "0,1 0,1", 0.02),
    "exponential": _case(lambda x, a, b: a * exp(b * x), lambda u: [_either(u) * u(0.5, 2), u(-12, 6)], "0,1 -1,0"),
    "power": _case(lambda x, a, b: a * x**b, lambda u: [_either(u) * u(0.5, 2), u(-2, 4)], "0,1 0,0", 0.05),
    "hyperbola": _case(lambda x, a, b: x / (a * x + b), lambda u: [u(0.5, 2), 10 ** u(-1.7, 0.3)], "0,-1 1,-1", 0.01),
    "s_curve": _case(lambda x, a, b: 1 / (a + b * exp(-x)), lambda u: [u(0.5, 2), 10 ** u(-0.3, 3)], "0,-1 0,-1"),
    "michaelis_menten": _case(lambda x, v, k: v * x / (k + x), lambda u: [u(0.5, 2), 10 ** u(-1.7, 0.3)], "0,1 1,0"),
    "exponential_offset": _case(
        lambda x, a, b, c: a * exp(b * x) + c, lambda u: [_either(u) * u(0.5, 2), u(-12, 5), u(-3, 3)], "0,1 -1,0 0,1"
    ),
    "plateau": _case(lambda x, a, k: a * (1 - exp(-k * x)), lambda u: [u(0.5, 2), 10 ** u(-0.3, 1.3)], "0,1 -1,0"),
    "two_exponentials": _case(
        lambda x, a, k, b, m: a * exp(-k * x) + b * exp(-m * x),
        lambda u: [u(0.3, 1) * _either(u), u(6, 30), u(0.3, 1), u(0.3, 3)],
        "0,1 -1,0 0,1 -1,0",
    ),
    "logistic3": _case(
        lambda x, top, k, x0: top / (1 + exp(-k * (x - x0))),
        lambda u: [u(0.5, 2), _either(u) * u(4, 30), u(0.15, 0.85)],
        "0,1 -1,0 1,0",
    ),
    "boltzmann": _case(
        lambda x, low, top, k, x0: low + (top - low) / (1 + exp(-k * (x - x0))),
        lambda u: [u(-1, 0.3), u(0.7, 2), _either(u) * u(4, 30), u(0.15, 0.85)],
        "0,1 0,1 -1,0 1,0",
    ),
    "logistic4": _case(
        lambda x, low, top, c, h: top + (low - top) / (1 + (x / c) ** h),
        lambda u: [u(-0.2, 0.3), u(0.7, 2), 10 ** u(-1.3, -0.2), _either(u) * u(0.7, 5)],
        "0,1 0,1 1,0 0,0",
        0.003,
    ),
    "logistic5": _case(
        lambda x, low, top, c, h, g: top + (low - top) / (1 + (x / c) ** h) ** g,
        lambda u: [u(-0.2, 0.3), u(0.7, 2), 10 ** u(-1.3, -0.2), _either(u) * u(0.7, 5), 2 ** u(-1.5, 1.5)],
        "0,1 0,1 1,0 0,0 0,0",
        0.003,
    ),
    "gompertz": _case(
        lambda x, top, k, x0: top * exp(-exp(-k * (x - x0))),
        lambda u: [u(0.5, 2), u(3, 20), u(0.1, 0.7)],
        "0,1 -1,0 1,0",
    ),
    "gaussian": _case(
        lambda x, h, c, w: h * exp(-(((x - c) / w) ** 2) / 2),
        lambda u: [_either(u) * u(0.5, 2), u(0.1, 0.9), u(0.04, 0.4)],
        "0,1 1,0 1,0",
    ),
    "gaussian_offset": _case(
        lambda x, h, c, w, o: h * exp(-(((x - c) / w) ** 2) / 2) + o,
        lambda u: [_either(u) * u(0.5, 2), u(0.1, 0.9), u(0.04, 0.3), u(-3, 3)],
        "0,1 1,0 1,0 0,1",
    ),
    "sine": _case(
        lambda x, a, period, phase, o: a * sin(2 * pi * x / period + phase) + o,
        lambda u: [u(0.5, 2), 1 / u(0.7, 9), u(-pi, pi), u(-3, 3)],
        "0,1 1,0 0,0 0,1",
    ),
}


def random_problem(shape, rng, n=30, decades=6):
    """The function, x, y and the true parameters, in random units."""
    function, draw, units, least_x = CASES[shape]
    x_unit, y_unit = 10.0 ** rng.uniform(-decades, decades, 2)
    x = np.linspace(least_x, 1, n) if rng.random() < 0.5 else rng.uniform(least_x, 1, n)
    truth = np.array(draw(rng.uniform))
    if shape == "s_curve":  # nothing in it can absorb the unit of x
        x, x_unit = 10 * x, 1.0
    truth *= [x_unit ** int(a) * y_unit ** int(b) for a, b in (pair.split(",") for pair in units.split())]
    if shape == "power":
        truth[0] /= x_unit ** truth[1]
    clean = function(x * x_unit, *truth)
    return function, x * x_unit, clean + np.ptp(clean) * 10 ** rng.uniform(-2.5, -1.2) * rng.normal(size=n), truth


def is_as_good_as_scipy(fit, function, x, y, truth):
    with warnings.catch_warnings(action="ignore"):
        try:
            found = curve_fit(function, x, y, truth)[0]
        except RuntimeError:
            found = truth
        return fit.statistics.rss <= np.nansum((y - function(x, *found)) ** 2) * (1 + 1e-6)
