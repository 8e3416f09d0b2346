"""Groups of options that requests are made of. Their docstrings are the help that a user is shown.

Values are as a user types them: an option with several may have them apart, or in one text with commas between.
"""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal


@dataclass(frozen=True, kw_only=True)
class Options:
    """Options that are shown together, under a title."""

    title: ClassVar[str]

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    """How a table is read, where that is not to be guessed.

    Args:
        sheet: The name of a sheet, or its number from 1.
        range: The cells to read, such as B3:D40, B:D or 3:40.
        header: The number of the header's line; 0 if there is none.
        encoding: Such as gbk.
        separator: One character, tab or space.
        decimal: The decimal mark: point or comma.
        date_order: Whether the day or the month comes first: dmy or mdy.
        missing: Further marks for a missing value, such as n.d. May be repeated.
        sideways: Each variable is a row.
        replicates: Columns that hold repeated readings of the response, such as y1,y2,y3.
    """

    title = "Reading the file"

    sheet: str | None = None
    range: str | None = None
    header: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    sideways: bool = False
    replicates: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    """Which rows count, and how much.

    Args:
        weights: Relative 1/variance of each row: a column, or an expression such as "1/x^2".
        sd: Known standard deviations: a column, an expression or one number.
        where: Use only the rows that meet a condition, such as "x > 0".
        exclude: Row numbers to leave out, counted from 1 below the header, such as 3,7,10-12.
    """

    title = "Rows and weights"

    weights: str | None = None
    sd: str | None = None
    where: str | None = None
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class GroupOptions(Options):
    """A separate fit for each value of a key.

    Args:
        by: The key column, or several such as site,sensor.
        output: Write each group's coefficients to this CSV, xlsx or Parquet file.
        output_statistics: The same for each group's status and statistics.
    """

    title = "A fit for each group"

    by: tuple[str, ...] = ()
    output: str | None = None
    output_statistics: str | None = None


@dataclass(frozen=True, kw_only=True)
class CovarianceOptions(Options):
    """Standard errors that allow for unequal or related errors.

    Args:
        covariance: HC3 (or HC0 to HC2) for unequal scatter, newey-west for rows in time order, or pure-error.
        cluster: A column that puts rows with related errors together.
        lags: For newey-west, how many rows apart errors may be related. By default, chosen from the residuals.
    """

    title = "Robust standard errors"

    covariance: str | None = None
    cluster: str | None = None
    lags: int | None = None


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    """A choice among the terms of a linear model.

    Args:
        select: Choose among the formula's terms; subsets tries them all.
        criterion: bic or aic; also f for steps, and cp or adj-r-squared for subsets.
        always: A term that must stay. May be repeated.
        enter: With f, the p-value below which a term comes in.
        remove: With f, the p-value above which a term goes.
    """

    title = "Choosing terms"

    select: Literal["stepwise", "forward", "backward", "subsets"] | None = None
    criterion: str = "bic"
    always: tuple[str, ...] = ()
    enter: float = 0.05
    remove: float = 0.1


@dataclass(frozen=True, kw_only=True)
class LinearOptions(Options):
    """What can be asked only of a linear model.

    Args:
        anova: A table with a row for each term, with sums of squares of this type.
        against: Test against a smaller or larger model, given as a formula.
        standardised: The coefficients in standard deviations.
        collinearity: Each term's VIF, and the condition number.
        box_cox: The best power of the response.
    """

    title = "More about a linear model"

    anova: Literal[1, 2, 3] | None = None
    against: str | None = None
    standardised: bool = False
    collinearity: bool = False
    box_cox: bool = False


@dataclass(frozen=True, kw_only=True)
class ParameterOptions(Options):
    """What is known of a curve's parameters.

    Args:
        start: Values to start from, such as k=0.1,a=5. None are needed. A name alone says that it is a parameter.
        fixed: Parameters that are not to be fitted, such as c=0.
        bounds: Limits, such as k=0:10 or a=0: for no upper limit.
    """

    title = "Parameters of the curve"

    start: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ErrorOptions(Options):
    """What is known of the errors in x and in y.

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

    title = "Errors of the two methods"

    x_to_y_variance: float | None = None
    x_sd: str | None = None
    y_sd: str | None = None
    correlation: str | None = None
    scale_errors: bool = False
    specimen: str | None = None
    x_replicates: tuple[str, ...] = ()
    y_replicates: tuple[str, ...] = ()
    interval: Literal["jackknife", "analytic", "bootstrap"] | None = None
    seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class LimitOptions(Options):
    """How standards are judged, and the limits of detection worked out.

    Args:
        tolerance: The error in percent that a standard may have when it is read back.
        alpha: The risk of a false positive, and of a false negative.
        k: At the quantification limit, the interval's half-width is 1/k of the result.
        readings: How many readings of an unknown the limits are for.
    """

    title = "Tolerance and limits"

    tolerance: float = 15.0
    alpha: float = 0.05
    k: float = 3.0
    readings: int = 1


@dataclass(frozen=True, kw_only=True)
class ResultOptions(Options):
    """What can be asked of any fit.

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

    title = "Results"

    test: tuple[str, ...] = ()
    derive: tuple[str, ...] = ()
    at: tuple[str, ...] = ()
    invert: tuple[str, ...] = ()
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
    def inversion_interval(self) -> str:
        return "wald" if self.wald else "fieller"
