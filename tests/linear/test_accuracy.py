from fractions import Fraction

import numpy as np
import pytest
from support import reference
from support.exact import Exact, digits, invert, rational, root

import leastwise as lw

NIST = {
    "Norris": "y ~ x",
    "Pontius": "y ~ x + x^2",
    "NoInt1": "y ~ 0 + x",
    "NoInt2": "y ~ 0 + x",
    "Filip": "y ~ poly(x, 10)",
    "Longley": "y ~ .",
    **{f"Wampler{number}": "y ~ poly(x, 5)" for number in range(1, 6)},
}


@pytest.mark.parametrize("name", NIST)
def test_nist_is_at_the_ceiling_of_float64(name, route):
    fit = lw.linear(NIST[name], reference.path("nist", "linear", f"{name}.csv"))
    certified = reference.read("nist", "linear", "certified.json")[name]
    ceiling = reference.read("nist", "linear", "float64_ceilings.json")[name]["lre_float64_data"]
    for ours, key in ((fit.estimates, "parameters"), (fit.std_errors, "standard_errors")):
        assert digits(ours, map(float, certified[key])) >= float(ceiling[key]) - 0.1


MODELS = {
    "y ~ x": lambda x, z: [1, x],
    "y ~ x + z": lambda x, z: [1, x, z],
    "y ~ 0 + x + z": lambda x, z: [x, z],
    "y ~ x^2": lambda x, z: [1, x * x],
    "y ~ 0 + x + x^2": lambda x, z: [x, x * x],
    "y ~ x + x^3": lambda x, z: [1, x, x**3],
    "y ~ x^3 + x^2 + x": lambda x, z: [1, x**3, x * x, x],
    "y ~ x:z": lambda x, z: [1, x * z],
    "y ~ x*z": lambda x, z: [1, x, z, x * z],
    "y ~ z + I(x^2*z) + x^2": lambda x, z: [1, z, x * x * z, x * x],
}


def assert_exact(fit, exact, least=13.5):
    assert digits(fit.estimates, exact.estimates) >= least
    assert digits(fit.std_errors, exact.std_errors) >= least


@pytest.mark.parametrize("formula", MODELS)
@pytest.mark.parametrize("offset", [0, 1e3, 1e6, 1e9, 1e12])
def test_offsets_lose_no_digits(formula, offset, rng, route):
    x, z, y = rng.normal(size=(3, 25))
    data = {"x": x + offset, "z": z - offset / 3, "y": y + x + offset / 7, "w": rng.uniform(0.1, 5, 25)}
    columns, response = MODELS[formula](rational(data["x"]), rational(data["z"])), rational(data["y"])
    assert_exact(lw.linear(formula, data), Exact(columns, response))
    assert_exact(lw.linear(formula, data, weights="w"), Exact(columns, response, rational(data["w"])), 13)


@pytest.mark.parametrize(
    "powers", [(150, 150, 150), (-150, -150, -150), (-150, 150, 0), (150, 0, -150), (0, -150, 150)]
)
@pytest.mark.parametrize("offset", [0, 1e10])
def test_scales_lose_no_digits(powers, offset, rng, route):
    x, z, y = (rng.normal(size=(3, 20)) + offset) * 10.0 ** np.array(powers)[:, None]
    fit, exact = lw.linear("y ~ x + z", {"x": x, "z": z, "y": y}), Exact([1, rational(x), rational(z)], rational(y))
    assert_exact(fit, exact)
    assert digits([fit.statistics.sigma], [root(exact.variance)]) > 14
    assert 0 < fit.statistics.r_squared < 1
    assert np.isfinite(fit.statistics.aic)


def test_powers_that_would_overflow_are_fitted(rng):
    x, y = rng.uniform(1, 2, 20) * 1e120, rng.normal(size=20) * 1e150
    exact = Exact([rational(x) ** power for power in range(4)], rational(y))
    assert_exact(lw.linear("y ~ poly(x, 3)", {"x": x, "y": y}), exact)


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-9, 1e-11, 1e-13])
def test_nearly_collinear_columns_and_tiny_residuals(gap, rng, route):
    x, other, apart, noise = rng.normal(size=(4, 30))
    z = 0.3 * x - other + gap * apart
    for y in (noise, 1 + x + z + gap * noise):
        fit = lw.linear("y ~ x + other + z", {"x": x, "other": other, "z": z, "y": y})
        assert_exact(fit, Exact([1, *map(rational, (x, other, z))], rational(y)))
        assert fit.findings == ()


@pytest.mark.parametrize("start", [1_700_000_000, 1_700_000_000.25, 1_700_000_000_123_456_789])
def test_a_cubic_in_timestamps(start, rng, route):
    t, y = start + np.sort(rng.integers(0, 3600, 30)), rng.normal(size=30)
    exact = Exact([rational(t) ** power for power in range(4)], rational(y))
    fit = lw.linear("y ~ poly(t, 3)", {"t": t, "y": y})
    assert_exact(fit, exact)
    assert digits(fit.residuals(), map(float, exact.residuals)) > 14
    predicted = fit.predict({"t": t})
    assert digits(predicted["fit"], map(float, exact.x @ exact.coefficients)) > 14
    assert digits(predicted["std_error"], [root(exact.variance * row @ exact.inverse @ row) for row in exact.x]) > 14


@pytest.mark.parametrize(("offset", "gap"), [(0, 1), (1e11, 1), (0, 1e-11), (1e5, 1e-6)])
def test_joint_tests_keep_their_digits(offset, gap, rng):
    x, apart, y = rng.normal(size=(3, 20))
    x, z = x + offset, x + offset + gap * apart
    fit, exact = lw.linear("y ~ x + z", {"x": x, "z": z, "y": y}), Exact([1, rational(x), rational(z)], rational(y))
    for text, rows, targets in [
        ("Intercept = 1, x = 0", [[1, 0, 0], [0, 1, 0]], [1, 0]),
        ("x = 0, z = 0", [[0, 1, 0], [0, 0, 1]], [0, 0]),
        ("x + z = 0.5", [[0, 1, 1]], [Fraction(1, 2)]),
    ]:
        rows = np.array(rows, dtype=object)
        misses = rows @ exact.coefficients - targets
        wanted = misses @ invert(rows @ exact.inverse @ rows.T) @ misses / exact.variance
        assert digits([fit.test(text).chi2], [float(wanted)]) > 13


def test_many_rows_in_pieces(rng):
    """Whole numbers make the exact sums cheap."""
    x = rng.integers(-1000, 1000, 300_001) + 10**12
    y = 3 * x + rng.integers(-50, 50, len(x))
    big_x, big_y, n = x.astype(object), y.astype(object), len(x)
    sxx, sxy = n * (big_x @ big_x) - big_x.sum() ** 2, n * (big_x @ big_y) - big_x.sum() * big_y.sum()
    slope = Fraction(sxy, sxx)
    for kind in (np.int64, np.float64):
        fit = lw.linear(x=x.astype(kind), y=y.astype(kind))
        assert digits(fit.estimates, [float((big_y.sum() - slope * big_x.sum()) / n), float(slope)]) > 14.9


def test_a_far_point_that_the_look_ahead_misses(rng):
    x, y = rng.integers(-99, 99, (2, 5000)).astype(float)
    x[1235] = 1e200
    assert_exact(lw.linear(x=x, y=y), Exact([1, rational(x)], rational(y)))
