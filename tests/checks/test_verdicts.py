import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from support.reference import close

import leastwise as lw
from leastwise.inference.checks import autocorrelation, evidence

# Anscombe (1973), "Graphs in statistical analysis", The American Statistician 27.
X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE = [
    (X, [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68], set()),
    (X, [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74], {"curvature"}),
    (X, [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73], {"outlier"}),
    ([8] * 7 + [19, 8, 8, 8], [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89], {"influential"}),
]


def warned(fit):
    return {finding.code for finding in fit.check() if finding.severity == "warning"}


def found(fit, code):
    (finding,) = (finding for finding in fit.check() if finding.code == code)
    return finding


def faults(rng, x):
    noise = rng.normal(size=len(x))
    return {
        "curvature": noise + 3 * x**2,
        "unequal_variance": noise * (4 + 3.5 * x),
        "outlier": noise + 30 * (np.arange(len(x)) == 17),
        "autocorrelation": lfilter([1], [1, -0.7], noise),
        "non_normal": rng.uniform(size=len(x)),
    }


@pytest.mark.parametrize(("x", "y", "codes"), ANSCOMBE)
def test_anscombe(x, y, codes):
    assert warned(lw.linear(x=x, y=y)) == codes


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("scale", [1, 1e-120])
def test_each_fault_is_named_alone(rng, is_sorted, scale):
    x = rng.uniform(-1, 1, 300)
    x = np.sort(x) if is_sorted else x
    for code, noise in faults(rng, x).items():
        assert warned(lw.linear(x=(x + 1e6) / scale, y=(x + noise + 1e6) * scale)) == {code}


def test_correct_models_seldom_warn(rng):
    shapes = [(n, p) for n in (10, 25, 80) for p in (1, 3, 5)] * 40
    fits = (lw.linear(x=rng.normal(size=shape), y=rng.normal(size=shape[0])) for shape in shapes)
    assert np.mean([bool(warned(fit)) for fit in fits]) < 0.1


@pytest.mark.parametrize("curve", [np.log, np.exp, np.sqrt, np.reciprocal])
def test_a_curve_in_sorted_rows_is_not_autocorrelation(rng, curve):
    x = np.linspace(0.3, 5, 60)
    assert warned(lw.linear(x=x, y=curve(x) + rng.normal(0, 0.003, 60))) == {"curvature"}


def test_rows_sorted_by_the_response_show_no_autocorrelation(rng):
    x = rng.normal(size=200)
    fit = lw.linear("y ~ x", pl.DataFrame({"x": x, "y": x + rng.normal(size=200)}).sort("y"))
    assert not warned(fit)
    assert "sorted_by_response" in found(fit, "not_checked").details["reasons"]


def test_a_slight_departure_in_many_rows_is_a_note(rng):
    x = rng.uniform(-1, 1, 200_000)
    fit = lw.linear(x=x, y=x + 0.1 * x**2 + rng.normal(size=len(x)) * (1 + 0.05 * x))
    assert not warned(fit)
    assert [found(fit, code).severity for code in ("curvature", "unequal_variance")] == ["note", "note"]


