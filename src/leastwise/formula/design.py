"""The frozen design: which columns a formula makes, given the categories and time origins of the data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, islice, product
from math import inf, prod

from leastwise.base.errors import FormulaError
from leastwise.formula.terms import MOST_TERMS, Effect, Formula, Term, spell_power
from leastwise.formula.tree import Name, Node, Text, apply, names, quote, render

INTERCEPT = "Intercept"
# Pairs of a variable's index and either its power or, for a category, the index of a level.
type Monomial = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Variable:
    """`levels` is None for a number. The first level of a category is its reference."""

    label: str
    node: Node
    levels: tuple[str, ...] | None = None

    def spelt(self, power: int = 1) -> str:
        """As a term of a formula."""
        node = self.node
        if self.levels and self.label != render(node):
            is_moved = _level_order(self.levels[0]) > _level_order(self.levels[1])
            node = apply("C", node, *([Text(self.levels[0])] if is_moved else []))
        elif self.label in names(node):  # a time, in the default unit
            node = Name(self.label)
        return spell_power(node, power)


def _level_order(level: str) -> tuple[float, str]:
    try:
        return float(level), level
    except ValueError:
        return inf, level


@dataclass(frozen=True)
class DesignColumn:
    """`contrasts` lists the categories that are coded against their reference here, not with every level."""

    label: str
    term: str
    monomial: Monomial
    contrasts: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    formula: str
    response: Variable
    variables: tuple[Variable, ...]
    columns: tuple[DesignColumn, ...]
    effects: tuple[Effect, ...] = ()  # as in `Formula`

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(column.label for column in self.columns)

    @cached_property
    def intercept(self) -> bool:
        return not self.columns[0].monomial

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """The indices of each term's columns, the intercept's too."""
        terms: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            terms.setdefault(column.term, []).append(index)
        return terms

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The table columns that the right side reads."""
        return names(*(variable.node for variable in self.variables))

    def powers(self, term: str) -> dict[int, int]:
        """The variables of a term with their powers; 1 for a category."""
        monomials = (self.columns[index].monomial for index in self.terms[term])
        return {v: 1 if self.variables[v].levels else power for monomial in monomials for v, power in monomial}

    def contains(self, outer: str, inner: str) -> bool:
        """Whether one term is an interaction or a higher power of another."""
        powers = self.powers(outer)
        return outer != inner and all(powers.get(v, 0) >= power for v, power in self.powers(inner).items())

    @cached_property
    def needs(self) -> dict[str, frozenset[str]]:
        """For each term, the others that must be in a model for it to keep its meaning: the hierarchy."""
        powers = {term: self.powers(term) for term in self.terms}
        sharing: dict[int, list[str]] = {}
        for term, variables in powers.items():
            for variable in variables:
                sharing.setdefault(variable, []).append(term)
        needs: dict[str, frozenset[str]] = {}
        for term, own in powers.items():
            found = {other for variable in own for other in sharing[variable] if self.contains(term, other)}
            for category in {v for index in self.terms[term] for v in self.columns[index].contrasts}:
                # Contrasts rely on an earlier term to span the rest of the product.
                margin = {item for item in own.items() if item[0] != category}
                found.update(islice((other for other in needs if self._spans(powers[other], margin)), 1))
            found.update([INTERCEPT] if self.intercept and term != INTERCEPT else [])
            needs[term] = frozenset(found).union(*(needs.get(other, ()) for other in found))
        return needs

    def _spans(self, powers: dict[int, int], margin: set[tuple[int, int]]) -> bool:
        return margin <= powers.items() and all(self.variables[v].levels for v, _ in powers.items() - margin)

    def spelt(self, terms: Iterable[str] | None = None, response: str | None = None) -> str:
        """A formula for these terms, by default all."""
        right = [
            ":".join(self.variables[variable].spelt(power) for variable, power in self.powers(term).items())
            for term in (self.terms if terms is None else terms)
            if term != INTERCEPT
        ]
        left = response or render(self.response.node, quote)
        return f"{left} ~ {' + '.join(right if self.intercept else ['0', *right]) or '1'}"


@lru_cache(maxsize=256)
def numeric_variables(formula: Formula) -> tuple[Variable, ...]:
    """The variables, response last, of a formula whose columns all hold numbers."""
    return tuple(Variable(render(node), node) for node in (*formula.variables, formula.response))


@lru_cache(maxsize=256)
def numeric_design(formula: Formula) -> Design:
    return build_design(formula, numeric_variables(formula))


