"""A fitted curve to plain values and back."""

from typing import Any

import numpy as np

from leastwise.api import stored
from leastwise.api.stored import floats, require, store
from leastwise.curves.catalogue import CATALOGUE
from leastwise.curves.expression import Curve
from leastwise.curves.model import CurveModel
from leastwise.formula.curve_formula import input_name
from leastwise.formula.functions import OPERATIONS
from leastwise.formula.parser import parse
from leastwise.formula.tree import Apply, Name, Number, walk

_ARRAYS = ("theta", "held", "bounds", "influences", "unseen", "units", "ranges")


def store_curve(model: CurveModel) -> dict[str, Any]:
    return {
        "formula": model.formula,
        "shape": model.shape,
        "expression": stored.store_node(model.curve.node),
        "parameters": model.curve.parameters,
        "variables": [stored.store_variable(variable) for variable in model.variables],
        **{name: store(getattr(model, name)) for name in _ARRAYS},
        "sums": stored.store_fields(model.sums),
        "spread": stored.store_fields(model.spread),
        "is_relative": model.is_relative,
        **stored.store_context(model.options, model.level, model.inverse, model.findings),
    }


def restore_curve(saved: Any) -> CurveModel:
    variables, sums = tuple(map(stored.restore_variable, saved["variables"])), stored.restore_sums(saved["sums"])
    curve = Curve(parse(saved["expression"]), tuple(map(str, saved["parameters"])), len(variables) - 1)
    known, count = {*curve.parameters, *map(input_name, range(curve.width))}, len(curve.parameters)
    for node in walk(curve.node):
        require(
            node.head in OPERATIONS
            if isinstance(node, Apply)
            else isinstance(node, Number) or node in [*map(Name, known)]
        )
    require(curve.width > 0 and saved["shape"] in (None, *CATALOGUE))
    return CurveModel(
        str(saved["formula"]),
        saved["shape"],
        curve,
        variables,
        floats(saved["theta"], count),
        floats(saved["held"], count).astype(np.bool_),
        saved["bounds"] and floats(saved["bounds"], 2, count),
        floats(saved["influences"], count, sums.rank),
        floats(saved["unseen"], count, len(saved["unseen"][0])),
        floats(saved["units"], count),
        sums,
        stored.restore_spread(saved["spread"], sums.rank),
        bool(saved["is_relative"]),
        floats(saved["ranges"], 2, len(variables)),
        *stored.restore_context(saved),
    )
