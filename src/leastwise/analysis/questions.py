"""What can be asked of any one fit."""

from leastwise.analysis.inputs import numbers, typed_rows
from leastwise.analysis.options import ResultOptions
from leastwise.analysis.result import Answers
from leastwise.base.advice import option_name
from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.document.blocks import Heading
from leastwise.document.checks import diagnostics_section, influence_section, lack_of_fit_section
from leastwise.document.tables import coefficient_grid, plain_grid, tests_section
from leastwise.fit.fit import Fit
from leastwise.fit.showing import is_least_squares
from leastwise.tables.results import result_table
lazy from leastwise.analysis.predictions import add_predictions
lazy from leastwise.document.inversion import control_section, inversion_section


def add_questions(answers: Answers, fit: Fit, asked: ResultOptions) -> None:
    """Tests, derived quantities, predictions, and x found from y."""
    if asked.test:
        tests = [fit.test(hypothesis) for hypothesis in asked.test]
        answers.add(tests_section(tests), tests=tests)
    if asked.derive:
        table = fit.derive(*asked.derive)
        answers.add([Heading(say("Derived quantities")), coefficient_grid(table, fit.df, fit.level)], derived=table)
    if asked.at:
        add_predictions(answers, fit, typed_rows(asked.at, fit.predictors))
    if asked.invert:
        table = fit.invert([numbers("invert", text) for text in asked.invert], interval=asked.inversion_interval)
        answers.add(inversion_section(table, fit.predictors[0], fit.level), inverted=table)
    if asked.control:
        low, high = _limits(asked.control)
        control = fit.control(low, high)
        answers.add(control_section(control, fit.predictors[0]), control=control)


def _limits(text: str) -> list[float | None]:
    """The two ends of "LOW:HIGH", either of which may be open."""
    ends = [numbers("control", end) for end in text.split(":")]
    if len(ends) != 2 or max(map(len, ends)) != 1:
        raise OptionError("{option} takes LOW:HIGH, such as 10:20.", option=option_name("control"))
    return [end[0] if end else None for end in ends]


def add_diagnostics(answers: Answers, fit: Fit, asked: ResultOptions) -> None:
    """The tables that are made from the residuals."""
    if asked.residuals:
        table = result_table(row=fit.row_numbers(), fitted=fit.fitted(), residual=fit.residuals())
        answers.add([Heading(say("Residuals")), plain_grid(table)], residuals=table)
    if asked.influence:
        table = fit.influence()
        press = fit.press()
        answers.add(influence_section(table, press), influence=table, press=press)
    if asked.lack_of_fit:
        test = fit.lack_of_fit()
        answers.add(lack_of_fit_section(test), lack_of_fit=test)
    if asked.diagnostics or asked.shapiro_wilk:
        if not is_least_squares(fit):
            raise OptionError("The tests behind the checks are defined for least squares only.")
        table = fit.diagnostics(shapiro_wilk=asked.shapiro_wilk)
        answers.add(diagnostics_section(table), diagnostics=table)
