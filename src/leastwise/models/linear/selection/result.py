"""The result of choosing terms, and the options for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import polars as pl

from leastwise.base.errors import OptionError
from leastwise.base.names import one_of
from leastwise.document.blocks import Block
from leastwise.document.checks import selection_section
from leastwise.document.terminal import as_text
from leastwise.models.linear.selection.candidates import candidates
from leastwise.models.linear.selection.stepwise import Rule, stepwise
from leastwise.models.linear.selection.subsets import best_subsets
from leastwise.solve.elimination import Problem
from leastwise.solve.linear_model import LinearModel


@dataclass(frozen=True, eq=False, repr=False)
class Selection[Chosen]:
    """`table` lists the steps taken, or the subsets with the best first. `best` is the chosen fit, on the same rows.

    >>> linear("yield ~ temperature*pressure", "examples/reactor.csv").select("backward").best.terms
    ('Intercept', 'temperature', 'pressure')
    """

    method: str
    criterion: str
    table: pl.DataFrame
    best: Chosen

    def document(self) -> list[Block]:
        return selection_section(self.method, self.criterion, self.table)

    def __repr__(self) -> str:
        return f"{as_text(self.document())}\n\n{self.best}"


def search(
    model: LinearModel,
    problem: Problem,
    method: str,
    criterion: str,
    always: str | Iterable[str],
    start: str | None,
    enter: float,
    remove: float,
    top: int,
) -> tuple[list[str], Callable[[Any], Selection[Any]]]:
    """The terms chosen, and what makes the result once they have been fitted."""
    method = one_of("method", method, ("stepwise", "forward", "backward", "subsets"))
    criterion = one_of(
        "criterion", criterion, ("bic", "aic", *(("cp", "adj_r_squared") if method == "subsets" else "f"))
    )
    pool = candidates(model, problem, [always] if isinstance(always, str) else always)
    if method == "subsets":
        if not isinstance(top, Integral) or top < 1:
            raise OptionError("top must be a whole number above 0, not {value}.", value=str(top))
        chosen, table = best_subsets(pool, criterion, top)
    else:
        if not 0 < enter <= remove < 1:
            raise OptionError("enter and remove are p-values, and enter cannot be the larger.")
        from_full = method == "backward"
        if method == "stepwise":
            by_rows = "full" if model.sums.n >= 2 * model.sums.rank else "empty"
            from_full = one_of("start", start or by_rows, ("full", "empty")) == "full"
        chosen, table = stepwise(
            pool, Rule(criterion, method != "backward", method != "forward", from_full, enter, remove)
        )
    return [*pool.forced, *pool.terms(chosen)], partial(Selection, method, criterion, table)
