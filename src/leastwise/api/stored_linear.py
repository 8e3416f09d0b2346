"""A linear model to plain values and back. The solution is stored as it is, so that predictions keep every bit."""

from fractions import Fraction
from typing import Any

import numpy as np

from leastwise.api import stored
from leastwise.api.stored import floats, require, store, store_fields
from leastwise.formula.design import Design, DesignColumn
from leastwise.formula.terms import MOST_DEGREE
from leastwise.linear.basis import Basis, Layout
from leastwise.linear.fitting import Digest
from leastwise.linear.model import LinearModel
from leastwise.linear.moments import Moments
from leastwise.linear.solve import Solution


def store_digest(digest: Digest, level: float) -> dict[str, Any]:
    design = digest.basis.layout.design
    return {
        "formula": design.formula,
        "variables": [stored.store_variable(variable) for variable in (*design.variables, design.response)],
        "columns": [store_fields(column) for column in design.columns],
        "internal_columns": store(list(digest.basis.layout.index)),
        "rescale": store(digest.basis.rescale),
        "moments": store_fields(digest.moments, "checksums"),
        "roundings": store(digest.roundings),
        **stored.store_context(digest.options, level, digest.inverse, digest.findings),
    }


def restore_digest(saved: Any) -> tuple[Digest, float]:
    """Every shape is checked, since compiled code trusts them."""
    layout, (options, level, inverse, findings) = Layout(_design(saved)), stored.restore_context(saved)
    require(store(list(layout.index)) == saved["internal_columns"])
    size, variables, parts = len(layout.index), len(layout.degrees), saved["moments"]
    inputs = variables + (options.weighting is not None)
    gram, ranges = floats(parts["gram"], 2, size, size), floats(parts["ranges"], 2, inputs)
    moments = Moments(int(parts["count"]), gram, ranges, float(parts["log_weight"]), np.zeros(inputs))
    basis = Basis(layout, floats(saved["rescale"], 2, inputs))
    return Digest(basis, moments, floats(saved["roundings"], variables), options, inverse, findings), level


def store_linear(model: LinearModel) -> dict[str, Any]:
    recipes = model.solution.recipes
    exact = [{str(i): [hex(v.numerator), hex(v.denominator)] for i, v in row.items()} for row in recipes or ()]
    digest = Digest(model.basis, model.moments, model.roundings, model.options, model.inverse, model.findings)
    return store_digest(digest, model.level) | {
        "solution": {**store_fields(model.solution, "recipes"), "recipes": exact or None},
        "sums": store_fields(model.sums),
        "spread": store_fields(model.spread),
    }


def restore_linear(saved: Any) -> LinearModel:
    digest, level = restore_digest(saved)
    design = digest.basis.layout.design
    return LinearModel(
        design,
        digest.basis,
        digest.moments,
        digest.roundings,
        _solution(saved["solution"], len(design.columns), len(digest.moments.norms)),
        stored.restore_sums(saved["sums"]),
        stored.restore_spread(saved["spread"], len(design.columns)),
        digest.options,
        level,
        digest.inverse,
        digest.findings,
    )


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
    return Design(str(saved["formula"]), response, tuple(variables), tuple(columns))


def _solution(saved: Any, count: int, size: int) -> Solution:
    recipes = saved["recipes"] and [
        {range(count)[int(index)]: Fraction(int(top, 16), int(bottom, 16)) for index, (top, bottom) in row.items()}
        for row in saved["recipes"]
    ]
    require(recipes is None or len(recipes) == count)
    return Solution(
        floats(saved["estimates"], count),
        floats(saved["effects"], 2, 1, count),
        floats(saved["squares"], count + 1),
        floats(saved["remainders"], 2, count + 1, size),
        floats(saved["combinations"], 2, count, count),
        recipes,
        floats(saved["loadings"], count, count),
        floats(saved["exponents"], count).astype(np.int64),
        int(saved["response_exponent"]),
        {range(count)[int(index)]: floats(row, count) for index, row in saved["dependencies"].items()},
        floats(saved["noises"], count + 1),
        float(saved["doubt"]),
    )
