"""Evaluating, differentiating and inverting arithmetic."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np

from leastwise.formula.functions import FUNCTIONS, OPERATIONS
from leastwise.formula.parser import parse
from leastwise.formula.tree import Apply, Name, Node, Number, apply, names, rewrite

ZERO = Number(0.0)
ONE = Number(1.0)
_template = cache(parse)


def evaluate(node: Node, value_of: Callable[[str], Any]) -> Any:
    """Work out an expression in floats. What is undefined comes out as NaN or infinity, without a warning."""

    def value(part: Node) -> Any:
        if isinstance(part, Apply):
            return OPERATIONS[part.head](*map(value, part.operands))
        if isinstance(part, Name):
            return value_of(part.name)
        assert isinstance(part, Number), "text is replaced when an expression is bound to a table"
        return np.float64(part.value)

    with np.errstate(all="ignore"):
        return value(node)


def constant(node: Node) -> float:
    """The value of an expression without names."""
    return float(evaluate(node, lambda _: np.nan))


def substitute(node: Node, **values: Node) -> Node:
    return rewrite(node, lambda part: values.get(part.name) if isinstance(part, Name) else None)


def _filled(template: str, **values: Node) -> Node:
    return substitute(_template(template), **values)


def with_zeros(node: Node, zeros: Collection[str]) -> Node:
    """The expression with these names set to 0, and the products that then vanish left out."""
    if not isinstance(node, Apply):
        return ZERO if isinstance(node, Name) and node.name in zeros else node
    operands = tuple(with_zeros(operand, zeros) for operand in node.operands)
    if node.head in ("*", "+"):
        return (_times if node.head == "*" else _plus)(*operands)
    if node.head == "-" and operands[1] == ZERO:
        return operands[0]
    return ZERO if node.head in ("/", "neg") and operands[0] == ZERO else Apply(node.head, operands)


def _times(a: Node, b: Node) -> Node:
    return ZERO if ZERO in (a, b) else b if a == ONE else a if b == ONE else apply("*", a, b)


def _plus(a: Node, b: Node) -> Node:
    return b if a == ZERO else a if b == ZERO else apply("+", a, b)


# The derivative of `f`, which is `u` and `v` joined by the operator, with respect to each of them.
_PARTIALS = frozendict(
    {
        **{name: (function.derivative,) for name, function in FUNCTIONS.items()},
        "neg": ("-1",),
        "+": ("1", "1"),
        "-": ("1", "-1"),
        "*": ("v", "u"),
        "/": ("1/v", "-f/v"),
        "^": ("v*u^(v - 1)", "f*log(max(u, 1e-300))"),
        "min": ("u <= v", "u > v"),
        "max": ("u >= v", "u < v"),
    }
)


def derivative(node: Node, name: str) -> Node:
    if not isinstance(node, Apply):
        return ONE if node == Name(name) else ZERO
    total: Node = ZERO
    partials = _PARTIALS.get(node.head, ())
    if node.head == "^" and names(node.operands[1]):
        partials = ("v*f/u", partials[1])  # a division is far quicker than another power
    for operand, partial in zip(node.operands, partials, strict=False):
        outer = _filled(partial, u=node.operands[0], v=node.operands[-1], f=node)
        total = _plus(total, _times(outer, derivative(operand, name)))
    return total


# `u` from `f` and the constant `v`, where `f` is `u op v`, and where it is `v op u`.
_UNDO = frozendict(
    {
        "+": ("f - v", "f - v"),
        "-": ("f + v", "v - f"),
        "*": ("f/v", "f/v"),
        "/": ("f*v", "v/f"),
        "^": ("max(f, 0)^(1/v)", "log(f)/log(v)"),
    }
)


def inverse(node: Node, value: Node) -> Node | None:
    """What the one name in `node` must be for it to have this value; None if that cannot be said."""
    if not isinstance(node, Apply):
        return value if isinstance(node, Name) else None
    varying = [index for index, operand in enumerate(node.operands) if names(operand)]
    if len(varying) != 1:
        return None
    side = varying[0]
    if node.head in _UNDO:
        template: str | None = _UNDO[node.head][side]
    else:
        template = "-f" if node.head == "neg" else FUNCTIONS[node.head].inverse if node.head in FUNCTIONS else None
    if template is None:
        return None
    return inverse(node.operands[side], _filled(template, f=value, v=node.operands[side - 1]))
