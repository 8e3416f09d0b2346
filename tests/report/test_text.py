import numpy as np
import pytest

import leastwise as lw
from leastwise.base.text import width
from leastwise.formula.calculus import evaluate
from leastwise.formula.parser import parse


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ poly(x, 3)", "y ~ x*z", "y ~ 1/z + (z - 1)^2 + x^2", "y ~ 0 + x + z"]
)
@pytest.mark.parametrize(("offset", "noise"), [(0, 1), (0, 1e-9), (2000, 0.1), (1.7e9, 0.01), (-1e12, 1)])
def test_the_printed_equation_reproduces_the_fit(formula, offset, noise, rng):
    x, z = rng.uniform(1, 60, (2, 30))
    data = {"x": x + offset, "z": z, "y": 20 + x / 7 + noise * rng.normal(size=30)}
    fit = lw.linear(formula, data)
    values = evaluate(parse(fit.equation.split("=")[1]), data.get)
    assert np.abs(values - fit.fitted()).max() < 0.002 * fit.statistics.sigma


def test_r_squared_is_not_rounded_to_one(rng):
    x = np.arange(20.0)
    assert "R-squared                0.99999999" in str(lw.linear(x=x, y=x + 1e-4 * rng.normal(size=20)))


def test_control_codes_never_reach_the_terminal():
    name = "a\x1b[2J{0}[bold]"
    data = {name: [1, 2, 4, None, 5], "g": ["\x07", "b", "\x07", "b", "b"], "y": [1, 2, 2, 5, 3]}
    text = str(lw.linear("y ~ .", data))
    assert "a\\x1b[2J{0}[bold]" in text
    assert all(line.isprintable() for line in text.split("\n"))


def test_wide_characters_align():
    lines = str(lw.linear("y ~ 温度", {"温度": [1, 2, 4], "y": [1, 2, 2]})).split("\n")
    assert len({width(line) for line in lines if line.startswith(("  Term", "  Intercept", "  温度"))}) == 1
