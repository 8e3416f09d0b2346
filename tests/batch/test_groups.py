import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from support import reference
from support.agreement import assert_same_fit, assert_same_tables

import leastwise as lw

SMALL = {"x": [1, 2, 3, 1, 2, 3], "y": [1, 3, 4, 2, 6, 8]}


def assert_as_if_alone(groups, frame, alone, digits=14):
    """`alone` fits one group's rows."""
    for key, part in frame.partition_by(groups.by, as_dict=True).items():
        fit, chosen = alone(part), dict(zip(groups.by, key, strict=True))
        table, figures = (
            groups.coefficients.filter(**chosen),
            groups.statistics.row(
                by_predicate=pl.all_horizontal(pl.col(k) == v for k, v in chosen.items()), named=True
            ),
        )
        scale = np.fmax(np.abs(fit.estimates), fit.std_errors)
        np.testing.assert_allclose(table["estimate"] / scale, fit.estimates / scale, 0, 10.0**-digits)
        np.testing.assert_allclose(table["std_error"], fit.std_errors, 10.0**-digits)
        assert_same_tables(table.drop(groups.by), fit.coefficients, 10.0 ** (4 - digits))
        expected = {name: float(value) for name, value in vars(fit.statistics).items()}
        assert {name: np.nan if figures[name] is None else float(figures[name]) for name in expected} == pytest.approx(
            expected, rel=10.0 ** (3 - digits), abs=0, nan_ok=True
        )
        assert_same_fit(groups[key], fit, digits)
        assert_same_tables(groups.predict(part), fit.predict(part), 10.0 ** (2 - digits))


def test_groups_agree_with_statsmodels(log):
    table = lw.linear_by("y ~ z", log, by="site", weights="w").coefficients
    for site in (0, 39):
        part = log.filter(site=site).to_pandas()
        peer = smf.wls("y ~ z", part, weights=part["w"]).fit()
        figures = table.filter(site=site)["estimate", "std_error", "p_value", "conf_low"].to_numpy().T
        np.testing.assert_allclose(figures, [peer.params, peer.bse, peer.pvalues, peer.conf_int()[0]], 1e-9)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ t", {}),
        ("y ~ t", {"sd": 2}),
        ("y ~ 0 + t", {}),
        ("log(y) ~ poly(t, 3) + z", {"weights": "w"}),
        ("y ~ t*kind + z^2", {}),
        ("y ~ 0 + kind + z", {}),
        ("y ~ 1", {}),
    ],
)
def test_each_group_is_as_if_fitted_alone(formula, options, log):
    log = log.filter(pl.col("kind") != "alpha", pl.col("site") < 5).sample(fraction=1, shuffle=True, seed=1)
    groups = lw.linear_by(formula, log, by="site", **options)
    assert_as_if_alone(groups, log, lambda part: lw.linear(formula, part, **options))


@pytest.mark.parametrize("formula", ["y ~ t", "y ~ poly(t, 3)", "clock ~ t"])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_brief_windows_far_apart_keep_their_digits(formula, is_streamed, rng, small_batches):
    groups = rng.permutation(np.arange(12).repeat(40))
    t = 1.7e9 + groups * 3e6 + rng.uniform(0, 60, len(groups))
    frame = pl.DataFrame(
        {"g": groups, "t": t, "y": rng.normal(size=len(t)), "clock": t + 1e-5 * rng.normal(size=len(t))}
    )
    found = lw.linear_by(formula, frame.lazy() if is_streamed else frame, by="g")
    assert_as_if_alone(found, frame, lambda part: lw.linear(formula, part))


