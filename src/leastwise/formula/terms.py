"""The right side of a formula as a list of terms, by the algebra of Wilkinson and Rogers (1973)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from leastwise.base.errors import FormulaError
from leastwise.formula.bars import is_bar, no_absorbed_effects, refuse_bars
from leastwise.formula.parser import Parser
from leastwise.formula.tokens import pointing
from leastwise.formula.tree import (
    BINDING,
    PREFIX_BINDING,
    Apply,
    Name,
    Node,
    Number,
    apply,
    in_backticks,
    is_call,
    names,
    quote,
    render,
    walk,
)

MOST_TERMS = 2000
MOST_DEGREE = 30


@dataclass(frozen=True)
class Factor:
    """One side of a colon: a product of whole powers of variables, which can be centred.

    `polynomial` is the call of `poly` that made it, if one did.
    """

    label: str
    powers: tuple[tuple[Node, int], ...]
    polynomial: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Term:
    factors: tuple[Factor, ...]

    @cached_property
    def powers(self) -> dict[Node, int]:
        total: Counter[Node] = Counter()
        for factor in self.factors:
            for variable, power in factor.powers:
                total[variable] += power
        return total

    @cached_property
    def key(self) -> frozenset[tuple[Node, int]]:
        return frozenset(self.powers.items())

    @property
    def label(self) -> str:
        return ":".join(factor.label for factor in self.factors)


@dataclass(frozen=True)
class Effect:
    """A row of an ANOVA table: one term, or all those that a `poly` made. `terms` has their labels."""

    label: str
    terms: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Formula:
    """`effects` is empty if the formula was not parsed from text."""

    text: str
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    effects: tuple[Effect, ...] = ()

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        return tuple({variable: None for term in self.terms for variable in term.powers})

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return names(*self.variables, self.response)

    @cached_property
    def plain_columns(self) -> tuple[str, ...] | None:
        """The columns, if each variable is one as it stands."""
        return self.columns if all(isinstance(node, Name) for node in (*self.variables, self.response)) else None

    @cached_property
    def bare_predictors(self) -> tuple[str, ...]:
        """The columns that are predictors only as they stand."""
        raised = [node for term in self.terms for node, power in term.powers.items() if power > 1]
        computed = names(self.response, *raised, *(node for node in self.variables if not isinstance(node, Name)))
        return tuple(name for name in self.columns if name not in computed)

    @cached_property
    def has_categories(self) -> bool:
        return any(is_call(variable, "C") for variable in self.variables)

    @cached_property
    def declared_categories(self) -> frozenset[str]:
        """The columns that only ever stand alone in `C()`, and so can be kept as text."""
        inside = [v for v in self.variables if isinstance(v, Apply) and v.head == "C"]
        alone = [v for v in inside if isinstance(v.operands[0], Name)]
        elsewhere = names(self.response, *(v for v in self.variables if v not in alone))
        return frozenset(names(*alone)).difference(elsewhere)


@lru_cache(maxsize=64)
def plain_formula(response: str, predictors: tuple[str, ...], intercept: bool = True) -> Formula:
    right = " + ".join([*([] if intercept else ["0"]), *map(quote, predictors)]) or "1"
    terms = tuple(_single(Name(name)) for name in predictors)
    return Formula(f"{quote(response)} ~ {right}", Name(response), terms, intercept)


def variables_formula(text: str, response: Node, variables: tuple[Node, ...]) -> Formula:
    """With each variable as a term of its own, as it stands."""
    return Formula(text, response, tuple(map(_single, variables)), True)


def open_formula(text: str, headers: Sequence[str]) -> tuple[Parser, Node]:
    """The response, and a parser that has reached the right side."""
    parser = Parser(text, headers)
    if "~" not in text and "～" not in text:
        raise FormulaError("A formula needs a '~' between the response and the predictors, as in 'y ~ x'.")
    response = parser.expression()
    parser.expect("~")
    refuse_bars(text, response)
    response = parser.resolve(response)
    if not names(response):
        raise pointing(text, 0, "The left side must name a column. Put a header that is a number in `backticks`.")
    return parser, response


@lru_cache(maxsize=256)
def _sides(text: str, headers: tuple[str, ...]) -> tuple[Node, tuple[tuple[str, Node], ...]]:
    """The response, and the parts of the right side with their signs."""
    parser, response = open_formula(text, headers)
    parts = parser.signed_parts()
    if sign := parser.accept("or"):
        if is_bar(text, sign.at):
            raise no_absorbed_effects(text, sign.at, parser.expression())
        raise pointing(text, sign.at, "'{sign}' makes no sense here.", sign=sign.text)
    parser.finish()
    for _, node in parts:
        refuse_bars(text, node)
    return response, tuple((sign, parser.resolve(node)) for sign, node in parts)


@lru_cache(maxsize=256)
def beside_slashes(text: str, headers: tuple[str, ...]) -> tuple[str, ...]:
    """The columns whose kinds decide whether a slash nests or divides."""
    slashes = [part for _, node in _sides(text, headers)[1] for part in _in_algebra(node) if is_call(part, "/")]
    return names(*(part for slash in slashes for part in _in_algebra(slash) if isinstance(part, Name)))


def _in_algebra(node: Node) -> Iterator[Node]:
    """A node, and those below it that only the operators of terms lead to."""
    yield node
    if isinstance(node, Apply) and node.head in ("+", "-", "*", ":", "/"):
        for operand in node.operands:
            yield from _in_algebra(operand)


@lru_cache(maxsize=256)
def parse_formula(
    text: str, headers: tuple[str, ...], reserved: tuple[str, ...] = (), categories: frozenset[str] = frozenset()
) -> Formula:
    """A dot stands for every column that is neither in the response nor `reserved`.

    `categories` must have those of `beside_slashes` that hold categories.
    """
    response, parts = _sides(text, headers)
    taken = {*names(response), *reserved}
    algebra = _Algebra(text, headers, [header for header in headers if header not in taken], categories)
    terms = algebra.total(parts)
    if any(response in term.powers for term in terms):
        raise FormulaError("'{name}' is the response, so it cannot be a predictor too.", name=render(response))
    return Formula(text.strip(), response, _lower_terms_first(terms), algebra.intercept, _effects(terms))


def _effects(terms: Sequence[Term]) -> tuple[Effect, ...]:
    """In R's order: main effects as they were written, then interactions of two, and so on."""
    members: dict[str, list[str]] = {}
    for term in sorted(terms, key=lambda term: len(term.factors)):
        label = ":".join(factor.polynomial or factor.label for factor in term.factors)
        members.setdefault(label, []).append(term.label)
    return tuple(Effect(label, tuple(labels)) for label, labels in members.items())


