"""A linear model to plain values and back. The solution is stored as it is, so that predictions keep every bit."""

from fractions import Fraction
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.fit.saving import stored
from leastwise.fit.saving.stored import store, store_fields
from leastwise.fit.saving.stored_values import (
    LARGEST,
    MOST_EXPONENT,
    MOST_SCALED,
    bounded,
    floats,
    ranges,
    require,
    whole,
    whole_numbers,
)
from leastwise.formula.design import INTERCEPT, Design, DesignColumn
from leastwise.formula.terms import MOST_DEGREE, Effect
from leastwise.solve.basis import Basis, Layout
from leastwise.solve.elimination import Solution
from leastwise.solve.least_squares import SufficientStatistics
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.moments import Moments

_SLACK = 1e-6  # far more than rounding
_UNDERFLOW = 1 / MOST_SCALED


def store_digest(sufficient: SufficientStatistics, level: float) -> dict[str, Any]:
    design = sufficient.basis.layout.design
    return {
        "formula": design.formula,
        "variables": [stored.store_variable(variable) for variable in (*design.variables, design.response)],
        "columns": [store_fields(column) for column in design.columns],
        "effects": [store_fields(effect) for effect in design.effects],
        "internal_columns": store(list(sufficient.basis.layout.index)),
        "rescale": store(sufficient.basis.rescale),
        "moments": store_fields(sufficient.moments, "checksums"),
        "roundings": store(sufficient.roundings),
        **stored.store_context(sufficient.options, level, sufficient.inverse, sufficient.findings),
    }


def restore_digest(saved: Any) -> tuple[SufficientStatistics, float]:
    """Every shape is checked, since compiled code trusts them."""
    layout = Layout(_design(saved))
    (options, level, inverse, findings) = stored.restore_context(saved)
    require(store(list(layout.index)) == saved["internal_columns"])
    size = len(layout.index)
    variables = len(layout.degrees)
    parts = saved["moments"]
    inputs = variables + (options.weighting is not None)
    gram = floats(parts["gram"], 2, size, size)
    require_cross_products(gram[None])
    count = whole(parts["count"], 1)
    log_weight = float(bounded(parts["log_weight"], high=count * MOST_EXPONENT))
    moments = Moments(count, gram, ranges(parts["ranges"], inputs), log_weight, np.zeros(inputs))
    basis = Basis(layout, bounded(saved["rescale"], 2, inputs, high=LARGEST))
    scales, shifts = basis.rescale
    require((np.frexp(scales)[0] == 0.5).all())  # powers of two
    bounded(moments.ranges * scales - shifts, 2, inputs)
    return SufficientStatistics(
        basis, moments, bounded(saved["roundings"], variables, low=0), options, inverse, findings
    ), level


def require_cross_products(grams: Floats) -> None:
    """That each of some wide matrices has sums of squares on its diagonal, and obeys Cauchy and Schwarz."""
    squares = grams[:, 0].diagonal(axis1=1, axis2=2)
    norms = np.sqrt(bounded(squares, *squares.shape, low=0))
    limits = norms[:, :, None] * norms[:, None, :] + _UNDERFLOW
    require((np.abs(grams[:, 0]) <= limits * (1 + _SLACK)).all() and (np.abs(grams[:, 1]) <= limits * _SLACK).all())


def store_linear(model: LinearModel) -> dict[str, Any]:
    recipes = model.solution.recipes
    exact = [{str(i): [hex(v.numerator), hex(v.denominator)] for i, v in row.items()} for row in recipes or ()]
    sufficient = SufficientStatistics(
        model.basis, model.moments, model.roundings, model.options, model.inverse, model.findings
    )
    return store_digest(sufficient, model.level) | {
        "solution": {**store_fields(model.solution, "recipes"), "recipes": exact or None},
        "sums": store_fields(model.sums),
        "spread": store_fields(model.spread),
    }


def restore_linear(saved: Any) -> LinearModel:
    sufficient, level = restore_digest(saved)
    design = sufficient.basis.layout.design
    model = LinearModel(
        design,
        sufficient.basis,
        sufficient.moments,
        sufficient.roundings,
        _solution(saved["solution"], len(design.columns), len(sufficient.moments.norms)),
        stored.restore_spread(saved["spread"], len(design.columns)),
        sufficient.options,
        level,
        sufficient.inverse,
        sufficient.findings,
        stored.restore_sums(saved["sums"]),
    )
    _require_agreement(model)
    return model


def _require_agreement(model: LinearModel) -> None:
    """That the solution is one of these moments, and the sums are those of the solution."""
    solution = model.solution
    require((model.sums.n, model.sums.rank) == (model.moments.count, solution.rank))
    require(model.sums.exponent == solution.response_exponent - model.basis.weight_exponent)
    require(set(solution.dependencies) == set(np.flatnonzero(~solution.kept).tolist()))
    require((np.isnan(solution.estimates) == ~solution.kept).all())
    remainders, low_parts = solution.remainders
    norms = model.moments.norms
    sizes = np.abs(remainders) @ norms
    require((np.abs(low_parts) @ norms <= _SLACK * sizes).all())
    squares = np.vecdot(remainders @ model.moments.gram[0], remainders)
    agrees = np.abs(squares - solution.squares) <= _SLACK * sizes**2 + solution.noises**2
    require(agrees[:-1][solution.kept].all())
    if model.spread.kind != "huber":  # whose residuals are not those of least squares
        require(agrees[-1] and model.sums.residual == solution.squares[-1])


def _design(saved: Any) -> Design:
    *variables, response = map(stored.restore_variable, saved["variables"])
    columns = []
    for column in saved["columns"]:
        monomial = tuple((int(variable), int(power)) for variable, power in column["monomial"])
        for variable, power in monomial:
            levels = variables[variable].levels
            require(variable >= 0 and power in (range(len(levels)) if levels else range(1, MOST_DEGREE + 1)))
        contrasts = tuple(map(int, column["contrasts"]))
        columns.append(DesignColumn(str(column["label"]), str(column["term"]), monomial, contrasts))
    require(columns and response.levels is None)
    effects = tuple(Effect(str(one["label"]), tuple(map(str, one["terms"]))) for one in saved.get("effects", ()))
    listed = sorted(term for effect in effects for term in effect.terms)
    terms = sorted({column.term for column in columns} - {INTERCEPT})
    require(not effects or (listed == terms and all(effect.terms for effect in effects)))
    return Design(str(saved["formula"]), response, tuple(variables), tuple(columns), effects)


def _solution(saved: Any, count: int, size: int) -> Solution:
    recipes = (
        None
        if saved["recipes"] is None
        else [
            {range(count)[int(index)]: Fraction(int(top, 16), int(bottom, 16)) for index, (top, bottom) in row.items()}
            for row in saved["recipes"]
        ]
    )
    require(recipes is None or len(recipes) == count)
    most_exponent = 1 << 30  # each power in a term adds its own
    return Solution(
        floats(saved["estimates"], count),
        bounded(saved["effects"], 2, 1, count),
        bounded(saved["squares"], count + 1, low=0),
        bounded(saved["remainders"], 2, count + 1, size),
        bounded(saved["combinations"], 2, count, count),
        recipes,
        bounded(saved["loadings"], count, count),
        whole_numbers(saved["exponents"], count, low=-most_exponent, high=most_exponent),
        whole(saved["response_exponent"], -MOST_EXPONENT, MOST_EXPONENT),
        {range(count)[int(index)]: floats(row, count) for index, row in saved["dependencies"].items()},
        bounded(saved["noises"], count + 1, low=0),
        float(saved["doubt"]),
    )