def test_a_sample_finds_the_same_and_says_so(rng, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_CELLS", 6 * 3200)
    x = rng.uniform(-1, 1, 20_000)
    for code, noise in faults(rng, x).items():
        fit = lw.linear(x=x, y=x + noise, exclude=[3, 4])
        assert warned(fit) == {code}
        assert found(fit, "checked_on_sample").details["count"] <= 3200


def test_the_advice_can_be_followed(rng):
    x, z = rng.uniform(1, 3, (2, 80))
    table = {"my x": x, "z": z, "y": z + x**2 + rng.normal(0, 0.1, 80)}
    table["y"][4] = np.nan
    formula = found(lw.linear("y ~ `my x` + z", table), "curvature").details["formula"]
    assert formula == "y ~ `my x` + z + `my x`^2"
    assert not warned(lw.linear(formula, table))
    table["y"][9] += 2
    fit = lw.linear(formula, table)
    assert found(fit, "outlier").details["rows"] == (10,)
    assert "`exclude=[10]`" in str(fit.check())


def test_a_remedy_turns_its_warning_into_a_note(rng):
    x = rng.uniform(-1, 1, 300)
    for code, covariance in (("unequal_variance", "HC3"), ("autocorrelation", "newey-west")):
        assert found(lw.linear(x=x, y=faults(rng, x)[code], covariance=covariance), code).severity == "note"


def test_groups_that_differ_in_scatter(rng):
    g = np.arange(90) % 3
    fit = lw.linear("y ~ C(g)", {"g": g, "y": rng.normal(size=90) * np.array([1, 5, 1])[g]})
    assert warned(fit) == {"unequal_variance"}
    assert "between the groups of 'C(g)'" in str(fit.check())


def test_only_harmful_collinearity_is_named(rng):
    x, z = rng.uniform(100, 101, (2, 50))
    table = {"x": x, "z": z, "twin": x + rng.normal(0, 0.01, 50), "y": x + rng.normal(size=50)}
    fit = lw.linear("y ~ x*z + x^2", table)
    assert fit.collinearity()["vif"].min() > 1e4
    assert fit.collinearity()["vif_between"].max() < 1.5
    assert "collinearity" not in [finding.code for finding in fit.check()]
    finding = found(lw.linear("y ~ x + z + twin", table), "collinearity")
    assert (finding.severity, set(finding.details["terms"])) == ("warning", {"x", "twin"})


def test_scatter_beyond_the_stated_uncertainty(rng):
    x, y = np.arange(30.0), rng.normal(size=30)
    assert "excess_scatter" in warned(lw.linear(x=x, y=y, sd=0.4))
    assert "excess_scatter" not in warned(lw.linear(x=x, y=y, sd=1))


@pytest.mark.parametrize(
    ("y", "codes"),
    [
        ([0.3, 0.6, 0.9, 1.2, 1.5, 1.8], ["perfect_fit", "not_checked"]),
        ([1, 3], ["no_residual_df", "not_checked"]),
        ([1, 3, 4], ["few_rows", "influential", "not_checked"]),
    ],
)
def test_what_cannot_be_checked_says_so(y, codes):
    fit = lw.linear(x=np.arange(1, len(y) + 1), y=y)
    assert [finding.code for finding in fit.check()] == codes
    assert len(fit.influence()) == len(y)


def test_one_wrong_row_on_an_exact_line():
    fit = lw.linear(x=np.arange(12), y=np.arange(12) + 5.0 * (np.arange(12) == 3))
    assert warned(fit) == {"outlier"}
    assert fit.influence()["studentised"][3] == np.inf


def test_awkward_designs_never_crash(rng):
    formulas = ["y ~ 1", "y ~ 0 + x", "y ~ C(g)", "y ~ x*C(g)", "y ~ x:z", "y ~ poly(x, 2) + z", "y ~ 0 + C(g) + x + g"]
    for trial in range(280):
        n = int(rng.integers(6, 40))
        x, y = rng.integers(0, rng.choice([2, 4, 99]), (2, n)) ** rng.integers(1, 4)
        table = {"x": x + 1, "z": rng.lognormal(0, 2, n), "g": np.arange(n) % 3, "y": y + x * (trial % 3) * x}
        fit = lw.linear(formulas[trial % 7], table, weights="z" if trial % 4 == 0 else None)
        assert str(fit.check())
        assert fit.diagnostics()["p_value"].drop_nulls().is_between(0, 1).all()


def test_the_approximate_durbin_watson_agrees_with_the_exact(rng, monkeypatch):
    x = np.sort(rng.normal(size=(390, 3)), axis=0)
    fit = lw.linear(x=x, y=lfilter([1], [1, -0.1], rng.normal(size=390)))
    exact = fit.diagnostics().filter(test="Durbin-Watson")["p_value"]
    monkeypatch.setattr(autocorrelation, "_MOST_EXACT", 0)
    close(fit.diagnostics().filter(test="Durbin-Watson")["p_value"], exact, 2e-3)


def test_weighted_unbalanced_replicates(rng):
    x = np.repeat([1.0, 2, 3, 5, 8], [1, 4, 2, 3, 5])
    y, w = x**1.2 + rng.normal(size=15), rng.uniform(1, 9, 15)
    line, means = (sm.WLS(y, columns, w).fit() for columns in (sm.add_constant(x), 1.0 * (x[:, None] == np.unique(x))))
    result = lw.linear(x=x, y=y, weights=w).lack_of_fit()
    close([result.statistic, result.p_value, result.df], means.compare_f_test(line))
    fit = lw.linear(x=x, y=y, weights=w, covariance="pure-error")
    close(fit.std_errors, line.bse * np.sqrt(means.scale / line.scale))
    assert fit.test("x").df_residual == 10
    with pytest.raises(lw.UnavailableError, match="repeated"):
        lw.linear(x=y, y=x).lack_of_fit()


def test_many_rows_and_columns(rng):
    x = rng.normal(size=(20_000, 20))
    y = x.sum(axis=1) + rng.normal(size=len(x))
    y[::7] = np.nan
    peer = sm.OLS(y, sm.add_constant(x), missing="drop").fit()
    fit = lw.linear(x=x, y=y)
    close(fit.influence()["cooks_distance"], peer.get_influence().cooks_distance[0])
    table = fit.diagnostics()
    close(table.filter(test="Breusch-Pagan")["statistic"][0], sm.stats.het_breuschpagan(peer.resid, peer.model.exog)[0])
    close(table.filter(test="Durbin-Watson")["statistic"][0], sm.stats.durbin_watson(peer.resid))


def test_a_few_repeated_settings_among_many_rows(rng):
    a, b, y = rng.integers(0, 40, 400), rng.normal(size=400), rng.normal(size=400)
    a[[7, 90]], b[[3, 7, 90]] = a[3], [0.0, -0.0, 0.0]
    result = lw.linear("y ~ a + b", {"a": a, "b": b, "y": y}).lack_of_fit()
    assert result.df_residual == 2
    assert result.table["sum_of_squares"][2] == pytest.approx(3 * y[[3, 7, 90]].var())
