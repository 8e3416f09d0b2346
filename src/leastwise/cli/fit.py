"""`leastwise fit`."""

from typing import Literal

from leastwise.api.linear import linear
from leastwise.base.text import say
from leastwise.cli.common import ALL_ROWS, Output, RowArguments
from leastwise.cli.predict import add_predictions, typed_rows
from leastwise.report.document import Heading
from leastwise.report.findings import notices
from leastwise.report.tables import anova_grid, plain_grid, tests_section
from leastwise.tables.results import result_table


def fit(
    file: str,
    formula: str | None = None,
    /,
    *,
    rows: RowArguments = ALL_ROWS,
    level: float = 0.95,
    test: list[str] | None = None,
    anova: Literal[1, 2, 3] | None = None,
    at: list[str] | None = None,
    residuals: bool = False,
    save: str | None = None,
    json: bool = False,
) -> None:
    """Fit a line, a polynomial or a model with several predictors.

    Example: leastwise fit data.csv "strength ~ age"

    Args:
        file: The table.
        formula: Such as "y ~ x + log(z)". Without one, the second of two numeric columns is fitted on the first.
        level: The confidence level.
        test: A hypothesis, such as "age = -40", "age < 0" or "a = 2*b, c = 0". May be repeated.
        anova: Add a table with a row for each term, with sums of squares of this type.
        at: Predict at a point, such as "age=10" or "a=1,g=B". May be repeated.
        residuals: List each row's fitted value and residual.
        save: Write the model to this file, for `leastwise predict`.
        json: Print one JSON object.
    """
    result = linear(formula, file, level=level, **rows.keywords())
    output = Output(json)
    output.add([] if json else [*result.document(), *notices(result.findings)], **(result.to_dict() if json else {}))
    if anova:
        table = result.anova(anova)
        title = say("Analysis of variance, type {type}", type="I" * anova)
        output.add([Heading(title), anova_grid(table, level)], anova_by_term=table)
    if test:
        tests = [result.test(hypothesis) for hypothesis in test]
        output.add(tests_section(tests), tests=tests)
    if at:
        add_predictions(output, result, typed_rows(at, result.predictors))
    if residuals:
        table = result_table(row=result.row_numbers(), fitted=result.fitted(), residual=result.residuals())
        output.add([Heading(say("Residuals")), plain_grid(table)], residuals=table)
    if save:
        result.save(save)
    output.show()
