"""The expression tree, and its way back to text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from leastwise.base.columns import number_label


@dataclass(frozen=True)
class Number:
    value: float
    at: int = field(default=0, compare=False)  # where it stands in the text, for errors
    spelling: str = field(default="", compare=False)


@dataclass(frozen=True)
class Name:
    name: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Text:
    text: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Apply:
    """A function or an operator with its operands. Unary minus is `neg`; a lone dot is `.` with no operands."""

    head: str
    operands: tuple[Node, ...]
    at: int = field(default=0, compare=False)


type Node = Number | Name | Text | Apply

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BINDING = frozendict(
    {"or": 1, "and": 2, **dict.fromkeys(("=", *COMPARISONS), 4), "+": 5, "-": 5, "*": 6, "/": 6, ":": 7, "^": 9}
)
PREFIX_BINDING = frozendict({"not": 3, "neg": 8})
_PLAIN_NAME = re.compile(r"(?!(?i:and|or|not|pi|π|true|false)\Z|e\Z|.*[²³])[^\W\d][\w.]*\Z")


def apply(head: str, *operands: Node) -> Apply:
    return Apply(head, operands)


def is_call(node: Node, *heads: str) -> bool:
    return isinstance(node, Apply) and node.head in heads


def walk(node: Node) -> Iterator[Node]:
    """A node and all below it, from left to right."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if isinstance(current, Apply):
            waiting.extend(reversed(current.operands))


def names(*nodes: Node) -> tuple[str, ...]:
    return tuple({part.name: None for node in nodes for part in walk(node) if isinstance(part, Name)})


def rewrite(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """Replace the outermost nodes for which `change` gives something."""
    changed = change(node)
    if changed is None and isinstance(node, Apply):
        return Apply(node.head, tuple(rewrite(operand, change) for operand in node.operands), node.at)
    return changed or node


def in_backticks(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quote(name: str) -> str:
    """A name as a formula must spell it to be understood anywhere."""
    return name if _PLAIN_NAME.match(name) else in_backticks(name)


def render(node: Node, spell: Callable[[str], str] = str, binding: int = 0) -> str:
    """The node as text. With `spell=quote` it parses back to the same tree."""
    if isinstance(node, Number):
        text = node.spelling or number_label(node.value)
        return f"({text})" if node.value < 0 and binding > PREFIX_BINDING["neg"] else text
    if isinstance(node, Name):
        return spell(node.name)
    if isinstance(node, Text):
        return '"' + node.text.replace('"', '""') + '"'
    head = node.head
    operands = node.operands
    if head in PREFIX_BINDING:
        own = PREFIX_BINDING[head]
        text = ("-" if head == "neg" else "not ") + render(operands[0], spell, own)
    elif head in BINDING:
        own = BINDING[head]
        left, right = (own + 1, PREFIX_BINDING["neg"]) if head == "^" else (own, own + 1)
        sign = f" {head} " if own <= BINDING["+"] else head
        text = render(operands[0], spell, left) + sign + render(operands[1], spell, right)
    else:
        return head if head == "." else f"{head}({', '.join(render(operand, spell) for operand in operands)})"
    return f"({text})" if own < binding else text