@pytest.mark.parametrize("formula", ["y ~ t + z", "y ~ when*kind"])
def test_streamed_groups_agree_with_memory(formula, log, tmp_path, small_batches):
    log = log.with_columns(log["site"].scatter(17, None), half=pl.col("z") > 0).sort("z")
    log.write_csv(tmp_path / "log.csv")
    for by, source in ((["site", "half"], log.lazy()), ("site", tmp_path / "log.csv")):
        groups, whole = (lw.linear_by(formula, data, by=by, weights="w") for data in (source, log))
        assert groups._model.rows is None
        assert_same_tables(groups.statistics, whole.statistics, 1e-11)
        assert_same_tables(groups.coefficients, whole.coefficients, 1e-10)
        assert groups.findings[0].details["rows"] == whole.findings[0].details["rows"]


@pytest.mark.usefixtures("route")
def test_a_degenerate_group_never_stops_the_rest():
    case = next(case for case in reference.read("pitfalls.json") if case["id"] == "bad-group")
    groups = lw.linear_by("y ~ x", case["data"], by="g")
    assert groups.statistics["status"].to_list() == ["ok", "constant_predictor", "too_few_rows"]
    np.testing.assert_allclose(groups.coefficients["estimate"], [*case["right_answer"]["a"]["coef"], *[np.nan] * 4])
    np.testing.assert_allclose(groups.coefficients["std_error"][:2], case["right_answer"]["a"]["se"])
    assert groups.predict({"g": ["c", "a", None], "x": [1, 1, 1]})["fit"].to_list() == [None, pytest.approx(1.07), None]


@pytest.mark.usefixtures("route")
def test_exact_and_empty_groups():
    data = {
        "g": list("aaabbbccdd"),
        "x": [0.1, 0.2, 0.3] * 2 + [1, 2, 1, 2],
        "y": [0.7, 0.7, 0.7, 0.3, 0.6, 0.9, 1, 3, None, None],
    }
    groups = lw.linear_by("y ~ x", data, by="g")
    assert groups.coefficients["estimate"].to_list() == [0.7, 0, 0, pytest.approx(3), -1, 2, None, None]
    assert groups.coefficients["std_error"].to_list() == [0] * 4 + [None] * 4
    assert groups.statistics["n"].to_list() == [3, 3, 2, 0]
    assert [key for key, _ in groups.items()] == ["a", "b", "c"]
    with pytest.raises(lw.UnavailableError, match="too_few_rows"):
        groups["d"]
    assert list(lw.linear_by("y ~ x", data, by="g", where="x < 1")) == ["a", "b"]


def test_a_group_that_lacks_a_category_keeps_what_it_can_estimate(rng):
    frame = pl.DataFrame(
        {"g": [1] * 8 + [2] * 8, "k": list("aabbaabb" + "bbccbbcc"), "x": rng.normal(size=16), "y": rng.normal(size=16)}
    )
    groups = lw.linear_by("y ~ x + k", frame, by="g")
    assert groups.statistics["status"].to_list() == ["aliased"] * 2
    first, second = (smf.ols("y ~ x + k", frame.filter(g=g).to_pandas()).fit() for g in (1, 2))
    expected = [*first.params[["Intercept", "x", "k[T.b]"]], np.nan, np.nan, second.params["x"], np.nan, np.nan]
    np.testing.assert_allclose(groups.coefficients["estimate"], expected)
    np.testing.assert_allclose(groups.predict(frame)["fit"], [*first.fittedvalues, *second.fittedvalues])
    assert groups.predict({"g": [1], "k": ["c"], "x": [0]})["fit"].item() is None


KEYS = [
    ["007", "7"],
    [-5, 10**15],
    [0.5, 1.5],
    [False, True],
    [date(2026, 1, 1), date(2026, 1, 2)],
    [datetime(2026, 1, 1, 12), datetime(2026, 1, 2)],
    [timedelta(1), timedelta(2)],
]


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("keys", KEYS, ids=lambda keys: type(keys[0]).__name__)
def test_keys_of_any_type(keys, make, tmp_path):
    data = make({"level": [keys[1]] * 3 + [keys[0]] * 3, **SMALL})
    groups = lw.linear_by("y ~ .", data, by="level")
    groups.save(tmp_path / "groups.json")
    for found in (groups, lw.load(tmp_path / "groups.json")):
        assert list(found) == keys
        assert type(next(iter(found))) is type(keys[0])
        assert found[keys[0]].estimates[1] == 3
        assert found.predict(data)["fit"].equals(groups.predict(data)["fit"])
        assert found.statistics["level_given"].to_list() == keys
        assert len(json.dumps(found.to_dict())) > 0


