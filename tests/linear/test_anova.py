"""ANOVA by term, against its definitions worked with NumPy."""

import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.reference import close

import leastwise as lw


@pytest.fixture
def table(rng):
    labels = {name: rng.choice(list(levels), 200) for name, levels in (("g", "abc"), ("h", "uv"), ("k", "pqr"))}
    frame = pd.DataFrame(labels | {"x": rng.uniform(1, 3, 200)})
    frame["z"] = frame.x + rng.normal(size=200)
    frame["y"] = frame.x * (frame.g == "a") + (frame.h == "u") + frame.x * rng.normal(size=200)
    return frame


def residual(table, effects):
    """The degrees of freedom and the sum of squares that some effects leave, with a column for every level."""
    right = " + ".join(["1", *effects]).replace("poly(x, 2)", "(x + I(x**2))")
    matrix = formulaic.model_matrix(right, table, ensure_full_rank=False).to_numpy(float)
    estimates, _, rank, _ = np.linalg.lstsq(matrix, table.y)
    return np.array([len(table) - rank, np.sum((table.y - matrix @ estimates) ** 2)])


def contains(outer, inner):
    return set(outer.split(":")) >= set(inner.split(":"))


EFFECTS = {
    "g*h*k": "g; h; k; g:h; g:k; h:k; g:h:k",
    "g*x + z": "g; x; z; g:x",
    "g:h + k + g + h": "k; g; h; g:h",
    "g:h:x + g:x + z": "z; g:x; g:h:x",
    "g:h + g:k": "g:h; g:k",
    "g/x + z": "g; z; g:x",
    "poly(x, 2) + z": "poly(x, 2); z",
    "poly(x, 2)*g + h": "poly(x, 2); g; h; poly(x, 2):g",
}


@pytest.mark.parametrize("right", EFFECTS)
@pytest.mark.parametrize("kind", [1, 2])
def test_each_effect_is_added_to_the_right_others(right, kind, table):
    effects = EFFECTS[right].split("; ")
    found = lw.linear(f"y ~ {right}", table).anova(kind)
    assert found["source"].to_list() == [*effects, "Residual"]
    for index, effect in enumerate(effects):
        before = effects[:index] if kind == 1 else [other for other in effects if not contains(other, effect)]
        close(found["df", "sum_of_squares"].row(index), residual(table, before) - residual(table, [*before, effect]))


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_a_polynomial_is_tested_alike_from_any_origin(kind, table):
    first, second = (
        lw.linear("y ~ poly(x, 2) + z", data).anova(kind).filter(source="poly(x, 2)")
        for data in (table, table.assign(x=table.x - 5.5))
    )
    assert first["df"].item() == 2
    close(first["f"], second["f"])


@pytest.mark.parametrize("right", ["g*h", "g*h*k", "g*x + z", "x*z"])
@pytest.mark.parametrize("covariance", ["HC3", "HC0"])
def test_robust_type_2_is_a_difference_of_wald_statistics(right, covariance, table):
    reference = smf.ols(f"y ~ {right}", table).fit(cov_type=covariance)
    terms = [":".join(part.split("[")[0] for part in name.split(":")) for name in reference.params.index]

    def wald(chosen):
        estimates = reference.params.to_numpy()[chosen]
        return estimates @ np.linalg.solve(reference.cov_params().to_numpy()[np.ix_(chosen, chosen)], estimates)

    for row in lw.linear(f"y ~ {right}", table, covariance=covariance).anova(2)[:-1].to_dicts():
        both = [index for index, term in enumerate(terms) if contains(term, row["source"])]
        relatives = [index for index in both if not contains(row["source"], terms[index])]
        close(row["f"], (wald(both) - wald(relatives)) / row["df"])


def test_too_few_clusters_leave_a_robust_test_undefined(table):
    found = lw.linear("y ~ g*h", table, cluster="k").anova(2)
    assert found["f"].fill_nan(None).is_null().to_list() == [True, True, False, True]


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_a_saved_fit_has_the_same_rows(kind, table, tmp_path):
    fit = lw.linear("y ~ g*z + poly(x, 2)", table)
    fit.save(tmp_path / "model.json")
    assert lw.load(tmp_path / "model.json").anova(kind).equals(fit.anova(kind))
