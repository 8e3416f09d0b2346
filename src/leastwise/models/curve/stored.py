"""A fitted curve to plain values and back."""

from typing import Any

import numpy as np

from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.groups.results import STATUSES, GroupResults
from leastwise.fit.model import Description
from leastwise.fit.registry import Codec
from leastwise.fit.saving import stored
from leastwise.fit.saving.stored import store
from leastwise.fit.saving.stored_checks import check_curve, check_curve_groups, check_linearised
from leastwise.fit.saving.stored_groups import restore_keys, store_keys
from leastwise.fit.saving.stored_values import LARGEST, bounded, flag, floats, ranges, require
from leastwise.formula.curve_formula import input_name
from leastwise.formula.parser import parse
from leastwise.models.curve.catalogue import CATALOGUE
from leastwise.models.curve.fit import CurveFit, LinearisedFit
from leastwise.models.curve.group_fitter import record
from leastwise.models.curve.groups_record import CurveGroupsModel
from leastwise.models.curve.model import CurveModel
from leastwise.models.curve.record import FittedCurve, StraightenedCurve
from leastwise.models.linear.stored import restore_least_squares, store_least_squares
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


def store_fitted(model: FittedCurve) -> dict[str, Any]:
    return store_curve(model.curve)


def restore_fitted(saved: Any) -> FittedCurve:
    check_curve(saved)
    return FittedCurve(restore_curve(saved))


def store_straightened(model: StraightenedCurve) -> dict[str, Any]:
    return store_curve(model.curve) | {"line": store_least_squares(model.line)}


def restore_straightened(saved: Any) -> StraightenedCurve:
    check_linearised(saved)
    require(CATALOGUE[saved["shape"]].straight)
    return StraightenedCurve(restore_curve(saved), line=restore_least_squares(saved["line"]))


_SINGLE: frozendict[str, Codec[Any]] = frozendict(
    curve=Codec(store_fitted, restore_fitted, CurveFit),
    linearised=Codec(store_straightened, restore_straightened, LinearisedFit),
)


def store_groups(model: CurveGroupsModel) -> dict[str, Any]:
    description = model.description
    kind = "linearised" if model.is_straightened else "curve"
    return {
        "keys": store_keys(model.keys),
        "formula": description.formula,
        "shape": model.shape,
        "terms": description.terms,
        "variables": [stored.store_variable(variable) for variable in description.variables],
        "counts": model.results.sums.n.tolist(),
        "statuses": [STATUSES[status] for status in model.results.status],
        "kind": kind,
        "fits": {str(index): _SINGLE[kind].store(model.fits(index)._model) for index in model.fitted_groups()},
        **stored.store_context(description.options, description.level, description.inverse, description.findings),
    }


def restore_groups(saved: Any) -> CurveGroupsModel:
    check_curve_groups(saved)
    keys = restore_keys(saved["keys"])
    *predictors, response = map(stored.restore_variable, saved["variables"])
    terms = tuple(map(str, saved["terms"]))
    description = Description(str(saved["formula"]), terms, tuple(predictors), response, *stored.restore_context(saved))
    counts = stored.floats(saved["counts"], keys.height).astype(np.int64)
    results = GroupResults.blank(terms, counts, True, description.options.has_known_sd)
    results.status[:] = [*map(STATUSES.index, saved["statuses"])]
    single = _SINGLE[saved["kind"]]
    fits: dict[int, Any] = {int(index): single.result(single.restore(fit)) for index, fit in saved["fits"].items()}
    for index, fit in fits.items():
        record(results, index, fit)
    return CurveGroupsModel(
        description=description,
        keys=keys,
        results=results,
        fits=fits.__getitem__,
        shape=saved["shape"],
        is_straightened=saved["kind"] == "linearised",
    )


CODECS = _SINGLE | frozendict(curve_groups=Codec(store_groups, restore_groups, GroupFits))
