"""What is asked for, as plain and frozen data. A request's docstring is the help that a user is shown.

Nothing here loads NumPy, polars or SciPy, so that help is quick.
"""

# The groups of options are frozen, so they are safe as defaults.
# ruff: noqa: RUF009

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

from leastwise.analysis.options import (
    CovarianceOptions,
    ErrorOptions,
    GroupOptions,
    LimitOptions,
    LinearOptions,
    ParameterOptions,
    ReadingOptions,
    ResultOptions,
    RowOptions,
    SelectionOptions,
)


@dataclass(frozen=True)
class FitRequest:
    """Fit a line, a polynomial or a model with several predictors, and check it.

    Example: leastwise fit data.csv "strength ~ age"

    Args:
        file: The table, or a pattern in quotes such as "parts/*.csv".
        formula: Such as "y ~ x + log(z)". Without one, the second of two numeric columns is fitted on the first.
        level: The confidence level.
        huber: Use Huber regression, in which a few wild responses count for little.
        compare_lines: Fit a line for each group in this column, and test whether they share a slope or intercept.
        scheduler: The address of a Dask scheduler, whose workers then read the files.
    """

    analysis: ClassVar[str] = "fit"

    file: str
    formula: str | None = None
    _: KW_ONLY
    level: float = 0.95
    huber: bool = False
    compare_lines: str | None = None
    scheduler: str | None = None
    reading: ReadingOptions = ReadingOptions()
    groups: GroupOptions = GroupOptions()
    rows: RowOptions = RowOptions()
    robust: CovarianceOptions = CovarianceOptions()
    selection: SelectionOptions = SelectionOptions()
    extras: LinearOptions = LinearOptions()
    results: ResultOptions = ResultOptions()


@dataclass(frozen=True)
class CurveRequest:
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

    analysis: ClassVar[str] = "curve"

    file: str | None = None
    formula: str | None = None
    _: KW_ONLY
    shape: str | None = None
    shapes: tuple[str, ...] = ()
    linearise: bool = False
    errors: Literal["constant", "relative"] = "constant"
    profile: bool = False
    level: float = 0.95
    list_shapes: bool = False
    parameters: ParameterOptions = ParameterOptions()
    reading: ReadingOptions = ReadingOptions()
    groups: GroupOptions = GroupOptions()
    rows: RowOptions = RowOptions()
    robust: CovarianceOptions = CovarianceOptions()
    results: ResultOptions = ResultOptions()


@dataclass(frozen=True)
class CompareRequest:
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

    analysis: ClassVar[str] = "compare"

    file: str
    formula: str | None = None
    _: KW_ONLY
    method: str | None = None
    decision_levels: tuple[str, ...] = ()
    relative: bool = False
    true_points: bool = False
    level: float = 0.95
    errors: ErrorOptions = ErrorOptions()
    reading: ReadingOptions = ReadingOptions()
    rows: RowOptions = RowOptions()
    results: ResultOptions = ResultOptions()


@dataclass(frozen=True)
class CalibrateRequest:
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

    analysis: ClassVar[str] = "calibrate"

    file: str
    formula: str | None = None
    _: KW_ONLY
    unknowns: str | None = None
    unknowns_sheet: str | None = None
    specimen: str | None = None
    output: str | None = None
    standard_addition: bool = False
    level: float = 0.95
    limits: LimitOptions = LimitOptions()
    reading: ReadingOptions = ReadingOptions()
    rows: RowOptions = RowOptions()
    results: ResultOptions = ResultOptions()


@dataclass(frozen=True)
class PredictRequest:
    """Predict from a saved model, with intervals.

    Example: leastwise predict model.json new.csv

    Args:
        model: A file written by --save.
        file: A table of new rows, with the model's predictors.
        at: In place of a file, a point such as "age=10" or "a=1,g=B". May be repeated.
        level: The confidence level; by default that of the fit.
        readings: Give the interval for the mean of this many new readings.
        simultaneous: Widen the intervals of the mean to hold for the whole line at once.
        weights: The weight of each new reading, after a weighted fit.
        sd: The standard deviation of each new reading, after a fit with --sd.
        invert: The table, or --at, has readings of the response: find x from them.
        specimen: With --invert, a column that marks the rows which are replicates of one specimen.
        output: Write the new rows with their predictions to this table.
        lang: The language of all output.
        json: Print one JSON object.
    """

    analysis: ClassVar[str] = "predict"

    model: str
    file: str | None = None
    _: KW_ONLY
    at: tuple[str, ...] = ()
    level: float | None = None
    readings: int = 1
    simultaneous: bool = False
    weights: str | None = None
    sd: str | None = None
    invert: bool = False
    specimen: str | None = None
    output: str | None = None
    json: bool = False
    lang: Literal["en", "zh"] | None = None
    reading: ReadingOptions = ReadingOptions()


type Request = FitRequest | CurveRequest | CompareRequest | CalibrateRequest | PredictRequest

REQUESTS: frozendict[str, type[Request]] = frozendict(
    {record.analysis: record for record in (FitRequest, CurveRequest, CompareRequest, CalibrateRequest, PredictRequest)}
)
