"""The parts of a summary that several kinds of fit have."""

from collections.abc import Iterator

from leastwise.base.language import translated
from leastwise.base.text import say
from leastwise.document.findings import row_count
from leastwise.document.numbers import number, p_value, percent
from leastwise.fit.statistics import SomeStatistics
from leastwise.formula.design import Variable
from leastwise.formula.tree import names, render
from leastwise.frame.row_options import Weighting
from leastwise.inference.statistics import Statistics


def rows_and_weights(count: int, weighting: Weighting | None) -> str:
    if weighting is None:
        return say("Fitted to {rows}.", rows=row_count(count))
    if weighting.kind == "sd":
        return say("Fitted to {rows}, with known standard deviations {sd}.", rows=row_count(count), sd=weighting.text)
    return say(
        "Fitted to {rows}, with weights {text} (relative 1/variance).",
        rows=row_count(count),
        text=translated(weighting.label) if weighting.label else weighting.text,
    )


def error_facts(statistics: Statistics | SomeStatistics, known_sd: bool, weighted: bool) -> Iterator[tuple[str, str]]:
    if known_sd:
        yield (
            say("Chi-squared of the fit"),
            say(
                "{chi2} on {df} df, p = {p} (critical value {critical})",
                chi2=number(statistics.chi2),
                df=statistics.df_residual,
                p=p_value(statistics.chi2_p_value),
                critical=number(statistics.chi2_critical, 4),
            ),
        )
    else:
        yield (
            say("Residual s at weight 1") if weighted else say("Residual std. deviation"),
            say("{sigma} on {df} df", sigma=number(statistics.sigma), df=statistics.df_residual),
        )
        yield (
            say("Error variance"),
            say(
                "{variance}, {level} interval {low} to {high}; maximum likelihood {ml}",
                variance=number(statistics.variance),
                level=percent(statistics.level),
                low=number(statistics.variance_low, 5),
                high=number(statistics.variance_high, 5),
                ml=number(statistics.variance_ml),
            ),
        )
    yield say("Critical z") if known_sd else say("Critical t"), number(statistics.t_critical, 4)
    likelihood = (number(value) for value in (statistics.log_likelihood, statistics.aic, statistics.bic))
    yield say("Log-likelihood"), "{}; AIC {}, BIC {}".format(*likelihood)


def as_operand(variable: Variable) -> str:
    return variable.label if variable.label in names(variable.node) else render(variable.node, binding=10)
