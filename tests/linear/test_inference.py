import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.reference import close

import leastwise as lw


@given(st.integers(0, 2**32), st.integers(3, 60), st.floats(-5, 5))
def test_identities_of_the_line(seed, n, slope):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    y = 2 + slope * x + noise
    fit = lw.linear(x=x, y=y)
    e, fitted, figures, centred = fit.residuals(), fit.fitted(), fit.statistics, fit.centred
    close([e.sum(), fitted.sum() - y.sum(), x @ e, fitted @ e], [0] * 4, floor=1e-11)
    close(fit.predict([x.mean()])["fit"], [y.mean()])
    close(figures.f, fit.coefficients["statistic"][1] ** 2)
    close(figures.r, np.corrcoef(x, y)[0, 1])
    close(figures.ss_total, figures.ss_regression + e @ e)
    close([[centred.sxx.item(), centred.sxy.item()], [centred.sxy.item(), centred.syy]], np.cov(x, y) * (n - 1))
    close([*centred.means, centred.y_mean], [x.mean(), y.mean()])


def test_estimates_are_unbiased_and_intervals_cover(rng):
    x, grid, trials = np.linspace(0, 1, 8), np.linspace(-30, 30, 601), []
    for _ in range(800):
        fit = lw.linear(x=x, y=1 + 2 * x + 0.5 * rng.normal(size=8), level=0.9)
        figures, slope = fit.statistics, fit.coefficients.row(1, named=True)
        at, band = fit.predict([0.8], readings=3).row(0, named=True), fit.predict(grid, simultaneous=True)
        trials.append(
            [
                slope["estimate"],
                figures.variance,
                slope["conf_low"] < 2 < slope["conf_high"],
                figures.variance_low < 0.25 < figures.variance_high,
                at["conf_low"] < 2.6 < at["conf_high"],
                at["pred_low"] < 2.6 + 0.5 * rng.normal(size=3).mean() < at["pred_high"],
                ((band["conf_low"].to_numpy() < 1 + 2 * grid) & (1 + 2 * grid < band["conf_high"].to_numpy())).all(),
            ]
        )
    trials = np.array(trials, float)
    assert (abs(trials.mean(0) - [2, 0.25, *[0.9] * 5]) < 3 * trials.std(0) / np.sqrt(len(trials))).all()


@pytest.mark.parametrize("unit", [1, 1e-60, 1e60])
def test_known_standard_deviations(unit, rng):
    x, sd = np.arange(10.0), rng.uniform(0.5, 2, 10) * unit
    y = x * unit + sd * rng.normal(size=10)
    fit = lw.linear("y ~ x", {"x": x, "y": y, "u": sd}, sd="u")
    estimates, covariance = np.polyfit(x, y, 1, w=1 / sd, cov="unscaled")
    close(fit.estimates, estimates[::-1], floor=0)
    close(fit.covariance, covariance[::-1, ::-1], floor=0)
    chi2, figures = np.sum(((y - np.polyval(estimates, x)) / sd) ** 2), fit.statistics
    close([figures.chi2, figures.chi2_p_value], [chi2, stats.chi2.sf(chi2, 8)])
    likelihood = stats.norm.logpdf(y, np.polyval(estimates, x), sd).sum()
    close([figures.log_likelihood, figures.aic], [likelihood, 4 - 2 * likelihood])
    single, joint = fit.test(f"x = {unit}"), fit.test(f"x = {unit}, Intercept = 0")
    assert (single.distribution, joint.distribution) == ("z", "chi2")
    close([single.p_value, single.critical_value], [2 * stats.norm.sf(abs(single.statistic)), stats.norm.ppf(0.975)])
    close([joint.p_value, joint.critical_value], [stats.chi2.sf(joint.statistic, 2), stats.chi2.ppf(0.95, 2)])
    new = fit.predict([3], sd=unit).row(0, named=True)
    close(new["pred_high"] - new["fit"], stats.norm.ppf(0.975) * np.hypot(new["std_error"], unit), floor=0)


def test_known_standard_deviations_need_no_spare_rows():
    close(lw.linear(x=[0, 1], y=[1, 3], sd=0.5).std_errors, [0.5, 0.5 * 2**0.5])


def test_the_scale_of_relative_weights_changes_nothing(rng):
    x, y, w = rng.uniform(1, 2, (3, 12))
    plain, scaled = lw.linear(x=x, y=y, weights=w), lw.linear(x=x, y=y, weights=w * 1e-200)
    close([*scaled.std_errors, scaled.statistics.aic], [*plain.std_errors, plain.statistics.aic])
    close(scaled.predict([1], weights=2e-200).to_numpy(), plain.predict([1], weights=2).to_numpy())


