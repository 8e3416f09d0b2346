import json
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit
from support.curves import CASES, is_as_good_as_scipy, random_problem
from support.reference import close

import leastwise as lw

DECAY = "y ~ a*exp(-k*x) + c"
TIGHT = {"xtol": 1e-15, "ftol": 1e-15}


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


@pytest.fixture
def table(rng):
    x = np.repeat(np.linspace(0, 10, 20), 2)
    return {"x": x, "y": decay(x, 5, 0.4, 1) + rng.normal(0, 0.1, 40), "u": rng.uniform(0.05, 0.2, 40)}


def codes(findings):
    return [finding.code for finding in findings]


def test_every_shape_has_a_case():
    assert set(lw.shapes()["shape"]) == set(CASES)


@pytest.mark.parametrize("shape", CASES)
def test_each_shape_in_any_units(shape, rng):
    for _ in range(6):
        function, x, y, truth = random_problem(shape, rng)
        fit = lw.curve(x=x, y=y, shape=shape)
        assert is_as_good_as_scipy(fit, function, x, y, truth)
        if not np.isnan(fit.estimates).any():
            close(function(x, *fit.estimates), fit.fitted(), 1e-7, 1e-9 * np.ptp(y))


@pytest.mark.parametrize("shape", ["exponential_offset", "gaussian_offset", "sine", "logistic3", "hyperbola"])
def test_the_same_shape_typed(shape, rng):
    equation = lw.shapes().filter(shape=shape)["equation"].item().replace("=", "~")
    for _ in range(4):
        function, x, y, truth = random_problem(shape, rng)
        assert is_as_good_as_scipy(lw.curve(equation, x=x, y=y), function, x, y, truth)


@pytest.mark.parametrize(
    "options", [{"shape": "exponential_offset"}, {"formula": "y ~ a*exp(b*x) + c", "bounds": {"c": (0, 9)}}]
)
def test_many_rows(rng, options):
    x, u = rng.uniform(0, 10, 60_000), rng.uniform(0.05, 0.2, 60_000)
    y = decay(x, 5, 0.4, 1) + u * rng.normal(size=len(x))
    wanted, covariance = curve_fit(lambda x, a, b, c: decay(x, a, -b, c), x, y, [5, -0.4, 1], u, True, **TIGHT)
    fit = lw.curve(x=x, y=y, sd=u, **options)
    close(fit.estimates, wanted, 1e-7)
    close(fit.covariance, covariance, 1e-4, 0)
    close(fit.statistics.chi2, np.sum((fit.residuals() / u) ** 2), 1e-10)


def test_weights_and_known_deviations(table):
    for options, is_absolute in (({"weights": "1/u^2"}, False), ({"sd": "u"}, True)):
        wanted, covariance = curve_fit(decay, table["x"], table["y"], [5, 0.4, 1], table["u"], is_absolute, **TIGHT)
        fit = lw.curve(DECAY, table, **options)
        close(fit.estimates, wanted, 1e-7)
        close(fit.covariance, covariance, 1e-5)
        close(fit.influence()["leverage"].sum(), 3)
        close(fit.influence()["residual"], fit.residuals())


def test_a_linear_model_typed_as_a_curve_says_the_same(table):
    options = {"weights": "u", "covariance": "HC3"}
    curve, line = lw.curve("log(y) ~ a + b*x", table, **options), lw.linear("log(y) ~ x", table, **options)
    close(curve.covariance, line.covariance)
    close(curve.influence().to_numpy(), line.influence().to_numpy())
    close(curve.predict([1, 20], weights=2).to_numpy(), line.predict([1, 20], weights=2).to_numpy())
    close([curve.lack_of_fit().f, curve.statistics.aic], [line.lack_of_fit().f, line.statistics.aic])
    close(curve.test("a = 1.5, b = -0.1").f, line.test("Intercept = 1.5, x = -0.1").f)
    close(curve.derive("-a/b")[:, 1:].to_numpy(), line.derive("-Intercept/x")[:, 1:].to_numpy())


def test_derived_quantities(table):
    fit = lw.curve(DECAY, table)
    k, error = fit.estimates[1], fit.std_errors[1]
    close(fit.derive("log(2)/k").row(0)[1:3], [np.log(2) / k, np.log(2) / k**2 * error])
    with pytest.raises(lw.FormulaError, match="no coefficient 'q'"):
        fit.derive("1/q")


def test_fixed_and_bounded_parameters(table):
    wanted, covariance = curve_fit(lambda x, a, k: decay(x, a, k, 1.2), table["x"], table["y"], [5, 0.4], **TIGHT)
    fixed, bounded = lw.curve(DECAY, table, fixed={"c": 1.2}), lw.curve(DECAY, table, bounds={"c": (1.2, None)})
    shaped = lw.curve("y ~ x", table, shape="exponential_offset", fixed={"c": 1.2})
    for fit in (fixed, bounded, shaped):
        close(np.abs(fit.estimates), [*wanted, 1.2], 1e-7)
        close(fit.std_errors, [*np.sqrt(covariance.diagonal()), np.nan], 1e-5)
    assert (codes(fixed.findings), codes(bounded.findings)) == ([], ["at_bound"])
    close(lw.curve(DECAY, table, bounds={"k": (0, 5), "a": (0, None)}).estimates, lw.curve(DECAY, table).estimates)