def spell_power(node: Node, power: int = 1) -> str:
    """A power of a variable, as a formula must have it to read it as one term."""
    is_arithmetic = is_call(node, *BINDING, *PREFIX_BINDING)
    return render(apply("I", node) if is_arithmetic else node, quote) + ("" if power == 1 else f"^{power}")


def _single(node: Node, power: int = 1, polynomial: str | None = None) -> Term:
    label = render(node if power == 1 else Apply("^", (node, Number(power))))
    return Term((Factor(label, ((node, power),), polynomial),))


def _lower_terms_first(terms: list[Term]) -> tuple[Term, ...]:
    """The formula's order, except that no interaction precedes a term that it contains."""
    ordered: dict[Term, None] = {}
    for term in terms:
        if len(term.factors) > 1:
            inner = [other for other in terms if other.key < term.key]
            ordered.update(dict.fromkeys(sorted(inner, key=lambda other: len(other.key))))
        ordered[term] = None
    return tuple(ordered)


def _whole_power(node: Node) -> int | None:
    is_whole = isinstance(node, Number) and node.value in range(1, MOST_DEGREE + 1)
    return int(node.value) if isinstance(node, Number) and is_whole else None


def _powers(node: Node) -> tuple[tuple[Node, int], ...]:
    if isinstance(node, Apply):
        if node.head == "I":
            return _powers(node.operands[0])
        if node.head == "*" and all(map(names, node.operands)):
            return _powers(node.operands[0]) + _powers(node.operands[1])
        if node.head == "^" and (outer := _whole_power(node.operands[1])):
            return tuple((variable, power * outer) for variable, power in _powers(node.operands[0]))
    return ((node, 1),)


