"""The vocabulary that every kind of fit speaks."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NoReturn, Self

import polars as pl

from leastwise.base.arrays import Floats, read_only
from leastwise.base.errors import UnavailableError
from leastwise.base.records import Finding, TestResult
from leastwise.base.text import say
from leastwise.document.blocks import Block, Summary
from leastwise.document.terminal import as_text
from leastwise.fit.findings import notices
from leastwise.fit.findings import with_messages as with_messages
from leastwise.fit.plain import plain
from leastwise.fit.saving.model_file import write_model
from leastwise.formula.hypotheses import parse_hypothesis, parse_quantity
from leastwise.inference import delta
from leastwise.inference.distributions import check_level, ratio, t_p_value
from leastwise.inference.intervals import coefficient_table
from leastwise.tables.writing import PathLike


class Immutable:
    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    __delattr__ = __setattr__


class Findings(tuple[Finding, ...]):
    """A tuple of findings that prints as sentences."""

    def __repr__(self) -> str:
        return as_text(notices(self)) or say("No findings.")


class Fit(Immutable, ABC):
    """A fitted model. It cannot be changed, and what is undefined in it is NaN (in a table, null).

    >>> fit = linear("length ~ load", "examples/spring.csv")
    >>> isinstance(fit, Fit), fit.terms
    (True, ('Intercept', 'load'))
    """

    kind: ClassVar[str]
    formula: str
    terms: tuple[str, ...]
    level: float
    findings: tuple[Finding, ...]
    df: float  # of tests and intervals; infinite if the variance is known
    _path: str | None  # of the data

    @property
    @abstractmethod
    def estimates(self) -> Floats:
        """The coefficients, in the order of `terms`."""

    @property
    @abstractmethod
    def std_errors(self) -> Floats:
        """Their standard errors."""

    @property
    @abstractmethod
    def covariance(self) -> Floats:
        """Their covariance matrix."""

    @property
    @abstractmethod
    def statistics(self) -> Any:
        """A record of `n`, `df_residual`, `rss`, `sigma`, `r_squared`, `aic` and more."""

    @abstractmethod
    def document(self) -> Summary:
        """What `print` shows, but for the findings."""

    @abstractmethod
    def _stored(self) -> dict[str, Any]: ...

    @abstractmethod
    def _scatter(self, gradients: Floats) -> Floats:
        """For quantities with these rows of derivatives, a matrix whose rows' products are their covariances."""

    @property
    def _values(self) -> Floats:
        """The estimates, with any one solution in place of those that are not determined."""
        return self.estimates

    def test(self, hypothesis: str, alternative: str | None = None, level: float | None = None) -> TestResult:
        """Test one or more restrictions, such as `"age = -40"` or `"a = 2*b, c = 0"`.

        `alternative` is "two-sided", "less" or "greater"; writing `"age < -40"` means the same as "less".

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> round(fit.test("load = 0.51").p_value, 3)
        0.187
        """
        return self._test(hypothesis, alternative, self.level if level is None else check_level(level))

    def _test(self, text: str, alternative: str | None, level: float) -> TestResult:
        hypothesis = parse_hypothesis(text, self.terms, {})
        return delta.test_estimates(text, hypothesis, self._values, self._scatter, self.df, alternative, level)

    def derive(self, *expressions: str, level: float | None = None) -> pl.DataFrame:
        """Quantities worked out from the coefficients, with their uncertainty to first order.

        >>> linear(x=[1, 2, 3, 4], y=[3.1, 4.9, 7.2, 8.8]).derive("-Intercept/x")["estimate"].round(3).item()
        -0.593
        """
        level = self.level if level is None else check_level(level)
        nodes = [parse_quantity(text, self.terms) for text in expressions]
        values, errors = delta.propagate(nodes, self.terms, self._values, self._scatter)
        return coefficient_table(expressions, values, errors, self.df, level)

    @cached_property
    def p_values(self) -> Floats:
        """For the two-sided test of each coefficient against 0."""
        return read_only(t_p_value(ratio(self.estimates, self.std_errors), self.df))

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each term: estimate, standard error, test against 0, and interval."""
        return self.intervals(self.level)

    def intervals(self, level: float) -> pl.DataFrame:
        """The table of coefficients, with intervals at another level.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.intervals(0.99)["conf_low"].round(3).to_list()
        [119.948, 0.505]
        """
        return coefficient_table(self.terms, self.estimates, self.std_errors, self.df, check_level(level))

    def check(self, data: Any = None) -> Findings:
        """The findings of fitting, and those of the checks that apply to this kind of fit."""
        return Findings(self.findings)

    def anova(self, type: int | str | None = None) -> pl.DataFrame:
        """The sums of squares of a least-squares fit."""
        raise self._not_least_squares("anova")

    def lack_of_fit(self, data: Any = None) -> Any:
        """The test of a least-squares fit against repeated readings."""
        raise self._not_least_squares("lack_of_fit")

    def influence(self, data: Any = None) -> pl.DataFrame:
        """What each row does to a least-squares fit."""
        raise self._not_least_squares("influence")

    def _not_least_squares(self, method: str) -> UnavailableError:
        return UnavailableError(
            "{method} is defined for least squares, not for a {kind} fit.",
            method=method,
            kind=getattr(self, "method", self.kind),
        )

    def _with(self, **attributes: Any) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **attributes)
        return copy

    def verdict(self) -> tuple[list[Block], Findings]:
        """What `check` gives, with the blocks that show it."""
        return [*notices(self.findings)], Findings(self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values, as `--json` prints them.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.to_dict()["statistics"]["n"]
        12
        """
        parts = {"coefficients": self.coefficients, "statistics": self.statistics}
        return plain({"kind": self.kind, "formula": self.formula, **parts, "findings": with_messages(self.findings)})

    def save(self, path: PathLike) -> None:
        """Write the fit, without its rows, for `leastwise.load` and `leastwise predict`.

        >>> fit = linear("length ~ load", "examples/spring.csv")
        >>> fit.save("spring.json")
        """
        summary = {"formula": self.formula, "coefficients": self.coefficients, "statistics": self.statistics}
        write_model(path, self.kind, summary, self._stored(), [self._path])

    def __str__(self) -> str:
        return as_text([*self.document(), *notices(self.findings)])

    def __repr__(self) -> str:
        return str(self)
