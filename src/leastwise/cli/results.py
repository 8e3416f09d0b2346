"""What can be asked of any fit, and showing it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from cyclopts import Parameter

from leastwise.base.errors import OptionError
from leastwise.base.text import say
from leastwise.cli.common import Output, numbers
from leastwise.cli.predict import add_predictions, typed_rows
from leastwise.document.blocks import Block, Figure, Heading
from leastwise.document.checks import diagnostics_section, influence_section, lack_of_fit_section
from leastwise.document.report import rendered_plot, rendered_report
from leastwise.document.tables import coefficient_grid, plain_grid, tests_section
from leastwise.fit.checked import CheckedFit
from leastwise.fit.findings import notices
from leastwise.fit.fit import with_messages
from leastwise.models.calibration.presentation import control_section, inversion_section
from leastwise.tables.results import result_table
from leastwise.tables.writing import write_bytes

_MOST_PLOTTED = 100_000


@Parameter(name="*", group="Results")
@dataclass(frozen=True)
class ResultArguments:
    """
    Args:
        test: A hypothesis, such as "age = -40", "age < 0" or "a = 2*b, c = 0". May be repeated.
        derive: A quantity to work out with its uncertainty, such as "log(2)/k" or "-Intercept/x". May be repeated.
        at: Predict at a point, such as "age=10" or "a=1,g=B". May be repeated.
        invert: Find x from a reading of y, or from replicates such as 5.1,5.3. May be repeated.
        wald: With --invert, give the symmetric interval in place of Fieller's.
        control: Find the x that keeps a new reading within limits, such as 10:20, or 10: for no upper limit.
        residuals: List each row's fitted value and residual.
        influence: List each row's leverage, studentised residual and Cook's distance, with PRESS.
        lack_of_fit: Split the residual into lack of fit and the pure error of repeated readings.
        diagnostics: List the tests behind the checks.
        shapiro_wilk: The same, with the Shapiro-Wilk test as well.
        no_checks: Do not check the model.
        steps: Show the worked solution.
        report: Write a report to this .html, .docx or .md file.
        plot: Write the main figure to this .png, .svg or .pdf file.
        lang: The language of all output.
        save: Write the model to this file, for `leastwise predict`.
        json: Print one JSON object.
    """

    test: list[str] | None = None
    derive: list[str] | None = None
    at: list[str] | None = None
    invert: list[str] | None = None
    wald: bool = False
    control: str | None = None
    residuals: bool = False
    influence: bool = False
    lack_of_fit: bool = False
    diagnostics: bool = False
    shapiro_wilk: bool = False
    no_checks: bool = False
    steps: bool = False
    report: str | None = None
    plot: str | None = None
    lang: Literal["en", "zh"] | None = None
    save: str | None = None
    json: bool = False

    @property
    def interval(self) -> str:
        return "wald" if self.wald else "fieller"


def add_files(
    output: Output,
    asked: ResultArguments,
    report: Callable[[], Sequence[Block]],
    figure: Callable[[], Figure],
    save: Callable[[str], None],
) -> None:
    inputs = output.inputs
    if asked.report:
        output.write(asked.report, partial(write_bytes, asked.report, rendered_report(asked.report, report(), inputs)))
    if asked.plot:
        output.write(asked.plot, partial(write_bytes, asked.plot, rendered_plot(asked.plot, figure(), inputs)))
    if asked.save:
        output.write(asked.save, partial(save, asked.save))


def show_fit(output: Output, fit: Any, asked: ResultArguments, extras: Output | None = None) -> None:
    """The fit, then what was asked for, and last the verdict, where it stays in sight."""
    earlier = output.values.pop("findings", [])
    before = output.blocks
    output.blocks = []
    output.add([], **(fit.to_dict() if asked.json else {}))
    if extras:
        output.add(extras.blocks, **extras.values)
        output.files += extras.files
        output.inputs += extras.inputs
    if asked.test:
        tests = [fit.test(hypothesis) for hypothesis in asked.test]
        output.add(tests_section(tests), tests=tests)
    if asked.derive:
        table = fit.derive(*asked.derive)
        output.add([Heading(say("Derived quantities")), coefficient_grid(table, fit.df, fit.level)], derived=table)
    if asked.at:
        add_predictions(output, fit, typed_rows(asked.at, fit.predictors))
    if asked.invert:
        table = fit.invert([numbers("--invert", [text]) for text in asked.invert], interval=asked.interval)
        output.add(inversion_section(table, fit.predictors[0], fit.level), inverted=table)
    if asked.control:
        ends = [numbers("--control", [end]) for end in asked.control.split(":")]
        if len(ends) != 2 or max(map(len, ends)) != 1:
            raise OptionError("--control takes LOW:HIGH, such as 10:20.")
        result = fit.control(*(end[0] if end else None for end in ends))
        output.add(control_section(result, fit.predictors[0]), control=result)
    if asked.residuals:
        table = result_table(row=fit.row_numbers(), fitted=fit.fitted(), residual=fit.residuals())
        output.add([Heading(say("Residuals")), plain_grid(table)], residuals=table)
    if asked.influence:
        table = fit.influence()
        press = fit.press()
        output.add(influence_section(table, press), influence=table, press=press)
    if asked.lack_of_fit:
        result = fit.lack_of_fit()
        output.add(lack_of_fit_section(result), lack_of_fit=result)
    if asked.diagnostics or asked.shapiro_wilk:
        if not isinstance(fit, CheckedFit):
            raise OptionError("The tests behind the checks are defined for least squares only.")
        table = fit.diagnostics(shapiro_wilk=asked.shapiro_wilk)
        output.add(diagnostics_section(table), diagnostics=table)
    answers = [*before, *output.figures, *output.blocks]
    output.inputs.append(fit._path)
    contents = fit.contents(asked.steps, not asked.no_checks) if asked.report else None
    if contents:
        contents.answers = answers
        verdict = contents.verdict
        findings = contents.findings
    else:
        verdict, findings = (notices(fit.findings), fit.findings) if asked.no_checks else fit.verdict()
    # Past this many rows, a text plot would cost another pass and show a blot.
    is_plotted = asked.plot or (not asked.json and fit.statistics.n <= _MOST_PLOTTED and fit._own_frame())
    figure = (output.figures[:1] or [fit._main_figure(fit._own_frame())]) if is_plotted else []
    add_files(output, asked, lambda: contents.blocks() if contents else [], lambda: figure[0], fit.save)
    shown = (
        []
        if asked.json
        else [
            *before,
            *fit.document(),
            *(one for one in figure if one.series[0].kind == "points"),
            *output.blocks,
            *(fit.steps() if asked.steps else ()),
            *verdict,
        ]
    )
    output.blocks = shown
    output.values["findings"] = earlier + with_messages(tuple(findings))
    output.show()
