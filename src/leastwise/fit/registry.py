"""The kinds of fit. A kind's folder is imported only when something of it is needed.

In that folder, `presentation.WORDINGS` words the kind's findings and `stored.CODECS` saves and opens its records.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

lazy from leastwise.document.findings import Wording
lazy from leastwise.fit.saving.codec import Codec


@dataclass(frozen=True)
class Method:
    """A way to call a fitting function, which `leastwise compare --method` offers by name."""

    function: str
    options: tuple[str, ...] = ()  # those that the user may add
    presets: frozendict[str, object] = frozendict()


@dataclass(frozen=True)
class Kind:
    folder: str  # under `leastwise.models`
    functions: tuple[str, ...]  # the public ones that fit it
    saved_as: tuple[str, ...]  # the values of `kind` in its saved files
    methods: frozendict[str, Method] = frozendict()

    @property
    def is_loaded(self) -> bool:
        return f"leastwise.models.{self.folder}" in sys.modules

    def wordings(self) -> Mapping[str, Wording]:
        declared: Mapping[str, Wording] = import_module(f"leastwise.models.{self.folder}.presentation").WORDINGS
        return declared

    def codecs(self) -> Mapping[str, Codec[Any]]:
        declared: Mapping[str, Codec[Any]] = import_module(f"leastwise.models.{self.folder}.stored").CODECS
        return declared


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
    Kind(
        "linear",
        functions=("linear", "linear_by", "compare_lines", "Accumulator"),
        saved_as=("linear", "linear_groups", "accumulator"),
    ),
    Kind("robust", functions=("huber",), saved_as=("huber",)),
    Kind("curve", functions=("curve", "choose_curve", "curve_by"), saved_as=("curve", "linearised", "curve_groups")),
    Kind(
        "both_errors",
        functions=("deming", "orthogonal", "geometric_mean", "york", "passing_bablok", "theil_sen", "wald_line"),
        saved_as=("both_errors",),
        methods=_LINE_METHODS,
    ),
    Kind("calibration", functions=("calibrate",), saved_as=("calibration",)),
)
FUNCTIONS = frozendict({name: kind for kind in KINDS for name in kind.functions})
SAVED = frozendict({name: kind for kind in KINDS for name in kind.saved_as})
METHODS = frozendict({name: method for kind in KINDS for name, method in kind.methods.items()})


def function(name: str) -> Callable[..., Any]:
    """The public fitting function with this name, which must be one of `FUNCTIONS`."""
    if name not in FUNCTIONS:
        raise KeyError(name)
    found: Callable[..., Any] = getattr(import_module("leastwise"), name)
    return found


def codec(name: str) -> Codec[Any]:
    """The codec of the records that are saved under this name, which must be one of `SAVED`."""
    return SAVED[name].codecs()[name]