@lru_cache(maxsize=256)
def build_design(formula: Formula, variables: tuple[Variable, ...]) -> Design:
    """`variables` answers `formula.variables`, one for one, and ends with the response."""
    index_of = {node: index for index, node in enumerate(formula.variables)}
    columns = [DesignColumn(INTERCEPT, INTERCEPT, ())] if formula.intercept else []
    spanned: set[tuple[frozenset[tuple[int, int]], frozenset[int]]] = set()
    if formula.intercept:
        spanned.add((frozenset(), frozenset()))
    for term in formula.terms:
        powers = {index_of[node]: power for node, power in term.powers.items()}
        categories = [index for index in powers if variables[index].levels]
        _check_categories(term, categories, index_of, variables)
        numeric = frozenset(item for item in powers.items() if item[0] not in categories)
        subsets = [
            frozenset(subset) for size in range(len(categories) + 1) for subset in combinations(categories, size)
        ]
        new = [subset for subset in subsets if (numeric, subset) not in spanned]
        spanned.update((numeric, subset) for subset in new)
        for coding in _codings(new):
            columns.extend(_columns(term, index_of, variables, numeric, coding))
        _check_size(len(columns), term)
    if not columns:
        raise FormulaError("The formula leaves nothing to fit.")
    labels = [column.label for column in columns]
    if len(set(labels)) < len(labels):
        twice = next(label for label in labels if labels.count(label) > 1)
        raise FormulaError("Two terms would both be called '{label}'. Rename the column.", label=twice)
    return Design(formula.text, variables[-1], variables[:-1], tuple(columns), _effects(formula, columns))


def _effects(formula: Formula, columns: Sequence[DesignColumn]) -> tuple[Effect, ...]:
    """Only the terms that have columns: earlier ones may span all of another."""
    present = {column.term for column in columns}
    effects = (Effect(one.label, tuple(term for term in one.terms if term in present)) for one in formula.effects)
    return tuple(effect for effect in effects if effect.terms)


def _check_size(count: int, term: Term) -> None:
    if count > MOST_TERMS:
        raise FormulaError(
            "With '{term}' the model has {count} coefficients; the limit is {most}.",
            term=term.label,
            count=count,
            most=MOST_TERMS,
        )


def _check_categories(term: Term, found: list[int], index_of: dict[Node, int], variables: Sequence[Variable]) -> None:
    _check_size(prod(max(2, len(variables[index].levels or ())) for index in found), term)
    for factor in term.factors:
        for node, _ in factor.powers:
            if index_of[node] in found and (len(factor.powers) > 1 or term.powers[node] > 1):
                raise FormulaError(
                    "'{term}' needs numbers, but '{name}' holds categories.", term=term.label, name=render(node)
                )


def _codings(subsets: list[frozenset[int]]) -> list[dict[int, bool]]:
    """Merge the missing sets of contrasts into as few blocks as can be. True marks a category with all its levels.

    Contrasts in A, with and without contrasts in B, span the same as contrasts in A with every level of B.
    """
    blocks: list[dict[int, bool]] = [dict.fromkeys(sorted(subset), False) for subset in subsets]
    while True:
        for (i, short), (j, long) in combinations(enumerate(blocks), 2):
            extra = [index for index in long if index not in short]
            if len(extra) == 1 and short.items() <= long.items() and not long[extra[0]]:
                blocks[j] = {**long, extra[0]: True}
                del blocks[i]
                break
        else:
            return blocks


def _columns(
    term: Term,
    index_of: dict[Node, int],
    variables: Sequence[Variable],
    numeric: frozenset[tuple[int, int]],
    coding: dict[int, bool],
) -> Iterator[DesignColumn]:
    choices: list[list[tuple[str, Monomial]]] = []
    for factor in term.factors:
        index = index_of[factor.powers[0][0]]
        variable = variables[index]
        if variable.levels is None:
            choices.append([(factor.label, ())])
        elif index in coding:
            levels = list(enumerate(variable.levels))[0 if coding[index] else 1 :]
            choices.append([(f"{variable.label}[{level}]", ((index, code),)) for code, level in levels])
    contrasts = tuple(index for index, full in coding.items() if not full)
    for reversed_parts in product(*choices[::-1]):  # the first factor varies fastest, as in R
        parts = reversed_parts[::-1]
        monomial = tuple(sorted([*numeric, *(pair for _, pairs in parts for pair in pairs)]))
        yield DesignColumn(":".join(label for label, _ in parts), term.label, monomial, contrasts)
