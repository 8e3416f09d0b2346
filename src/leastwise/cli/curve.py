"""`leastwise curve`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.cli.common import ALL_ROWS, CovarianceArguments, FileArguments, Output, RowArguments, split_commas
from leastwise.cli.groups import GroupArguments, show_groups
from leastwise.cli.results import ResultArguments, show_fit
from leastwise.document.blocks import Heading
from leastwise.document.tables import plain_grid
from leastwise.fit.fit import with_messages
from leastwise.models.curve.by_group import curve_by
from leastwise.models.curve.fitting import choose_curve, has_parameters
from leastwise.models.curve.fitting import curve as fit_curve
from leastwise.models.curve.ranking_result import shapes as catalogue


@Parameter(name="*", group="Parameters of the curve")
@dataclass(frozen=True)
class ParameterArguments:
    """
    Args:
        start: Values to start from, such as k=0.1,a=5. None are needed. A name alone says that it is a parameter.
        fixed: Parameters that are not to be fitted, such as c=0.
        bounds: Limits, such as k=0:10 or a=0: for no upper limit.
    """

    start: list[str] | None = None
    fixed: list[str] | None = None
    bounds: list[str] | None = None

    def keywords(self) -> dict[str, Any]:
        return {option: dict(_assignments(option, texts)) for option, texts in vars(self).items() if texts}


def _assignments(option: str, texts: list[str]) -> Iterator[tuple[str, Any]]:
    for part in split_commas(texts):
        name, _, text = part.partition("=")
        try:
            values = tuple(float(one) if one.strip() else None for one in re.split("[:：]", text))
        except ValueError:
            values = ()
        if len(values) != (2 if option == "bounds" else 1):
            form = "NAME=LOW:HIGH" if option == "bounds" else "NAME=NUMBER"
            raise OptionError("--{option} takes {form}, not '{part}'.", option=option, form=form, part=part)
        yield name.strip(), values if option == "bounds" else values[0]


def curve(
    file: str | None = None,
    formula: str | None = None,
    /,
    *,
    shape: str | None = None,
    shapes: list[str] | None = None,
    linearise: Annotated[bool, Parameter(alias="--linearize")] = False,
    errors: Literal["constant", "relative"] = "constant",
    profile: bool = False,
    level: float = 0.95,
    list_shapes: Annotated[bool, Parameter(name="--list")] = False,
    parameters: ParameterArguments = ParameterArguments(),
    source: FileArguments = FileArguments(),
    groups: GroupArguments = GroupArguments(),
    rows: RowArguments = ALL_ROWS,
    robust: CovarianceArguments = CovarianceArguments(),
    results: ResultArguments = ResultArguments(),
) -> None:
    """Fit a named curve or a typed model, or rank the named curves.

    Examples: leastwise curve data.csv "y ~ x"; leastwise curve data.csv "y ~ a*exp(-k*x) + c"

    Args:
        file: The table.
        formula: "y ~ x", or a model in which the names that are not columns are parameters.
        shape: Fit this curve. Without it, and without parameters in the formula, the curves are ranked.
        shapes: Rank only these, such as exponential,power.
        linearise: Fit the straightened line, as textbooks do, and transform it back.
        errors: relative, if the scatter is in proportion to the response.
        profile: Add profile-likelihood intervals.
        level: The confidence level.
        list_shapes: Show the named curves.
    """
    output = Output(results.json)
    if list_shapes:
        output.add([plain_grid(catalogue())], shapes=catalogue())
        return output.show()
    if file is None:
        raise OptionError("Give a table to fit, or --list.")
    table = source.open(file, formula)
    constraints = parameters.keywords()
    options = {**rows.keywords(), "linearise": linearise, "errors": errors, "level": level}
    if by := groups.keys(results, robust, shapes=shapes, profile=profile):
        return show_groups(curve_by(formula, table, by=by, shape=shape, **options, **constraints), groups, results)
    if shape or constraints or robust != CovarianceArguments() or has_parameters(formula, table):
        if shapes:
            raise OptionError("--shapes is for ranking, which takes no shape, parameters or covariance.")
        result = fit_curve(formula, table, shape=shape, **options, **constraints, **vars(robust))
    else:
        ranking = choose_curve(formula, table, shapes=shapes and split_commas(shapes), **options)
        result = ranking.best
        output.figures += [ranking.figure()] if results.report or results.plot or not results.json else []
        output.add(ranking.document(), ranking=ranking.table, findings=with_messages(ranking.doubts))
    after = Output(results.json)
    if profile:
        limits = result.profile()
        after.add([Heading(say("Profile intervals")), plain_grid(limits)], profile=limits)
    return show_fit(output, result, results, after)