class _Algebra:
    def __init__(self, text: str, headers: Sequence[str], rest: Sequence[str], categories: frozenset[str]) -> None:
        self.text = text
        self.headers = headers
        self.rest = rest
        self.categories = categories
        self.intercept = True

    def total(self, parts: Sequence[tuple[str, Node]]) -> list[Term]:
        terms: dict[object, Term] = {}
        for sign, node in parts:
            if isinstance(node, Apply) and node.head == "neg" and sign == "+":
                sign = "-"
                node = node.operands[0]
            if isinstance(node, Number) and node.value in (0, 1):
                self.intercept = (node.value == 1) == (sign == "+")
            elif sign == "+":
                for term in self.expand(node):
                    terms.setdefault(term.key, term)
                self._check_count(len(terms), node)
            elif not [term for term in self.expand(node) if terms.pop(term.key, None)]:
                raise pointing(
                    self.text,
                    node.at,
                    "A minus removes a term, but '{term}' is not in the model. For a difference, write I(a - b).",
                    term=render(node),
                )
        return list(terms.values())

    def expand(self, node: Node) -> list[Term]:
        if not isinstance(node, Apply):
            return self._variable(node)
        if node.head == ".":
            return [_single(Name(name)) for name in self.rest]
        if node.head in ("+", "-"):
            if any(isinstance(operand, Number) for operand in node.operands):
                raise self._needs_wrapping(node)
            return self.total([("+", node.operands[0]), (node.head, node.operands[1])])
        if node.head in ("*", ":"):
            return self._crossed(node)
        if node.head == "/" and self._nests(node):
            return self._nested(node)
        if node.head == "poly":
            degree = _whole_power(node.operands[1])
            if degree is None:
                raise pointing(self.text, node.at, "The degree must be a whole number, 1 to {most}.", most=MOST_DEGREE)
            return [_single(node.operands[0], power, render(node)) for power in range(1, degree + 1)]
        if node.head == "^":
            self._refuse_ambiguous_power(node)
        return self._variable(node)

    def _variable(self, node: Node) -> list[Term]:
        if not names(node):
            text = render(node)
            if text.strip('"') in self.headers:
                raise pointing(self.text, node.at, "Write {name} for this column.", name=in_backticks(text.strip('"')))
            raise pointing(self.text, node.at, "{text} is no term. Put arithmetic inside I(), as in I(2*x).", text=text)
        term = Term((Factor(render(node), _powers(node)),))
        if max(term.powers.values()) > MOST_DEGREE:
            return [_single(node)]
        return [term]

    def _crossed(self, node: Apply) -> list[Term]:
        first, second = node.operands
        if first == second and not is_call(first, "+", "."):
            raise pointing(self.text, node.at, "For the square, write {name}^2.", name=render(first, quote, 10))
        if node.head == "*" and not all(
            names(side) or any(is_call(part, ".") for part in walk(side)) for side in node.operands
        ):
            raise self._needs_wrapping(node)
        left = self.expand(first)
        right = self.expand(second)
        self._check_count(len(left) * len(right), node)
        products = [Term(tuple(dict.fromkeys(a.factors + b.factors))) for a in left for b in right]
        return products if node.head == ":" else left + right + products

    def _nests(self, node: Apply) -> bool:
        """Categories cannot be divided, so beside one a slash has its meaning in R."""
        return all(map(names, node.operands)) and any(
            is_call(part, "C") or (isinstance(part, Name) and part.name in self.categories)
            for part in _in_algebra(node)
        )

    def _nested(self, node: Apply) -> list[Term]:
        """`a/b` is `a + a:b`, and `(a + b)/c` is `a + b + a:b:c`."""
        outer, inner = map(self.expand, node.operands)
        within = [factor for term in outer for factor in term.factors]
        return outer + [Term(tuple(dict.fromkeys([*within, *term.factors]))) for term in inner]

    def _refuse_ambiguous_power(self, node: Apply) -> None:
        base = node.operands[0]
        is_algebra = is_call(base, "+", "*", ":", ".") and not any(isinstance(part, Number) for part in walk(base))
        if is_algebra and _whole_power(node.operands[1]):
            inner = render(base, quote)
            raise pointing(
                self.text,
                node.at,
                "This is ambiguous. For the power, write I({power}); for interactions, write ({inner})*({inner}).",
                power=render(node, quote),
                inner=inner,
            )

    def _needs_wrapping(self, node: Node) -> FormulaError:
        return pointing(self.text, node.at, "For arithmetic, write I({text}).", text=render(node, quote))

    def _check_count(self, count: int, node: Node) -> None:
        if count > MOST_TERMS:
            raise pointing(self.text, node.at, "This makes more than the limit of {most} terms.", most=MOST_TERMS)
