"""The sweep must be able to fail."""

from itertools import combinations
from random import Random

import numpy as np
import pytest
from sweep.cases import covering_array
from sweep.outcomes import Outcome

import leastwise as lw


@pytest.mark.parametrize("sizes", [[2, 2], [5, 1, 3, 3], [4, *[2] * 20]])
def test_a_covering_array_has_every_pair(sizes):
    rows = covering_array(sizes, Random(0))
    for first, second in combinations(range(len(sizes)), 2):
        assert len({(row[first], row[second]) for row in rows}) == sizes[first] * sizes[second]
    assert len(rows) < 25


@pytest.mark.parametrize(
    ("action", "count"), [(lambda: 1 / 0, 1), (lambda: np.log(np.zeros(1)), 1), (lambda: lw.linear("y ~"), 0)]
)
def test_foreign_errors_and_warnings_are_faults(action, count):
    outcome = Outcome()
    with outcome.watching("step"):
        action()
    assert len(outcome.faults) == count


@pytest.mark.parametrize(("code", "count"), [("no_residual_df", 0), ("rows_dropped", 1)])
def test_only_the_right_finding_explains_a_nan(code, count):
    outcome = Outcome()
    outcome.require_finite({"estimates": [1.0], "std_errors": [np.nan]}, {code}, ())
    assert len(outcome.faults) == count
