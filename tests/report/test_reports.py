import hashlib
import os
import re
import subprocess
import sys
from string import Formatter

import docx
import numpy as np
import polars as pl
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from support.messages import messages
from support.reports import EXAMPLES, KINDS

import leastwise as lw
from leastwise.base.language import catalogue
from leastwise.document.numbers import with_uncertainty
from leastwise.document.terminal import as_text
from leastwise.fit.showing import worked_solution

SPRING = EXAMPLES / "spring.csv"


def test_every_message_has_its_chinese():
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    chinese = catalogue("zh")
    assert chinese.keys() == messages().keys()
    assert [text for text, other in chinese.items() if fields(text) != fields(other)] == []


def test_errors_speak_chinese(command):
    status, _, errors = command("fit", SPRING, "length ~ lod", "--lang", "zh")
    assert status == 2
    assert re.search("[\u4e00-\u9fff]", errors)
    assert "load" in errors


def test_the_worked_solution_uses_the_terms_of_the_field(command):
    printed = command(*KINDS["line"], "--lang", "zh")[1]
    assert all(term in printed for term in ("回归平方和", "残差平方和", "失拟平方和", "误差平方和", "高度显著"))


def test_the_worked_solution_has_the_sums():
    x, y = [1, 2, 3, 6], [2, 3, 7, 8]  # by hand: about the means 3 and 5, the sums are 14, 17 and 26
    text = as_text(worked_solution(lw.linear(x=x, y=y)))
    assert all(re.search(rf"l_{name}\b.*\b{value}\b", text) for name, value in (("xx", 14), ("xy", 17), ("yy", 26)))


def test_a_gbk_console_survives(csv):
    path = csv("c_µM,🙂\n1,2\n2,4\n3,7\n4,8\n")
    environment = {**os.environ, "PYTHONIOENCODING": "gbk"}
    arguments = [sys.executable, "-m", "leastwise", "fit", path, "--lang", "zh", "--steps"]
    assert "线性回归" in subprocess.check_output(arguments, env=environment).decode("gbk")


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (10.05762, 0.027, ["10.058", "0.027"]),  # from the GUM, 7.2.6
        (1.23456, 0.0996, ["1.23", "0.10"]),
        (12345.6, 270.0, ["12350", "270"]),
        (-0.0004, 0.35, ["0.00", "0.35"]),
        (6.0221e23, 3.14e20, ["6.0221e23", "0.0031e23"]),
    ],
)
def test_rounding_by_the_gum_rule(value, error, expected):
    assert with_uncertainty(value, error) == expected


@pytest.mark.parametrize("linearise", [False, True])
@pytest.mark.parametrize("shape", ["exponential", "power", "hyperbola", "logarithmic", "s_curve"])
def test_the_plot_shows_the_data_and_the_fit(shape, linearise):
    data = {"x": [1.0, 2, 3, 4, 5, 6], "y": [2.1, 2.9, 3.7, 4.1, 4.6, 4.9]}
    fit = lw.curve("y ~ x", data, shape=shape, linearise=linearise)
    points, line = fit.plot().axes[0].lines
    np.testing.assert_allclose(points.get_xydata().T, list(data.values()))
    np.testing.assert_allclose(line.get_ydata(), fit.predict(line.get_xdata())["fit"])


def test_a_plot_takes_axes_and_units(csv):
    ax = Figure().add_subplot()
    assert lw.linear(csv("t,v\ns,mV\n1,2\n2,4\n3,7\n4,8\n")).plot(ax=ax) is ax.figure
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("t (s)", "v (mV)")


def test_added_variable_plots_are_residuals_on_residuals(rng):
    data = dict(zip("aby", rng.normal(size=(3, 30)), strict=True))
    points = lw.linear("y ~ a + b", data).figures()["added a"].series[0]
    for values, name in ((points.x, "a"), (points.y, "y")):
        np.testing.assert_allclose(values, data[name] - np.polyval(np.polyfit(data["b"], data[name], 1), data["b"]))


def test_many_points_become_a_density(tmp_path, rng):
    lw.linear(x=rng.normal(size=50_000), y=rng.normal(size=50_000)).report(tmp_path / "out.html")
    assert (tmp_path / "out.html").stat().st_size < 500_000


def test_a_missing_font_is_named_and_draws_no_boxes(monkeypatch):
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [font for font in manager.ttflist if font.name == "DejaVu Sans"])
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    fit = lw.linear("y ~ .", {"a龘": [1, 2, 4], "y": [1, 2, 2]})
    with pytest.warns(UserWarning, match="fonts-noto-cjk"):
        assert fit.plot().axes[0].get_xlabel() == "a"


@pytest.mark.parametrize(("ending", "opening"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_plot_files(ending, opening, command, tmp_path):
    assert command("fit", SPRING, "--plot", path := tmp_path / f"out.{ending}")[0] == 0
    assert path.read_bytes().startswith(opening)


def test_every_format_has_the_answer_and_the_hash(tmp_path):
    fit, (load, length) = lw.linear(SPRING), pl.read_csv(SPRING).to_numpy().T
    (slope, _), covariance = np.polyfit(load, length, 1, cov=True)
    for ending in ("html", "md", "docx"):
        fit.report(tmp_path / f"out.{ending}")
    cells = [cell.text for table in docx.Document(tmp_path / "out.docx").tables for cell in table._cells]
    for text in (*((tmp_path / name).read_text("utf-8") for name in ("out.html", "out.md")), " ".join(cells)):
        assert f"{slope:.4f} ± {covariance[0, 0] ** 0.5:.4f}" in text
        assert hashlib.sha256(SPRING.read_bytes()).hexdigest() in text
    assert "<svg" in fit._repr_html_()


def test_a_bad_name_leaves_no_output(command, tmp_path):
    status, printed, errors = command("fit", SPRING, "--report", tmp_path / "a.html", "--plot", tmp_path / "b.bmp")
    assert (status, printed, list(tmp_path.iterdir())) == (2, "", [])
    assert ".png" in errors
