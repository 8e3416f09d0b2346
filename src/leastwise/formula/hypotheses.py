"""Linear hypotheses written as text, such as `a = 2*b, c = 0`."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import isfinite

from leastwise.base.names import match
from leastwise.base.text import quoted, suggestion
from leastwise.formula.calculus import constant
from leastwise.formula.functions import OPERATIONS
from leastwise.formula.parser import Parser
from leastwise.formula.tokens import pointing
from leastwise.formula.tree import BINDING, Apply, Name, Node, Number, Text, render, rewrite, walk

CONSTANT = -1
# The multiplier of each coefficient, by its index, and under CONSTANT what is added.
LinearForm = dict[int, Fraction]
_ALTERNATIVES = frozendict({"=": None, "==": None, "!=": None, "<": "less", ">": "greater"})


@dataclass(frozen=True)
class Hypothesis:
    """Each form is claimed to be zero. `alternative` is set if the text had `<` or `>`."""

    forms: tuple[LinearForm, ...]
    alternative: str | None


def parse_hypothesis(text: str, labels: Sequence[str], groups: dict[str, list[int]]) -> Hypothesis:
    """`groups` names sets of coefficients, such as all those of a category, that can be set to zero at once."""
    parser, reader = _open(text, labels, list(groups))
    forms: list[LinearForm] = []
    alternative = None
    while True:
        sides = [parser.expression(BINDING["="] + 1)]
        while sign := parser.accept(*_ALTERNATIVES):
            alternative = _ALTERNATIVES[sign.text] or alternative
            sides.append(parser.expression(BINDING["="] + 1))
        if len(sides) == 1:
            sides.append(Number(0))
        for side in sides[:-1]:
            label = reader.label(side) if isinstance(side, Name) else ""
            if label in groups and label not in labels and sides[-1] == Number(0):
                forms.extend({index: Fraction(1)} for index in groups[label])
            else:
                forms.append(reader.form(Apply("-", (side, sides[-1]), side.at)))
        if not parser.accept(",", "and"):
            parser.finish()
            return Hypothesis(tuple(forms), alternative)


def parse_quantity(text: str, labels: Sequence[str]) -> Node:
    """Any arithmetic on the coefficients, such as `log(2)/k`."""
    parser, reader = _open(text, labels, [])
    node = parser.expression()
    parser.finish()

    def to_label(part: Node) -> Node | None:
        if isinstance(part, Apply) and not _is_operation(part):
            raise pointing(text, part.at, "'{sign}' makes no sense here.", sign=part.head)
        part = Name(part.text, part.at) if isinstance(part, Text) else part
        return Name(reader.label(part)) if isinstance(part, Name) else None

    return rewrite(node, to_label)


def _open(text: str, labels: Sequence[str], groups: Sequence[str]) -> tuple[Parser, _Reader]:
    spellings = {spelt: label for label in (*groups, *labels) for spelt in _spellings(label)}
    spellings |= {label: label for label in (*groups, *labels)}
    return Parser(text, list(spellings), whole_names=True), _Reader(text, labels, spellings)


def _spellings(label: str) -> list[str]:
    if label == "Intercept":
        return ["(Intercept)"]
    return [label.replace("^", "**"), label.replace(" ", ""), ":".join(label.split(":")[::-1])]


class _Reader:
    def __init__(self, text: str, labels: Sequence[str], spellings: dict[str, str]) -> None:
        self.text = text
        self.labels = labels
        self.spellings = spellings

    def label(self, node: Name) -> str:
        found = match(node.name, list(self.spellings))
        if found is None:
            raise self._unknown(node.name, node.at)
        return self.spellings[found]

    def form(self, node: Node) -> LinearForm:
        if isinstance(node, Number):  # the digits typed, so that 0.1*a + 0.2*a is 0.3*a
            return {CONSTANT: Fraction(repr(float(node.value)))}
        if isinstance(node, Name):
            if (label := self.label(node)) not in self.labels:
                raise self._unknown(label, node.at)
            return {self.labels.index(label): Fraction(1)}
        if isinstance(node, Text):
            return self.form(Name(node.text, node.at))
        if all(isinstance(part, Number) or _is_operation(part) for part in walk(node)) and node.head not in "+-*/":
            if not isfinite(value := constant(node)):
                raise pointing(self.text, node.at, "This has no finite value.")
            return self.form(Number(value))
        forms = [self.form(operand) for operand in node.operands]
        factors = [form.get(CONSTANT, Fraction(0)) if form.keys() <= {CONSTANT} else None for form in forms]
        if node.head in ("+", "-"):
            sign = 1 if node.head == "+" else -1
            total = {key: forms[0].get(key, 0) + sign * forms[1].get(key, Fraction(0)) for key in forms[0] | forms[1]}
            return {key: value for key, value in total.items() if value}
        if node.head == "neg":
            return _scaled(forms[0], Fraction(-1))
        if node.head == "*" and factors[0] is not None:
            return _scaled(forms[1], factors[0])
        if node.head == "*" and factors[1] is not None:
            return _scaled(forms[0], factors[1])
        if node.head == "/" and factors[1]:
            return _scaled(forms[0], 1 / factors[1])
        raise pointing(
            self.text,
            node.at,
            "'{text}' is not a sum of multiples of the terms {known}.",
            text=render(node),
            known=quoted(self.labels),
        )

    def _unknown(self, name: str, at: int) -> Exception:
        return pointing(
            self.text,
            at,
            "There is no coefficient '{name}'.{hint} The coefficients are {known}.",
            name=name,
            hint=suggestion(name, self.labels),
            known=quoted(self.labels),
        )


def _is_operation(node: Node) -> bool:
    return isinstance(node, Apply) and node.head in OPERATIONS


def _scaled(form: LinearForm, factor: Fraction) -> LinearForm:
    return {key: value * factor for key, value in form.items() if factor}
