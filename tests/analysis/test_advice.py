"""Next steps are records, with a wording for the command, for Python and for a page."""

import ast
import pickle
from dataclasses import fields
from pathlib import Path

import pytest

import leastwise as lw
from leastwise.analysis.options import Options, ReadingOptions, RowOptions
from leastwise.analysis.request import REQUESTS, FitRequest
from leastwise.analysis.running import analyse
from leastwise.base import advice
from leastwise.base.advice import SetOption, SetReading, UseAnalysis, UseFormula
from leastwise.base.text import say
from leastwise.document.blocks import Notice
from leastwise.fit.findings import sentence

AUDIENCES = ("command", "python", "page")
BENT = "x,y\n" + "".join(f"{x},{x * x + x % 2}\n" for x in range(12))


@pytest.mark.parametrize(
    ("helper", "arguments", "record", "wordings"),
    [
        (
            advice.option,
            ["covariance", "HC3"],
            SetOption("covariance", "HC3"),
            ["--covariance HC3", 'covariance="HC3"', "covariance: HC3"],
        ),
        (
            advice.option,
            ["scale_errors"],
            SetOption("scale_errors"),
            ["--scale-errors", "scale_errors=True", "scale errors"],
        ),
        (
            advice.option,
            ["exclude", [3, 7]],
            SetOption("exclude", (3, 7)),
            ["--exclude 3,7", "exclude=[3, 7]", "exclude: 3,7"],
        ),
        (advice.without, ["linearise"], SetOption("linearise", False), ["--linearise", "linearise=True", "linearise"]),
        (
            advice.reading,
            ["missing", ["--"]],
            SetReading("missing", ("--",)),
            ["--missing=--", "lw.read(path, missing=['--'])", "missing: --"],
        ),
        (advice.formula_text, ["y ~ x"], UseFormula("y ~ x"), ['"y ~ x"', '"y ~ x"', "y ~ x"]),
        (
            advice.either,
            ["--select subsets", 'fit.select("subsets")'],
            SetOption("select", "subsets"),
            ["--select subsets", 'fit.select("subsets")', "select: subsets"],
        ),
        (
            advice.either,
            ["--start NAME=VALUE", "start={...}"],
            SetOption("start", "NAME=VALUE"),
            ["--start NAME=VALUE", "start={...}", "start"],
        ),
        (
            advice.either,
            ["leastwise curve", "lw.choose_curve(...)"],
            UseAnalysis("curve"),
            ["leastwise curve", "lw.choose_curve(...)", "curve"],
        ),
    ],
)
def test_each_audience_has_its_wording(helper, arguments, record, wordings):
    for audience, wording in zip(AUDIENCES, wordings, strict=True):
        with advice.audience.set(audience):
            said = helper(*arguments)
        assert (said, said.advice) == (f"`{wording}`", (record,))
        assert [said.advice[0].worded(other) for other in AUDIENCES] == wordings


def test_a_placeholder_is_not_a_value():
    open_ended = [advice.option("cluster", "COLUMN"), advice.either("--x-to-y-variance", "x_to_y_variance=")]
    assert all(said.advice[0].needs_value for said in open_ended)
    assert not advice.option("cluster", "batch").advice[0].needs_value


def test_only_the_advice_that_is_said_is_carried():
    inner = say("Try {how}.", how=advice.option("huber"))
    assert say("{evidence} {advice}", evidence="`--box-cox`", advice=inner).advice == (SetOption("huber"),)


@pytest.mark.parametrize(
    ("audience", "wording"),
    [("command", "`leastwise curve`"), ("python", "`lw.choose_curve(...)`"), ("page", "`curve`")],
)
def test_a_result_lists_its_advice(audience, wording, csv):
    result = analyse(FitRequest(str(csv(BENT)), "y ~ x"), audience)
    formula, ranking = result.advice[:2]
    notice = next(block for block in result.blocks if isinstance(block, Notice))
    assert ranking == UseAnalysis("curve")
    assert wording in notice.text
    assert notice.text.advice == sentence(result.findings[0]).advice == (formula, ranking)
    mended = analyse(FitRequest(str(csv(BENT)), formula.formula))
    assert "curvature" not in [finding.code for finding in mended.findings]


@pytest.mark.parametrize("audience", AUDIENCES)
def test_an_error_carries_advice_that_mends_it(audience, csv):
    path = str(csv("x,y\n1,2\n2,lost\n3,7\n4,8\n5,11\n"))
    with pytest.raises(lw.DataError) as caught:
        analyse(FitRequest(path, "y ~ x"), audience)
    [step] = caught.value.message.advice
    assert step == SetReading("missing", ("lost",))
    assert step.worded(audience) in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).message.advice == (step,)  # as when it comes from a worker
    assert analyse(FitRequest(path, "y ~ x", reading=ReadingOptions(**{step.name: step.value}))).blocks


@pytest.mark.parametrize(("audience", "name"), [("command", "--exclude"), ("python", "exclude"), ("page", "exclude")])
def test_an_error_names_the_option_at_fault(audience, name, csv):
    with pytest.raises(lw.OptionError, match=f"^{name} takes row numbers") as caught:
        analyse(FitRequest(str(csv(BENT)), rows=RowOptions(exclude=("last",))), audience)
    assert [step.name for step in caught.value.message.advice] == ["exclude"]


def test_all_advice_is_about_what_a_request_has():
    groups = [field.default for one in REQUESTS.values() for field in fields(one) if isinstance(field.default, Options)]
    options = {field.name for record in (*REQUESTS.values(), *groups) for field in fields(record)}
    steps = []
    for path in Path(lw.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name("either"), [ast.Constant(command), *_]):
                    steps += advice.either(command, "").advice
                case ast.Call(ast.Name("option" | "option_name" | "reading" | "without"), [ast.Constant(name), *_]):
                    steps.append(SetOption(name))
    assert len(steps) > 30
    assert [step for step in steps if step.name not in (REQUESTS if isinstance(step, UseAnalysis) else options)] == []