def test_relative_errors_solve_the_gamma_equations(rng):
    x = np.linspace(0, 8, 60)
    y = 3 * np.exp(-0.6 * x) * (1 + 0.08 * rng.normal(size=60))
    peer = sm.GLM(y, sm.add_constant(x), sm.families.Gamma(sm.families.links.Log())).fit(tol=1e-14)
    fit = lw.curve(x=x, y=y, shape="exponential", errors="relative")
    close([np.log(fit.estimates[0]), fit.estimates[1], fit.std_errors[1]], [*peer.params, peer.bse[1]], 1e-7)
    assert 'errors="relative"' in str(lw.choose_curve(x=x, y=y).findings)
    assert lw.choose_curve(x=x, y=y, errors="relative").best.shape == "exponential"


def test_several_predictors_groups_and_times(rng):
    t = np.datetime64("2026-01-01") + np.arange(40).astype("m8[D]")
    g, z = np.array(["A", "B"] * 20), rng.uniform(1, 3, 40)
    y = (2 + (g == "B")) * z**1.5 * np.exp(-0.05 * np.arange(40))
    fit = lw.curve('y ~ (a + d*(g == "B"))*z^n*exp(-k*t)', {"t": t, "g": g, "z": z, "y": y})
    close(fit.estimates, [2, 1, 1.5, 0.05])
    assert "perfect_fit" in codes(fit.findings)
    close(fit.predict({"t": t[10:11], "g": ["B"], "z": [1.0]})["fit"], [3 * np.exp(-0.5)])


@pytest.mark.parametrize("shape", ["exponential_offset", "cubic", "two_exponentials"])
def test_timestamps_as_x(table, shape):
    near, far = (lw.curve(x=table["x"] * 19 + offset, y=table["y"], shape=shape) for offset in (0, 1.7e9))
    close(far.fitted(), near.fitted(), 1e-6)
    assert "x - 1700000000" in far.equation


def test_what_cannot_be_determined_is_said(table):
    fit, plain = lw.curve("y ~ a*b*exp(-k*x) + c", table), lw.curve(DECAY, table)
    assert fit.findings[0].details["parameters"] == ("a", "b")
    close(fit.estimates, [np.nan, np.nan, *plain.estimates[1:]], 1e-7)
    close(
        fit.derive("a*b", "a")["estimate", "std_error"].to_numpy(),
        [[plain.estimates[0], plain.std_errors[0]], [np.nan] * 2],
        1e-7,
    )
    close(fit.predict(3).to_numpy(), plain.predict(3).to_numpy(), 1e-7)
    straight = lw.curve(x=[1, 2, 3, 4, 5, 6], y=[2, 4, 6, 8, 10, 12], shape="michaelis_menten")
    assert np.isnan(straight.estimates).all()


def test_a_hopeless_start_is_not_handed_back(table):
    for start in ({"a": 1, "k": 1e6, "c": 0}, {"k": -500}):
        close(lw.curve(DECAY, table, start=start).estimates, lw.curve(DECAY, table).estimates, 1e-8)


def test_a_profile_interval_can_be_unbounded():
    fit = lw.curve(x=[1, 2, 3, 4, 5, 6], y=[1.1, 1.7, 3.2, 3.6, 4.9, 5.3], shape="michaelis_menten")
    assert codes(fit.findings) == ["poorly_determined"]
    assert fit.profile()["conf_high"].to_list() == [np.inf, np.inf]
    assert fit.profile()["conf_low"].min() > 0


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a*exp(-k*tme) + b*x", {}, "Did you mean 'time'"),
        ("y ~ a*x1 + b*x3", {}, "no column 'x3'"),
        ("y ~ a*exp(-k*t)", {}, "no column"),
        ("y ~ a*x + b*U", {}, "Did you mean 'u'"),
        ("y ~ a*log(x) + b", {}, "row 1"),
        ("y ~ x", {}, "Name a shape"),
        ("y ~ a*x", {"shape": "line"}, "no column 'a'"),
        ("y ~ x", {"shape": "exponentail"}, "Did you mean 'exponential'"),
        ("y ~ x", {"shape": "logarithmic"}, "x > 0.*row 1"),
        ("y ~ x", {"shape": "cubic", "linearise": True}, "can be straightened"),
        ("y - 3 ~ x", {"shape": "exponential", "linearise": True}, "cannot be straightened"),
        ("y ~ a*g", {}, "holds text"),
        (DECAY, {"start": {"kk": 1}}, "no parameter 'kk'"),
        (DECAY, {"start": {"k": 1}, "bounds": {"k": (2, 3)}}, "outside its bounds"),
        (DECAY, {"bounds": {"k": 3}}, "lower and a higher"),
        (DECAY, {"where": "x < 0.1"}, "3 parameters"),
    ],
)
def test_bad_input(table, formula, options, message):
    table |= {"time": table["x"], "x1": table["x"], "g": ["p", "q"] * 20}
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.curve(formula, table, **options)


