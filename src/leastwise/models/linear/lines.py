"""Comparing the lines of several groups."""

from dataclasses import dataclass, replace

import polars as pl

from leastwise.base.names import find_column
from leastwise.document.terminal import as_text
from leastwise.frame.arguments import Data, PerRow, RowArguments, RowNumbers
from leastwise.frame.inputs import Source, open_source
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.inference.sandwiches import parse_request, with_covariance
from leastwise.models.linear.fit import LinearFit, linear_fit
from leastwise.models.linear.nested import by_groups, sharing_table
from leastwise.models.linear.presentation import shared_lines_section
from leastwise.solve.least_squares import fit_table
from leastwise.solve.rows import problem_of
from leastwise.tables.threads import UsesPolars


@dataclass(frozen=True, eq=False, repr=False)
class LineComparison(UsesPolars):
    """`table` tests each thing that the groups might share; a small p-value says that they do not.

    `fit` has each group's own coefficients, with one error variance for all.

    >>> compare_lines("yield ~ temperature", "examples/reactor.csv", by="catalyst").table.height
    5
    """

    by: str
    table: pl.DataFrame
    fit: LinearFit

    def __repr__(self) -> str:
        return f"{self.fit}\n\n{as_text(shared_lines_section(self.by, self.table, self.fit.level))}"


def compare_lines(
    formula: str | None,
    data: Data,
    *,
    by: str,
    weights: PerRow | None = None,
    sd: PerRow | None = None,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    covariance: str | None = None,
    cluster: PerRow | None = None,
    lags: int | None = None,
    level: float = 0.95,
) -> LineComparison:
    """Test whether the groups in the column `by` share a slope, an intercept, or the whole line.

    With several predictors, the slopes are tested together. The other arguments are those of `linear`.

    >>> compare_lines("yield ~ temperature + pressure", "examples/reactor.csv", by="catalyst").table["source"][0]
    'Same slope'
    """
    table = open_source(formula, data).table
    level = check_level(level)
    column = find_column(str(by), table.names)
    source = Source(formula, table.reserving(column))
    specification = specify(source, RowArguments(weights, sd, where, exclude, cluster))
    request = parse_request(covariance, lags, specification.options)
    fits = []
    for coding in by_groups(specification.formula, column):
        model, rows = fit_table(source.table, replace(specification, formula=coding), level)
        fits.append((with_covariance(model, rows.frame, request), rows))
    tests = sharing_table(fits[0][0], problem_of(*fits[0]), specification.formula)
    return LineComparison(column, tests, linear_fit(*fits[1], table.path))
