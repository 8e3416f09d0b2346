"""Running a case through the command, in this process."""

import io
import json
import re
from contextlib import chdir, redirect_stderr, redirect_stdout

import polars as pl
from sweep.data_sets import data_set, typical
from sweep.outcomes import Outcome, undefined_in

import leastwise as lw
from leastwise.cli.main import run

_POSITIONAL = ("model", "file", "formula")
_OUTPUTS = ("output", "output-statistics", "report", "plot", "save")
_MODELS = {
    "linear.json": lambda table: lw.linear("y ~ x", table),
    "weighted.json": lambda table: lw.linear("y ~ x", table, weights="w"),
    "known.json": lambda table: lw.linear("y ~ x", table, sd="s"),
    "curve.json": lambda table: lw.curve("y ~ x", table, shape="power", errors="relative"),
    "deming.json": lambda table: lw.deming("y ~ x", table),
    "calibration.json": lambda table: lw.calibrate("y ~ x", table),
    "groups.json": lambda table: lw.linear_by("y ~ x", table, by="g"),
    "accumulator.json": lambda table: lw.Accumulator("y ~ x").update(table),
}


def _write_input(name, table, path):
    match name:
        case "data.csv":
            table.write_csv(path)
        case "unknowns.csv":
            table.select("g", pl.col("y").round().cast(pl.Int64, strict=False)).write_csv(path)
        case "data.parquet":
            table.write_parquet(path)
        case "data.xlsx":
            table.write_excel(path, worksheet="Data")
        case "sideways.csv":
            table.cast(pl.String).transpose(include_header=True).write_csv(path, include_header=False)
        case "foreign.csv":
            path.write_text("测量记录\n" + table.write_csv(separator=";", decimal_comma=True), "gbk")
        case _:
            _MODELS[name](table).save(path)


def arguments_of(case, table):
    values = {name: typical(table, name) for name in "xy"}
    arguments = [case.kind.entry, *(case.options[name] for name in _POSITIONAL if name in case.options)]
    for name, value in case.options.items():
        if name not in _POSITIONAL:
            arguments.append(f"--{name}" if value is True else f"--{name}={str(value).format(**values)}")
    return arguments


def _judge_json(text, case, outcome):
    values = json.loads(text)
    if rows := values.get("coefficients"):
        numbers = {
            "estimates": [row["estimate"] for row in rows],
            "limits": [[row["conf_low"], row["conf_high"]] for row in rows],
        }
        outcome.require_finite(numbers, {finding["code"] for finding in values["findings"]}, undefined_in(case))


def run_command(case, folder):
    table = data_set(case.data, case.seed)
    folder = folder / f"{case.data} {case.seed}"
    folder.mkdir(exist_ok=True)
    outputs = [folder / case.options[name] for name in _OUTPUTS if name in case.options]
    for path in outputs:
        path.unlink(missing_ok=True)
    outcome = Outcome()
    with outcome.watching("command", is_fitting=True):
        for name in filter(None, map(case.options.get, ("model", "file", "unknowns"))):
            if not (folder / name).exists():
                _write_input(name, table, folder / name)
        with chdir(folder), redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as complaint:
            status = run(arguments_of(case, table))
        text = printed.getvalue()
        if status:
            outcome.refusal = complaint.getvalue()
            assert (status, text) == (2, "")
            assert not any(path.exists() for path in outputs), "A refusal left an output."
        else:
            assert text.strip()
            assert not re.search(r"\bnan\b", text, re.IGNORECASE), "NaN is printed."
            assert "list" in case.options or all(path.exists() for path in outputs), "An output is missing."
            if "json" in case.options:
                _judge_json(text, case, outcome)
    return outcome
