"""The terms that a search chooses among, and the criteria that it judges by."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError, UnavailableError
from leastwise.base.names import match
from leastwise.base.text import quoted, suggestion
from leastwise.formula.design import INTERCEPT
from leastwise.inference.statistics import information
from leastwise.models.linear.selection.spans import orthonormal, term_spans, without
from leastwise.solve.elimination import Problem
from leastwise.solve.least_squares import exact_columns
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.sums import Sums


@dataclass(eq=False)
class Candidates:
    """Terms are known by their index. The `forced` ones, which make `forced_rank` coefficients, are already removed
    from the `spans` and the `response`. `sums` are those of the model with every term.
    """

    names: list[str]
    spans: list[Floats]
    needs: list[frozenset[int]]
    response: Floats
    forced: list[str]
    forced_rank: int
    sums: Sums

    def basis(self, terms: Iterable[int]) -> Floats:
        return orthonormal(np.vstack([np.zeros((0, len(self.response))), *(self.spans[term] for term in terms)]))

    def rss(self, basis: Floats) -> float:
        left = without(self.response, basis)
        return self.floored(self.sums.residual + float(left @ left))

    def floored(self, rss: float) -> float:
        """Exact fits must tie, so that the smallest wins."""
        return max(rss, 1e-24 * (self.sums.explained + self.sums.residual), 1e-300)

    def criteria(self, rss: Any, rank: Any) -> dict[str, Any]:
        return information(self.sums, rss, rank)

    def terms(self, chosen: Collection[int]) -> list[str]:
        return [self.names[index] for index in sorted(chosen)]


def candidates(model: LinearModel, problem: Problem, always: Iterable[str]) -> Candidates:
    design = model.design
    (*columns, _) = exact_columns(model.basis)
    if not model.sums.explained + model.sums.residual:
        raise UnavailableError("The response is the same in every row, so there is nothing to select for.")
    wanted = {INTERCEPT, *(_find_term(name, list(design.terms)) for name in always)}
    if model.sums.centred and not design.intercept:  # a category stands in for the intercept
        wanted.update(
            [term for term in design.terms if all(design.variables[v].levels for v in design.powers(term))][:1]
        )
    forced = [term for term in design.terms if any(term == t or term in design.needs.get(t, ()) for t in wanted)]
    names = [term for term in design.terms if term not in forced]
    if not names:
        raise UnavailableError("The formula leaves no terms to choose among.")

    def columns_of(terms: Collection[str]) -> list[Any]:
        return [column for column, known in zip(columns, design.columns, strict=True) if known.term in terms]

    parts = {term: (columns_of(design.needs[term]), columns_of({term})) for term in design.terms}
    spans = term_spans(problem, model.solution, parts)
    # The intercept's part of the response may dwarf the rest, and is left out exactly.
    first = int(design.intercept)
    base = orthonormal(np.vstack([model.parts[None][:0], *(spans[term] for term in forced)])[:, first:])
    return Candidates(
        names,
        [orthonormal(without(spans[term][:, first:], base)) for term in names],
        [frozenset(names.index(other) for other in design.needs[term] if other in names) for term in names],
        without(model.parts[first:], base),
        forced,
        len(base) + first,
        model.sums,
    )


def _find_term(name: str, terms: list[str]) -> str:
    found = match(name, terms) or match(f"C({name})", terms)
    if found is None:
        raise OptionError(
            "There is no term '{name}'.{hint} The terms are {known}.",
            name=name,
            hint=suggestion(name, terms),
            known=quoted(terms),
        )
    return found
