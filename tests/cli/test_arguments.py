import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from leastwise.base import advice
from leastwise.document.blocks import Paragraph
from leastwise.document.html import as_fragment
from leastwise.document.terminal import as_text

X = np.arange(1, 7)
Y = np.array([3.1, 4.9, 7.2, 8.8, 11.1, 13.0])
ROWS = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))


def test_values_may_begin_with_a_hyphen(command, csv):
    options = ["--where", "-x < -1", "--test", "-x = 0", "--derive", "-x", "--at", "-1,2", "--json"]
    result = json.loads(command("fit", csv(ROWS), "-log(y) ~ x", *options)[1])
    slope = np.polyfit(X[1:], -np.log(Y[1:]), 1)[0]
    assert result["coefficients"][1]["estimate"] == pytest.approx(slope)
    assert result["derived"][0]["estimate"] == pytest.approx(-slope)
    assert (result["tests"][0]["hypothesis"], len(result["predictions"])) == ("-x = 0", 2)


def test_names_of_files_may_begin_with_a_hyphen(command, csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    csv(ROWS, "-20C.csv")
    assert command("curve", "-20C.csv", "-y ~ a*x", "--save", "-20C.json")[0] == 0
    assert command("predict", "-20C.json", "--at", "-1e-3")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-j"], "-j"), (["--jsno"], "--json"), (["--where", "--json"], "--where"), (["--level", "-x"], '"-x"')],
)
def test_mistyped_options_are_still_named(options, message, command, csv):
    status, _, errors = command("fit", csv(ROWS), *options)
    assert status == 2
    assert message in errors


def test_help(command):
    status, printed, _ = command("fit", "--json", "-h")
    assert (status, "--where" in printed) == (0, True)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("text", ["y ~ x", "`a b` ~ x", "it's ~ `$HOME`", 'a"b\\', "a!b", "<5", "*", "", "温度 ~ x"])
def test_the_shell_gives_back_what_was_hinted(text):
    with advice.audience.set("command"):
        hint = advice.formula_text(text)
    [typed] = [part for part, is_typed in advice.runs(hint) if is_typed]
    assert subprocess.check_output(["bash", "-c", f"printf %s {typed}"], encoding="utf-8") == text


def test_a_hint_keeps_its_backticks_and_its_line():
    formula = "`dry mass (g)` ~ poly(`time since sowing (days)`, 2)"
    blocks = [Paragraph("word " * 15 + advice.formula_text(formula))]
    assert formula in as_text(blocks)
    assert formula in re.search("<code>(.*)</code>", as_fragment(blocks))[1]
