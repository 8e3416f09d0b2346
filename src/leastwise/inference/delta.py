"""The delta method: tests of, and quantities derived from, any estimates that come with a covariance."""

from collections.abc import Callable, Sequence

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import UnavailableError
from leastwise.base.records import TestResult
from leastwise.formula.calculus import derivative, evaluate
from leastwise.formula.hypotheses import CONSTANT, Hypothesis
from leastwise.formula.tree import Node
from leastwise.inference.distributions import ratio
from leastwise.inference.wald import choose_alternative, independent_rows, joint_result, quadratic_form, single_result
from leastwise.solve.reduction import to_wide

# For rows of derivatives, gives a matrix whose rows' products are the covariances.
type Scatter = Callable[[Floats], Floats]


def lengths(rows: Floats) -> Floats:
    """The norm of each row, at any scale."""
    return np.hypot.reduce(rows, axis=1, initial=0.0)


def propagate(nodes: Sequence[Node], terms: Sequence[str], values: Floats, scatter: Scatter) -> tuple[Floats, Floats]:
    """The expressions' values and standard errors."""
    value_of = dict(zip(terms, values, strict=True)).__getitem__
    results = np.array([evaluate(node, value_of) for node in nodes], np.float64)
    gradients = np.array([[evaluate(derivative(node, term), value_of) for term in terms] for node in nodes], np.float64)
    with np.errstate(all="ignore"):
        errors = lengths(scatter(gradients.reshape(len(nodes), len(terms))))
        # A quantity that the data leave open has no error, although the estimates that they settle have one.
        is_open = np.isnan(errors) & ~np.isnan(lengths(scatter(np.zeros((1, len(terms))))))
    is_defined = np.isfinite(results)
    return np.where(is_defined & ~is_open, results, np.nan), np.where(is_defined & np.isfinite(errors), errors, np.nan)


def test_estimates(
    text: str,
    hypothesis: Hypothesis,
    values: Floats,
    scatter: Scatter,
    df: float,
    alternative: str | None,
    level: float,
) -> TestResult:
    count = len(values)
    rows = [{count if key == CONSTANT else key: value for key, value in form.items()} for form in hypothesis.forms]
    rows, exponents = independent_rows(rows, [1.0] * count, text)
    matrix = np.ldexp(to_wide(rows, count + 1)[0], np.array(exponents)[:, None])
    estimates = np.where(matrix[:, :-1], matrix[:, :-1] * values, 0.0).sum(axis=1)
    differences = estimates + matrix[:, -1]
    scattered = scatter(matrix[:, :-1])
    if np.isnan(scattered).any():
        raise UnavailableError("'{text}' cannot be tested, since the data do not determine its uncertainty.", text=text)
    if len(rows) > 1:
        return joint_result(text, quadratic_form(differences, scattered), len(rows), df, hypothesis, alternative, level)
    error = float(lengths(scattered)[0])
    side = choose_alternative(hypothesis, alternative)
    return single_result(text, float(ratio(differences[0], error)), float(estimates[0]), error, df, side, level)