def test_keys_as_an_array_and_keys_that_are_unknown():
    groups = lw.linear_by(x=np.array(SMALL["x"], float), y=np.array(SMALL["y"], float), by=[5, 5, 5, 9, 9, 9])
    assert (groups[9].estimates[1], groups[9].row_numbers().tolist()) == (3, [4, 5, 6])
    assert 7 not in groups
    with pytest.raises(KeyError, match="no group 7"):
        groups[7]
    with pytest.raises(lw.GroupError, match="row 2: there is no group '7'"):
        groups.predict({"group": [5, 7], "x": [1, 1]})


def test_changing_a_large_input_is_noticed(rng):
    data = {"g": np.arange(600_000) % 10, "x": rng.normal(size=600_000), "y": rng.normal(size=600_000)}
    groups = lw.linear_by("y ~ x", data, by="g")
    data["y"][3] += 1
    with pytest.raises(lw.DataError, match="have changed"):
        groups[3]


def test_results_do_not_depend_on_the_threads(rng, monkeypatch):
    data = {"g": rng.integers(0, 9000, 100_000), "x": rng.normal(size=100_000), "y": rng.normal(size=100_000)}
    tables = []
    for threads in "13":
        monkeypatch.setenv("LEASTWISE_THREADS", threads)
        tables.append(lw.linear_by("y ~ x", data, by="g").coefficients)
    assert tables[0].equals(tables[1])


def drifting(rng, count, rows):
    g, x = np.arange(count).repeat(rows), rng.normal(size=count * rows)
    return g, x, rng.normal(0, 0.1, count)[g] * x + rng.normal(size=len(g))


@pytest.mark.parametrize(("count", "rows"), [(8, 10), (100, 5), (2000, 30)])
def test_ordinary_groups_seldom_stand_out(count, rows, rng):
    trials = (drifting(rng, count, rows) for _ in range(60))
    assert sum(lw.linear_by(x=x, y=y, by=g).standouts().height > 0 for g, x, y in trials) <= 7


def test_planted_groups_stand_out(rng):
    g, x, y = drifting(rng, 2000, 30)
    y += 3 * x * (g == 70) + 6 * rng.normal(size=len(g)) * (g == 900)
    groups = lw.linear_by(x=x, y=y, by=g)
    assert set(groups.standouts()["group", "term"].rows()) == {(70, "x"), (900, "sigma")}
    assert groups.spread()["sd_between"][1] == pytest.approx(0.1, abs=0.03)


@pytest.fixture
def decays(rng):
    g = rng.permutation(np.arange(40).repeat(rng.integers(12, 30, 40)))
    x = rng.uniform(0.1, 5, len(g))
    y = 10.0 ** rng.uniform(-3, 3, 40)[g] * np.exp(-rng.uniform(0.3, 1, 40)[g] * x + 0.02 * rng.normal(size=len(g)))
    return pl.DataFrame({"g": g, "x": x, "y": y, "t": x + 1.7e9, "w": rng.uniform(1, 2, len(g))})


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {"shape": "exponential"}),
        ("y ~ t", {"shape": "exponential_offset", "weights": "w"}),
        ("y ~ x", {"shape": "exponential", "linearise": True}),
        ("y ~ x", {"shape": "exponential", "errors": "relative"}),
        ("y ~ a*exp(-k*x)", {"sd": "w"}),
        ("y ~ a*exp(-k*x) + c", {"fixed": {"c": 0}}),
    ],
)
def test_each_curve_is_as_if_fitted_alone(formula, options, decays, tmp_path):
    groups = lw.curve_by(formula, decays, by="g", **options)
    assert_as_if_alone(groups, decays, lambda part: lw.curve(formula, part, **options), digits=6)
    assert set(groups.statistics["origin"] > 1e9) == {"~ t" in formula}
    groups.save(tmp_path / "curves.json")
    assert_same_tables(lw.load(tmp_path / "curves.json").coefficients, groups.coefficients, 1e-8)
    assert lw.load(tmp_path / "curves.json").predict(decays).equals(groups.predict(decays))


