"""The signs that mean one thing in arithmetic and another in R's formulas."""

import dask.dataframe as dd
import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.reference import close

import leastwise as lw


@pytest.fixture
def table(rng):
    numbers = dict(zip("xzy", rng.uniform(1, 2, (3, 120)), strict=True))
    labels = {"g": rng.choice(list("abc"), 120), "h": rng.choice(list("uv"), 120), "id": rng.integers(0, 4, 120)}
    return pd.DataFrame(numbers | labels)


@pytest.mark.parametrize("fit", [lw.linear, lw.huber, lw.curve, lw.deming])
@pytest.mark.parametrize(
    "right", ["x + (1|id)", "x + (x|id)", "(x || id)", "(1 + x | id/g)", "(0+x|id:g)", "z:(x|id)", "x + （x｜id）"]
)
def test_random_effects_are_refused(fit, right, table):
    with pytest.raises(lw.FormulaError, match=r'no mixed models.*lme4.*C\(id\).*cluster="id".*by="id"'):
        fit(f"y ~ {right}", table)


@pytest.mark.parametrize(("right", "advice"), [("x | id", r"\+ C\(id\) in"), ("x + z | id + g", r"C\(id\) \+ C\(g\)")])
def test_absorbed_effects_are_refused(right, advice, table):
    with pytest.raises(lw.FormulaError, match=advice):
        lw.linear(f"y ~ {right}", table)


def test_a_curve_takes_no_groups_after_a_bar(table):
    with pytest.raises(lw.FormulaError, match='by="id"'):
        lw.curve("y ~ a*exp(b*x) | id", table)


@pytest.mark.parametrize("term", ["(x > 1.5 | id == 0)", "I((x > 1.5) | (id == 0))", "(x > 1.5 or id == 0)"])
def test_a_bar_between_conditions_is_still_an_or(term, table):
    either = (table.x > 1.5) | (table.id == 0)
    close(lw.linear(f"y ~ {term}", table).estimates, np.polyfit(either.astype(float), table.y, 1)[::-1])
    assert lw.linear("y ~ x", table, where="x > 1.5 | id == 0").statistics.n == either.sum()


@pytest.mark.parametrize(
    ("right", "expanded"),
    [
        ("g/x", "g + g:x"),
        ("g/x - 1", "0 + g + g:x"),
        ("g/h", "g + g:h"),
        ("C(id)/x", "C(id) + C(id):x"),
        ("g/h/x", "g + g:h + g:h:x"),
        ("g/(x + z)", "g + g:x + g:z"),
        ("(g + h)/x", "g + h + g:h:x"),
        ("g*h/x", "g*h + g:h:x"),
        ("x/g", "x + x:g"),
        ("g/x - g", "g:x"),
    ],
)
def test_a_slash_beside_a_category_nests(right, expanded, table):
    fit = lw.linear(f"y ~ {right}", table)
    matrix = formulaic.model_matrix(expanded, table)
    close(fit.estimates, np.linalg.lstsq(matrix, table.y)[0])
    close(fit.predict(table[:3])["fit"], fit.fitted()[:3])


def test_a_slash_between_numbers_divides(table):
    close(lw.linear("y ~ x/z", table).estimates, np.polyfit(table.x / table.z, table.y, 1)[::-1])
    assert lw.linear("y ~ g/(x/z)", table).terms[-1] == "g[c]:x/z"


def test_nesting_in_every_kind_of_table(table, tmp_path):
    expected = np.linalg.lstsq(formulaic.model_matrix("g + g:x", table), table.y)[0]
    table.to_csv(tmp_path / "data.csv", index=False)
    for data in (tmp_path / "data.csv", pl.from_pandas(table).lazy(), dd.from_pandas(table, 3)):
        close(lw.linear("y ~ g/x", data).estimates, expected)
    close(lw.Accumulator("y ~ g/x").update(table[:50]).update(table[50:]).fit().estimates, expected)
