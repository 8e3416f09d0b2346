"""The result of a linear regression."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from leastwise.base.errors import OptionError, UnavailableError
from leastwise.base.records import TestResult, note
from leastwise.fit.fit import Fit
from leastwise.fit.plain import plain
from leastwise.fit.rows import MeasuredRows, StreamedRows, required
from leastwise.formula.design import INTERCEPT
from leastwise.frame.arguments import Data
from leastwise.inference.sandwiches import request_of, with_covariance
from leastwise.inference.statistics import Statistics
from leastwise.models.linear import collinearity
from leastwise.models.linear.box_cox import BoxCox, box_cox
from leastwise.models.linear.nested import compare_nested
from leastwise.models.linear.record import LeastSquaresModel
from leastwise.models.linear.selection.restriction import restrict
from leastwise.models.linear.selection.result import Search, Selection
from leastwise.solve.centred import Centred
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import Rows


class LinearFit[M: LeastSquaresModel = LeastSquaresModel](Fit[M]):
    """What `leastwise.linear` returns.

    >>> fit = linear("length ~ load", "examples/spring.csv")
    >>> round(fit.statistics.r_squared, 4)
    0.9997
    """

    @property
    def statistics(self) -> Statistics:
        return self._model.statistics

    @property
    def centred(self) -> Centred:
        """The means, and Sxx, Sxy and Syy."""
        return self._model.centred

    def standardised(self) -> pl.DataFrame:
        """The table of coefficients, in standard deviations of the response for one of each column.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.standardised()["estimate"].round(2).to_list()
        [0.77, 0.48, 0.27, -0.11]
        """
        return collinearity.standardised_table(self._model.predictor, self._model.problem())

    def collinearity(self) -> pl.DataFrame:
        """For each term, its variance inflation: `vif` as in textbooks, `vif_between` with other predictors only.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.collinearity()["vif"].round(2).to_list()
        [1.01, 1.05, 1.05]
        """
        return collinearity.inflation_table(self._model.predictor, self._model.problem())

    def condition_number(self, scaled: bool = True) -> float:
        """Of the uncentred design; with `scaled`, after giving each column the same length.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> round(fit.condition_number())
        34
        """
        return collinearity.condition_number(self._model.predictor, self._model.problem(), scaled)

    def box_cox(self, data: Data | None = None) -> BoxCox:
        """The power of the response that suits this model best, with its interval and a formula to try.

        >>> linear("counts ~ time", "examples/decay.csv").box_cox().formula
        'counts^-0.5 ~ time'
        """
        return box_cox(self._model.predictor, self._frame(data))

    def compare(self, other: LinearFit, data: Data | None = None) -> TestResult:
        """The F test between this fit and a smaller or larger one, for the same rows.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.compare(linear("yield ~ temperature", "examples/reactor.csv")).df
        3
        """
        if not isinstance(other, LinearFit):
            raise OptionError("A linear fit can be compared only with another linear fit.")
        return compare_nested(
            (self._model.predictor, self._frame(data)), (other._model.predictor, other._frame(data)), self.level
        )

    def select(
        self,
        method: str = "stepwise",
        criterion: str = "bic",
        *,
        always: str | Iterable[str] = (),
        start: str | None = None,
        enter: float = 0.05,
        remove: float = 0.1,
        top: int = 3,
        data: Data | None = None,
    ) -> Selection[LinearFit]:
        """Choose among this fit's terms. Categories stay whole, and a power or interaction keeps its lower terms.

        Args:
            method: "stepwise", "forward", "backward", or "subsets" for the best of all subsets.
            criterion: "bic" or "aic"; also "f" for steps, and "cp" or "adj_r_squared" for subsets.
            always: Terms that must stay.
            start: "full" or "empty", for "stepwise". By default full, if there are rows enough.
            enter: With "f", the p-value below which a term comes in.
            remove: With "f", the p-value above which a term goes.
            top: How many subsets of each size to list.
            data: For a saved fit, the data that it was fitted to.

        >>> linear("strength ~ . - batch", "examples/process.csv").select("subsets").best.formula
        'strength ~ temperature + pressure + moisture + ph + additive'
        """
        if data is None and isinstance(self._model.rows, StreamedRows):
            data = self._model.rows.stream.passes.source()
        fit = self._with_rows(data)
        source = required(fit._model.rows)
        assert isinstance(source, MeasuredRows)
        full = fit._model.predictor
        search = Search(
            method=method, criterion=criterion, always=always, start=start, enter=enter, remove=remove, top=top
        ).checked()
        terms, table = search.run(full, fit._model.problem())
        if not terms:
            raise UnavailableError("No term earns its place, and without an intercept that leaves no model.")
        chosen, rows = restrict(full, source.measured, terms)
        chosen = with_covariance(chosen, rows.frame, request_of(full))
        remark = note("selected", candidates=sum(term != INTERCEPT for term in full.design.terms))
        best = linear_fit(replace(chosen, findings=(*chosen.findings, remark)), rows, fit._path)
        return Selection(search.method, search.criterion, table, best)

    def to_dict(self) -> dict[str, Any]:
        centred = self.centred if self._model.predictor.is_line else None
        return super().to_dict() | plain({"anova": self.anova(), "centred": centred})


def linear_fit(linear: LinearModel, rows: Rows | None = None, path: str | None = None) -> LinearFit:
    return LinearFit(LeastSquaresModel(linear, None if rows is None else MeasuredRows(rows)), path)