def test_a_declared_name_is_a_parameter(table):
    assert lw.curve("y ~ a*exp(-u*x) + c", table, start={"u": None}).terms == ("a", "u", "c")


def test_saving(table, tmp_path):
    fit = lw.curve(DECAY, table, weights="1/u^2", bounds={"k": (0, None)}, exclude=3)
    fit.save(tmp_path / "fit.json")
    for other in (lw.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert str(other) == str(fit)
        assert other.predict(table).equals(fit.predict(table))
        assert other.profile(data=table).equals(fit.profile())
    table["y"][5] += 0.01
    with pytest.raises(lw.DataError, match="not the data"):
        lw.load(tmp_path / "fit.json").residuals(table)


def test_the_ranking(table):
    ranking = lw.choose_curve("y ~ x", table)
    rows = {row["shape"]: row for row in ranking.table.to_dicts()}
    assert ranking.best.shape == ranking.table["shape"][0] == "exponential_offset"
    close(ranking.table["weight"].sum(), 1)
    rss = np.polyfit(table["x"], table["y"], 2, full=True)[1][0]
    close(rows["quadratic"]["aicc"], 40 * (np.log(2 * np.pi * rss / 40) + 1) + 8 + 40 / 35)
    close(rows["line"]["lack_of_fit_p_value"], lw.linear("y ~ x", table).lack_of_fit().p_value, floor=0)
    assert (rows["michaelis_menten"]["status"], rows["logarithmic"]["status"]) == ("duplicate", "not_applicable")
    assert all((row["status"] == "ok") == (row["reason"] is None) for row in rows.values())


def test_a_curve_with_a_pole_never_wins():
    x = np.array([1.0, 2, 3, 4, 6, 7, 8, 9])
    ranking = lw.choose_curve(x=x - 5, y=1 + 2 / (x - 5) + np.sin(x * 9) / 100, shapes=["inverse", "line"])
    assert ranking.table["shape", "status"].rows() == [("line", "ok"), ("inverse", "pole")]


def test_doubts_about_a_ranking(rng):
    few = lw.choose_curve(x=[1, 2, 3, 4], y=[2.0, 4.1, 7.9, 16.1])
    assert (few.best.shape, codes(few.findings)) == ("exponential", ["too_few_for_aicc"])
    x = np.linspace(10, 11, 15)
    assert "close_rivals" in codes(lw.choose_curve(x=x, y=x + rng.normal(0, 0.1, 15)).findings)
    assert "no_clear_shape" in codes(lw.choose_curve(x=x, y=rng.normal(5, 0.1, 15)).findings)
    assert lw.choose_curve(x=x, y=3 * x + 1).best.shape == "line"


def test_ranking_the_textbook_fits(rng):
    x = np.arange(1.0, 13)
    ranking = lw.choose_curve(x=x, y=2 * x**0.7 + rng.normal(0, 0.02, 12), linearise=True)
    assert (ranking.best.shape, ranking.best.kind, len(ranking.table)) == ("power", "linearised", 5)


def test_any_table_gives_a_ranking_or_a_clear_error(rng):
    for n in (3, 4, 5, 6, 8, 12, 20) * 2:
        x, y = rng.integers(-2, 6, (2, n)) * 10.0 ** rng.integers(-90, 90, (2, 1))
        try:
            assert str(lw.choose_curve(x=x, y=y))
        except lw.DataError as error:
            assert "curve" in str(error)


def test_the_command(command, csv, table, tmp_path):
    path, model = (
        csv("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(table["x"], table["y"], strict=True))),
        tmp_path / "m.json",
    )
    result = json.loads(command("curve", path, "--json", "--shapes", "line,exponential_offset", "--save", model)[1])
    assert [row["shape"] for row in result["ranking"]] == ["exponential_offset", "line"]
    close(
        json.loads(command("predict", model, "--at", 2, "--json")[1])["predictions"][0]["fit"],
        decay(2, 5, 0.4, 1),
        0.05,
    )
    options = ["--start", "k=1", "--fixed", "c=1", "--bounds", "a=0:", "--derive", "-1/k", "--profile", "--json"]
    assert {"derived", "profile"} <= set(json.loads(command("curve", path, DECAY, *options)[1]))
    assert "x/(a*x + b)" in command("curve", "--list")[1]
    assert command("curve", path, DECAY, "--bounds", "a=1")[0] == 2
