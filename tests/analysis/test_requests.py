"""A request is plain data, and gives what the command gives without printing or writing anything."""

import json
from dataclasses import FrozenInstanceError, fields, replace
from pathlib import Path

import polars as pl
import pytest
from support.reports import EXAMPLES, KINDS

import leastwise as lw
from leastwise.analysis.options import GroupOptions, Options, ResultOptions, RowOptions
from leastwise.analysis.plain import from_plain, to_plain
from leastwise.analysis.request import REQUESTS, CurveRequest, FitRequest, PredictRequest
from leastwise.analysis.running import analyse
from leastwise.cli.arguments import request_from
from leastwise.document.terminal import as_text
from leastwise.fit.plain import plain

SPRING = str(EXAMPLES / "spring.csv")
COMMANDS = {name: [str(argument) for argument in arguments] for name, arguments in KINDS.items()}


def through_json(request):
    return from_plain(json.loads(json.dumps(to_plain(request))))


@pytest.mark.parametrize(
    "arguments",
    [
        *COMMANDS.values(),
        ["fit", "温度.csv", "-y ~ x", "--exclude", "1,3-4", "--exclude", "9", "--missing", "-", "--header", "0"],
        ["curve", "--list", "--linearize", "--level", "0.9", "--bounds", "k=0:", "--lang", "zh"],
        ["predict", "model.json", "--at", "1", "--at", "2", "--json"],
    ],
)
def test_a_request_survives_json(arguments):
    request = request_from(arguments)
    assert through_json(request) == request
    assert hash(through_json(request)) == hash(request)


def test_a_request_is_frozen():
    request = FitRequest(SPRING)
    with pytest.raises(FrozenInstanceError):
        request.level = 0.9
    with pytest.raises(FrozenInstanceError):
        request.rows.where = "load > 0"


@pytest.mark.parametrize("record", REQUESTS.values())
def test_a_name_means_one_option(record):
    groups = [field.default for field in fields(record) if isinstance(field.default, Options)]
    names = [field.name for one in (record, *groups) for field in fields(one) if not isinstance(field.default, Options)]
    assert len(names) == len(set(names))


def test_what_is_left_out_has_its_default():
    found = from_plain({"analysis": "fit", "file": "d.csv", "rows": {"exclude": ["3"]}})
    assert found == FitRequest("d.csv", rows=RowOptions(exclude=("3",)))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"analysis": "fitt"}, "Did you mean 'fit'"),
        ({"levle": 0.9}, "Did you mean 'level'"),
        ({"level": "high"}, "level cannot be 'high'"),
        ({"level": True}, "level cannot be True"),
        ({"file": None}, "file cannot be None"),
        ({"rows": "all"}, "rows cannot be 'all'"),
        ({"rows": {"exclude": "12"}}, "exclude cannot be '12'"),
        ({"extras": {"anova": 4}}, "anova cannot be 4"),
        ({"analysis": "predict"}, "needs model"),
    ],
)
def test_a_wrong_request_is_refused(values, message):
    with pytest.raises(lw.OptionError, match=message):
        from_plain({"analysis": "fit", "file": "d.csv", **values})


@pytest.mark.parametrize("name", COMMANDS)
def test_the_result_is_what_the_command_shows(name, command, capsys):
    request = through_json(request_from(COMMANDS[name]))
    shown = analyse(request, "command")
    values = analyse(replace(request, results=replace(request.results, json=True)), "command").values
    assert capsys.readouterr() == ("", "")
    assert as_text(shown.blocks) + "\n" == command(*COMMANDS[name])[1]
    printed = json.loads(command(*COMMANDS[name], "--json")[1])
    assert list(values) == list(printed)
    estimates = [row["estimate"] for row in plain(values["coefficients"])]
    assert estimates == pytest.approx([row["estimate"] for row in printed["coefficients"]])
    assert [finding.code for finding in shown.findings] == [finding["code"] for finding in printed["findings"]]


def test_files_are_data_until_they_are_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    request = FitRequest(
        str(EXAMPLES / "drift.csv"),
        "reading ~ time",
        groups=GroupOptions(by=("sensor",), output="each.csv"),
        results=ResultOptions(report="report.html", save="model.json"),
    )
    result = analyse(request)
    table, report, model = (file.content for file in result.files)
    assert list(Path().iterdir()) == []
    assert isinstance(model, lw.GroupFits)
    with result.writing_files():
        assert not Path("each.csv").exists()
    assert pl.read_csv("each.csv")["estimate"].to_list() == table["estimate"].to_list()
    assert Path("report.html").read_bytes() == report
    predicted = analyse(PredictRequest("model.json", at=("sensor=S01,time=2026-01-06 08:00",), json=True))
    assert predicted.values["predictions"].height == 1


def test_the_language_is_the_requests_own():
    chinese = analyse(FitRequest(SPRING, results=ResultOptions(lang="zh")))
    assert as_text(chinese.blocks).startswith("线性回归")
    with pytest.raises(lw.OptionError, match="请给出"):
        analyse(CurveRequest(results=ResultOptions(lang="zh")))
    assert as_text(analyse(FitRequest(SPRING)).blocks).startswith("Linear regression")
