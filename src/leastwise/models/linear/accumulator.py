"""A linear fit to rows that arrive over time."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np

from leastwise.base.errors import DataError, OptionError
from leastwise.fit.saving import stored
from leastwise.fit.saving.model_file import write_model
from leastwise.fit.saving.stored_linear import restore_digest, store_digest
from leastwise.formula.binding import typed_origin
from leastwise.formula.terms import parse_formula
from leastwise.formula.tree import Name, names
from leastwise.frame.inputs import plan_for
from leastwise.inference.distributions import check_level
from leastwise.models.linear.fit import LinearFit
from leastwise.scale.passes import Passes
from leastwise.scale.tally import Plan, Tally, closed, merged, tally_of
from leastwise.solve.conversion import variables_of
from leastwise.solve.least_squares import fit_digest
from leastwise.tables.files.several import require_columns
from leastwise.tables.joining import without_lines
from leastwise.tables.sources import open_table
from leastwise.tables.writing import PathLike


class Accumulator:
    """Takes rows in batches, keeps only their moments, and gives at any time the fit to all of them.

    The arguments are those of `linear`, but `weights`, `sd` and `where` cannot be arrays. A batch that raises an
    error changes nothing.

    >>> running = Accumulator("y ~ x")
    >>> running.update({"x": [1, 2], "y": [3.1, 4.9]}).update({"x": [3, 4], "y": [7.2, 8.8]}).fit().equation
    'y = 1.15 + 1.94*x'
    """

    kind = "accumulator"

    def __init__(
        self, formula: str, *, weights: str | None = None, sd: Any = None, where: str | None = None, level: float = 0.95
    ) -> None:
        if not (isinstance(formula, str) and all(isinstance(one, str | Real | None) for one in (weights, sd, where))):
            raise OptionError("An accumulator takes its formula and options as text, and its rows through update.")
        self.formula = formula
        self.level = check_level(level)
        self._asked = {"weights": weights, "sd": float(sd) if isinstance(sd, Real) else sd, "where": where}
        self._plan: Plan | None = None
        self._headers: list[Any] = []  # of the first batch, which say what a formula's dot means
        self._tally = Tally(0, ())
        self._inputs = list[str | None]()

    @property
    def rows(self) -> int:
        """How many have been used so far."""
        return self._tally.digest.moments.count if self._tally.digest else 0

    def update(self, batch: Any) -> Self:
        """Add rows, given as any data that `linear` takes."""
        table = open_table(batch).for_formula(self.formula)
        plan = self._plan or plan_for(self.formula, table, True, {**self._asked, "exclude": None})[0]
        require_columns(table, plan.wanted)
        plan = plan if self._tally.digest else plan.settled_by(table.head)
        passes = Passes.over(table, plan.wanted, plan.as_text)
        merge = partial(merged, plan.formula)
        total = merge(self._tally, passes.fold(partial(tally_of, plan), merge))
        if total.is_stale and (timed := self._tally.digest or total.digest):
            total = merge(self._tally, passes.fold(partial(tally_of, plan.timed_as(timed)), merge))
        self._headers = self._headers or [table.names, table.implicit]
        return self._become(plan, total, [table.path])

    def merge(self, other: Accumulator) -> Self:
        """Add the rows of another accumulator, which is left as it is.

        >>> first, second = (Accumulator("y ~ x").update({"x": [x, x + 1], "y": [1, 2]}) for x in (0, 5))
        >>> first.merge(second).rows
        4
        """
        if not isinstance(other, Accumulator) or other is self:
            raise OptionError("An accumulator can be merged only with another one.")
        plan = self._plan or other._plan
        models = {
            (one.formula.response, one.formula.terms, one.formula.intercept, one.options)
            for one in (self._plan, other._plan)
            if one
        }
        if len(models) > 1 or (
            not (self._plan and other._plan) and (self.formula, self._asked) != (other.formula, other._asked)
        ):
            raise OptionError("The two accumulators differ in their formula, weights or condition.")
        if plan is None:
            return self
        total = merged(plan.formula, self._tally, other._tally)
        if total.is_stale:
            raise DataError(
                'The two accumulators count time from different origins. State one, as in days(t, "2026-01-01").'
            )
        self._headers = self._headers or other._headers
        return self._become(plan, total, other._inputs)

    def _become(self, plan: Plan, tally: Tally, inputs: list[str | None]) -> Self:
        variables = variables_of(tally.digest.basis) if tally.digest else ()
        seen = names(*(one.node for one in variables if one.levels and isinstance(one.node, Name)))
        self._plan = replace(plan, categories=plan.categories.union(set(seen) & set(plan.formula.bare_predictors)))
        self._tally = replace(tally, findings=without_lines(tally.findings))
        self._inputs = [*self._inputs, *filter(None, inputs)]
        return self

    def fit(self) -> LinearFit:
        """It holds no rows, so its checks and per-row methods need `data=`."""
        if self._plan is None:
            raise DataError("The data have no rows.")
        return LinearFit(fit_digest(closed(self._plan.formula, self._tally)[0], self.level), None)

    def save(self, path: PathLike) -> None:
        """For `leastwise.load`, after which it takes more rows."""
        plan = self._plan
        tally = self._tally
        model = {
            "formula": self.formula,
            "asked": self._asked,
            "level": self.level,
            "plan": plan
            and {
                "headers": self._headers,
                "options": stored.store_options(plan.options),
                "categories": sorted(plan.categories),
            },
            "length": tally.length,
            "findings": stored.store_findings(tally.findings),
            "digest": tally.digest and store_digest(tally.digest, self.level),
            "centres": stored.store(tally.centres),
            "orders": tally.orders,
        }
        write_model(path, self.kind, {"formula": self.formula, "rows": self.rows}, model, self._inputs)

    @classmethod
    def restored(cls, saved: Any) -> Self:
        new = cls(saved["formula"], level=saved["level"], **saved["asked"])
        if plan := saved["plan"]:
            new._headers = headers, implicit = plan["headers"]
            options = stored.restore_options(plan["options"])
            categories = frozenset(plan["categories"])
            formula = parse_formula(new.formula, tuple(headers), (*implicit, *names(*options.weight_nodes)), categories)
            new._plan = Plan(formula, options, categories)
        digest = saved["digest"] and restore_digest(saved["digest"])[0]
        if digest and new._plan:  # a typed origin keeps the offset from UTC that the first batch gave it
            timed = new._plan.timed_as(digest).completed
            new._plan = replace(new._plan, completed={node: timed[node] for node in timed if typed_origin(node)})
        centres = stored.floats(saved["centres"], digest.basis.rescale.shape[1]) if digest else np.zeros(0)
        orders = tuple(tuple(map(str, order)) for order in saved["orders"])
        new._tally = Tally(int(saved["length"]), stored.restore_findings(saved["findings"]), digest, centres, orders)
        return new

    def __repr__(self) -> str:
        return f"Accumulator({self.formula!r}, rows={self.rows})"
