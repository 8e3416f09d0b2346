"""Linear models, their groups and accumulators, to plain values and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.fit.groups.group_fits import GroupFits
from leastwise.fit.registry import Codec
from leastwise.fit.saving import stored
from leastwise.fit.saving.stored_checks import check_accumulator, check_linear_groups
from leastwise.fit.saving.stored_groups import restore_group_moments, restore_keys, store_group_moments, store_keys
from leastwise.fit.saving.stored_linear import restore_digest, restore_linear, store_digest, store_linear
from leastwise.formula.binding import typed_origin
from leastwise.formula.terms import parse_formula
from leastwise.formula.tree import names
from leastwise.frame.specification import Specification
from leastwise.models.linear.accumulator import Accumulator
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.group_solving import LinearGroups
from leastwise.models.linear.groups_record import LinearGroupsModel
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.scale.aggregate import Aggregate, timed_as


def store_least_squares(model: LeastSquaresModel) -> dict[str, Any]:
    return store_linear(model.predictor) | {"greatest_leverage": stored.store(model.reach)}


def restore_least_squares(saved: Any) -> LeastSquaresModel:
    return LeastSquaresModel(restore_linear(saved), known_reach=float(saved["greatest_leverage"]))


def store_groups(model: LinearGroupsModel) -> dict[str, Any]:
    groups = model.groups
    return {
        "keys": store_keys(model.keys),
        **store_digest(groups.digest, groups.level),
        "groups": store_group_moments(groups.moments),
        "apart": {str(index): store_linear(linear) for index, linear in groups.apart.items()},
    }


def restore_groups(saved: Any) -> LinearGroupsModel:
    check_linear_groups(saved)
    keys = restore_keys(saved["keys"])
    sufficient, level = restore_digest(saved)
    apart = {range(keys.height)[int(index)]: restore_linear(model) for index, model in saved["apart"].items()}
    moments = restore_group_moments(saved["groups"], keys, sufficient.basis)
    return LinearGroupsModel(LinearGroups(sufficient, moments, level, apart), keys)


def store_accumulator(accumulator: Accumulator) -> dict[str, Any]:
    specification = accumulator._specification
    aggregate = accumulator._aggregate
    return {
        "formula": accumulator.formula,
        "asked": {name: getattr(accumulator._arguments, name) for name in ("weights", "sd", "where")},
        "level": accumulator.level,
        "plan": specification
        and {
            "headers": accumulator._headers,
            "options": stored.store_options(specification.options),
            "categories": sorted(specification.categories or ()),
        },
        "length": aggregate.length,
        "findings": stored.store_findings(aggregate.findings),
        "digest": aggregate.sufficient and store_digest(aggregate.sufficient, accumulator.level),
        "centres": stored.store(aggregate.centres),
        "orders": aggregate.orders,
    }


def restore_accumulator(saved: Any) -> Accumulator:
    check_accumulator(saved)
    new = Accumulator(saved["formula"], level=saved["level"], **saved["asked"])
    if specification := saved["plan"]:
        new._headers = headers, implicit = specification["headers"]
        options = stored.restore_options(specification["options"])
        categories = frozenset(specification["categories"])
        formula = parse_formula(new.formula, tuple(headers), (*implicit, *names(*options.weight_nodes)), categories)
        new._specification = Specification(formula, options, categories=categories)
    sufficient = saved["digest"] and restore_digest(saved["digest"])[0]
    if sufficient and new._specification:  # a typed origin keeps the offset from UTC that the first batch gave it
        timed = timed_as(new._specification, sufficient).completed
        new._specification = replace(
            new._specification, completed={node: timed[node] for node in timed if typed_origin(node)}
        )
    centres = stored.floats(saved["centres"], sufficient.basis.rescale.shape[1]) if sufficient else np.zeros(0)
    orders = tuple(tuple(map(str, order)) for order in saved["orders"])
    new._aggregate = Aggregate(
        int(saved["length"]), stored.restore_findings(saved["findings"]), sufficient, centres, orders
    )
    return new


CODECS = frozendict(
    linear=Codec(store_least_squares, restore_least_squares, LinearFit),
    linear_groups=Codec(store_groups, restore_groups, GroupFits),
    accumulator=Codec(store_accumulator, restore_accumulator, lambda accumulator: accumulator),
)
