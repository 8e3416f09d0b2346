"""A formula whose right side is plain arithmetic, in which the names that are not columns are parameters."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from leastwise.base.advice import either
from leastwise.base.errors import FormulaError
from leastwise.base.names import match
from leastwise.formula.bars import refuse_bars
from leastwise.formula.functions import OPERATIONS, SECONDS_IN
from leastwise.formula.terms import Formula, open_formula, variables_formula
from leastwise.formula.tokens import pointing
from leastwise.formula.tree import Apply, Name, Node, Text, is_call, names, render, rewrite, walk

MOST_PARAMETERS = 50


def input_name(index: int) -> str:
    """What stands for a variable in a curve's expression. No parameter can be called so."""
    return f"<{index}>"


@dataclass(frozen=True)
class CurveFormula:
    """`data` lists the variables to read. With no parameters, there is one, to which a shape can be fitted."""

    data: Formula
    expression: Node
    parameters: tuple[str, ...]


@lru_cache(maxsize=256)
def parse_curve(text: str, headers: tuple[str, ...], declared: frozenset[str] = frozenset()) -> CurveFormula:
    """The `declared` names are parameters, whatever the columns are called."""
    parser, response = open_formula(text, headers)
    right = parser.expression()
    parser.finish()
    refuse_bars(text, right)
    parameters = _parameters(text, right, [header for header in headers if header not in names(response)], declared)
    if not parameters or len(parameters) == len(names(right)):
        right = parser.resolve(right)
        parameters = ()
    variables: dict[Node, str] = {}

    def to_input(node: Node) -> Node | None:
        is_special = isinstance(node, Apply) and (
            node.head in SECONDS_IN or any(isinstance(n, Text) for n in node.operands)
        )
        if is_call(node, "C", "poly", ".", ":") or isinstance(node, Text):
            raise pointing(text, node.at, 'A curve is plain arithmetic. For a group, multiply by (g == "A").')
        if set(names(node)).isdisjoint(parameters) and (is_special or isinstance(node, Name) or not parameters):
            return Name(variables.setdefault(parser.resolve(node), input_name(len(variables))))
        if isinstance(node, Apply) and node.head not in OPERATIONS:
            raise pointing(text, node.at, "'{head}' cannot be used with a parameter.", head=node.head)
        return None

    expression = rewrite(right, to_input)
    if not names(*variables) or not set(names(*variables)).isdisjoint(names(response)):
        raise FormulaError(
            "The right side must name a column, and not that of the response '{name}'.", name=render(response)
        )
    if len(parameters) > MOST_PARAMETERS:
        raise FormulaError("A curve can have at most {most} parameters.", most=MOST_PARAMETERS)
    return CurveFormula(variables_formula(text.strip(), response, tuple(variables)), expression, parameters)


def _parameters(text: str, right: Node, headers: Sequence[str], declared: Collection[str]) -> tuple[str, ...]:
    columns = {name: match(name, headers, any_case=False) for name in names(right) if name not in declared}
    if not any(columns.values()):
        columns = {name: match(name, headers) for name in columns}
    unused = [header for header in headers if header not in columns.values()]
    for node in walk(right):
        if (
            isinstance(node, Name)
            and columns.get(node.name, "") is None
            and (near := _meant(node.name, unused, headers))
        ):
            raise pointing(
                text,
                node.at,
                "There is no column '{name}'. Did you mean '{near}'? If it is a parameter, say so with {how}.",
                name=node.name,
                near=near,
                how=either(f"--start {node.name}", f'start={{"{node.name}": None}}'),
            )
    return tuple(name for name in names(right) if not columns.get(name))


def _meant(name: str, unused: Sequence[str], headers: Sequence[str]) -> str | None:
    """The column that a name is probably a slip for."""
    typed = name.casefold()
    digits = "0123456789"
    for header in unused:
        known = header.casefold()
        is_near = len(typed) > 2 and (
            known.startswith(typed) or difflib.SequenceMatcher(None, typed, known).ratio() >= 0.74
        )
        if typed == known or is_near:
            return header
    numbered = [one for one in (*unused, *headers) if one[-1:].isdigit() and one.rstrip(digits) == name.rstrip(digits)]
    return numbered[0] if numbered and name[-1:].isdigit() else None
