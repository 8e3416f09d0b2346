"""What every kind of fit promises, and what it promises by having a protocol."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import cache, partial
from typing import Generic
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.kinds import DATA, FITS, GROUPS, OTHERS
from support.reference import close

import leastwise as lw
from leastwise.fit import registry
from leastwise.fit.model import Invertible, LeastSquares
from leastwise.fit.showing import holds_rows
from leastwise.tables.files import text

MAKERS = FITS | GROUPS | OTHERS
COEFFICIENTS = ["term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
PREDICTIONS = ["fit", "std_error", "conf_low", "conf_high", "pred_low", "pred_high", "extrapolated"]
STATISTICS = "n df_residual rss sigma r_squared adj_r_squared f f_p_value log_likelihood aic bic"
NEW = {"x": [3.0, 7.5, 40.0, None], "g": list("abca")}


@cache
def made(name):
    return MAKERS[name](DATA)


@pytest.fixture(params=FITS)
def fit(request):
    return made(request.param)


@pytest.fixture(params=FITS | GROUPS)
def result(request):
    return made(request.param)


def test_every_class_of_fit_is_here():
    public = {one for one in map(partial(getattr, lw), lw.__all__) if isinstance(one, type) and issubclass(one, lw.Fit)}
    assert {type(made(name)) for name in FITS} == public - {lw.Fit}


@pytest.mark.parametrize("name", registry.FUNCTIONS)
def test_every_registered_function_is_here(name):
    with patch.object(lw, name, wraps=registry.function(name)) as function:
        for make in MAKERS.values():
            make(DATA)
            if function.called:
                break
    assert function.called


def test_every_registered_record_is_here():
    assert {made(name).kind for name in [*FITS, *GROUPS, "accumulator"]} == set(registry.SAVED)


def test_a_fit_is_at_most_two_classes_below_fit(fit):
    line = type(fit).__mro__
    below = line[: line.index(lw.Fit)]
    assert len(below) <= 2
    assert all(len(set(one.__bases__) - {Generic}) == 1 and one.__name__ in lw.__all__ for one in below)


def test_no_internals_are_public():
    internals = {"restored", "contents", "document", "verdict", "steps", "figure", "report_blocks"}
    assert not [name for name in MAKERS if internals & set(dir(made(name)))]


def test_coefficients(fit):
    table = fit.coefficients
    assert table.schema == dict.fromkeys(COEFFICIENTS, pl.Float64) | {"term": pl.String}
    assert tuple(table["term"]) == fit.terms
    for column, values in (("estimate", fit.estimates), ("std_error", fit.std_errors), ("p_value", fit.p_values)):
        np.testing.assert_array_equal(table[column].to_numpy(), values)
        assert not table[column].is_nan().any()
    np.testing.assert_allclose(np.sqrt(fit.covariance.diagonal()), fit.std_errors, 1e-12)
    wide = fit.intervals(0.99)
    assert ((wide["conf_low"] <= table["conf_low"]) & (table["conf_low"] < table["estimate"])).all()
    assert ((table["estimate"] < table["conf_high"]) & (table["conf_high"] <= wide["conf_high"])).all()


def test_statistics(fit):
    assert all(isinstance(getattr(fit.statistics, name), int | float) for name in STATISTICS.split())
    assert (fit.statistics.n, fit.statistics.df_residual) == (24, 24 - len(fit.terms))


def test_statistics_that_a_kind_cannot_have_answer_but_are_not_its_own():
    statistics = made("huber").statistics
    assert np.isfinite(astuple(statistics)).all()
    assert np.isnan([statistics.r_squared, statistics.aic]).all()
    assert not hasattr(statistics, "r_sqaured")


def test_json_has_every_documented_statistic(fit):
    assert set(made("linear").to_dict()["statistics"]) <= set(fit.to_dict()["statistics"])


def test_prediction(result):
    table = result.predict(NEW)
    assert (table.columns, table["extrapolated"].to_list()) == (PREDICTIONS, [False, False, True, None])
    assert set(table.row(3)) == {None}
    ordered = table["pred_low", "conf_low", "fit", "conf_high", "pred_high"][:3].to_numpy()
    assert (np.diff(ordered) > 0).all()
    close(table["fit"][:2], 2.2 * np.array([3, 7.5]) ** 0.97, 0.1)


def test_inversion_undoes_prediction(fit):
    if not isinstance(fit._model, Invertible):
        with pytest.raises(lw.UnavailableError):
            fit.invert(5.0)
        return
    y = fit.predict([3.0, 7.5])["fit"].to_list()
    table = fit.invert([y[0], [y[1] - 0.01, y[1] + 0.01]])
    assert table.columns[:4] == ["estimate", "std_error", "conf_low", "conf_high"]
    close(table["estimate"], [3, 7.5], 1e-6)
    assert (np.diff(table["conf_low", "estimate", "conf_high"].to_numpy()) > 0).all()


def test_rows(fit):
    data = None if holds_rows(fit) else DATA
    close(fit.fitted(data) + fit.residuals(data), DATA["y"], 1e-12)
    assert fit.row_numbers(data).tolist() == list(range(1, 25))


def test_a_method_answers_or_says_why_not(fit):
    methods = {
        "anova": pl.DataFrame,
        "influence": pl.DataFrame,
        "lack_of_fit": lambda found: 0 <= found.p_value <= 1 and found.statistic > 0,
        "check": lambda found: all(isinstance(one, lw.Finding) for one in found) and set(fit.findings) <= set(found),
    }
    for name, expected in methods.items():
        try:
            found = getattr(fit, name)()
        except lw.UnavailableError as error:
            assert len(str(error).split()) > 5
        else:
            assert isinstance(found, expected) if isinstance(expected, type) else expected(found)


@pytest.mark.parametrize("name", ["anova", "influence", "lack_of_fit", "press", "diagnostics"])
def test_least_squares_and_nothing_else_has_its_checks(fit, name):
    ask = getattr(fit.with_data(DATA), name)
    if isinstance(fit._model, LeastSquares):
        assert ask() is not None
    else:
        with pytest.raises(lw.UnavailableError, match="least squares"):
            ask()


def test_a_test_of_one_coefficient(fit):
    estimate, error = fit.estimates[-1], fit.std_errors[-1]
    if np.isnan(error):
        with pytest.raises(lw.UnavailableError):
            fit.test(f"{fit.terms[-1]} = 1")
    else:
        found = fit.test(f"{fit.terms[-1]} = {estimate - 2 * error}")
        close([found.statistic, found.p_value], [2, 2 * stats.t.sf(2, fit.df)], 1e-9)


def test_nothing_can_change_it(request, result):
    with pytest.raises(AttributeError):
        result.formula = "z"
    data = {name: np.array(values) for name, values in DATA.items()}
    again = MAKERS[request.node.callspec.params["result"]](data)
    data["x"][:], data["y"][:] = 0, 1
    assert (again.to_dict(), again.predict(NEW).rows()) == (result.to_dict(), result.predict(NEW).rows())


def test_it_can_be_shown(result, tmp_path):
    values = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert {"kind", "formula", "coefficients", "statistics", "findings"} <= set(values)
    assert result.terms[-1] in str(result) == repr(result)
    assert result.plot().axes
    result.report(tmp_path / "report.md", lang="zh")
    assert "数据" in (tmp_path / "report.md").read_text("utf-8")


def test_it_is_saved_whole(result, tmp_path):
    result.save(tmp_path / "model.json")
    loaded = lw.load(tmp_path / "model.json")
    assert type(loaded) is type(result)
    assert (loaded.predict(NEW).rows(), loaded.findings) == (result.predict(NEW).rows(), result.findings)
    assert str(loaded.coefficients) == str(result.coefficients)
    close(
        loaded.coefficients["std_error", "conf_low"].to_numpy(),
        result.coefficients["std_error", "conf_low"].to_numpy(),
        1e-12,
    )
    assert str(loaded.statistics) == str(result.statistics)


def shown(one):
    one = one.fit() if isinstance(one, lw.Accumulator) else one
    return (
        str(one),
        hasattr(one, "predict") and one.predict(NEW).rows(),
        isinstance(one, lw.Fit) and holds_rows(one) and one.check(),
    )


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("source", ["columns", "frame", "file", "stream"])
def test_it_pickles_before_and_after_use(name, source, tmp_path, monkeypatch):
    frame = pl.DataFrame(DATA)
    data = {"columns": DATA, "frame": pl.concat([frame[:9], frame[9:]], rechunk=False)}.get(source)
    if data is None:
        (data := tmp_path / "data.csv").write_text(frame.write_csv() + "n.d.,,a\n" * (name == "linear"))
        monkeypatch.setattr(text, "LARGE_BYTES", 100 if source == "stream" else 10**6)
    one = (
        lw.linear("y ~ x", data, exclude=[25])
        if name == "linear" and source in ("file", "stream")
        else MAKERS[name](data)
    )
    fresh, expected = pickle.dumps(one), shown(one)
    assert shown(pickle.loads(fresh)) == shown(pickle.loads(pickle.dumps(one))) == expected


def test_a_fit_to_several_files_with_a_bad_cell_pickles(csv):
    csv("x,y\n1,3\n2,5\n", "a.csv")
    pattern = csv("x,y\n3,7\n4,oops\n5,11\n", "b.csv").with_name("*.csv")
    copy = pickle.loads(pickle.dumps(lw.linear("y ~ x", pattern, exclude=[4])))
    assert (copy.estimates.tolist(), copy.row_numbers().tolist()) == ([1, 2], [1, 2, 3, 5])
    with pytest.raises(lw.DataError, match="'oops'"):
        lw.linear("y ~ x", pattern)


def in_full(name):
    return shown(MAKERS[name](DATA))


def large(seed):
    x = np.random.default_rng(seed).normal(size=(400_000, 3))
    return lw.linear(x=x[:, :2], y=x[:, 2], covariance="HC1").std_errors.tolist()


def test_threads():
    shared = lw.calibrate("y ~ x", DATA)
    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(in_full, MAKERS)], [*pool.map(large, range(4))], [*pool.map(shown, [shared] * 8)]
    assert results == (
        [shown(made(name)) for name in MAKERS],
        [*map(large, range(4))],
        [shown(made("calibration"))] * 8,
    )
