"""`leastwise calibrate`."""

from dataclasses import dataclass

from cyclopts import Parameter

from leastwise.base.errors import OptionError
from leastwise.cli.common import ALL_ROWS, FileArguments, Output, RowArguments
from leastwise.cli.predict import add_unknowns
from leastwise.cli.results import ResultArguments, show_fit
from leastwise.models.calibration import fit as calibration
from leastwise.models.calibration import fitting
from leastwise.models.calibration.presentation import addition_section
from leastwise.models.linear.fitting import linear


@Parameter(name="*", group="Tolerance and limits")
@dataclass(frozen=True)
class LimitArguments:
    """
    Args:
        tolerance: The error in percent that a standard may have when it is read back.
        alpha: The risk of a false positive, and of a false negative.
        k: At the quantification limit, the interval's half-width is 1/k of the result.
        readings: How many readings of an unknown the limits are for.
    """

    tolerance: float = 15.0
    alpha: float = 0.05
    k: float = 3.0
    readings: int = 1


def calibrate(
    file: str,
    formula: str | None = None,
    /,
    *,
    unknowns: str | None = None,
    unknowns_sheet: str | None = None,
    specimen: str | None = None,
    output: str | None = None,
    standard_addition: bool = False,
    level: float = 0.95,
    limits: LimitArguments = LimitArguments(),
    source: FileArguments = FileArguments(),
    rows: RowArguments = ALL_ROWS,
    results: ResultArguments = ResultArguments(),
) -> None:
    """Fit standards, and find the amounts in unknown specimens with their uncertainty.

    Weights are chosen for you. To decide yourself, give --weights none, 1/x, 1/x^2 or replicates.

    Example: leastwise calibrate standards.csv "signal ~ concentration" --unknowns samples.csv --output results.xlsx

    Args:
        file: The table of standards.
        formula: Such as "signal ~ concentration".
        unknowns: A table with the same signal column, or with its replicates side by side, such as y1 and y2.
        unknowns_sheet: Its sheet. Without --unknowns, a sheet of the workbook that has the standards.
        specimen: A column of the unknowns that marks the rows which are replicates of one specimen.
        output: Write the unknowns with their results to this CSV, xlsx or Parquet file.
        standard_addition: The table has amounts added to one specimen; find how much it held.
        level: The confidence level.
    """
    unknowns = unknowns or (unknowns_sheet and file)
    if (unknowns is None and (specimen or output)) or (unknowns and standard_addition):
        raise OptionError("--specimen and --output go with --unknowns, and --standard-addition does not.")
    chosen = rows.keywords()
    after = Output(results.json)
    if standard_addition:
        fit = linear(formula, source.open(file, formula), level=level, **chosen)
        table = fitting.standard_addition(fit, interval=results.interval)
        after.add(addition_section(table, level), standard_addition=table)
    else:
        chosen["weights"] = rows.weights or "auto"
        fit = fitting.calibrate(formula, source.open(file, formula), level=level, **vars(limits), **chosen)
    if unknowns:
        specimens = source.open_another(unknowns, unknowns_sheet)
        after.inputs.append(specimens.path)
        table = calibration.quantify(fit, specimens, specimen, interval=results.interval)
        add_unknowns(after, fit, table, level, output)
        fit = fit.with_unknowns(table) if isinstance(fit, calibration.Calibration) else fit
    show_fit(Output(results.json), fit, results, after)
