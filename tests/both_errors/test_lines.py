import json
from decimal import Context
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support import reference
from support.reference import block, close, close_p, data

import leastwise as lw
from leastwise.models.both_errors import deming, slopes

METHODS = {
    "deming": lambda **given: lw.deming(**given, x_to_y_variance=2),
    "weighted": lambda **given: lw.deming(**given, x_to_y_variance=2, errors="relative"),
    "bootstrap": lambda **given: lw.orthogonal(**given, interval="bootstrap"),
    "york": lambda **given: lw.york(**given, x_sd=0.2, y_sd=0.3),
    "bartlett": lambda **given: lw.wald_line(**given, groups=3),
    **{function.__name__: function for function in (lw.geometric_mean, lw.passing_bablok, lw.theil_sen, lw.wald_line)},
}


@pytest.fixture
def pairs(rng):
    true = np.linspace(3, 20, 30)
    return {"x": true + rng.normal(0, 0.2, 30), "y": 1 + 1.2 * true + rng.normal(0, 0.3, 30)}


def check(fit, wanted):
    rows = [[wanted[term][key] for key in ("estimate", "se", "lower", "upper")] for term in ("intercept", "slope")]
    close(fit.coefficients["estimate", "std_error", "conf_low", "conf_high"].to_numpy(), rows)


@pytest.mark.parametrize("case", ["eiv_creatinine", "eiv_ties_iris", "york_pearson"])
def test_deming(case):
    for wanted in block(case, "deming_mcr"):
        for interval, key in (("jackknife", "jackknife"), ("analytic", "analytical")):
            if key in wanted:
                check(lw.deming("y ~ x", data(case), x_to_y_variance=wanted["lambda"], interval=interval), wanted[key])
    for wanted in block(case, "deming_closed_form"):
        close(
            lw.deming("y ~ x", data(case), x_sd=wanted["lambda"] ** 0.5, y_sd=1).estimates,
            [wanted["intercept"], wanted["slope"]],
        )


@pytest.mark.parametrize("refitted", [200, 40])
def test_weighted_deming(refitted, monkeypatch):
    monkeypatch.setattr(deming, "_REFITTED", refitted)
    for wanted in block("eiv_creatinine", "weighted_deming_mcr"):
        check(
            lw.deming("y ~ x", data("eiv_creatinine"), x_to_y_variance=wanted["lambda"], errors="relative"),
            wanted["jackknife"],
        )


def test_the_ratio_spans_the_two_regressions(pairs):
    fit = lw.deming("y ~ x", pairs)
    on_x, on_y = np.polyfit(pairs["x"], pairs["y"], 1)[0], 1 / np.polyfit(pairs["y"], pairs["x"], 1)[0]
    assert fit.findings[0].code == "variance_ratio_assumed"
    close([fit.findings[0].details[end] for end in ("low", "high")], [on_x, on_y])
    close([lw.deming("y ~ x", pairs, x_to_y_variance=ratio).estimates[1] for ratio in (1e-20, 1e20)], [on_x, on_y])
    close(lw.geometric_mean("y ~ x", pairs).estimates[1], np.sqrt(on_x * on_y))
    points = fit.true_points()  # at a ratio of 1, each row moves at right angles to the line
    close((points["x"] - points["true_x"]) + (points["y"] - points["true_y"]) * fit.estimates[1], np.zeros(30))