def test_typed_peaks_are_found_wherever_they_are(rng):
    g, x, centres = np.arange(60).repeat(60), np.tile(np.linspace(0, 100, 60), 60), rng.uniform(10, 90, 60)
    y = 5 * np.exp(-(((x - centres[g]) / 3) ** 2)) + 0.05 * rng.normal(size=len(g))
    groups = lw.curve_by("y ~ h*exp(-((x - c)/w)^2)", {"g": g, "x": x, "y": y}, by="g")
    np.testing.assert_allclose(groups.coefficients.filter(term="c")["estimate"], centres, atol=0.2)


def test_troubled_curves_get_a_status():
    parts = {
        "ok": ([1, 2, 3, 4], [1, 4, 9, 17]),
        "too_few_rows": ([1], [1]),
        "constant_predictor": ([2, 2, 2], [1, 2, 3]),
    }
    parts |= {"outside_domain": ([-1, 2, 3], [1, 2, 3]), "undetermined": ([1, 2, 3, 4], [0, 0, 0, 0])}
    frame = pl.concat([pl.DataFrame({"g": name, "x": x, "y": y}) for name, (x, y) in parts.items()])
    groups = lw.curve_by("y ~ x", frame, by="g", shape="power")
    assert groups.statistics["status"].to_list() == list(groups)
    assert groups.predict(frame)["fit"].is_not_null().to_list()[:11] == [True] * 4 + [False] * 7


def test_no_convergence_is_a_status(decays, monkeypatch):
    def fail(setting, task):
        raise lw.ConvergenceError("No.")

    monkeypatch.setattr("leastwise.models.curve.fitting.fit_curve", fail)
    groups = lw.curve_by("y ~ a*exp(-k*x)", decays, by="g")
    assert set(groups.statistics["status"]) == {"no_convergence"}
    assert groups.coefficients["estimate"].is_null().all()
    assert "no convergence" in str(groups)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_the_command_writes_tables_and_predicts(ending, csv, command, tmp_path):
    path = csv("id,x,y\n007,1,1\n=1+1,1,2\n007,2,3\n=1+1,2,6\n007,3,4\n=1+1,3,8\n")
    first, second, model = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}", tmp_path / "model.json"
    status, printed, _ = command(
        "fit", path, "--by", "id", "--output", first, "--output-statistics", second, "--save", model, "--json"
    )
    assert status == 0
    assert [(row["id"], row["estimate"]) for row in json.loads(printed)["coefficients"][1::2]] == [
        ("007", 1.5),
        ("=1+1", 3),
    ]
    assert lw.read(first).to_polars()["estimate"].to_list()[1::2] == [1.5, 3]
    assert lw.read(second).to_polars()["status"].to_list() == ["ok", "ok"]
    printed = command("predict", model, "--at", "id=007,x=2", "--json")[1]
    assert json.loads(printed)["predictions"][0]["fit"] == pytest.approx(8 / 3)


@pytest.mark.parametrize("extra", [["--huber"], ["--covariance", "HC3"], ["--steps"], ["--select", "stepwise"]])
def test_an_option_for_one_fit_is_not_ignored(extra, csv, command):
    status, _, errors = command("fit", csv("g,x,y\na,1,1\na,2,3\n"), "y ~ x", "--by", "g", *extra)
    assert status == 2
    assert f"`{extra[0]}` is for one fit" in errors
