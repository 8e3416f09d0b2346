"""The parts that every kind of saved model has, to plain values and back. Bad values raise a built-in error."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from math import isfinite
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import Details, Finding
from leastwise.formula.design import Variable
from leastwise.formula.parser import parse
from leastwise.formula.tree import Node, quote, render
from leastwise.linear.distributions import check_level
from leastwise.linear.inference import Sums
from leastwise.linear.model import Spread
from leastwise.report.findings import sentence
from leastwise.tables.options import RowOptions, Weighting


def require(condition: object) -> None:
    if not condition:
        raise ValueError


def store(value: Any) -> Any:
    """JSON has no NaN or infinity, so those are written as text."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else store(value.tolist())
    if isinstance(value, float):
        return float(value) if isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): store(item) for key, item in value.items()}
    return [store(item) for item in value] if isinstance(value, list | tuple) else value


def floats(values: Any, *shape: int) -> Floats:
    array = np.array(values, np.float64)
    require(array.shape == shape)
    return array


def store_node(node: Node | None) -> str | None:
    return None if node is None else render(node, quote)


def restore_node(text: str | None) -> Node | None:
    return None if text is None else parse(text)


def store_variable(variable: Variable) -> dict[str, Any]:
    return {"label": variable.label, "expression": store_node(variable.node), "levels": variable.levels}


def restore_variable(stored: Any) -> Variable:
    levels = None if stored["levels"] is None else tuple(map(str, stored["levels"]))
    require(levels is None or len(levels) > 1)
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
    given, extras = stored["weighting"], tuple((str(name), parse(text)) for name, text in stored.get("extras", ()))
    weighting = given and Weighting(
        given["kind"], parse(given["expression"]), given.get("label") and str(given["label"])
    )
    require(weighting is None or weighting.kind in ("weights", "sd"))
    cluster, required = stored.get("cluster"), tuple(map(str, stored.get("required", ())))
    where, exclude = restore_node(stored["where"]), tuple(map(int, stored["exclude"]))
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
    kinds = {"n": int, "rank": int, "exponent": int, "centred": bool, "known_sd": bool}
    return Sums(**{field.name: kinds.get(field.name, float)(saved[field.name]) for field in fields(Sums)})


def restore_spread(saved: Any, count: int) -> Spread:
    root, blind = (rows and floats(rows, count, len(rows[0])) for rows in (saved["root"], saved.get("blind")))
    lags = None if saved.get("lags") is None else int(saved["lags"])
    return Spread(str(saved["kind"]), float(saved["sigma"]), float(saved["df"]), root, blind, lags)


def store_context(
    options: RowOptions, level: float, inverse: Node | None, findings: Iterable[Finding]
) -> dict[str, Any]:
    """What every kind of model ends with."""
    parts = {"options": store_options(options), "level": level, "inverse": store_node(inverse)}
    return parts | {"findings": store_findings(findings)}


def restore_context(saved: Any) -> tuple[RowOptions, float, Node | None, tuple[Finding, ...]]:
    options, level = restore_options(saved["options"]), check_level(saved["level"])
    return options, level, restore_node(saved["inverse"]), restore_findings(saved["findings"])
