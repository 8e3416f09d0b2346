import json
import zipfile

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats
from support.reference import block, close, data, model

import leastwise as lw

X = np.array([0, 1, 2, 5, 10, 50, 100, 500, 1000.0])


@pytest.fixture
def standards(rng):
    return {"c": X, "s": 0.5 + 2 * X + 0.04 * np.maximum(X, 1) * rng.normal(size=9)}


@pytest.mark.parametrize(
    "case", ["calibration_din32645", "calibration_massart", "calibration_weak_slope", "textbook_rocket_propellant"]
)
def test_inverse_prediction(case):
    fit = lw.linear(model(case), data(case))
    for wanted in block(case, "inverse"):
        variance = {"calibration": "fit", "mean_response": "none"}.get(wanted["variance"], "pooled")
        wald, fieller = (
            fit.invert([wanted["y0"]], wanted["level"], interval=kind, variance=variance).row(0, named=True)
            for kind in ("wald", "fieller")
        )
        close(
            [wald[key] for key in ("estimate", "std_error", "conf_low", "conf_high")],
            [wanted["x0"], wanted["se"], *wanted["wald"]],
        )
        ends = ("gap_low", "gap_high") if wanted["fieller_kind"] == "two_rays" else ("conf_low", "conf_high")
        close([fieller[end] for end in ends], [float(value) for value in wanted["fieller"]])
        assert (fieller["status"] == "unbounded") == (wanted["fieller_kind"] != "interval")


def test_limits():
    case = "calibration_din32645"
    for wanted in block(case, "limits"):
        fit = lw.calibrate("y ~ x", data(case), alpha=wanted["alpha"], readings=wanted["m"])
        ours = "decision critical_reading detection detection_iterated quantification quantification_one_step"
        theirs = "decision_limit critical_y detection_limit_din detection_limit_iterated "
        theirs += "quantification_limit_iterated quantification_limit_one_step"
        close([getattr(fit.limits, name) for name in ours.split()], [wanted[name] for name in theirs.split()])
        close([fit.limits.ich_detection, fit.limits.ich_quantification], np.array([3.3, 10]) * wanted["method_sd"])


@pytest.mark.parametrize("formula", ["y ~ x + x^2", "log(y) ~ log(x)", "1/y ~ I(1/x)", "y ~ a*x/(b + x)"])
def test_the_limits_are_where_the_prediction_interval_meets_the_reading(formula, rng):
    x = np.geomspace(0.5, 9, 20)
    table = {"x": x, "y": 10 * x / (15 + x) * (1 + 0.01 * rng.normal(size=20))}
    fit = (lw.curve if "a*" in formula else lw.linear)(formula, table, weights="1/x" if "^" in formula else None)
    row, options = fit.invert(2.0).row(0, named=True), {}
    if "^" in formula:
        options["weights"] = 1 / row["estimate"]
    back = fit.predict([row["estimate"], row["conf_low"], row["conf_high"]], **options)
    close([back["fit"][0], back["pred_high"][1], back["pred_low"][2]], [2, 2, 2])
    result = fit.control(1.5, 2.5)
    back = fit.predict([result.x_low, result.x_high])
    close([back["pred_low"][0], back["pred_high"][1]], [1.5, 2.5])
    assert fit.control(None, 2.5).x_high == result.x_high


def test_what_has_no_single_answer_says_so(rng):
    x = np.linspace(0, 10, 21)
    fit = lw.linear("y ~ x + x^2", {"x": x, "y": (x - 4) ** 2 + rng.normal(0, 0.01, 21)})
    table = fit.invert([4, -1, 25, 49, None])
    assert table["status"].to_list() == ["several_solutions", "no_solution", "ok", "extrapolated", "missing"]
    close([*table["solutions"][0], *table["estimate"]], [2, 6, np.nan, np.nan, 9, 11, np.nan], 0.01)
    assert [fit.control(*limits).status for limits in ((4, 4.001), (-5, -1), (1, 4))] == [
        "too_narrow",
        "never_reaches",
        "ok",
    ]
    assert len(fit.control(1, 4).ranges) == 2
    plateau = lw.curve(x=x, y=1 - np.exp(-x) + rng.normal(0, 0.01, 21), shape="plateau")
    assert plateau.invert([1.2, 0.995])["status"].to_list() == ["no_solution", "unbounded"]
    assert lw.linear(x=x, y=0 * x + 1).invert(1)["status"][0] == "no_solution"
    with pytest.raises(lw.UnavailableError, match="one predictor"):
        lw.linear(x=rng.normal(size=(9, 2)), y=x[:9]).invert(1)


def test_inverting_far_from_zero_and_in_time(rng):
    x = np.arange(20.0)
    y = x + rng.normal(size=20)
    near = lw.linear(x=x, y=y).invert([[5, 6]])[:, :4].to_numpy()
    close(lw.linear(x=x + 1.7e9, y=y).invert([[5, 6]])[:, :4].to_numpy() - [1.7e9, 0, 1.7e9, 1.7e9], near, 1e-6)
    close(lw.linear(x=np.datetime64("2026-01-01") + x.astype("m8[D]"), y=y).invert([[5, 6]])[:, :4].to_numpy(), near)


