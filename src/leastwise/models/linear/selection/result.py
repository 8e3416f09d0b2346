"""The result of choosing terms, and the options for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import polars as pl

from leastwise.base.errors import OptionError
from leastwise.base.names import one_of
from leastwise.document.terminal import as_text
from leastwise.models.linear.presentation import selection_section
from leastwise.models.linear.selection.candidates import candidates
from leastwise.models.linear.selection.stepwise import Rule, stepwise
from leastwise.models.linear.selection.subsets import best_subsets
from leastwise.solve.elimination import Problem
from leastwise.solve.linear_model import LinearModel
from leastwise.tables.threads import UsesPolars


@dataclass(frozen=True, eq=False, repr=False)
class Selection[Chosen](UsesPolars):
    """`table` lists the steps taken, or the subsets with the best first. `best` is the chosen fit, on the same rows.

    >>> linear("yield ~ temperature*pressure", "examples/reactor.csv").select("backward").best.terms
    ('Intercept', 'temperature', 'pressure')
    """

    method: str
    criterion: str
    table: pl.DataFrame
    best: Chosen

    def __repr__(self) -> str:
        return f"{as_text(selection_section(self.method, self.criterion, self.table))}\n\n{self.best}"


@dataclass(frozen=True, kw_only=True)
class Search:
    """The options of `LinearFit.select`."""

    method: str
    criterion: str
    always: str | Iterable[str]
    start: str | None
    enter: float
    remove: float
    top: int

    def checked(self) -> Search:
        """The same, with a known method and a criterion that goes with it."""
        method = one_of("method", self.method, ("stepwise", "forward", "backward", "subsets"))
        others = ("cp", "adj_r_squared") if method == "subsets" else ("f",)
        return replace(self, method=method, criterion=one_of("criterion", self.criterion, ("bic", "aic", *others)))

    def run(self, model: LinearModel, problem: Problem) -> tuple[list[str], pl.DataFrame]:
        """The terms chosen, and the table of the steps or subsets."""
        pool = candidates(model, problem, [self.always] if isinstance(self.always, str) else self.always)
        if self.method == "subsets":
            if not isinstance(self.top, Integral) or self.top < 1:
                raise OptionError("top must be a whole number above 0, not {value}.", value=str(self.top))
            chosen, table = best_subsets(pool, self.criterion, self.top)
        else:
            chosen, table = stepwise(pool, self._rule(model))
        return [*pool.forced, *pool.terms(chosen)], table

    def _rule(self, model: LinearModel) -> Rule:
        if not 0 < self.enter <= self.remove < 1:
            raise OptionError("enter and remove are p-values, and enter cannot be the larger.")
        from_full = self.method == "backward"
        if self.method == "stepwise":
            by_rows = "full" if model.sums.n >= 2 * model.sums.rank else "empty"
            from_full = one_of("start", self.start or by_rows, ("full", "empty")) == "full"
        may_add = self.method != "backward"
        may_drop = self.method != "forward"
        return Rule(self.criterion, may_add, may_drop, from_full, self.enter, self.remove)
