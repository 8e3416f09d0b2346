"""Fitting standards, with the weights that suit them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError, OptionError
from leastwise.base.records import warning
from leastwise.fit.rows import MeasuredRows
from leastwise.frame.arguments import Data, FormulaOrData, PerRow, RowArguments, RowNumbers, Values
from leastwise.frame.building import reweighted
from leastwise.frame.inputs import open_source
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import Weighting
from leastwise.frame.specification import specify
from leastwise.inference.distributions import check_level
from leastwise.models.calibration.fit import Calibration
from leastwise.models.calibration.record import CalibrationModel, Candidate, ReadBack, checked_settings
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

    def weighted(weighting: Weighting | None) -> _Trial:
        if weighting is None:
            return first
        rows = measure_frame(reweighted(drawn.frame, source.table, weighting), drawn.basis.layout)
        return _trial(CalibrationModel(fit_rows(rows, level), MeasuredRows(rows), settings=settings), rows.frame)

    as_given = CalibrationModel(start, MeasuredRows(drawn), settings=settings)
    if start.sums.rank < len(start.design.labels) or not as_given.statistics.r_squared > 1e-20:
        raise DataError("This is no calibration: the standards must differ, and their signal with them.")
    first = _trial(as_given, drawn.frame)
    known = first.read_back.known
    signal = first.read_back.reading
    trials = {"none" if given is None else given.text: first}
    for power, name in enumerate(("1/x", "1/x^2"), 1):
        if rule == name or (rule == "auto" and sd is None and known.min() >= 0):
            trials[name] = weighted(by_power(column, known, power))
    if rule == "replicates" or (rule == "auto" and sd is None and can_weigh_by_replicates(known, signal)):
        trials["replicates"] = weighted(by_replicates(column, known, signal))
    return Calibration(_chosen(trials, rule == "auto", len(np.unique(known))), source.table.path)


def _rule(weights: PerRow | None, column: str) -> str | None:
    """The weights as `_RULES` would spell them, with x for the predictor. None if they are not text."""
    if weights is None:
        return "none"
    if not isinstance(weights, str):
        return None
    rule = weights.replace(" ", "").replace("**2", "^2").replace("²", "^2")
    return rule.replace(f"1/{column.replace(' ', '')}", "1/x") if rule.startswith("1/") else rule


@dataclass(frozen=True, eq=False)
class _Trial:
    """The calibration with one weighting."""

    model: CalibrationModel
    frame: ModelFrame
    read_back: ReadBack
    misses: Floats  # each standard's error in percent: 0 for a blank, and infinite if it cannot be read back


def _trial(model: CalibrationModel, frame: ModelFrame) -> _Trial:
    back = model.read_back(frame)
    misses = np.where(back.known == 0, 0.0, np.nan_to_num(np.abs(back.percent_error), nan=np.inf))
    return _Trial(model, frame, back, misses)


def _chosen(trials: dict[str, _Trial], is_automatic: bool, levels: int) -> CalibrationModel:
    """The model of the best trial, or of the last if the weights were asked for, with what was found of them all."""
    names = list(trials)
    worst = np.array([trial.misses.max() for trial in trials.values()])
    scores = np.array([restricted_likelihood(trial.model.predictor) for trial in trials.values()])
    if "replicates" in trials:
        scores[names.index("replicates")] -= levels - 1  # a further variance is estimated at each level but one
    scores -= scores[0]
    tolerance = trials[names[0]].model.settings.tolerance
    best = choose(scores, worst, tolerance) if is_automatic else len(names) - 1
    trial = trials[names[best]]
    linear = trial.model.predictor
    findings = list(linear.findings)
    if len(failed := np.flatnonzero(trial.misses > tolerance)):
        named = trial.frame.named(failed)
        findings.append(warning("out_of_tolerance", **named, worst=float(worst[best]), tolerance=tolerance))
    p_value = trial.model.statistics.f_p_value
    if p_value > 1 - linear.level:
        findings.append(warning("flat_calibration", p_value=p_value))
    candidates = tuple(
        Candidate(name, float(scores[index]), float(worst[index]), index == best) for index, name in enumerate(names)
    )
    predictor = replace(linear, findings=tuple(findings))
    return replace(trial.model, predictor=predictor, candidates=candidates, known_function=trial.model.as_function())


def standard_addition(fit: LinearFit, level: float | None = None, interval: str = "fieller") -> pl.DataFrame:
    """The amount in a specimen to which known amounts were added: how far before 0 the line meets the axis.

    >>> standard_addition(linear(x=[0, 1, 2, 3], y=[2.0, 3.1, 3.9, 5.0]))["estimate"].round(2).item()
    2.07
    """
    if not isinstance(fit, LinearFit) or not fit._model.predictor.is_line:
        raise OptionError("Standard addition takes a straight line, of the signal against the amount added.")
    table = LinearFit.invert(fit, 0.0, level, interval=interval, variance="none", weights=None)
    status = pl.col("status").replace("extrapolated", "ok")
    return table.select(
        -pl.col("estimate"), "std_error", conf_low=-pl.col("conf_high"), conf_high=-pl.col("conf_low"), status=status
    )
