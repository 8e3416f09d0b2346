"""One fit of every kind, all of the same rows, which lie near a gently bent line."""

import numpy as np

import leastwise as lw

_X = np.repeat(np.arange(1.0, 13.0), 2)
DATA = {
    "x": _X + np.tile([0.0, 0.0, 0.25, 0.25], 6),
    "y": np.round(2.2 * _X**0.97 + 0.3 * np.sin(np.arange(24) ** 2), 3),
    "g": list("abc") * 8,
}
FITS = {
    "linear": lambda data: lw.linear("y ~ x", data),
    "robust_linear": lambda data: lw.linear("y ~ x", data, weights="1/x", covariance="HC3"),
    "huber": lambda data: lw.huber("y ~ x", data),
    "curve": lambda data: lw.curve("y ~ x", data, shape="power"),
    "typed_curve": lambda data: lw.curve("y ~ top*x/(half + x)", data),
    "linearised": lambda data: lw.curve("y ~ x", data, shape="power", linearise=True),
    "deming": lambda data: lw.deming("y ~ x", data, x_to_y_variance=0.25),
    "orthogonal": lambda data: lw.orthogonal("y ~ x", data),
    "geometric_mean": lambda data: lw.geometric_mean("y ~ x", data),
    "york": lambda data: lw.york("y ~ x", data, x_sd=0.1, y_sd=0.3),
    "passing_bablok": lambda data: lw.passing_bablok("y ~ x", data),
    "theil_sen": lambda data: lw.theil_sen("y ~ x", data),
    "wald_line": lambda data: lw.wald_line("y ~ x", data),
    "calibration": lambda data: lw.calibrate("y ~ x", data),
    "selected": lambda data: lw.linear("y ~ x + g", data).select().best,
    "ranked": lambda data: lw.choose_curve("y ~ x", data).best,
    "accumulated": lambda data: lw.Accumulator("y ~ x").update(data).fit(),
    "one_group": lambda data: lw.linear_by("y ~ x", data, by=np.zeros(24, int))[0],
}
GROUPS = {
    "linear_groups": lambda data: lw.linear_by("y ~ x", data, by="g"),
    "curve_groups": lambda data: lw.curve_by("y ~ x", data, by="g", shape="power"),
}
OTHERS = {
    "ranking": lambda data: lw.choose_curve("y ~ x", data),
    "selection": lambda data: lw.linear("y ~ x + g", data).select(),
    "line_comparison": lambda data: lw.compare_lines("y ~ x", data, by="g"),
    "accumulator": lambda data: lw.Accumulator("y ~ x + g").update(data),
}
