"""The parts that every kind of saved model has, to plain values and back. Bad values raise a built-in error."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from math import isfinite
from typing import Any

import numpy as np

from leastwise.base.records import Details, Finding
from leastwise.fit.findings import sentence
from leastwise.fit.saving.stored_values import (
    LARGEST,
    MOST_EXPONENT,
    MOST_SCALED,
    bounded,
    flag,
    matrix_or_none,
    size_or_nan,
    whole,
)
from leastwise.fit.saving.stored_values import floats as floats
from leastwise.fit.saving.stored_values import require as require
from leastwise.formula.calculus import evaluate
from leastwise.formula.design import Variable
from leastwise.formula.functions import OPERATIONS
from leastwise.formula.parser import parse
from leastwise.formula.tree import Apply, Node, Text, names, quote, render, walk
from leastwise.frame.row_options import RowOptions, Weighting
from leastwise.inference.distributions import check_level
from leastwise.solve.linear_model import Spread
from leastwise.solve.sums import Sums


def store(value: Any) -> Any:
    """JSON has no NaN or infinity, so those are written as text."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else store(value.tolist())
    if isinstance(value, float):
        return float(value) if isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): store(item) for key, item in value.items()}
    return [store(item) for item in value] if isinstance(value, list | tuple) else value


def store_node(node: Node | None) -> str | None:
    return None if node is None else render(node, quote)


def restore_node(text: str | None) -> Node | None:
    return None if text is None else parse(text)


def require_arithmetic(node: Node, known: Iterable[str]) -> None:
    """That an expression can be worked out from numbers with these names."""
    require(set(names(node)) <= set(known))
    require(not any(isinstance(part, Text) for part in walk(node)))
    require(all(part.head in OPERATIONS for part in walk(node) if isinstance(part, Apply)))
    evaluate(node, lambda _: np.ones(1))  # which fails if a function has the wrong number of arguments


def store_variable(variable: Variable) -> dict[str, Any]:
    return {"label": variable.label, "expression": store_node(variable.node), "levels": variable.levels}


def restore_variable(stored: Any) -> Variable:
    levels = None if stored["levels"] is None else tuple(map(str, stored["levels"]))
    require(levels is None or len(set(levels)) == len(levels) > 1)
    return Variable(str(stored["label"]), parse(stored["expression"]), levels)


def store_options(options: RowOptions) -> dict[str, Any]:
    weighting = options.weighting
    return {
        "weighting": weighting
        and {"kind": weighting.kind, "expression": store_node(weighting.node), "label": weighting.label},
        "extras": [[name, store_node(node)] for name, node in options.extras],
        "where": store_node(options.where),
        "exclude": options.exclude,
        "cluster": options.cluster,
        "required": options.required,
    }


def restore_options(stored: Any) -> RowOptions:
    given = stored["weighting"]
    extras = tuple((str(name), parse(text)) for name, text in stored.get("extras", ()))
    weighting = given and Weighting(
        given["kind"], parse(given["expression"]), given.get("label") and str(given["label"])
    )
    require(weighting is None or weighting.kind in ("weights", "sd"))
    cluster = stored.get("cluster")
    required = tuple(map(str, stored.get("required", ())))
    where = restore_node(stored["where"])
    exclude = tuple(whole(row, 1) for row in stored["exclude"])
    require(cluster != "")
    return RowOptions(weighting, where, exclude, None if cluster is None else str(cluster), required, extras)


def store_findings(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """A detail that is not finite is wrapped, so that it cannot be taken for a name."""

    def detail(value: Any) -> Any:
        if isinstance(value, tuple):
            return [detail(item) for item in value]
        return {"number": str(value)} if isinstance(value, float) and not isfinite(value) else value

    return [
        {"code": one.code, "severity": one.severity, "details": {key: detail(v) for key, v in one.details.items()}}
        for one in findings
    ]


def restore_findings(stored: Any) -> tuple[Finding, ...]:
    def detail(value: Any) -> Any:
        if isinstance(value, list):
            return [detail(item) for item in value]
        return float(value["number"]) if isinstance(value, dict) else value

    findings = tuple(
        Finding(one["code"], one["severity"], Details(**{key: detail(v) for key, v in one["details"].items()}))
        for one in stored
    )
    require(all(finding.severity in ("note", "warning") and sentence(finding) for finding in findings))
    return findings


def store_fields(record: Any, *left_out: str) -> dict[str, Any]:
    return {field.name: store(getattr(record, field.name)) for field in fields(record) if field.name not in left_out}


def restore_sums(saved: Any) -> Sums:
    n = whole(saved["n"], 1)
    return Sums(
        n=n,
        rank=whole(saved["rank"], 0, n),
        explained=float(bounded(saved["explained"])),  # negative, for a curve that is worse than the mean
        residual=float(bounded(saved["residual"], low=0)),
        exponent=whole(saved["exponent"], -MOST_EXPONENT, MOST_EXPONENT),
        centred=flag(saved["centred"]),
        log_weight=float(bounded(saved["log_weight"], high=n * MOST_EXPONENT)),
        known_sd=flag(saved["known_sd"]),
    )


def restore_spread(saved: Any, count: int) -> Spread:
    """Of so many parts."""
    df = size_or_nan(saved["df"])
    require(not 0 < df < 1)
    return Spread(
        kind=str(saved["kind"]),
        sigma=size_or_nan(saved["sigma"], LARGEST if saved["kind"] == "known" else MOST_SCALED),
        df=df,
        root=matrix_or_none(saved["root"], count),
        blind=matrix_or_none(saved.get("blind"), count),
        lags=None if saved.get("lags") is None else whole(saved["lags"]),
    )


def store_context(
    options: RowOptions, level: float, inverse: Node | None, findings: Iterable[Finding]
) -> dict[str, Any]:
    """What every kind of model ends with."""
    parts = {"options": store_options(options), "level": level, "inverse": store_node(inverse)}
    return parts | {"findings": store_findings(findings)}


def restore_context(saved: Any) -> tuple[RowOptions, float, Node | None, tuple[Finding, ...]]:
    options = restore_options(saved["options"])
    level = check_level(saved["level"])
    inverse = restore_node(saved["inverse"])
    if inverse is not None:
        require_arithmetic(inverse, ["f"])
    return options, level, inverse, restore_findings(saved["findings"])
