"""`leastwise fit`."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.cli.common import ALL_ROWS, CovarianceArguments, FileArguments, Output, RowArguments
from leastwise.cli.groups import GroupArguments, show_groups
from leastwise.cli.results import ResultArguments, show_fit
from leastwise.document.blocks import Facts, Heading
from leastwise.document.checks import box_cox_section
from leastwise.document.numbers import number
from leastwise.document.tables import anova_grid, coefficient_grid, plain_grid, tests_section
from leastwise.models.linear.by_group import linear_by
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.fitting import linear
from leastwise.models.linear.lines import compare_lines
from leastwise.models.robust.fit import huber as fit_huber
from leastwise.scale.cluster import connected
from leastwise.tables.table import Table


@Parameter(name="*", group="Choosing terms")
@dataclass(frozen=True)
class SelectionArguments:
    """
    Args:
        select: Choose among the formula's terms; subsets tries them all.
        criterion: bic or aic; also f for steps, and cp or adj-r-squared for subsets.
        always: A term that must stay. May be repeated.
        enter: With f, the p-value below which a term comes in.
        remove: With f, the p-value above which a term goes.
    """

    select: Literal["stepwise", "forward", "backward", "subsets"] | None = None
    criterion: str = "bic"
    always: list[str] | None = None
    enter: float = 0.05
    remove: float = 0.1


@Parameter(name="*", group="More about a linear model")
@dataclass(frozen=True)
class ExtraArguments:
    """
    Args:
        anova: A table with a row for each term, with sums of squares of this type.
        against: Test against a smaller or larger model, given as a formula.
        standardised: The coefficients in standard deviations.
        collinearity: Each term's VIF, and the condition number.
        box_cox: The best power of the response.
    """

    anova: Literal[1, 2, 3] | None = None
    against: str | None = None
    standardised: bool = False
    collinearity: bool = False
    box_cox: bool = False


def fit(
    file: str,
    formula: str | None = None,
    /,
    *,
    level: float = 0.95,
    huber: bool = False,
    compare_groups: Annotated[str | None, Parameter(name="--compare-lines")] = None,
    scheduler: str | None = None,
    source: FileArguments = FileArguments(),
    groups: GroupArguments = GroupArguments(),
    rows: RowArguments = ALL_ROWS,
    errors: CovarianceArguments = CovarianceArguments(),
    choice: SelectionArguments = SelectionArguments(),
    extras: ExtraArguments = ExtraArguments(),
    results: ResultArguments = ResultArguments(),
) -> None:
    """Fit a line, a polynomial or a model with several predictors, and check it.

    Example: leastwise fit data.csv "strength ~ age"

    Args:
        file: The table, or a pattern in quotes such as "parts/*.csv".
        formula: Such as "y ~ x + log(z)". Without one, the second of two numeric columns is fitted on the first.
        level: The confidence level.
        huber: Use Huber regression, in which a few wild responses count for little.
        compare_groups: Fit a line for each group in this column, and test whether they share a slope or intercept.
        scheduler: The address of a Dask scheduler, whose workers then read the files.
    """
    by = groups.keys(results, errors, choice, extras, huber=huber, compare_lines=compare_groups)
    with connected(scheduler) if scheduler else nullcontext():
        table = source.on_cluster(file) if scheduler else source.open(file, formula)
        options = {**rows.keywords(), "level": level}
        if by:
            return show_groups(linear_by(formula, table, by=by, **options), groups, results)
        if not huber:
            return _least_squares(formula, table, options | vars(errors), compare_groups, choice, extras, results)
        if (
            options.pop("sd")
            or compare_groups
            or (errors, choice, extras) != (type(errors)(), type(choice)(), type(extras)())
        ):
            raise OptionError("--huber cannot be combined with the options that rest on least squares.")
        return show_fit(Output(results.json), fit_huber(formula, table, **options), results)


def _least_squares(
    formula: str | None,
    table: Table,
    options: dict[str, Any],
    compare_groups: str | None,
    choice: SelectionArguments,
    extras: ExtraArguments,
    results: ResultArguments,
) -> None:
    output = Output(results.json)
    after = Output(results.json)
    if compare_groups:
        comparison = compare_lines(formula, table, by=compare_groups, **options)
        result = comparison.fit
        after.add(comparison.document(), line_tests=comparison.table)
    else:
        result = linear(formula, table, **options)
    if choice.select:
        selection = result.select(
            choice.select, choice.criterion, always=choice.always or (), enter=choice.enter, remove=choice.remove
        )
        result = selection.best
        output.add(selection.document(), selection=selection.table)
    elif choice != SelectionArguments():
        raise OptionError("--criterion, --always, --enter and --remove go with --select.")
    _add_extras(after, result, extras, table, options)
    return show_fit(output, result, results, after)


def _add_extras(
    output: Output, result: LinearFit, extras: ExtraArguments, data: Table, options: dict[str, Any]
) -> None:
    if extras.anova:
        table = result.anova(extras.anova)
        title = say("Analysis of variance, type {type}", type="I" * extras.anova)
        output.add([Heading(title), anova_grid(table, result.level)], anova_by_term=table)
    if extras.against:
        test = result.compare(linear(extras.against, data, **options))
        output.add([Heading(say("Nested models")), *tests_section([test])[1:]], comparison=test)
    if extras.standardised:
        table = result.standardised()
        grid = coefficient_grid(table, result.df, result.level)
        output.add([Heading(say("Standardised coefficients")), grid], standardised=table)
    if extras.collinearity:
        table = result.collinearity()
        condition = result.condition_number()
        blocks = plain_grid(table), Facts([(say("Condition number, columns scaled"), number(condition, 4))])
        output.add([Heading(say("Collinearity")), *blocks], collinearity=table, condition_number=condition)
    if extras.box_cox:
        transform = result.box_cox()
        output.add(box_cox_section(transform), box_cox=transform)
