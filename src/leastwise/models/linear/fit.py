"""The result of a linear regression."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from math import copysign
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import OptionError, UnavailableError
from leastwise.base.records import TestResult, note
from leastwise.document.blocks import Block, Figure, Summary
from leastwise.document.figures import added_variable_figures, coefficient_figure
from leastwise.fit.checked import CheckedFit
from leastwise.fit.design_fit import DesignFit
from leastwise.fit.plain import plain
from leastwise.formula.design import INTERCEPT
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference import anova
from leastwise.inference.checks.review import Review, Subject
from leastwise.inference.geometry import linear_geometry
from leastwise.inference.sandwiches import request_of, with_covariance
from leastwise.inference.statistics import Statistics, statistics
from leastwise.models.linear import collinearity
from leastwise.models.linear.box_cox import BoxCox, box_cox
from leastwise.models.linear.collinearity_check import check_collinearity
from leastwise.models.linear.nested import compare_nested
from leastwise.models.linear.presentation import linear_summary
from leastwise.models.linear.selection.restriction import restrict
from leastwise.models.linear.selection.result import Selection, search
from leastwise.models.linear.worked_solution import linear_steps, replicate_steps, sums_table
from leastwise.solve.centred import Centred, centred_sums
from leastwise.solve.elimination import Problem
from leastwise.solve.rows import problem_of
from leastwise.tables.series import to_series


class LinearFit(CheckedFit, DesignFit):
    """What `leastwise.linear` returns.

    >>> fit = linear("length ~ load", "examples/spring.csv")
    >>> round(fit.statistics.r_squared, 4)
    0.9997
    """

    kind = "linear"

    @cached_property
    def statistics(self) -> Statistics:
        model = self._model
        sign = copysign(1, self.estimates[1]) if model.is_line else 1.0
        return statistics(model.sums, anova.regression(model, self._problem()).f, model.spread.df, sign, self.level)

    @cached_property
    def centred(self) -> Centred:
        """The means, and Sxx, Sxy and Syy."""
        return centred_sums(self._model)

    def anova(self, type: int | str | None = None) -> pl.DataFrame:
        """Regression, residual and total; or with `type` 1, 2 or 3, a row for each term with its partial F.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.anova(2)["df"].to_list()
        [1, 1, 2, 35]
        """
        return anova.anova_table(self._model, self._problem(), type)

    def standardised(self) -> pl.DataFrame:
        """The table of coefficients, in standard deviations of the response for one of each column.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.standardised()["estimate"].round(2).to_list()
        [0.77, 0.48, 0.27, -0.11]
        """
        return collinearity.standardised_table(self._model, self._problem())

    def collinearity(self) -> pl.DataFrame:
        """For each term, its variance inflation: `vif` as in textbooks, `vif_between` with other predictors only.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.collinearity()["vif"].round(2).to_list()
        [1.01, 1.05, 1.05]
        """
        return collinearity.inflation_table(self._model, self._problem())

    def condition_number(self, scaled: bool = True) -> float:
        """Of the uncentred design; with `scaled`, after giving each column the same length.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> round(fit.condition_number())
        34
        """
        return collinearity.condition_number(self._model, self._problem(), scaled)

    def box_cox(self, data: Any = None) -> BoxCox:
        """The power of the response that suits this model best, with its interval and a formula to try.

        >>> linear("counts ~ time", "examples/decay.csv").box_cox().formula
        'counts^-0.5 ~ time'
        """
        return box_cox(self._model, self._frame(data))

    def compare(self, other: LinearFit, data: Any = None) -> TestResult:
        """The F test between this fit and a smaller or larger one, for the same rows.

        >>> fit = linear("yield ~ temperature + pressure + catalyst", "examples/reactor.csv")
        >>> fit.compare(linear("yield ~ temperature", "examples/reactor.csv")).df
        3
        """
        if not isinstance(other, LinearFit):
            raise OptionError("A linear fit can be compared only with another linear fit.")
        return compare_nested((self._model, self._frame(data)), (other._model, other._frame(data)), self.level)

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
        data: Any = None,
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
        fit = self if data is None else self.with_data(data)
        model = fit._model
        rows = fit._rows
        if rows is None:
            raise UnavailableError("This fit holds no rows. Pass the data that it was fitted to, as data=.")
        terms, selection = search(model, fit._problem(), method, criterion, always, start, enter, remove, top)
        if not terms:
            raise UnavailableError("No term earns its place, and without an intercept that leaves no model.")
        chosen, rows = restrict(model, rows, terms)
        chosen = with_covariance(chosen, rows.frame, request_of(model))
        remark = note("selected", candidates=len(model.design.terms) - model.design.intercept)
        return selection(LinearFit(replace(chosen, findings=(*chosen.findings, remark)), rows, fit._path))

    def to_dict(self) -> dict[str, Any]:
        centred = self.centred if self._model.is_line else None
        return super().to_dict() | plain({"anova": self.anova(), "centred": centred})

    def document(self) -> Summary:
        return linear_summary(self._model, self.coefficients, self.statistics, self.anova())

    def steps(self) -> list[Block]:
        model = self._model
        frame = self._frame(None)
        is_weighted = model.options.weighting is not None
        table = list(sums_table(*frame.inputs()[:2])) if model.is_line and not is_weighted else []
        blocks = [
            *linear_steps(
                self.centred,
                self.response,
                self.estimates,
                self.statistics,
                model.sums,
                table,
                model.design.intercept,
                is_weighted,
            )
        ]
        with suppress(UnavailableError):
            result = self.lack_of_fit()
            readings = pl.DataFrame(
                [to_series(frame.columns[name]).alias(name).gather(frame.indices()) for name in self.predictors]
            )
            if all(kind.is_numeric() or kind == pl.String for kind in readings.dtypes) and readings.width:
                extra = {"<y>": frame.inputs()[len(self._variables) - 1], "<fit>": self._fitted(frame)}
                blocks += replicate_steps(result, readings.hstack(pl.DataFrame(extra)))
        return blocks

    def _more_figures(self, frame: ModelFrame) -> dict[str, Figure]:
        found = super()._more_figures(frame)
        model = self._model
        if len(self.predictors) < 2 or not found:
            return found
        kept = [
            index
            for index in np.argsort(self.p_values, kind="stable")
            if self.terms[index] != INTERCEPT and model.solution.kept[index]
        ]
        chosen = sorted(kept[:5])
        duals = np.ldexp(self._influences()[chosen], model.solution.exponents[chosen, None])
        terms = [self.terms[i] for i in chosen]
        added = added_variable_figures(
            linear_geometry(model, frame), duals, self.estimates[chosen], terms, self.response
        )
        found["coefficients"] = coefficient_figure(self.standardised(), self.level)
        return found | {f"added {term}": figure for term, figure in zip(terms, added, strict=True)}

    def _problem(self) -> Problem:
        return problem_of(self._model, self._rows)

    def _subject_of(self, frame: ModelFrame) -> Subject:
        model = self._model
        design = self._model.design
        present = {column.monomial for column in design.columns}
        next_powers = {
            index: next(power for power in count(1) if ((index, power),) not in present)
            for index, variable in enumerate(design.variables)
            if not variable.levels
        }
        geometry = linear_geometry(model, frame)
        return Subject(
            geometry, design.predictors, next_powers, model.moments.ranges, model.spread.kind, design.formula
        )

    def _influences(self) -> Floats:
        kept = self._model.solution.kept
        return self._model.influences[:, kept] * kept[:, None]

    def _review(self, data: Any, shapiro_wilk: bool = False) -> Review:
        result = super()._review(data, shapiro_wilk)
        return replace(result, outcomes=result.outcomes + check_collinearity(self._model, self._problem()))
