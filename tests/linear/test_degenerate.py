"""Inputs on which other tools report noise. Each test takes one pitfall, and then others of its kind."""

import numpy as np
import pytest
from support.reference import close, pitfall

import leastwise as lw

SCALES = [(1, 0), (1e-9, 0), (1e12, 0), (0.1, 1e6), (1e100, -3e101)]


def codes(fit):
    return [finding.code for finding in fit.findings]


@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("timestamp-x", "y ~ x", {}),
        ("mixed-units", "y ~ p_Pa + frac", {}),
        ("origin-r2", "y ~ 0 + x", {}),
        ("weight-convention", "y ~ x", {"weights": "w"}),
        ("weight-convention", "y ~ x", {"weights": "1/x^2"}),
        ("nan-y", "y ~ x", {}),
        *(("unicode-names", f"吸光度 ~ {name}", {}) for name in ("浓度（µg/L）", "温度℃", "c_µM", "c_μM", "`温度℃`")),
    ],
)
def test_pitfall_has_its_right_answer(name, formula, options):
    case = pitfall(name)
    fit, right = lw.linear(formula, case["data"], **options), case["right_answer"]
    close([*fit.estimates, *fit.std_errors], [*right["coef"], *right["se"]], 1e-10, 0)
    close([fit.statistics.rss, fit.statistics.df_residual], [right["rss"], right["df"]], 1e-10, 0)


@pytest.mark.parametrize("value", [0.1, 0.0, -7e200, 1e-200, 3])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ poly(x, 2)", "y ~ x + g"])
def test_constant_response(value, formula, route):
    fit = lw.linear(formula, {"x": np.arange(7) * 0.3, "g": list("abababa"), "y": [value] * 7})
    assert fit.estimates.tolist() == [value] + [0] * (len(fit.terms) - 1)
    assert (fit.statistics.rss, fit.statistics.sigma, *set(fit.std_errors)) == (0, 0, 0)
    assert np.isnan([fit.statistics.r_squared, fit.statistics.r, fit.statistics.f, *fit.p_values]).all()
    assert codes(fit) == ["perfect_fit"]


@pytest.mark.parametrize(("scale", "offset"), SCALES)
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_perfect_fit(scale, offset, kind, rng, route):
    if kind is np.float32 and (offset or scale > 1e20):
        scale, offset = 3, 100
    x = rng.uniform(0, 10, 12) * scale + offset
    fit = lw.linear("y ~ x + z", {"x": x.astype(kind), "z": rng.normal(size=12), "y": (0.3 * x).astype(kind)})
    stats = fit.statistics
    assert (stats.rss, stats.sigma, stats.r_squared, fit.estimates[2], *set(fit.std_errors)) == (0, 0, 1, 0, 0)
    assert np.isnan([stats.f, stats.f_p_value, stats.log_likelihood, stats.aic, fit.test("x = 1").p_value]).all()
    assert fit.coefficients["p_value"].null_count() == 3
    assert not fit.residuals().any()
    assert codes(fit) == ["perfect_fit"]


def test_a_perfect_line_through_zero_has_no_stray_intercept():
    assert lw.linear("y ~ x", pitfall("perfect-fit")["data"]).estimates.tolist() == [0, pytest.approx(0.3, 1e-15)]


def test_a_fit_that_is_merely_very_good_is_not_perfect(rng):
    x = np.arange(20.0)
    assert lw.linear(x=x, y=x + 1e-12 * rng.normal(size=20)).statistics.sigma == pytest.approx(1e-12, rel=0.5)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + x^2 + x^3"])
def test_no_spare_rows(formula):
    fit = lw.linear(formula, {"x": [1, 3], "y": [2.0, 7.0]})
    assert fit.estimates[:2].tolist() == [-0.5, 2.5]
    assert np.isnan([*fit.std_errors, *fit.p_values, fit.statistics.sigma, fit.statistics.adj_r_squared]).all()
    assert "no_residual_df" in codes(fit)
    assert fit.predict([1])["pred_low"].to_list() == [None]


@pytest.mark.parametrize("x", [[0.1] * 3, [0] * 3, [0.3, 0.1 + 0.2, 0.3], [1e300] * 3])
def test_constant_predictor(x, route):
    fit = lw.linear(x=x, y=[0.7, 0.8, 1.2])
    close(fit.estimates, [0.9, np.nan])
    assert codes(fit) == ["aliased"]
    assert fit.predict([x[0], 5])["fit"].to_list() == [pytest.approx(0.9), None]
    assert "cannot be estimated" in str(fit)


def test_the_dependency_is_named():
    case = pitfall("collinear")
    fit = lw.linear("y ~ c + f", case["data"])
    close(fit.estimates, [*case["right_answer"]["without_f"]["coef"], np.nan])
    close(fit.std_errors, [*case["right_answer"]["without_f"]["se"], np.nan])
    assert "f = 32 + 1.8*c" in str(fit)
    assert fit.predict({"c": [12.3, 12.3], "f": [54.14, 55]})["fit"].is_null().to_list() == [False, True]
    with pytest.raises(lw.UnavailableError, match="'f' is aliased"):
        fit.test("f = 0")


@pytest.mark.parametrize(("scale", "offset"), SCALES)
def test_aliasing_is_judged_against_rounding(scale, offset, rng, route):
    a, b, z, y = rng.normal(size=(4, 40))
    a, b = a * scale + offset, b * scale
    data = {"a": a, "b": b, "c": 0.7 * a - b / 3, "z": z, "y": y}
    fit, without = lw.linear("y ~ a + z + b + c + a:z + c:z", data), lw.linear("y ~ a + z + b + a:z + c:z", data)
    (finding,) = fit.findings
    assert (finding.details["term"], finding.details["terms"][-2:]) == ("c", ("a", "b"))
    assert "z" not in finding.details["terms"]
    close(finding.details["multiples"][-2:], [0.7, -1 / 3], 1e-7)
    close(np.delete(fit.estimates, 4), without.estimates, 1e-12, 0)


def test_transforms_carry_the_rounding_of_their_inputs(rng):
    a, b = 1 + rng.uniform(0, 1e-4, (2, 30))
    fit = lw.linear("y ~ log(a) + log(b) + log(c)", {"a": a, "b": b, "c": a * b, "y": rng.normal(size=30)})
    assert [finding.details["term"] for finding in fit.findings] == ["log(c)"]


def test_through_the_origin_is_labelled():
    case = pitfall("origin-r2")
    fit = lw.linear("y ~ 0 + x", case["data"])
    close(fit.statistics.r_squared, case["right_answer"]["r2_uncentred"])
    assert not fit.statistics.centred
    assert "Uncentred R-squared" in str(fit)
    assert "worse than the plain mean" in str(fit)


def test_a_hidden_intercept_gives_the_centred_figures(rng):
    data = {"g": list("abc") * 5, "x": rng.normal(size=15), "y": 100 + rng.normal(size=15)}
    hidden, plain = lw.linear("y ~ 0 + g + x", data).statistics, lw.linear("y ~ g + x", data).statistics
    close([hidden.r_squared, hidden.f, hidden.df_model], [plain.r_squared, plain.f, plain.df_model])


def test_an_unseen_category():
    fit = lw.linear("y ~ x + g", pitfall("unseen-level")["data"])
    assert fit.predict({"x": 2, "g": "B"})["fit"][0] == pytest.approx(12)
    with pytest.raises(lw.DataError, match=r"row 2: 'g' has no category 'b'. Did you mean 'B'\? .* 'A', 'B'"):
        fit.predict({"x": 2, "g": ["A", "b"]})