def test_the_ratio_from_replicates(rng, tmp_path):
    true = np.linspace(3, 20, 25)[:, None]
    x, y = true + rng.normal(0, 0.1, (25, 2)), true + rng.normal(0, 0.4, (25, 2))
    ratio = x.var(axis=1).mean() / y.var(axis=1).mean()
    wide = {"a": x[:, 0], "b": x[:, 1], "c": y[:, 0], "d": y[:, 1]}
    long = {"id": np.tile(np.arange(25), 2), "x": x.T.ravel(), "y": y.T.ravel()}
    wanted = lw.deming(x=x.mean(axis=1), y=y.mean(axis=1), x_to_y_variance=ratio)
    for fit, table in (
        (lw.deming(wide, x_replicates=["a", "b"], y_replicates=["c", "d"]), wide),
        (lw.deming("y ~ x", long, specimen="id"), long),
    ):
        close([fit.estimates, fit.std_errors], [wanted.estimates, wanted.std_errors])
        close(fit.statistics.x_to_y_variance_low, ratio / stats.f.ppf(0.975, 25, 25))
        fit.save(tmp_path / "fit.json")
        close(lw.load(tmp_path / "fit.json").residuals(table), wanted.residuals())


@pytest.mark.parametrize(
    ("case", "options"),
    [("york_arsenate", {"x_sd": "sx", "y_sd": "sy"}), ("york_pearson", {"x_sd": "1/sqrt(wx)", "y_sd": "wy^-0.5"})],
)
def test_york(case, options):
    for wanted in [block(case, "york"), *(block(case, "york_correlated") if case == "york_pearson" else [])]:
        fit, scaled = (
            lw.york("y ~ x", data(case), correlation=wanted["rho"], scale_errors=s, **options) for s in (False, True)
        )
        ours = [*fit.estimates, *fit.std_errors, fit.covariance[0, 1], fit.statistics.mswd, *scaled.std_errors]
        keys = "intercept slope se_intercept se_slope covariance mswd se_intercept_scaled se_slope_scaled"
        close(ours, [wanted[key] for key in keys.split()])
        close_p(fit.statistics.chi2_p_value, wanted["p"])
        close(fit.true_points()["true_x"], wanted["adjusted_x"])


def test_swapping_x_and_y_gives_the_same_line(rng):
    for _ in range(20):
        x, sx, sy = rng.uniform(0.1, 2, (3, 12))
        y, rho = x * rng.normal() + rng.normal(size=12), rng.uniform(-0.9, 0.9, 12)
        for first, second in [
            (lw.deming(x=x, y=y, x_to_y_variance=3), lw.deming(x=y, y=x, x_to_y_variance=1 / 3)),
            (
                lw.york(x=x, y=y, x_sd=sx, y_sd=sy, correlation=rho),
                lw.york(x=y, y=x, x_sd=sy, y_sd=sx, correlation=rho),
            ),
        ]:
            close(first.estimates, [-second.estimates[0] / second.estimates[1], 1 / second.estimates[1]])


def test_york_with_exact_x_is_weighted_least_squares(pairs, rng):
    sd = rng.uniform(0.1, 1, 30)
    fit, wanted = lw.york("y ~ x", pairs, x_sd=0, y_sd=sd), lw.linear("y ~ x", pairs, sd=sd)
    close(fit.covariance, wanted.covariance)
    close(fit.predict([4], sd=0.2).to_numpy(), wanted.predict([4], sd=0.2).to_numpy())
    close(fit.invert([9], sd=0.2)[:, :4].to_numpy(), wanted.invert([9], sd=0.2)[:, :4].to_numpy())


def test_grouping_lines():
    for groups, wanted in zip((2, 3), block("york_pearson", "grouping").values(), strict=True):
        close(
            lw.wald_line("y ~ x", data("york_pearson"), groups=groups).estimates, [wanted["intercept"], wanted["slope"]]
        )
    table = pl.read_csv(data("york_pearson"))
    for limit in lw.wald_line("y ~ x", table).coefficients["conf_low", "conf_high"].row(1):
        residuals = (table["y"] - limit * table["x"]).to_numpy()
        close(stats.ttest_ind(residuals[:5], residuals[5:]).pvalue, 0.05)
    x, y = [1, 2, 2, 2, 3, 5], np.array([1.0, 5, 2, 3, 4, 7])
    close(lw.wald_line(x=x, y=y).estimates, lw.wald_line(x=x[::-1], y=y[::-1]).estimates)


