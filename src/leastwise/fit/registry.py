"""The kinds of fit. A kind's folder is imported only when something of it is needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Method:
    """What a request's `method` stands for: a public function, and which options about errors it takes."""

    function: str
    options: tuple[str, ...] = ()
    presets: Mapping[str, object] = frozendict()


@dataclass(frozen=True)
class Kind:
    folder: str  # under `leastwise.models`
    functions: tuple[str, ...]  # the public ones that fit it
    saved_as: tuple[str, ...]  # the values of `kind` in its saved files
    methods: Mapping[str, Method] = frozendict()


_RESAMPLING = ("interval", "seed")
_DEMING = ("x_to_y_variance", "x_sd", "y_sd", "specimen", "x_replicates", "y_replicates", *_RESAMPLING)
_LINE_METHODS = frozendict(
    {
        "deming": Method("deming", _DEMING),
        "weighted-deming": Method("deming", _DEMING, frozendict(errors="relative")),
        "orthogonal": Method("orthogonal", _RESAMPLING),
        "geometric-mean": Method("geometric_mean", _RESAMPLING),
        "york": Method("york", ("x_sd", "y_sd", "correlation", "scale_errors"), frozendict(x_sd=None, y_sd=None)),
        "passing-bablok": Method("passing_bablok"),
        "theil-sen": Method("theil_sen"),
        "wald": Method("wald_line"),
        "bartlett": Method("wald_line", presets=frozendict(groups=3)),
    }
)

KINDS = (
    Kind("linear", ("linear", "linear_by", "compare_lines", "Accumulator"), ("linear", "linear_groups", "accumulator")),
    Kind("robust", ("huber",), ("huber",)),
    Kind("curve", ("curve", "choose_curve", "curve_by"), ("curve", "linearised", "curve_groups")),
    Kind(
        "both_errors",
        ("deming", "orthogonal", "geometric_mean", "york", "passing_bablok", "theil_sen", "wald_line"),
        ("both_errors",),
        _LINE_METHODS,
    ),
    Kind("calibration", ("calibrate",), ("calibration",)),
)
FUNCTIONS = frozendict({name: kind for kind in KINDS for name in kind.functions})
METHODS = frozendict({name: method for kind in KINDS for name, method in kind.methods.items()})


def function(name: str) -> Callable[..., Any]:
    """The public fitting function with this name, which must be one of `FUNCTIONS`."""
    if name not in FUNCTIONS:
        raise KeyError(name)
    found: Callable[..., Any] = getattr(import_module("leastwise"), name)
    return found
