"""A line with errors in both variables to plain values and back."""

from dataclasses import replace
from typing import Any

from leastwise.fit.model import Description
from leastwise.fit.registry import Codec
from leastwise.fit.saving import stored
from leastwise.fit.saving.stored_checks import check_line
from leastwise.formula.design import INTERCEPT
from leastwise.models.both_errors.fit import LineFit
from leastwise.models.both_errors.line import Line
from leastwise.models.both_errors.record import LineModel


def store_line(model: LineModel) -> dict[str, Any]:
    description = model.description
    return {
        "formula": description.formula,
        "line": stored.store_fields(replace(model.line, draws=model.resampled.draws), "findings"),
        "variables": [stored.store_variable(variable) for variable in description.variables],
        "ranges": stored.store(model.ranges),
        **stored.store_context(description.options, description.level, description.inverse, description.findings),
    }


def restore_line(saved: Any) -> LineModel:
    check_line(saved)
    parts = saved["line"]
    (x, y) = map(stored.restore_variable, saved["variables"])
    root, draws, limits = (
        rows and stored.floats(rows, 2, len(rows[0])) for rows in map(parts.get, ("root", "draws", "limits"))
    )
    numbers: dict[str, Any] = {name: float(parts[name]) for name in ("centre", "height", "slope", "df", "reading_sd")}
    figures = {str(name): float(value) for name, value in parts["figures"].items()}
    line = Line(
        str(parts["method"]),
        root=root,
        is_relative=bool(parts["is_relative"]),
        draws=draws,
        limits=limits,
        figures=figures,
        **numbers,
    )
    description = Description(str(saved["formula"]), (INTERCEPT, x.label), (x,), y, *stored.restore_context(saved))
    model = LineModel(description, line, stored.floats(saved["ranges"], 2, 2))
    stored.require(str(LineFit(model)))
    return model


CODECS = frozendict(both_errors=Codec(store_line, restore_line, LineFit))
