"""The functions and operators that an expression may use. Nothing outside these tables can be called."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Function:
    compute: Callable[[Any], Any]
    derivative: str  # in terms of the argument `u` and the value `f`
    inverse: str | None = None  # in terms of the value `f`


FUNCTIONS = frozendict(
    {
        "log": Function(np.log, "1/u", "exp(f)"),
        "log10": Function(np.log10, "1/(u*log(10))", "10^f"),
        "log2": Function(np.log2, "1/(u*log(2))", "2^f"),
        "log1p": Function(np.log1p, "1/(1 + u)", "expm1(f)"),
        "exp": Function(np.exp, "f", "log(f)"),
        "expm1": Function(np.expm1, "f + 1", "log1p(f)"),
        "sqrt": Function(np.sqrt, "0.5/f", "max(f, 0)^2"),
        "cbrt": Function(np.cbrt, "1/(3*f^2)", "f^3"),
        "abs": Function(np.abs, "sign(u)"),
        "sign": Function(np.sign, "0"),
        "floor": Function(np.floor, "0"),
        "ceil": Function(np.ceil, "0"),
        "sin": Function(np.sin, "cos(u)"),
        "cos": Function(np.cos, "-sin(u)"),
        "tan": Function(np.tan, "1 + f^2"),
        "asin": Function(np.arcsin, "1/sqrt(1 - u^2)", "sin(min(max(f, -pi/2), pi/2))"),
        "acos": Function(np.arccos, "-1/sqrt(1 - u^2)", "cos(min(max(f, 0), pi))"),
        "atan": Function(np.arctan, "1/(1 + u^2)", "tan(min(max(f, -pi/2), pi/2))"),
        "sinh": Function(np.sinh, "cosh(u)", "asinh(f)"),
        "cosh": Function(np.cosh, "sinh(u)"),
        "tanh": Function(np.tanh, "1 - f^2"),
        "asinh": Function(np.arcsinh, "1/sqrt(1 + u^2)", "sinh(f)"),
        "logit": Function(lambda u: np.log(u / (1 - u)), "1/(u*(1 - u))", "1/(1 + exp(-f))"),
        "I": Function(np.positive, "1", "f"),
    }
)
SYNONYMS = frozendict({"ln": "log", "lg": "log10", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "factor": "C"})
SECONDS_IN = frozendict({"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800, "years": 31557600})
# The least and most arguments of everything that can be called.
ARITY = frozendict(
    {
        **dict.fromkeys(FUNCTIONS, (1, 1)),
        **dict.fromkeys(("C", *SECONDS_IN), (1, 2)),
        **dict.fromkeys(("min", "max", "poly"), (2, 2)),
    }
)


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


def _either(a: Any, b: Any) -> Any:
    """True if one side is, even where the other is missing."""
    return np.where((abs(a) > 0) | (abs(b) > 0), 1.0, a + b)


def _negation(a: Any) -> Any:
    return 1.0 - abs(np.sign(a))


def _power(base: Any, exponent: Any) -> Any:
    if np.ndim(exponent) == 0 and exponent != 0:
        return base**exponent  # NumPy has quick ways for squares and roots
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent))


OPERATIONS: frozendict[str, Callable[..., Any]] = frozendict(
    {
        **{name: function.compute for name, function in FUNCTIONS.items()},
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": np.divide,
        "^": _power,
        "neg": np.negative,
        "min": np.minimum,
        "max": np.maximum,
        "==": _comparison(np.equal),
        "!=": _comparison(np.not_equal),
        "<": _comparison(np.less),
        "<=": _comparison(np.less_equal),
        ">": _comparison(np.greater),
        ">=": _comparison(np.greater_equal),
        "or": _either,
        "and": lambda a, b: _negation(_either(_negation(a), _negation(b))),
        "not": _negation,
    }
)
