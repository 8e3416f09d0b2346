"""A linear fit to rows that arrive over time."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Self

from leastwise.base.errors import DataError, OptionError
from leastwise.fit import registry
from leastwise.fit.saving.model_file import write_model
from leastwise.formula.tree import Name, names
from leastwise.frame.arguments import Data, RowArguments
from leastwise.frame.inputs import Source
from leastwise.frame.specification import Specification
from leastwise.inference.distributions import check_level
from leastwise.models.linear.fit import LinearFit, linear_fit
from leastwise.scale.aggregate import Aggregate, aggregate_of, closed, merged, timed_as
from leastwise.scale.opening import specify_batches
from leastwise.scale.passes import Passes
from leastwise.solve.conversion import variables_of
from leastwise.solve.least_squares import fit_sufficient
from leastwise.tables.files.several import require_columns
from leastwise.tables.joining import without_lines
from leastwise.tables.sources import open_table
from leastwise.tables.threads import UsesPolars
from leastwise.tables.writing import PathLike


class Accumulator(UsesPolars):
    """Takes rows in batches, keeps only their moments, and gives at any time the fit to all of them.

    The arguments are those of `linear`, but `weights`, `sd` and `where` cannot be arrays. A batch that raises an
    error changes nothing.

    >>> running = Accumulator("y ~ x")
    >>> running.update({"x": [1, 2], "y": [3.1, 4.9]}).update({"x": [3, 4], "y": [7.2, 8.8]}).fit().equation
    'y = 1.15 + 1.94*x'
    """

    kind = "accumulator"

    def __init__(
        self,
        formula: str,
        *,
        weights: str | None = None,
        sd: str | float | None = None,
        where: str | None = None,
        level: float = 0.95,
    ) -> None:
        if not (isinstance(formula, str) and all(isinstance(one, str | Real | None) for one in (weights, sd, where))):
            raise OptionError("An accumulator takes its formula and options as text, and its rows through update.")
        self.formula = formula
        self.level = check_level(level)
        self._arguments = RowArguments(weights, float(sd) if isinstance(sd, Real) else sd, where)
        self._specification: Specification | None = None
        self._headers: list[Any] = []  # of the first batch, which say what a formula's dot means
        self._aggregate = Aggregate(0, ())
        self._inputs = list[str | None]()

    @property
    def rows(self) -> int:
        """How many have been used so far."""
        return self._aggregate.sufficient.moments.count if self._aggregate.sufficient else 0

    def update(self, batch: Data) -> Self:
        """Add rows, given as any data that `linear` takes."""
        table = open_table(batch).for_formula(self.formula)
        specification = self._specification or specify_batches(Source(self.formula, table), self._arguments)
        require_columns(table, specification.columns)
        specification = specification if self._aggregate.sufficient else specification.with_categories_of(table.head)
        passes = Passes.over(table, specification.columns, specification.text_columns)
        merge = partial(merged, specification.formula)
        total = merge(self._aggregate, passes.fold(partial(aggregate_of, specification), merge))
        if total.is_stale and (timed := self._aggregate.sufficient or total.sufficient):
            total = merge(self._aggregate, passes.fold(partial(aggregate_of, timed_as(specification, timed)), merge))
        self._headers = self._headers or [table.names, table.implicit]
        return self._become(specification, total, [table.path])

    def merge(self, other: Accumulator) -> Self:
        """Add the rows of another accumulator, which is left as it is.

        >>> first, second = (Accumulator("y ~ x").update({"x": [x, x + 1], "y": [1, 2]}) for x in (0, 5))
        >>> first.merge(second).rows
        4
        """
        if not isinstance(other, Accumulator) or other is self:
            raise OptionError("An accumulator can be merged only with another one.")
        specification = self._specification or other._specification
        models = {
            (one.formula.response, one.formula.terms, one.formula.intercept, one.options)
            for one in (self._specification, other._specification)
            if one
        }
        if len(models) > 1 or (
            not (self._specification and other._specification)
            and (self.formula, self._arguments) != (other.formula, other._arguments)
        ):
            raise OptionError("The two accumulators differ in their formula, weights or condition.")
        if specification is None:
            return self
        total = merged(specification.formula, self._aggregate, other._aggregate)
        if total.is_stale:
            raise DataError(
                'The two accumulators count time from different origins. State one, as in days(t, "2026-01-01").'
            )
        self._headers = self._headers or other._headers
        return self._become(specification, total, other._inputs)

    def _become(self, specification: Specification, aggregate: Aggregate, inputs: list[str | None]) -> Self:
        variables = variables_of(aggregate.sufficient.basis) if aggregate.sufficient else ()
        seen = names(*(one.node for one in variables if one.levels and isinstance(one.node, Name)))
        self._specification = replace(
            specification,
            categories=frozenset(seen)
            .intersection(specification.formula.bare_predictors)
            .union(specification.categories or ()),
        )
        self._aggregate = replace(aggregate, findings=without_lines(aggregate.findings))
        self._inputs = [*self._inputs, *filter(None, inputs)]
        return self

    def fit(self) -> LinearFit:
        """It holds no rows, so its checks and per-row methods need `data=`."""
        if self._specification is None:
            raise DataError("The data have no rows.")
        return linear_fit(fit_sufficient(closed(self._specification, self._aggregate)[0], self.level))

    def save(self, path: PathLike) -> None:
        """For `leastwise.load`, after which it takes more rows."""
        model = registry.codec(self.kind).store(self)
        write_model(path, self.kind, {"formula": self.formula, "rows": self.rows}, model, self._inputs)

    def __repr__(self) -> str:
        return f"Accumulator({self.formula!r}, rows={self.rows})"
