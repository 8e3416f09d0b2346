"""A saved accumulator reads its formula as it did before."""

import numpy as np
from support.reference import close

import leastwise as lw


def test_a_slash_still_nests_after_loading(rng, tmp_path):
    x, y = rng.normal(size=(2, 40))
    first, second = ({"g": ["a", "b"] * 10, "x": x[rows], "y": y[rows]} for rows in (slice(20), slice(20, None)))
    lw.Accumulator("y ~ g/x").update(first).save(tmp_path / "so_far.json")
    fit = lw.load(tmp_path / "so_far.json").update(second).fit()
    close(fit.estimates[2:], [np.polyfit(x[start::2], y[start::2], 1)[0] for start in (0, 1)])