def test_a_new_reading_needs_its_weight(rng):
    data = dict(zip("xyw", rng.uniform(1, 2, (3, 12)), strict=True))
    by_column, by_rule = lw.linear("y ~ x", data, weights="w"), lw.linear("y ~ x", data, weights="1/x^2")
    assert by_column.predict([1.5])["pred_low"].to_list() == [None]
    assert "needs that reading's weight" in str(by_column)
    assert by_rule.predict([2, 0])["pred_low"].to_list() == [by_rule.predict([2], weights=0.25)["pred_low"][0], None]
    with pytest.raises(lw.OptionError, match="takes weights"):
        by_rule.predict([1], sd=1)


def test_critical_values(rng):
    fit = lw.linear(x=rng.normal(size=(15, 2)), y=rng.normal(size=15), level=0.99)
    close(fit.anova()["f_critical"][0], stats.f.ppf(0.99, 2, 12))
    close(fit.test("x1 = 0", "less").critical_value, stats.t.ppf(0.01, 12))
    close(fit.test("x1 > 0", level=0.9).critical_value, stats.t.ppf(0.9, 12))


def test_hypotheses_as_people_write_them(rng):
    data = {"a": rng.normal(size=30), "b c": rng.normal(size=30), "g": list("xyz") * 10, "y": rng.normal(size=30)}
    fit = lw.linear("y ~ a + a^2 + b c + g", data)
    close(fit.test("g = 0").f, fit.anova(2)["f"][3])
    close(fit.test("g[y] = g[z] = 0").f, fit.test("g").f)
    close(fit.test("a = 0, 2*a = 0, a**2 = 0").f, fit.test("a^2, a").f)
    close(fit.test("(a - b c)/2 = sqrt(4)").statistic, fit.test("a = `b c` + 4").statistic)
    close([fit.test("a = 1e30").estimate, fit.test("a = 0.3").estimate], [fit.estimates[1]] * 2)
    for text, message in [
        ("a = 0, a = 1", "contradicts"),
        ("1 = 1", "says nothing"),
        ("a * b c = 1", "not a sum of multiples"),
        ("aa = 1", "Did you mean 'a'"),
        ("a < 0, b c < 0", "single restriction"),
    ]:
        with pytest.raises(lw.LeastwiseError, match=message):
            fit.test(text)


@pytest.mark.parametrize(("left", "undo"), [("log(y)", np.exp), ("1/y", np.reciprocal), ("sqrt(y)", np.square)])
def test_a_transformed_response_is_predicted_in_its_own_units(left, undo, rng):
    x, inner = np.arange(10.0), 1 + 0.1 * np.arange(10) + 0.02 * rng.normal(size=10)
    ours = lw.linear(f"{left} ~ x", {"x": x, "y": undo(inner)}).predict([2.5])
    straight = lw.linear(x=x, y=inner).predict([2.5])
    close(ours["fit"], undo(straight["fit"].to_numpy()))
    close(ours["pred_low", "pred_high"].row(0), np.sort(undo(straight["pred_low", "pred_high"].row(0))))


def test_a_limit_beyond_a_pole_is_infinite():
    row = lw.linear("1/y ~ x", {"x": [1, 2, 3, 4], "y": [1, 3, 2, 9]}).predict([4]).row(0, named=True)
    assert 0 < row["pred_low"] < row["fit"] < row["pred_high"] == np.inf


def test_extrapolation(rng):
    a = np.linspace(0, 1, 30)
    fit = lw.linear("y ~ a + b", {"a": a, "b": a + 0.02 * rng.normal(size=30), "y": rng.normal(size=30)})
    flags = fit.predict([[0.5, 0.5], [2, 2], [0.1, 0.9], [np.nan, 0.5]])["extrapolated"]
    assert flags.to_list() == [False, True, True, None]
    assert lw.linear(x=a, y=a**2).predict([0, 1, 1.001])["extrapolated"].to_list() == [False, False, True]


def test_the_mean_alone():
    fit = lw.linear("y ~ 1", {"y": [1.0, 2, 6]})
    close([*fit.estimates, *fit.std_errors], [3, stats.sem([1, 2, 6])])
    assert fit.predict({"other": [1, 2]})["fit"].to_list() == [3, 3]
    assert "y = 3" in str(fit)


def test_a_long_prediction_with_gaps_and_weights_is_that_of_its_rows(rng):
    x = rng.uniform(1, 9, 100_003)
    fit = lw.linear("y ~ x", {"x": x[:50], "y": x[:50] + rng.normal(size=50)}, weights="1/x")
    x[rng.random(len(x)) < 0.1] = np.nan
    assert fit.predict(x)[::997].equals(fit.predict(x[::997]))
