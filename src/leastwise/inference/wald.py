"""Tests of linear hypotheses about the coefficients (Wald, 1943)."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, nan

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import FormulaError, OptionError, UnavailableError
from leastwise.base.records import TestResult
from leastwise.base.text import quoted
from leastwise.formula.hypotheses import CONSTANT, Hypothesis, LinearForm
from leastwise.inference import distributions
from leastwise.inference.distributions import ALTERNATIVES, ratio
from leastwise.kernels.routes import product, widen
from leastwise.solve.factorisation import factorise
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.products import transposed
from leastwise.solve.reduction import Sparse, reduce, shifted, to_wide


def test_hypothesis(
    model: LinearPredictor, text: str, hypothesis: Hypothesis, alternative: str | None, level: float
) -> TestResult:
    """A t or z test for one restriction; for several, F (χ² if the variance is known)."""
    _require_estimable(model, hypothesis.forms)
    differences, scattered, exponents = _in_remainders(model, hypothesis.forms, text)
    if len(differences) > 1:
        chi2 = quadratic_form(differences, scattered)
        return joint_result(text, chi2, len(differences), model.spread.df, hypothesis, alternative, level)
    error = float(np.linalg.norm(scattered[0]))
    constant = float(next(form for form in hypothesis.forms if form.keys() - {CONSTANT}).get(CONSTANT, 0))
    estimate, std_error = np.ldexp([differences[0], error], exponents[0]).tolist()
    statistic = float(ratio(differences[0], error))
    if constant and abs(estimate - constant) < abs(constant) * 1e-3:  # the subtraction would lose digits
        slopes = [{key: value for key, value in form.items() if key != CONSTANT} for form in hypothesis.forms]
        alone = _in_remainders(model, slopes, text)
        estimate = float(np.ldexp(alone[0][0], alone[2][0]))
        constant = 0.0
    side = choose_alternative(hypothesis, alternative)
    return single_result(text, statistic, estimate - constant, std_error, model.spread.df, side, level)


def choose_alternative(hypothesis: Hypothesis, alternative: str | None) -> str:
    if alternative is not None and alternative not in ALTERNATIVES:
        raise OptionError("alternative must be one of {known}.", known=quoted(ALTERNATIVES))
    if alternative and hypothesis.alternative and alternative != hypothesis.alternative:
        raise OptionError("The sign in the hypothesis contradicts alternative='{side}'.", side=alternative)
    return alternative or hypothesis.alternative or "two-sided"


def single_result(
    text: str, statistic: float, estimate: float, std_error: float, df: float, alternative: str, level: float
) -> TestResult:
    square = statistic * statistic  # a power would raise an error where this is infinite
    return TestResult(
        text,
        "z" if df == inf else "t",
        statistic,
        float(distributions.t_p_value(statistic, df, alternative)),
        1,
        df,
        float(distributions.t_critical(level, df, alternative)),
        level,
        alternative,
        estimate,
        std_error,
        square,
        square,
        float(distributions.chi2_p_value(square, 1)),
    )


def joint_result(
    text: str, chi2: float, count: int, df: float, hypothesis: Hypothesis, alternative: str | None, level: float
) -> TestResult:
    if choose_alternative(hypothesis, alternative) != "two-sided":
        raise OptionError("Only a single restriction can be tested on one side.")
    return f_result(text, chi2 / count, count, df, level)


def f_result(text: str, f: float, count: int, df: float, level: float) -> TestResult:
    """An F test; it is stated as χ² if the variance is known."""
    factor = count if df == inf else 1
    return TestResult(
        text,
        "chi2" if df == inf else "F",
        f * factor,
        float(distributions.f_p_value(f, count, df)),
        count,
        df,
        float(distributions.f_critical(level, count, df)) * factor,
        level,
        f=f,
        chi2=f * count,
        chi2_p_value=float(distributions.chi2_p_value(f * count, count)),
    )


def _require_estimable(model: LinearPredictor, forms: Sequence[LinearForm]) -> None:
    for form in forms:
        for index in form.keys() & model.solution.dependencies.keys():
            raise UnavailableError("'{term}' is aliased, so it cannot be tested.", term=model.design.labels[index])


def independent_rows(rows: Sequence[Sparse], weights: Sequence[float], text: str) -> tuple[list[Sparse], list[int]]:
    """Restrictions with their constants last, reduced exactly to independent ones, and the power of two of each."""
    reduction = reduce(rows, [*weights, 0.0])
    if any(row.keys() == {len(weights)} for row in reduction.reduced):
        raise FormulaError("The hypothesis '{text}' contradicts itself.", text=text)
    kept = [index for index, row in enumerate(reduction.reduced) if row]
    if not kept:
        raise FormulaError("The hypothesis '{text}' says nothing about the coefficients.", text=text)
    return [reduction.reduced[index] for index in kept], [reduction.exponents[index] for index in kept]


def _in_remainders(model: LinearPredictor, forms: Sequence[LinearForm], text: str) -> tuple[Floats, Floats, list[int]]:
    """How far each restriction is from holding, and a root of the covariance; both over a power of two."""
    solution = model.solution
    count = len(model.design.columns)
    recipes = solution.recipes or [{index: Fraction(1)} for index in range(count)]
    rows = []
    for form in forms:
        row = {count: form.get(CONSTANT, Fraction(0))}
        for j, recipe in enumerate(recipes):
            if solution.kept[j] and (shared := form.keys() & recipe.keys()):
                row[j] = shifted(sum((form[i] * recipe[i] for i in shared), Fraction(0)), solution.response_exponent)
        rows.append({key: value for key, value in row.items() if value})
    rows, exponents = independent_rows(rows, solution.inverse_norms.tolist(), text)
    wide = to_wide(rows, count + 1)
    loadings = product(wide[:, :, :count], transposed(solution.combinations))
    effects = np.concatenate([solution.effects, widen(np.ones((1, 1)))], axis=2)
    differences = product(np.concatenate([loadings, wide[:, :, count:]], axis=2), transposed(effects))
    if len(rows) > 1:
        # Made orthogonal in two floats, restrictions on nearly collinear terms keep their digits.
        loadings = transposed(product(widen(np.diag(solution.inverse_norms)), transposed(loadings)))
        gram = product(loadings, transposed(loadings))
        factors = factorise(gram[None], np.sqrt(gram[0].diagonal())[None], np.zeros((1, len(rows))))
        mixing = factors.combinations[0]
        return product(mixing, differences)[0, :, 0], model.spread.scatter(product(mixing, loadings)[0]), exponents
    return differences[0, :, 0], model.spread.scatter(loadings[0] * solution.inverse_norms), exponents


def quadratic_form(differences: Floats, scattered: Floats) -> float:
    """d' V⁻¹ d, where V is `scattered @ scattered.T`; NaN if V is singular."""
    errors = np.linalg.norm(scattered, axis=1)
    if not (errors > 0).all() or scattered.shape[1] < len(errors):
        return nan
    left, values, _ = np.linalg.svd(scattered / errors[:, None], full_matrices=False)
    return float(np.sum((left.T @ (differences / errors) / values) ** 2)) if values[-1] > 1e-7 else nan
