import json
import os
import subprocess
import sys

import polars as pl
import pytest
from support import reference
from support.reference import close

import leastwise as lw

LINE = "name,x,y\n=a,1,2.1\nb,2,\nc,3,6.2\nd,4,7.9\ne,5,10.1\n"


def test_the_textbook_analysis(command):
    status, text, _ = command(
        "fit", reference.data("textbook_rocket_propellant"), "strength ~ age", "--test", "age=-40"
    )
    assert status == 0
    for part in ("strength = 2627.82 - 37.1536*age", "165.38", "4.414", "r = -0.9497", "Sxx = 1106.56", "t(18)"):
        assert part in text


def test_json(command, csv):
    status, text, _ = command("fit", csv(LINE), "--json", "--test", "x=2", "--at", "2,9", "--anova", 2, "--residuals")
    result = json.loads(text)
    assert status == 0
    close([row["estimate"] for row in result["coefficients"]], [0.14, 1.98])
    close([result["statistics"]["rss"], result["tests"][0]["estimate"]], [0.044, 1.98])
    assert [finding["code"] for finding in result["findings"]][:2] == ["formula_assumed", "rows_dropped"]
    assert result["findings"][1]["details"]["lines"] == [3]
    assert [row["extrapolated"] for row in result["predictions"]] == [False, True]
    assert [row["row"] for row in result["residuals"]] == [1, 3, 4, 5]


def test_save_and_predict(command, csv, tmp_path):
    data, model, out = csv(LINE), tmp_path / "model.json", tmp_path / "out.csv"
    assert command("fit", data, "log(y) ~ x", "--exclude", "4-4", "--save", model)[0] == 0
    wanted = lw.linear("log(y) ~ x", data, exclude=4).predict(data)
    assert json.loads(command("predict", model, data, "--json")[1])["predictions"] == wanted.to_dicts()
    assert "median" in command("predict", model, data)[1]
    assert command("predict", model, data, "--output", out)[0] == 0
    written = pl.read_csv(out)
    assert (written["name"][0], written["fit"].to_list()) == ("'=a", wanted["fit"].to_list())
    assert command("predict", model, data, "--output", data)[0] == 2
    assert data.read_text() == LINE


def test_parquet(command, tmp_path):
    pl.DataFrame({"x": [1, 2, 3], "y": [2.0, 4, 6]}).write_parquet(tmp_path / "data[1].parquet")
    assert "y = 0 + 2*x" in command("fit", tmp_path / "data[1].parquet")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["y ~ z"], "no column 'z'"),
        (["y ~ x", "--level", "high"], "--level"),
        (["y ~ x", "--nonsense"], "--nonsense"),
        (["y ~ x", "--exclude", "two"], "row numbers"),
        (["y ~ x", "--test", "z = 0"], "no coefficient"),
        (["y ~ x", "--at", "z=1"], "no column 'z'"),
        (["y ~ x", "--save", "no/such/folder/model.json"], "Cannot write"),
    ],
)
def test_bad_input_gives_status_2_and_no_output(arguments, message, command, csv):
    status, text, errors = command("fit", csv(LINE), *arguments)
    assert (status, text) == (2, "")
    assert message in errors


def test_a_missing_file(command):
    assert command("fit", "absent.csv")[::2] == (2, "leastwise: Cannot read absent.csv. No such file or directory.\n")


def test_a_small_file_loads_nothing_slow(csv):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leastwise", "fit", csv(LINE)], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.split("\n")}
    assert run.returncode == 0
    assert "numpy" in imported
    assert not imported & {"numba", "scipy.stats", "scipy.optimize", "pandas", "matplotlib"}


def test_checks_are_on_by_default_and_name_an_option(command, csv):
    path = csv("x,y\n" + "".join(f"{x},{2 * x + x % 3 / 10 + 9 * (x == 5)}\n" for x in range(15)))
    assert "--exclude 6" in command("fit", path)[1]
    assert "outlier" in [finding["code"] for finding in json.loads(command("fit", path, "--json")[1])["findings"]]
    assert "outlier" not in command("fit", path, "--json", "--no-checks")[1]


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("--influence --shapiro-wilk --box-cox", "influence press diagnostics box_cox"),
        ("--select forward --criterion f --standardised --collinearity", "selection standardised collinearity"),
        ("--compare-lines supp --covariance HC3", "line_tests"),
        ("--against len~1 --lack-of-fit", "comparison lack_of_fit"),
        ("--huber --residuals --test dose", "residuals tests"),
    ],
)
def test_more_results(command, options, keys):
    arguments = ["fit", reference.data("categorical_toothgrowth"), "len ~ dose", *options.split()]
    assert command(*arguments)[0] == 0
    assert set(keys.split()) <= set(json.loads(command(*arguments, "--json")[1]))


def test_a_wait_for_the_compiler_is_explained_once(csv, tmp_path):
    path = csv("x,y\n" + "".join(f"{x},{x + x * x % 7}\n" for x in range(1500)))
    arguments = [sys.executable, "-m", "leastwise", "compare", path, "--method", "theil-sen", "--json"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (subprocess.run(arguments, capture_output=True, text=True, env=environment) for _ in range(2))
    assert (first.stderr.count("Compiling"), second.stderr, first.stdout) == (1, "", second.stdout)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("c,y1,y2\n1,2,2.5\n2,4,4.5\n3,7,6.5\n", "--replicates y1,y2"),
        ("unit,when,level\na,2026-01-05,1.5\nb,2026-01-06,2.5\n", '"level ~ when"'),
    ],
)
def test_a_missing_formula_gets_a_fitting_suggestion(command, csv, text, advice):
    assert advice in command("fit", csv(text))[2]