def test_the_lowest_standard_is_not_read_far_off(rng):
    worst = []
    for _ in range(20):
        table = {"c": X, "s": 0.5 + 2 * X + 0.02 * np.maximum(X, 1) * rng.normal(size=9)}
        worst.append(
            [abs(lw.calibrate("s ~ c", table, weights=w).standards()["percent_error"][1]) for w in ("auto", "none")]
        )
    assert np.max(worst, axis=0)[0] < 5 < 60 < np.max(worst, axis=0)[1]


def test_equal_scatter_mostly_keeps_equal_weights(rng):
    x = np.arange(1.0, 9)
    fits = [lw.calibrate(x=x, y=x + rng.normal(0, 0.03, 8)) for _ in range(30)]
    assert np.mean([fit.weightings["chosen"][0] for fit in fits]) > 0.8


def test_the_score_is_the_restricted_likelihood(standards):
    design, scores = sm.add_constant(X), []
    for weights in (np.maximum(X, 1) ** -power for power in range(3)):
        rss = sm.WLS(standards["s"], design, weights).fit().ssr
        scores.append((np.log(weights).sum() - 7 * np.log(rss) - np.linalg.slogdet(design.T * weights @ design)[1]) / 2)
    for unit in (1, 1e40):
        close(lw.calibrate(x=X * unit, y=standards["s"] / unit).weightings["score"], np.array(scores) - scores[0])


def test_a_weighted_result(standards):
    fit, peer = (
        lw.calibrate("s ~ c", standards, weights="1/c^2"),
        sm.WLS(standards["s"], sm.add_constant(X), np.maximum(X, 1) ** -2).fit(),
    )
    x = (40 - peer.params[0]) / peer.params[1]
    error = np.sqrt(peer.scale * x**2 / 2 + np.array([1, x]) @ peer.cov_params() @ [1, x]) / peer.params[1]
    close(fit.invert([[39, 41]], interval="wald").row(0)[:3], [x, error, x - stats.t.ppf(0.975, 7) * error])
    marks = fit.invert([0.5, fit.limits.critical_reading + 0.01, 40, 9000])["status"].to_list()
    assert marks == ["not_detected", "below_quantification", "ok", "above_range"]


def test_weights_from_replicates(rng, tmp_path):
    x = np.repeat([0.0, 1, 2, 4], 6)
    y = x + rng.normal(size=24) * np.repeat([0.002, 0.05, 0.003, 0.03], 6)
    lw.calibrate(x=x, y=y).save(tmp_path / "fit.json")
    fit, deviations = lw.load(tmp_path / "fit.json"), y.reshape(4, 6).std(axis=1, ddof=1)
    assert fit.weightings.filter("chosen")["weights"].item() == "replicates"
    close(fit.covariance, lw.linear(x=x, y=y, weights=np.repeat(deviations, 6) ** -2).covariance)
    close(fit.predict(3).to_numpy(), fit.predict(3, weights=deviations[2:].mean() ** -2).to_numpy())
    assert "Limits" in str(fit)


def test_doubtful_calibrations(standards):
    assert "out_of_tolerance" in [one.code for one in lw.calibrate("s ~ c", standards, weights="none").findings]
    flat = lw.calibrate(x=[1, 2, 3, 4, 5], y=[1, 1.2, 0.9, 1.1, 1.1])
    assert "flat_calibration" in [one.code for one in flat.findings]
    assert flat.invert(1.05)["status"][0] == "unbounded"
    with pytest.raises(lw.DataError, match="no calibration"):
        lw.calibrate(x=[1, 2, 3], y=[1, 1.2, 1])
    assert np.isnan(lw.calibrate("s ~ c + c^2", standards).limits.decision)


def test_standard_addition():
    x, y = np.arange(0, 35, 5.0), np.array([0.32, 0.41, 0.52, 0.60, 0.70, 0.77, 0.89])
    fit = lw.linear(x=x, y=y)
    a, b = fit.estimates
    error = fit.statistics.sigma / b * np.sqrt(1 / 7 + y.mean() ** 2 / (b**2 * np.sum((x - x.mean()) ** 2)))
    close(lw.standard_addition(fit).row(0)[:2], [a / b, error])


def test_the_command(command, csv, standards, tmp_path):
    pl.DataFrame(standards).write_csv(path := tmp_path / "standards.csv")
    unknowns, out, saved = csv("name,s\n=A1,39\nb,\n=A1,41\n"), tmp_path / "out.xlsx", tmp_path / "model.json"
    status, text, _ = command(
        "calibrate", path, "--unknowns", unknowns, "--specimen", "name", "--output", out, "--save", saved
    )
    assert (status, "no reading" in text) == (0, True)
    wanted, written = lw.calibrate("s ~ c", standards).invert([[39, 41], []]), pl.read_excel(out)
    close(written["estimate"], wanted["estimate"])
    assert written["name"][0] == "=A1"
    assert b"<f>" not in zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml")
    result = json.loads(command("predict", saved, unknowns, "--invert", "--specimen", "name", "--json")[1])
    close(result["unknowns"][0]["conf_low"], wanted["conf_low"][0])
    assert command("calibrate", path, "--unknowns", unknowns, "--output", unknowns)[0] == 2
    assert "Standard addition" in command("calibrate", path, "--standard-addition")[1]


def test_unknowns_with_replicates_side_by_side(standards):
    calibration = lw.calibrate("s ~ c", standards)
    found = calibration.quantify({"name": ["a", "b"], "S 1": [20.0, 90.0], "S 2": [21.0, None]})
    assert found["estimate", "std_error", "replicates"].equals(
        calibration.invert([[20, 21], 90])["estimate", "std_error", "replicates"]
    )
