"""The calling program's settings of NumPy, polars and decimal change no result."""

import decimal

import numpy as np
import polars as pl
import pytest
from support import kinds

import leastwise as lw

X = np.arange(200.0)
DECAY = {"x": X**2, "y": np.exp(-(X**2) / 50) + np.sin(X**2) / 99}
FITS = {name: make for name, make in kinds.FITS.items() if name != "accumulated"} | {
    "nearly_exact": lambda _: lw.linear(x=X, y=X + 1e-9 * np.sin(X**2)),
    "steep_decay": lambda _: lw.curve("y ~ a*exp(-k*x) + c", DECAY),
    "float_levels": lambda data: lw.linear("y ~ x + C(k)", data | {"k": [1234.5678, 1234.5679] * 12}),
}


@pytest.mark.parametrize("name", FITS)
def test_results_are_the_same(name):
    def shown():
        fit = FITS[name](kinds.DATA)
        fit.figures()
        fit.predict(kinds.DATA | {"x": np.geomspace(1, 4e4, 24), "k": [1234.5678] * 24})
        return str(fit), str(fit.check()), fit.to_dict()

    usual = shown()
    with (
        np.errstate(all="raise"),
        np.printoptions(precision=1, legacy="1.13"),
        pl.Config(float_precision=1, thousands_separator=".", decimal_separator=","),
        decimal.localcontext(prec=2, traps=[decimal.FloatOperation, decimal.Inexact]),
    ):
        assert shown() == usual
