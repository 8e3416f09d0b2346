"""Every pair of options of every command."""

from dataclasses import replace
from functools import partial

import pytest
from sweep.cases import WIDE_SEEDS, cases_of, clashes_of, settings_by_option
from sweep.commands import run_command
from sweep.kinds import COMMANDS, NOT_SWEPT
from sweep.outcomes import require_no_faults, require_results

from leastwise.cli.arguments import app
from leastwise.fit import registry

ENTRIES = sorted({kind.entry for kind in COMMANDS.values()})
DRAWN = ("report", "plot")
DRAWN_KINDS = ("fit, formats", "fit", "fit, groups", "curve, ranking", "compare, deming", "calibrate")


def kinds_of(entry):
    return [kind for kind in COMMANDS.values() if kind.entry == entry]


def undrawn(case):
    return replace(case, options={name: value for name, value in case.options.items() if name not in DRAWN})


def with_few_drawings(cases, name):
    """Drawing takes as long as twenty fits, so at most the case with the most options keeps its report and plot."""
    drawn = [case for case in cases if "report" in case.options and name in DRAWN_KINDS]
    fullest = max(drawn, key=lambda case: len(case.options), default=None)
    return [case if case is fullest else undrawn(case) for case in cases]


def test_every_command_is_swept():
    assert {name for name in app if not name.startswith("-")} == set(ENTRIES)


def test_every_registered_method_is_swept():
    cases = [case for kind in kinds_of("compare") for case in cases_of(kind, awkward_share=0)]
    assert {case.options.get("method") for case in cases} >= set(registry.METHODS)


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_option_is_swept(entry):
    arguments = app[entry].assemble_argument_collection().filter_by(show=True)
    options = {argument.name.removeprefix("--").lower() for argument in arguments}
    assert "json" in options
    assert options - NOT_SWEPT <= set(settings_by_option(kinds_of(entry)))


@pytest.mark.parametrize("name", COMMANDS)
def test_options_that_go_together(name, tmp_path):
    cases = cases_of(COMMANDS[name], awkward_share=0.05)
    cases = cases if WIDE_SEEDS else with_few_drawings(cases, name)
    require_results(require_no_faults(cases, partial(run_command, folder=tmp_path)))


def test_options_that_may_clash(tmp_path):
    cases = [case for entry in ENTRIES for case in clashes_of(kinds_of(entry))]
    outcomes = require_no_faults(
        cases if WIDE_SEEDS else map(undrawn, cases[::20]), partial(run_command, folder=tmp_path)
    )
    assert any(outcome.refusal for _, outcome in outcomes)
