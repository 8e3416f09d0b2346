"""Every pair of options of every fitting function, with what can then be asked of the result."""

import inspect
from functools import partial

import pytest
from sweep.cases import cases_of, clashes_of, settings_by_option
from sweep.data_sets import data_set, typical
from sweep.functions import run_function
from sweep.kinds import FUNCTIONS
from sweep.outcomes import require_no_faults, require_results

import leastwise as lw
from leastwise.fit import registry

ENTRIES = sorted({kind.entry for kind in FUNCTIONS.values()})


def kinds_of(entry):
    return [kind for kind in FUNCTIONS.values() if kind.entry == entry]


def test_every_fitting_function_is_swept():
    functions = {name: one for name in lw.__all__ if inspect.isfunction(one := getattr(lw, name))}
    fitting = {name for name, one in functions.items() if "formula" in inspect.signature(one).parameters}
    assert fitting | {"Accumulator"} == set(registry.FUNCTIONS) == set(ENTRIES)


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_option_is_swept(entry):
    parameters = inspect.signature(registry.function(entry)).parameters
    # `orthogonal` hands its options on to `deming`.
    assert set(parameters) - {"data", "standards", "options"} <= set(settings_by_option(kinds_of(entry)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_options_that_go_together(name, tmp_path):
    cases = cases_of(FUNCTIONS[name], awkward_share=0.08)
    require_results(require_no_faults(cases, partial(run_function, folder=tmp_path)))


def test_options_that_may_clash(tmp_path):
    cases = [case for entry in ENTRIES for case in clashes_of(kinds_of(entry))]
    outcomes = require_no_faults(cases, partial(run_function, folder=tmp_path))
    assert any(outcome.refusal for _, outcome in outcomes)


def test_an_error_beyond_the_largest_float_is_an_unbounded_interval():
    table = data_set("all huge", 0)
    fit = lw.calibrate("log(y) ~ log(x)", table, weights="1/x", level=0.8, exclude=[1, 2])
    y = typical(table, "y")
    found = fit.invert([[y, 1.01 * y]], variance="pooled", weights=2)
    assert found["status"].to_list() == ["unbounded"]