@pytest.fixture(params=["listed", "selected"])
def selection(request, monkeypatch):
    if request.param == "selected":
        monkeypatch.setattr(slopes, "ALWAYS_LISTED", 0)
        monkeypatch.setattr(slopes, "_MOST_LISTED", 0)
        monkeypatch.setattr(slopes, "_SPARE", 0)


@pytest.mark.parametrize("case", ["eiv_creatinine", "eiv_ties_iris", "eiv_few_ties_trees"])
def test_passing_bablok(case, selection):
    wanted = block(case, "passing_bablok_1983")
    table = lw.passing_bablok("y ~ x", data(case)).coefficients["estimate", "conf_low", "conf_high"]
    close(table.to_numpy(), [[wanted[term], *wanted[f"{term}_ci"]] for term in ("intercept", "slope")])


def test_ties_are_judged_in_decimal(selection):
    case = reference.pitfall("pb-ties")
    x, y = np.array(list(case["data"].values()))
    fits = [lw.passing_bablok(x=x * scale, y=y * scale) for scale in (1, 10, 0.1, 1e-7, 1e23, 1e-200)]
    close(fits[0].estimates, [case["right_answer"]["intercept"], case["right_answer"]["slope"]])
    assert len({fit.estimates[1] for fit in fits}) == 1


