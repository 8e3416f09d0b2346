import numpy as np
import pytest
import statsmodels.api as sm
from support.reference import block, check_coefficients, close, close_p, data, model

import leastwise as lw


def check(case, wanted, **options):
    fit = lw.linear(model(case), data(case), **options)
    check_coefficients(fit.coefficients, wanted["coefficients"])
    if "vcov" in wanted:
        close(fit.covariance, wanted["vcov"])
    assert fit.df == wanted["df"]


@pytest.mark.parametrize("case", ["multiple_mtcars", "multiple_stackloss", "weighted_cars"])
def test_hc(case, route):
    for kind, wanted in block(case, "hc").items():
        check(case, wanted, covariance=kind, weights="w" if case == "weighted_cars" else None)


@pytest.mark.parametrize("case", ["multiple_mtcars", "multiple_stackloss", "hac_lakehuron"])
def test_newey_west(case):
    for wanted in block(case, "newey_west"):
        check(case, wanted["unadjusted"], covariance="HAC0", lags=wanted["lag"])
        check(case, wanted["adjusted"], covariance="newey_west", lags=wanted["lag"])


@pytest.mark.parametrize("case", ["multiple_mtcars", "cluster_chickweight"])
def test_cluster(case):
    wanted = block(case, "cluster")
    check(case, wanted["CR0"], covariance="CR0", cluster=wanted["cluster"])
    check(case, wanted["CR1"], cluster=wanted["cluster"])


def test_a_robust_covariance_reaches_tests_and_intervals(tmp_path):
    case = "multiple_mtcars"
    lw.linear(model(case), data(case), covariance="hc3").save(tmp_path / "fit.json")
    fit, wanted = lw.load(tmp_path / "fit.json"), block(case, "wald_hc3")
    close_p(fit.test(", ".join(wanted["hypothesis"])).p_value, wanted["p"])
    row = np.array([1, 3, 100, 200, 18])
    close(fit.predict(row[1:])["std_error"], [np.sqrt(row @ block(case, "hc")["HC3"]["vcov"] @ row)])
    close(fit.anova(3)["p_value"][:-1], fit.p_values)


def test_many_pieces_agree_with_statsmodels(rng):
    x, groups = rng.normal(size=(30_000, 3)), rng.integers(0, 50, 30_000)
    y = x[:, 0] * rng.normal(size=len(x))
    y[:9000] = np.nan
    peer = sm.OLS(y[9000:], sm.add_constant(x[9000:]))
    for mine, theirs in [
        ({"covariance": "HC2"}, ("HC2", None)),
        ({"covariance": "HAC0", "lags": 9}, ("HAC", {"maxlags": 9})),
        ({"cluster": groups}, ("cluster", {"groups": groups[9000:]})),
    ]:
        close(lw.linear(x=x, y=y, **mine).covariance, peer.fit("pinv", *theirs).cov_params())


def test_what_one_row_or_cluster_decides_has_no_robust_error(rng):
    g = np.repeat(np.arange(30), 5)
    table = {"x": rng.normal(size=150), "g": g, "alone": np.arange(150) == 7, "y": rng.normal(size=150)}
    fit = lw.linear("y ~ x + alone", table, covariance="HC3")
    close(fit.std_errors, [*lw.linear("y ~ x", table, covariance="HC3", exclude=8).std_errors, np.nan])
    errors = lw.linear("y ~ x + C(g)", table, cluster="g").std_errors
    columns = np.column_stack([table["x"], g[:, None] == np.arange(30)])
    close(errors[1], sm.OLS(table["y"], columns).fit("pinv", "cluster", {"groups": g}).bse[0])
    assert np.isnan(np.delete(errors, 1)).all()


def test_a_row_without_a_cluster_is_dropped(rng, tmp_path):
    table = {"x": rng.normal(size=9), "y": rng.normal(size=9), "lot": ["1", "1", "2", "2", "3", "3", None, "01", "01"]}
    fit = lw.linear("y ~ .", table, cluster="lot")
    assert (fit.terms, fit.statistics.n, fit.df) == (("Intercept", "x"), 8, 3)
    assert "few_clusters" in [finding.code for finding in fit.findings]
    fit.save(tmp_path / "fit.json")
    close(lw.load(tmp_path / "fit.json").residuals(table), fit.residuals())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "HC4"}, "no covariance 'HC4'"),
        ({"covariance": "cluster"}, "cluster="),
        ({"covariance": "HC3", "lags": 2}, "lags"),
        ({"lags": 5}, "below the number of rows"),
        ({"covariance": "HC3", "sd": 1}, "Known standard deviations"),
        ({"cluster": [1] * 5}, "only one value"),
        ({"covariance": "pure-error"}, "repeated"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.linear(x=[1, 2, 3, 4, 5], y=[1, 3, 2, 5, 4], **options)


def test_huber(tmp_path, route):
    case = "multiple_stackloss"
    lw.huber(model(case), data(case)).save(tmp_path / "fit.json")
    fit, wanted = lw.load(tmp_path / "fit.json"), block(case, "huber")
    rows = [list(row.values()) for row in wanted["coefficients"].values()]
    close(fit.coefficients["estimate", "std_error", "statistic"].to_numpy(), rows)
    close([fit.scale, *fit.robust_weights(data(case))], [wanted["scale"], *wanted["weights"]])
    close(fit.predict([[1, 2, 3]])["fit"], [fit.estimates @ [1, 1, 2, 3]])
    assert np.isnan(fit.statistics.r_squared)
    with pytest.raises(lw.UnavailableError, match="least squares"):
        fit.anova()


def test_huber_does_not_care_how_wild_a_value_is(rng):
    x, y = 1.7e9 + np.arange(40.0), rng.normal(size=40)
    mild, wild = (lw.huber(x=x, y=y + size * (np.arange(40) == 5)) for size in (1e2, 1e14))
    close([*wild.estimates, *wild.std_errors], [*mild.estimates, *mild.std_errors], 1e-8)


def test_huber_on_a_mostly_exact_line():
    fit = lw.huber(x=np.arange(10), y=1 + 2 * np.arange(10) + 9.0 * (np.arange(10) == 4))
    close([*fit.estimates, *fit.std_errors, fit.residuals()[4]], [1, 2, 0, 0, 9])


def test_box_cox():
    case = "boxcox_trees"
    result, wanted = lw.linear(model(case), data(case)).box_cox(), block(case, "box_cox")
    ours = [result.power, result.log_likelihood, result.conf_low, result.conf_high]
    close(ours, [wanted["lambda"], wanted["loglik"], *wanted["likelihood_ci"]], 1e-6)
    close(result.std_error, block(case, "power_transform")["se"], 1e-3)
    for test in wanted["tests"]:
        close_p(result.profile.filter(power=test["lambda"])["p_value"][0], test["p"], 1e-6)
    assert result.formula == "cbrt(Volume) ~ Girth + Height"
    with pytest.raises(lw.DataError, match="row 2"):
        lw.linear(x=[1, 2, 3, 4, 5], y=[1, 0, 2, 5, 4]).box_cox()
