"""Crashes, and figures that were undefined or wrong with nothing said, on data at the edge of what can be fitted."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats
from support.kinds import DATA, FITS, GROUPS
from support.reference import close

import leastwise as lw
from leastwise.fit.showing import worked_solution

pytestmark = pytest.mark.filterwarnings("error")

X = np.arange(1.0, 7.0)
Y = np.array([3.1, 4.9, 7.2, 8.8, 11.1, 13.0])


def codes(fit):
    return [finding.code for finding in fit.findings]


def test_relative_errors_are_checked_as_the_weights_that_they_settle_on():
    relative = lw.curve("y ~ x", DATA, shape="power", errors="relative")
    weighted = lw.curve("y ~ x", DATA, shape="power", weights=relative.fitted() ** -2)
    close(relative.lack_of_fit().statistic, weighted.lack_of_fit().statistic, 1e-6)
    close(relative.influence()["studentised"], weighted.influence()["studentised"], 1e-5)
    assert relative.diagnostics()["check"].to_list() == weighted.diagnostics()["check"].to_list()
    assert "power" in str(lw.choose_curve("y ~ x", DATA, shapes=["power"], errors="relative").table["shape"])


def test_lack_of_fit_with_relative_errors():
    x = np.repeat(X, 2)
    y = np.repeat(Y, 2) * np.tile([0.98, 1.03], 6)
    fit = lw.curve(x=x, y=y, shape="line", errors="relative")
    means = np.repeat(y.reshape(-1, 2).mean(axis=1), 2)
    pure = np.sum(((y - means) / fit.fitted()) ** 2)
    lack = np.sum((means / fit.fitted() - 1) ** 2)
    close(fit.lack_of_fit().statistic, (lack / 4) / (pure / 6), 1e-9)


def test_a_power_of_zero_and_one_is_refused_and_the_ranking_goes_on():
    data = {"x": [0, 0, 0, 1, 1, 1], "y": [0.1, 0.2, 0.15, 4.8, 4.9, 5]}
    with pytest.raises(lw.ConvergenceError, match="may not determine"):
        lw.curve("y ~ x", data, shape="power")
    ranking = lw.choose_curve("y ~ x", data)
    assert ranking.table.filter(shape="power")["status"].item() != "ok"
    close(ranking.best.predict([0, 1])["fit"], [0.15, 4.9], 1e-6)


@pytest.mark.parametrize("origin", [700, 2026, 46000, 1.7e9])
def test_curves_are_ranked_far_from_zero(origin, rng):
    days = np.arange(40.0)
    y = np.exp(0.0155 * days) + rng.normal(0, 0.02, 40)
    expected = optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), days, y, [1, 0.01])[0]
    close(lw.choose_curve(x=origin + days, y=y).fits["exponential"].estimates[1], expected[1], 1e-6)


def test_a_parameter_whose_slope_cannot_be_squared(rng):
    x = np.linspace(1, 2, 20)
    y = x**4 + rng.normal(0, 0.1, 20)
    expected = optimize.curve_fit(lambda x, a, b: a * x**b, x, y, [1, 4])[0]
    close(lw.curve(x=x * 1e50, y=y, shape="power").estimates[1], expected[1], 1e-6)


@pytest.mark.parametrize("shape", ["line", "exponential", "logistic4"])
def test_groups_of_named_curves_pickle(shape):
    groups = lw.curve_by("y ~ x", DATA, by="g", shape=shape)
    copy = pickle.loads(pickle.dumps(groups))
    assert (copy.to_dict(), str(copy["a"])) == (groups.to_dict(), str(groups["a"]))


@pytest.mark.parametrize("method", [lw.geometric_mean, lw.deming, lw.orthogonal])
@pytest.mark.parametrize("x", [[0, 0, 0, 0, 1], [0.7, 0.7, 0.7, 0.7, 1.9]])
def test_a_line_that_hangs_on_one_row_says_why_it_has_no_errors(method, x):
    fit = method(x=x, y=[1.01, 1.04, 1.05, 1.02, 1.87])
    assert np.isnan(fit.std_errors).all()
    assert "no_interval" in codes(fit)


def test_the_jackknife_beside_a_wild_row():
    y = np.append(Y[:-1], 1e10)
    slopes = [np.delete(y, row).std() / np.delete(X, row).std() for row in range(6)]
    close(lw.geometric_mean(x=X, y=y).std_errors[1], np.std(slopes) * 5**0.5, 1e-12)


@pytest.mark.parametrize("method", [lw.passing_bablok, lw.theil_sen, lw.wald_line])
def test_an_unbounded_interval_is_explained(method):
    fit = method(x=[1, 2, 4], y=[1, 3, 4], level=0.99)
    assert fit.coefficients["conf_high"][1] == np.inf
    assert "unbounded_slope" in codes(fit)
    assert "unbounded_slope" not in codes(method("y ~ x", DATA))


@pytest.mark.parametrize("name", sorted((FITS | GROUPS).keys() - {"ranked"}))
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-170, 1e170), (1e170, 1e-170), (5e306, 5e306)])
def test_a_scale_beyond_floats_is_refused(name, x_unit, y_unit):
    data = DATA | {"x": DATA["x"] * x_unit, "y": DATA["y"] * y_unit}
    with pytest.raises(lw.DataError, match="units"):
        (FITS | GROUPS)[name](data)


@pytest.mark.parametrize("shape", ["exponential", "michaelis_menten", "gaussian"])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e170, 1), (1e-170, 1), (1, 1e170), (1, 1e-170), (1e100, 1e-100)])
def test_a_curve_is_refused_where_its_solver_would_stop_short(shape, x_unit, y_unit):
    with pytest.raises(lw.DataError, match="other units"):
        lw.curve(x=X * x_unit, y=Y * y_unit, shape=shape)


@pytest.mark.parametrize("method", [lw.linear, lw.geometric_mean, lw.wald_line])
@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_squares_out_of_range_are_noted(method, unit):
    slopes = {lw.linear: np.polyfit(X, Y, 1)[0], lw.geometric_mean: Y.std() / X.std()}
    fit = method(x=X * unit, y=Y * unit)
    close(fit.estimates[1], slopes.get(method, (Y[3:].mean() - Y[:3].mean()) / 3), 1e-12)
    assert "squares_out_of_range" in codes(fit)
    assert "squares_out_of_range" not in codes(method(x=X, y=Y))


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_limits_of_agreement_at_any_scale(unit):
    close(lw.theil_sen(x=X * unit, y=Y * unit).bland_altman().sd / unit, np.std(Y - X, ddof=1), 1e-12)


@pytest.mark.parametrize(
    "fit",
    [
        lambda: lw.linear(x=X, y=Y, sd=1e-170),
        lambda: lw.linear_by(x=X, y=Y, by=X % 2, sd=1e-170),
        lambda: lw.curve(x=X, y=Y, shape="power", sd=1e-170),
        lambda: lw.curve(x=X, y=Y, shape="power", sd=1e-60).profile(),
        lambda: lw.york(x=X, y=Y, x_sd=1e170, y_sd=1),
    ],
)
def test_uncertainties_out_of_all_proportion(fit):
    with pytest.raises(lw.DataError, match="uncertainties"):
        fit()


def test_one_row_has_no_pure_error():
    with pytest.raises(lw.UnavailableError, match="repeated"):
        lw.linear("y ~ 1", {"y": [1.0]}).lack_of_fit()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("side", ["low", "high"])
def test_control_with_one_limit(sign, side):
    y = sign * Y
    line = np.polyfit(X, y, 1)
    sigma = np.sqrt(np.sum((y - np.polyval(line, X)) ** 2) / 4)

    def limit(x):
        margin = stats.t.ppf(0.975, 4) * sigma * np.sqrt(1 + 1 / 6 + (x - 3.5) ** 2 / 17.5)
        return np.polyval(line, x) + (margin if side == "high" else -margin)

    edge = optimize.brentq(lambda x: limit(x) - 8 * sign, 0, 7)
    result = lw.linear(x=X, y=y).control(**{"low": None, "high": None, side: 8 * sign})
    is_open_above = (side == "low") == (sign > 0)
    np.testing.assert_allclose(result.ranges, [(edge, np.inf) if is_open_above else (-np.inf, edge)], 1e-10)


@pytest.mark.parametrize(("limits", "words"), [("8:", r"from 3.7"), (":8", r"up to 3.2"), ("5:12", r"from 2.2")])
def test_the_command_words_a_control_range(limits, words, command, csv):
    path = csv("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True)))
    status, printed, complaint = command("fit", path, "y ~ x", "--control", limits)
    assert (status, complaint) == (0, "")
    assert f"limits for x {words}" in " ".join(printed.split())


def test_groups_say_why_they_have_no_standard_errors():
    data = {"g": list("aabbbb"), "x": X, "y": Y}
    for groups in (lw.linear_by("y ~ x", data, by="g"), lw.curve_by("y ~ x", data, by="g", shape="power")):
        assert [(one.code, one.details["keys"]) for one in groups.findings] == [("groups_without_df", ("a",))]
    assert codes(lw.curve_by("y ~ a*x^b", DATA, by="g", bounds={"b": (2, 3)})) == ["groups_at_bound"]
    assert codes(lw.curve_by("y ~ a*x^b", DATA, by="g", fixed={"b": 1})) == []


def test_a_reading_that_the_transform_cannot_take_has_no_solution():
    table = lw.linear("log(y) ~ x", {"x": X, "y": Y}).invert([0.0, -1.0, 7.0], variance="pooled")
    assert table["status"].to_list() == ["no_solution", "no_solution", "ok"]


def test_a_quantity_with_no_finite_value_is_null():
    fit = lw.linear(x=X, y=np.ones(6), sd=0.1)
    assert fit.derive("1/x", "log(x)")["estimate", "std_error"].rows() == [(None, None)] * 2


def test_choosing_no_term_without_an_intercept():
    with pytest.raises(lw.UnavailableError, match="no model"):
        lw.linear(x=X, y=[1, -1, 1, -1, -1, 1], intercept=False).select("forward")


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_the_worked_solution_grades_the_regression_at_any_scale(unit):
    f = stats.linregress(X, Y).rvalue ** 2 * 4 / (1 - stats.linregress(X, Y).rvalue ** 2)
    assert f"{f:.5g}" in str(worked_solution(lw.linear(x=X, y=Y * unit)))


def test_inversion_near_the_largest_float():
    fit = lw.linear("y ~ log(x)", {"x": X * 1e307, "y": Y})
    slope, intercept = np.polyfit(np.log(X), Y, 1)
    close(fit.invert(8)["estimate"].item() / 1e307, np.exp((8 - intercept) / slope), 1e-9)


def test_a_curve_with_nothing_left_to_fit():
    fit = lw.curve("y ~ a*x", {"x": X, "y": Y}, bounds={"a": (0, 1)}, covariance="HC1")
    assert fit.influence()["cooks_distance"].null_count() == 6
    close(fit.residuals(), Y - X)


@pytest.mark.parametrize(
    ("name", "ask"),
    [
        ("readings", lambda: lw.linear(x=X, y=Y).predict([1], readings=10**30)),
        ("level", lambda: lw.linear(x=X, y=Y, level=1 - 1e-16)),
        ("alpha", lambda: lw.calibrate(x=X, y=Y, alpha=1e-300)),
        ("tuning", lambda: lw.huber(x=X, y=Y, tuning="high")),
        ("x_sd", lambda: lw.deming(x=X, y=Y, x_sd=1e200, y_sd=1)),
        ("limit", lambda: lw.linear(x=X, y=Y).control("low", 9)),
    ],
)
def test_an_option_beyond_its_range(name, ask):
    with pytest.raises(lw.OptionError, match=name):
        ask()


def test_relative_errors_of_a_curve_that_is_nowhere_near_the_data():
    with pytest.raises(lw.ConvergenceError):
        lw.curve("y ~ a*x^b", {"x": X * 1e-34, "y": Y * 1e23}, fixed={"a": 2}, bounds={"b": (9, 10)}, errors="relative")


def test_a_curve_that_is_open_at_every_x():
    x = np.repeat([1.0, 2, 3, 4, 6, 7, 9, 10, 11, 12], 2)
    fit = lw.curve(x=x, y=0 * x, shape="power", start={"a": 2, "b": 1}, bounds={"b": (0, None)})
    assert fit.invert(1.0)["status"].item() == "no_solution"


def test_a_weighted_response_beyond_floats():
    with pytest.raises(lw.DataError, match="other units"):
        lw.curve(x=X, y=Y * 1e307, shape="power", sd=0.1)


def test_the_checks_of_a_curve_with_nothing_left_to_fit():
    fit = lw.curve("y ~ a*x", DATA, bounds={"a": (0, 0.5)})
    assert {"at_bound", "curvature"} <= {finding.code for finding in fit.check()}
