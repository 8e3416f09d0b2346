"""A fitted curve to plain values and back."""

from typing import Any

import numpy as np

from leastwise.fit.saving import stored
from leastwise.fit.saving.stored import store
from leastwise.fit.saving.stored_values import LARGEST, bounded, flag, floats, ranges, require
from leastwise.formula.curve_formula import input_name
from leastwise.formula.parser import parse
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.model import CurveModel
from leastwise.solve.nonlinear.expression import Curve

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
    variables = tuple(map(stored.restore_variable, saved["variables"]))
    sums = stored.restore_sums(saved["sums"])
    curve = Curve(parse(saved["expression"]), tuple(map(str, saved["parameters"])), len(variables) - 1)
    count = len(curve.parameters)
    stored.require_arithmetic(curve.node, [*curve.parameters, *map(input_name, range(curve.width))])
    require(sums.rank <= count == len(set(curve.parameters)))
    require(curve.width > 0 and saved["shape"] in (None, *CATALOGUE))
    return CurveModel(
        str(saved["formula"]),
        saved["shape"],
        curve,
        variables,
        bounded(saved["theta"], count, high=LARGEST),
        floats(saved["held"], count).astype(np.bool_),
        None if saved["bounds"] is None else floats(saved["bounds"], 2, count),
        bounded(saved["influences"], count, sums.rank, high=LARGEST),
        bounded(saved["unseen"], count, len(saved["unseen"][0])),
        bounded(saved["units"], count, low=0, high=LARGEST),
        sums,
        stored.restore_spread(saved["spread"], sums.rank),
        flag(saved["is_relative"]),
        ranges(saved["ranges"], len(variables)),
        *stored.restore_context(saved),
    )
