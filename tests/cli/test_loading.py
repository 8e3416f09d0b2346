"""A command loads only what it needs."""

import os
import subprocess
import sys

import pytest
from support.reports import EXAMPLES

SPRING = EXAMPLES / "spring.csv"
LISTING = """
import sys
from leastwise.cli.main import run
status = run(sys.argv[1:])
print(status, *sys.modules, file=sys.stderr)
"""


def loaded_by(*arguments, status=0):
    errors = subprocess.run([sys.executable, "-c", LISTING, *arguments], capture_output=True, text=True).stderr
    found, *modules = errors.splitlines()[-1].split()
    assert int(found) == status
    return set(modules)


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--help"], 0), (["fit", "--help"], 0), (["--version"], 0), (["fit", "--jsno"], 2)]
)
def test_help_loads_no_numerical_library(arguments, status):
    assert not loaded_by(*arguments, status=status) & {"numpy", "polars", "scipy"}


def kinds_loaded_by(*arguments):
    return {name.split(".")[2] for name in loaded_by(*arguments) if name.startswith("leastwise.models.")}


def test_a_line_loads_no_other_kind(tmp_path):
    assert kinds_loaded_by("fit", SPRING, "--save", tmp_path / "line.json") == {"linear"}
    assert kinds_loaded_by("predict", tmp_path / "line.json", "--at", "3") == {"linear"}


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["fit", SPRING, "--huber"], "robust"),
        (["curve", EXAMPLES / "decay.csv"], "curve"),
        (["compare", EXAMPLES / "glucose.csv", "--method", "deming"], "both_errors"),
        (["calibrate", EXAMPLES / "standards.csv"], "calibration"),
    ],
)
def test_a_command_loads_only_its_kind(arguments, kind):
    assert kinds_loaded_by(*arguments) - {"linear"} == {kind}  # the others are built on the linear model


@pytest.mark.skipif(os.name != "posix", reason="needs the processor time of a child")
def test_help_is_quicker_than_loading_them():
    def seconds(*arguments):
        before = os.times()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    helping = min(seconds("-m", "leastwise", "--help") for _ in range(3))
    loading = min(seconds("-c", "import numpy, polars, scipy.special") for _ in range(3))
    assert helping < loading * 2 / 3
