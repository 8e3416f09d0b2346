"""A linear model to plain values and back. The solution is stored as it is, so that predictions keep every bit."""

from fractions import Fraction
from typing import Any

import numpy as np

from leastwise.api import stored
from leastwise.api.stored import floats, require, store, store_fields
from leastwise.formula.design import Design, DesignColumn
from leastwise.formula.terms import MOST_DEGREE
from leastwise.linear.basis import Basis, Layout
from leastwise.linear.model import LinearModel
from leastwise.linear.moments import Moments
from leastwise.linear.solve import Solution


def store_linear(model: LinearModel) -> dict[str, Any]:
    design, recipes = model.design, model.solution.recipes
    exact = [{str(i): [hex(v.numerator), hex(v.denominator)] for i, v in row.items()} for row in recipes or ()]
    return {
        "formula": design.formula,
        "variables": [stored.store_variable(variable) for variable in (*design.variables, design.response)],
        "columns": [store_fields(column) for column in design.columns],
        "internal_columns": store(list(model.basis.layout.index)),
        "rescale": store(model.basis.rescale),
        "moments": store_fields(model.moments, "checksums"),
        "roundings": store(model.roundings),
        "solution": {**store_fields(model.solution, "recipes"), "recipes": exact or None},
        "sums": store_fields(model.sums),
        "spread": store_fields(model.spread),
        **stored.store_context(model.options, model.level, model.inverse, model.findings),
    }


def restore_linear(saved: Any) -> LinearModel:
    """Every shape is checked, since compiled code trusts them."""
    design, options = _design(saved), stored.restore_options(saved["options"])
    layout = Layout(design)
    require(store(list(layout.index)) == saved["internal_columns"])
    count, size, variables = len(design.columns), len(layout.index), len(layout.degrees)
    inputs = variables + (options.weighting is not None)
    moments = saved["moments"]
    return LinearModel(
        design,
        Basis(layout, floats(saved["rescale"], 2, inputs)),
        Moments(
            int(moments["count"]),
            floats(moments["gram"], 2, size, size),
            floats(moments["ranges"], 2, inputs),
            float(moments["log_weight"]),
            np.zeros(inputs),
        ),
        floats(saved["roundings"], variables),
        _solution(saved["solution"], count, size),
        stored.restore_sums(saved["sums"]),
        stored.restore_spread(saved["spread"], count),
        *stored.restore_context(saved),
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
