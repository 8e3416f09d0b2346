"""Tokens to a tree, by precedence climbing."""

import math
from collections.abc import Sequence

from leastwise.base.errors import FormulaError
from leastwise.base.names import match
from leastwise.base.text import listed, quoted, suggestion
from leastwise.formula.functions import ARITY, SYNONYMS
from leastwise.formula.tokens import Token, pointing, tokenise
from leastwise.formula.tree import BINDING, PREFIX_BINDING, Apply, Name, Node, Number, Text, rewrite

MOST_DEPTH = 100
_KEYWORDS = frozendict({"C": "ref", "poly": "degree"})


class Parser:
    def __init__(self, source: str, known: Sequence[str] = (), whole_names: bool = False) -> None:
        if not isinstance(source, str):
            raise FormulaError("A formula or expression must be text, not {kind}.", kind=type(source).__name__)
        self.source = source
        self._known = known
        self._tokens = tokenise(source, known, whole_names)[::-1]
        self._nesting = 0

    def accept(self, *signs: str) -> Token | None:
        token = self._tokens[-1]
        return self._tokens.pop() if token.kind == "sign" and token.text in signs else None

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise pointing(self.source, self._tokens[-1].at, "Expected '{sign}' here.", sign=sign)

    def finish(self) -> None:
        token = self._tokens[-1]
        if token.kind == "sign":
            raise pointing(self.source, token.at, "'{sign}' makes no sense here.", sign=token.text)
        if token.kind != "end":
            raise pointing(
                self.source, token.at, "An operator is missing here. If this is one name, put it in `backticks`."
            )

    def expression(self, least_binding: int = 0) -> Node:
        outer = self._nesting
        self._deepen()
        left = self._operand()
        while (token := self._tokens[-1]).kind == "sign" and BINDING.get(token.text, -1) >= least_binding:
            self._tokens.pop()
            self._deepen()
            right = self.expression(PREFIX_BINDING["neg"] if token.text == "^" else BINDING[token.text] + 1)
            left = Apply(token.text, (left, right), token.at)
        self._nesting = outer
        return left

    def signed_parts(self) -> list[tuple[str, Node]]:
        """A sum as a flat list, so that it may be of any length."""
        parts = [((self.accept("+", "-") or Token("sign", "+", 0)).text, self.expression(BINDING["+"] + 1))]
        while sign := self.accept("+", "-"):
            parts.append((sign.text, self.expression(BINDING["+"] + 1)))
        return parts

    def _deepen(self) -> None:
        self._nesting += 1
        if self._nesting > MOST_DEPTH:
            raise pointing(
                self.source, self._tokens[-1].at, "This is nested deeper than the limit of {most}.", most=MOST_DEPTH
            )

    def _operand(self) -> Node:
        token = self._tokens.pop()
        if token.kind == "number":
            if math.isinf(float(token.text)):
                raise pointing(self.source, token.at, "This number is too large.")
            return Number(float(token.text), token.at, token.text)
        if token.kind == "text":
            return Text(token.text, token.at)
        if token.kind == "name" and self.accept("("):
            return self._call(token)
        if token.kind in ("name", "header"):
            return self._name(token)
        if token.text == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if token.text == ".":
            return Apply(".", (), token.at)
        if token.text == "+":
            return self.expression(PREFIX_BINDING["neg"])
        if token.text in ("-", "not"):
            head = "neg" if token.text == "-" else "not"
            return Apply(head, (self.expression(PREFIX_BINDING[head]),), token.at)
        raise pointing(self.source, token.at, "Expected a name or a number here.")

    def _name(self, token: Token) -> Node:
        if token.kind == "name" and token.text not in self._known:
            if token.text in ("pi", "π"):
                return Number(math.pi, token.at, "pi")
            if token.text.lower() in ("true", "false"):
                return Number(float(token.text.lower() == "true"), token.at, token.text)
            if token.text == "e" and self.accept("^"):
                return Apply("exp", (self.expression(PREFIX_BINDING["neg"]),), token.at)
        return Name(token.text, token.at)

    def _call(self, token: Token) -> Node:
        written = token.text.removeprefix("np.")
        head = SYNONYMS.get(written, written)
        if head not in ARITY:
            raise pointing(
                self.source,
                token.at,
                "There is no function '{name}'.{hint} If it is part of a header, put the header in `backticks`. "
                "The functions are {known}.",
                name=token.text,
                hint=suggestion(written, list(ARITY)),
                known=listed(sorted(ARITY), most=len(ARITY)),
            )
        operands = [self.expression()]
        while self.accept(","):
            operand = self.expression()
            keyword = Name(_KEYWORDS.get(head, "origin"))
            is_named = isinstance(operand, Apply) and operand.head == "=" and operand.operands[0] == keyword
            operands.append(operand.operands[1] if isinstance(operand, Apply) and is_named else operand)
        self.expect(")")
        least, most = ARITY[head]
        if not least <= len(operands) <= most:
            raise pointing(
                self.source, token.at, "{name}() cannot take {count} argument(s).", name=written, count=len(operands)
            )
        if head == "C" and isinstance(reference := operands[-1], Name) and len(operands) == 2:
            operands[1] = Text(reference.name, reference.at)  # shells tend to eat the quotes
        return Apply(head, tuple(operands), token.at)

    def resolve(self, node: Node) -> Node:
        """Spell each name as its header does; any other name is an error."""

        def to_header(part: Node) -> Node | None:
            if not isinstance(part, Name):
                return None
            header = match(part.name, self._known)
            if header is None:
                raise pointing(
                    self.source,
                    part.at,
                    "There is no column '{name}'.{hint} The columns are {known}.",
                    name=part.name,
                    hint=suggestion(part.name, self._known),
                    known=quoted(self._known),
                )
            return Name(header, part.at)

        return rewrite(node, to_header)


def parse(source: str, known: Sequence[str] = ()) -> Node:
    """One expression, with any names in it."""
    parser = Parser(source, known)
    node = parser.expression()
    parser.finish()
    return node


def parse_over(source: str, headers: Sequence[str]) -> Node:
    """One expression in the columns of a table."""
    if source in headers:
        return Name(source)
    parser = Parser(source, headers)
    node = parser.expression()
    parser.finish()
    return parser.resolve(node)