def brute_force(x, y, is_shifted):
    x, y = ([Fraction(Context(15).create_decimal(value)) for value in column.tolist()] for column in (x, y))
    steps = [(b - a, d - c) for (a, c), (b, d) in combinations(zip(x, y, strict=True), 2)]
    found = [dy / dx if dx else np.inf * np.sign(float(dy)) for dx, dy in steps if dx or (dy and is_shifted)]
    found = sorted(slope for slope in found if slope != -1 or not is_shifted)
    shift = sum(slope < -1 for slope in found) * is_shifted
    return float((found[(len(found) - 1) // 2 + shift] + found[len(found) // 2 + shift]) / 2)


@pytest.mark.parametrize("kind", ["ties", "mixed", "continuous", "line"])
def test_slope_selection_equals_brute_force(kind, rng, selection):
    for _ in range(8):
        n = int(rng.integers(5, 70))
        x = rng.integers(1, 9, n) / 10 + 5 * (kind == "ties")
        y = x + rng.integers(-1, 2, n) / 10
        if kind == "mixed":
            x[0], y[1] = 1e-13 / 3, 1e7 / 7
        elif kind != "ties":
            x = rng.lognormal(0, 2, n)
            y = 3 * x + rng.normal(size=n) * (kind == "continuous")
        for function, is_shifted in ((lw.passing_bablok, True), (lw.theil_sen, False)):
            slope, wanted = function(x=x, y=y).estimates[1], brute_force(x, y, is_shifted)
            assert slope == wanted if kind in ("ties", "continuous") else slope == pytest.approx(wanted, 5e-16)


@pytest.mark.parametrize("digits", [0, 12])
def test_theil_sen_agrees_with_scipy(rng, digits):
    x = rng.uniform(1, 40, 2000).round(digits)
    y = (x + 5 * rng.standard_t(2, 2000)).round(digits)
    wanted, table = stats.theilslopes(y, x, method="joint"), lw.theil_sen(x=x, y=y).coefficients
    close([*table["estimate"], *table["conf_low", "conf_high"].row(1)], [wanted[1], wanted[0], *wanted[2:]])


def test_passing_bablok_on_a_falling_line_and_around_zero(pairs):
    close(lw.passing_bablok(x=pairs["x"], y=-pairs["y"]).estimates, -lw.passing_bablok("y ~ x", pairs).estimates)
    centred = lw.passing_bablok(x=pairs["x"] - pairs["x"].mean(), y=pairs["y"]).coefficients
    assert centred["conf_high"][0] - centred["conf_low"][0] > 0.2


@pytest.mark.parametrize("method", METHODS)
def test_an_exact_line(method):
    fit = METHODS[method](**reference.pitfall("deming-exact-line")["data"])
    close(fit.estimates, [0, 2], floor=1e-15)
    assert "perfect_fit" in [finding.code for finding in fit.findings]
    assert str(fit)


@pytest.mark.parametrize("method", METHODS)
def test_offsets_saving_and_inverting(method, pairs, tmp_path):
    fit = METHODS[method](**pairs)
    fit.save(tmp_path / "fit.json")
    saved = lw.load(tmp_path / "fit.json")
    assert str(saved) == str(fit)
    assert saved.bias([5, 10]).equals(fit.bias([5, 10]))
    assert saved.bland_altman(data=pairs) == fit.bland_altman()
    close(saved.invert(saved.predict([7.0])["fit"])["estimate"], [7])
    if method != "weighted":
        far = METHODS[method](x=pairs["x"] + 1e7, y=pairs["y"] + 1e7)
        close(far.coefficients.row(1)[1:], fit.coefficients.row(1)[1:], 1e-5)


def test_bias_agreement_and_limits(pairs):
    fit, differences = lw.deming("y ~ x", pairs, x_to_y_variance=0.5), pairs["y"] - pairs["x"]
    close(
        fit.bias(10).row(0)[1:3], [fit.estimates @ [1, 10] - 10, np.sqrt(np.array([1, 10]) @ fit.covariance @ [1, 10])]
    )
    close_p(fit.agreement()["p_value"], [fit.p_values[0], fit.test("x = 1").p_value])
    limits = fit.bland_altman()
    close(limits.upper_limit, differences.mean() + stats.norm.ppf(0.975) * differences.std(ddof=1))
    assert limits.trend


def test_the_cusum_test_finds_a_bend(rng):
    x = np.linspace(1, 10, 60)
    for power, codes in ((1, []), (1.5, ["not_straight"])):
        assert [one.code for one in lw.passing_bablok(x=x, y=x**power + rng.normal(0, 0.1, 60)).findings] == codes


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lw.deming, {"x_to_y_variance": 0}, "above 0"),
        (lw.deming, {"x_sd": -1, "y_sd": 1}, "above 0"),
        (lw.deming, {"x_sd": 1}, "y_sd"),
        (lw.deming, {"y": [1, 2, 2, 1]}, "do not vary together"),
        (lw.deming, {"y": [-1, 2, 3, 4], "errors": "relative"}, "row 1"),
        (lw.passing_bablok, {"x": [2, 2, 2, 2]}, "vertical"),
        (lw.passing_bablok, {"x": [1, 2], "y": [1, 2]}, "3 rows"),
        (lw.york, {"x_sd": [1, 1, -1, 1], "y_sd": 1}, "row 3"),
        (lw.york, {"x_sd": 0, "y_sd": 0}, "Both uncertainties"),
        (lw.york, {"x_sd": 1, "y_sd": 1, "correlation": 1.5}, "between -1 and 1"),
        (lw.york, {"x_sd": 1, "y_sd": 1, "y": [0, 9, 9, 0]}, "vertical"),
        (lw.theil_sen, {"formula": "y ~ 0 + x"}, "one predictor"),
    ],
)
def test_bad_input(function, options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        function(**{"x": [1, 2, 3, 4], "y": [1.1, 1.9, 3.2, 3.9], **options})


@pytest.mark.parametrize(
    "method", ["deming", "weighted-deming", "york --x-sd 0.1 --y-sd y/20", "passing-bablok", "bartlett"]
)
def test_the_command(command, method):
    arguments = ["compare", data("eiv_creatinine"), "--method", *method.split(), "--decision-levels", "1,2"]
    assert "Bland-Altman" in command(*arguments)[1]
    result = json.loads(command(*arguments, "--json")[1])
    assert [row["at"] for row in result["bias"]] == [1, 2]
    assert command(*arguments, "--weights", "x")[0] == 2
