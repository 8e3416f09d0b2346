"""Fitting standards, with the weights that suit them."""

from dataclasses import replace

import numpy as np
import polars as pl

from leastwise.base.errors import DataError, OptionError
from leastwise.base.records import Finding, warning
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import reweighted
from leastwise.frame.inputs import open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import Weighting
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.models.calibration.fit import Calibration, checked_settings
from leastwise.models.calibration.weighting import (
    by_power,
    by_replicates,
    can_weigh_by_replicates,
    choose,
    restricted_likelihood,
)
from leastwise.models.linear.fit import LinearFit
from leastwise.solve.least_squares import fit_rows, fit_table, measure_frame

_RULES = ("auto", "none", "1/x", "1/x^2", "replicates")


def calibrate(
    formula: FormulaOrData | None = None,
    standards: Data | None = None,
    *,
    x: Values | None = None,
    y: Values | None = None,
    weights: PerRow | None = "auto",
    sd: PerRow | None = None,
    tolerance: float = 15.0,
    alpha: float = 0.05,
    k: float = 3.0,
    readings: int = 1,
    where: PerRow | None = None,
    exclude: RowNumbers | None = None,
    level: float = 0.95,
) -> Calibration:
    """Fit a calibration line or polynomial to standards.

    Args:
        formula: Such as "signal ~ concentration".
        standards: A path, a pandas, polars or Arrow table, or a dict of columns.
        weights: "auto" chooses among "none", "1/x", "1/x^2" and "replicates", where x stands for the predictor and a
            blank is weighted like the lowest standard. Anything else is taken as by `linear`.
        tolerance: The error in percent that a standard may have when it is read back.
        alpha: The risk of a false positive, and of a false negative, for the limits.
        k: At the quantification limit, the interval's half-width is 1/k of the result.
        readings: How many readings of an unknown the limits are for.

    The other arguments are those of `linear`.

    >>> calibrate("absorbance ~ concentration", "examples/standards.csv").invert([0.25, 9])["status"].to_list()
    ['ok', 'above_range']
    """
    settings = checked_settings(tolerance, alpha, k, readings)
    level = check_level(level)
    source = open_source(formula, standards, x, y)
    arguments = RowArguments(sd=sd, where=where, exclude=exclude)
    specification = specify(source, arguments)
    column = specification.formula.columns[0]
    rule = _rule(weights, column)
    if rule not in _RULES or (sd is not None and rule not in ("auto", "none")):
        specification = specify(source, replace(arguments, weights=weights))
        rule = "none"
    given = specification.options.weighting
    start, drawn = fit_table(source.table, specification, level)

    def fitted(weighting: Weighting | None) -> Calibration:
        model = start
        rows = drawn
        if weighting is not None:
            rows = measure_frame(reweighted(drawn.frame, source.table, weighting), drawn.basis.layout)
            model = fit_rows(rows, level)
        return Calibration(model, rows, source.table.path)._with(**settings)

    first = fitted(None)
    if first._model.sums.rank < len(first.terms) or not first.statistics.r_squared > 1e-20:
        raise DataError("This is no calibration: the standards must differ, and their signal with them.")
    known, signal, _, _ = first._read_back(drawn.frame)
    fits = {"none" if given is None else given.text: first}
    for power, name in enumerate(("1/x", "1/x^2"), 1):
        if rule == name or (rule == "auto" and sd is None and known.min() >= 0):
            fits[name] = fitted(by_power(column, known, power))
    if rule == "replicates" or (rule == "auto" and sd is None and can_weigh_by_replicates(known, signal)):
        fits["replicates"] = fitted(by_replicates(column, known, signal))
    return _chosen(fits, rule == "auto", len(np.unique(known)))


def _rule(weights: PerRow | None, column: str) -> str | None:
    """The weights as `_RULES` would spell them, with x for the predictor. None if they are not text."""
    if weights is None:
        return "none"
    if not isinstance(weights, str):
        return None
    rule = weights.replace(" ", "").replace("**2", "^2").replace("²", "^2")
    return rule.replace(f"1/{column.replace(' ', '')}", "1/x") if rule.startswith("1/") else rule


def _frame_of(fit: Calibration) -> ModelFrame:
    """The rows that were fitted a moment ago, and so need no verifying."""
    assert fit._rows
    return fit._rows.frame


def _chosen(fits: dict[str, Calibration], is_automatic: bool, levels: int) -> Calibration:
    read_back = [fit._read_back(_frame_of(fit)) for fit in fits.values()]
    names = list(fits)
    misses = [np.where(known == 0, 0.0, np.nan_to_num(np.abs(errors), nan=np.inf)) for known, _, _, errors in read_back]
    worst = [one.max() for one in misses]
    scores = np.array(
        [restricted_likelihood(fit._model) - (levels - 1) * (name == "replicates") for name, fit in fits.items()]
    )
    scores = scores - scores[0]
    best = len(fits) - 1
    if is_automatic:
        best = choose(scores, np.array(worst), fits[names[0]].tolerance)
    fit = fits[names[best]]
    findings = list[Finding]()
    if len(failed := np.flatnonzero(misses[best] > fit.tolerance)):
        findings.append(
            warning(
                "out_of_tolerance", **_frame_of(fit).named(failed), worst=float(worst[best]), tolerance=fit.tolerance
            )
        )
    if fit.statistics.f_p_value > 1 - fit.level:
        findings.append(warning("flat_calibration", p_value=fit.statistics.f_p_value))
    rows = [[name, float(scores[index]), float(worst[index]), index == best] for index, name in enumerate(names)]
    model = replace(fit._model, findings=(*fit.findings, *findings))
    return fit._with(_model=model, findings=model.findings, _candidates=rows)


def standard_addition(fit: LinearFit, level: float | None = None, interval: str = "fieller") -> pl.DataFrame:
    """The amount in a specimen to which known amounts were added: how far before 0 the line meets the axis.

    >>> standard_addition(linear(x=[0, 1, 2, 3], y=[2.0, 3.1, 3.9, 5.0]))["estimate"].round(2).item()
    2.07
    """
    if not isinstance(fit, LinearFit) or not fit._model.is_line:
        raise OptionError("Standard addition takes a straight line, of the signal against the amount added.")
    table = LinearFit.invert(fit, 0.0, level, interval=interval, variance="none", weights=None)
    status = pl.col("status").replace("extrapolated", "ok")
    return table.select(
        -pl.col("estimate"), "std_error", conf_low=-pl.col("conf_high"), conf_high=-pl.col("conf_low"), status=status
    )
