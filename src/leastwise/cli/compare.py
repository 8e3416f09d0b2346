"""`leastwise compare`."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from cyclopts import Parameter

from leastwise.base.advice import option
from leastwise.base.errors import OptionError
from leastwise.base.names import one_of
from leastwise.base.text import say
from leastwise.cli.common import ALL_ROWS, FileArguments, Output, RowArguments, numbers, split_commas
from leastwise.cli.results import ResultArguments, show_fit
from leastwise.document.blocks import Heading
from leastwise.document.tables import plain_grid
from leastwise.models.both_errors import fitting as both_errors
from leastwise.models.both_errors.presentation import agreement_section, bias_section, bland_altman_section

_RESAMPLING = ("interval", "seed")
_DEMING = ("x_to_y_variance", "x_sd", "y_sd", "specimen", "x_replicates", "y_replicates", *_RESAMPLING)
# Each method, with the options that it takes.
_METHODS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "deming": (both_errors.deming, _DEMING),
    "weighted-deming": (partial(both_errors.deming, errors="relative"), _DEMING),
    "orthogonal": (both_errors.orthogonal, _RESAMPLING),
    "geometric-mean": (both_errors.geometric_mean, _RESAMPLING),
    "york": (partial(both_errors.york, x_sd=None, y_sd=None), ("x_sd", "y_sd", "correlation", "scale_errors")),
    "passing-bablok": (both_errors.passing_bablok, ()),
    "theil-sen": (both_errors.theil_sen, ()),
    "wald": (both_errors.wald_line, ()),
    "bartlett": (partial(both_errors.wald_line, groups=3), ()),
}


@Parameter(name="*", group="Errors of the two methods")
@dataclass(frozen=True)
class ErrorArguments:
    """
    Args:
        x_to_y_variance: For Deming, the variance of x's errors over that of y's.
        x_sd: The standard deviation of x's errors: a number, or for York also a column or an expression.
        y_sd: The same for y.
        correlation: For York, that of the errors of x and y.
        scale_errors: For York, multiply the standard errors by the square root of the MSWD.
        specimen: For Deming, a column that marks the rows which are replicates of one specimen.
        x_replicates: For Deming, replicates of x side by side, such as x1,x2.
        y_replicates: The same for y.
        interval: For Deming and its kin; the jackknife by default.
        seed: For the bootstrap.
    """

    x_to_y_variance: float | None = None
    x_sd: str | None = None
    y_sd: str | None = None
    correlation: str | None = None
    scale_errors: bool = False
    specimen: str | None = None
    x_replicates: list[str] | None = None
    y_replicates: list[str] | None = None
    interval: Literal["jackknife", "analytic", "bootstrap"] | None = None
    seed: int | None = None

    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None and value is not False}
        for name, value in given.items():
            if isinstance(value, list):
                given[name] = split_commas(value)
            elif name.endswith("_sd"):
                with suppress(ValueError):
                    given[name] = float(value)
        return given


def compare(
    file: str,
    formula: str | None = None,
    /,
    *,
    method: str | None = None,
    decision_levels: list[str] | None = None,
    relative: bool = False,
    true_points: bool = False,
    level: float = 0.95,
    errors: ErrorArguments = ErrorArguments(),
    source: FileArguments = FileArguments(),
    rows: RowArguments = ALL_ROWS,
    results: ResultArguments = ResultArguments(),
) -> None:
    """Compare two methods, or fit any line whose x has errors too.

    Example: leastwise compare data.csv "new ~ reference" --method deming --x-to-y-variance 1 --decision-levels 2,5

    Args:
        file: The table.
        formula: Such as "new ~ reference".
        method: deming, weighted-deming, orthogonal, geometric-mean, york, passing-bablok, theil-sen, wald or bartlett.
            By default Passing-Bablok; or Deming or York, if the errors are described.
        decision_levels: Values of x at which to give the bias, such as 2,5.
        relative: Give the Bland-Altman limits in percent.
        true_points: List the estimated true point of each row.
        level: The confidence level.
    """
    given = errors.keywords()
    chosen = rows.keywords()
    is_stated = any(isinstance(given.get(name), str) for name in ("x_sd", "y_sd", "correlation")) or errors.scale_errors
    method = one_of(
        "method", method or ("york" if is_stated else "deming" if given else "passing-bablok"), list(_METHODS)
    )
    function, allowed = _METHODS[method]
    for name in [*given, *(name for name in ("weights", "sd") if chosen.pop(name))]:
        if name not in allowed:
            raise OptionError("{option} does not go with the method {method}.", option=option(name), method=method)
    fit = function(formula, source.open(file, formula), level=level, **given, **chosen)
    after = Output(results.json)
    after.add(agreement_section(table := fit.agreement(), level), agreement=table)
    if decision_levels:
        after.add(bias_section(table := fit.bias(numbers("--decision-levels", decision_levels)), level), bias=table)
    after.add(
        bland_altman_section(limits := fit.bland_altman(relative), fit.terms[1], fit.response), bland_altman=limits
    )
    if true_points:
        after.add([Heading(say("Estimated true points")), plain_grid(table := fit.true_points())], true_points=table)
    show_fit(Output(results.json), fit._with(_plots_percent=relative), results, after)
