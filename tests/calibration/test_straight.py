"""The closed forms for a line against the search that serves any curve."""

import numpy as np
import pytest

import leastwise as lw
from leastwise.fit import design_model

FITS = {
    "plain": lambda data: lw.linear("y ~ x", data),
    "weighted": lambda data: lw.linear("y ~ x", data, weights="1/x^2"),
    "weights that a new reading lacks": lambda data: lw.linear("y ~ x", data, weights="w"),
    "known errors": lambda data: lw.linear("y ~ x", data, sd="0.1*y"),
    "transformed": lambda data: lw.linear("log(y) ~ x", data),
    "pure error": lambda data: lw.linear("y ~ x", data, covariance="pure-error"),
    "Huber": lambda data: lw.huber("y ~ x", data),
}


@pytest.mark.parametrize("make", FITS.values(), ids=FITS)
@pytest.mark.parametrize(("slope", "unit"), [(2, 1), (-1, 1e-140), (0.03, 1e140)])
def test_both_ways_agree(make, slope, unit, rng, monkeypatch):
    x = np.repeat(np.arange(1.0, 9.0), 2)
    data = {"x": x * unit, "y": 20 + slope * x + rng.standard_t(3, 16) / 2, "w": 1 + x % 2}
    readings = [20 + 4 * slope, [17, 18], 60, None]
    closed = make(data).invert(readings)
    monkeypatch.setattr(design_model, "straight_of", lambda _: None)
    searched = make(data).invert(readings)
    assert closed["status"].to_list() == searched["status"].to_list()
    numbers = ["estimate", "std_error", "conf_low", "conf_high", "gap_low", "gap_high"]
    np.testing.assert_allclose(closed[numbers].to_numpy(), searched[numbers].to_numpy(), 1e-8)
