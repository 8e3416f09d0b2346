"""Against NIST's certified values and R's results."""

import numpy as np
import pytest
from support.exact import digits
from support.nist import NONLINEAR, fit_nonlinear
from support.reference import block, close, close_p, data

import leastwise as lw

FIVE = ["exponential", "power", "hyperbola", "logarithmic", "s_curve"]
CASES = [*((f"curve_{shape}", shape, "") for shape in FIVE), *(("curve_all_five_bod", s, f"{s}_") for s in FIVE)]


@pytest.mark.parametrize("start", ["start1", "start2"])
@pytest.mark.parametrize("name", NONLINEAR.split())
def test_nist_from_the_published_starts(name, start):
    fit, estimates, errors, _ = fit_nonlinear(name, start)
    assert digits(fit.estimates, estimates) >= 10
    assert digits(fit.std_errors, errors) >= (2.5 if name == "Lanczos1" else 9)


@pytest.mark.parametrize("name", NONLINEAR.split())
def test_nist_with_no_start(name):
    fit, _, _, rss = fit_nonlinear(name)
    close(fit.statistics.rss, rss, 1e-2 if name == "Lanczos1" else 1e-9, 0)


def check(fit, wanted):
    keys = {"estimate": "estimate", "std_error": "se", "statistic": "t", "conf_low": "lower", "conf_high": "upper"}
    assert list(fit.terms) == list(wanted["coefficients"])
    close(
        fit.coefficients[list(keys)].to_numpy(),
        [[row[k] for k in keys.values()] for row in wanted["coefficients"].values()],
        1e-6,
    )
    close_p(fit.p_values, [row["p"] for row in wanted["coefficients"].values()], 1e-6)
    close(fit.covariance, wanted["vcov"], 1e-6)
    names = ("rss", "sigma", "df_residual", "r_squared", "aic", "bic")
    close([getattr(fit.statistics, name) for name in names], [wanted[name] for name in names])
    table = fit.predict([point["x"] for point in wanted["points"]]).drop("extrapolated")
    close(table.to_numpy(), [[p["fit"], p["se_fit"], *p["mean_ci"], *p["prediction"]] for p in wanted["points"]], 1e-6)


@pytest.mark.parametrize(("case", "shape", "prefix"), CASES)
def test_the_five_curves(case, shape, prefix):
    check(lw.curve("y ~ x", data(case), shape=shape), block(case, f"{prefix}nonlinear"))


@pytest.mark.parametrize(("case", "shape", "prefix"), CASES)
def test_the_five_curves_straightened(case, shape, prefix, tmp_path):
    lw.curve("y ~ x", data(case), shape=shape, linearise=True).save(tmp_path / "fit.json")
    fit, wanted = lw.load(tmp_path / "fit.json"), block(case, f"{prefix}linearised")
    close(fit.estimates, list(wanted["parameters"].values()))
    close(fit.coefficients["conf_low", "conf_high"].to_numpy(), [wanted["a_ci"], wanted["b_ci"]])
    close(
        [fit.statistics.rss, fit.statistics.r_squared],
        [wanted["rss_original_scale"], wanted["r_squared_original_scale"]],
    )
    close([fit.line.statistics.f, fit.anova()["f"][0]], [wanted["line"]["f"]] * 2)
    close(np.sum(fit.residuals(data(case)) ** 2), wanted["rss_original_scale"])
    close(fit.predict([point["x"] for point in wanted["points"]])["fit"], [point["fit"] for point in wanted["points"]])
    assert len(fit.influence(data(case))) == wanted["line"]["n"]


def test_michaelis_menten():
    case = "nonlinear_michaelis_menten"
    for fit in (lw.curve("y ~ x", data(case), shape="Michaelis-Menten"), lw.curve("y ~ Vm*x/(K + x)", data(case))):
        check(fit, block(case, "nonlinear"))
        close(fit.profile()["conf_low", "conf_high"].to_numpy(), list(block(case, "profile_ci").values()), 1e-7)


def test_the_four_parameter_logistic():
    case = "nonlinear_logistic4_dnase"
    check(lw.curve("y ~ x", data(case), shape="logistic4"), block(case, "nonlinear_hill_form"))
    wanted = block(case, "nonlinear")
    close(lw.curve(wanted["model"].replace("=", "~"), data(case)).statistics.rss, wanted["rss"])
    close(lw.curve("y ~ log(x)", data(case), shape="boltzmann").statistics.rss, wanted["rss"])
