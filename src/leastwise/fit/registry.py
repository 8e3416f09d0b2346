"""The kinds of fit. A kind's folder is imported only when something of it is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Kind:
    folder: str  # under `leastwise.models`
    functions: tuple[str, ...]  # the public ones that fit it
    saved_as: tuple[str, ...]  # the values of `kind` in its saved files


KINDS = (
    Kind("linear", ("linear", "linear_by", "compare_lines", "Accumulator"), ("linear", "linear_groups", "accumulator")),
    Kind("robust", ("huber",), ("huber",)),
    Kind("curve", ("curve", "choose_curve", "curve_by"), ("curve", "linearised", "curve_groups")),
    Kind(
        "both_errors",
        ("deming", "orthogonal", "geometric_mean", "york", "passing_bablok", "theil_sen", "wald_line"),
        ("both_errors",),
    ),
    Kind("calibration", ("calibrate",), ("calibration",)),
)
FUNCTIONS = frozendict({name: kind for kind in KINDS for name in kind.functions})


def function(name: str) -> Callable[..., Any]:
    """The public fitting function with this name, which must be one of `FUNCTIONS`."""
    if name not in FUNCTIONS:
        raise KeyError(name)
    found: Callable[..., Any] = getattr(import_module("leastwise"), name)
    return found
