"""What is said of any line with errors in both variables: its figures, its findings and its intervals."""

from math import frexp, nan, sqrt
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import Finding, warning
from leastwise.inference.delta import lengths
from leastwise.inference.distributions import ratio, t_critical, t_p_value
from leastwise.models.both_errors.agreement import cusum
from leastwise.models.both_errors.grouping import slope_limits
from leastwise.models.both_errors.line import Line, LineStatistics, Pairs
from leastwise.solve.magnitudes import range_notes

_BENT = 0.0125


def scatter_about(line: Line, pairs: Pairs) -> float:
    """The norm of the residuals, at any scale."""
    return float(np.linalg.norm((pairs.y - line.at(pairs.x)) / pairs.y_unit)) * pairs.y_unit


def completed(line: Line, pairs: Pairs, level: float) -> Line:
    n = pairs.n
    sxx, sxy, syy = pairs.sums
    r = float(np.clip(ratio(sxy, sqrt(sxx * syy)), -1, 1))
    greatest, p_value, distance = cusum(pairs, line)
    is_exact = line.reading_sd == 0 or line.figures.get("chi2") == 0
    scatter = 0.0 if is_exact else scatter_about(line, pairs)
    line.figures |= {
        "n": n,
        "r": r,
        "r_squared": r * r,
        "rss": scatter * scatter,
        "sigma": scatter / sqrt(n - 2),
        "cusum": greatest,
        "cusum_p_value": p_value,
    }
    if is_exact:
        line.findings.append(warning("perfect_fit", constant_response=not syy, known_sd=line.df == np.inf))
    elif (
        line.method not in ("york", "theil-sen")
        and not t_p_value(r * sqrt((n - 2) / max(1 - r * r, 1e-16)), n - 2) < 0.05
    ):
        line.findings.append(warning("weak_relation", r=r))
    if p_value < _BENT and distance > 0.1:
        line.findings.append(warning("not_straight", p_value=p_value))
    line.findings += _gaps(line, pairs, level)
    return line


def _gaps(line: Line, pairs: Pairs, level: float) -> list[Finding]:
    """Why some of the figures are not finite."""
    sizes = [pairs.x_unit, pairs.y_unit, *([] if line.root is None else lengths(line.root))]
    found = range_notes(frexp(size)[1] for size in sizes)
    limits = slope_limits(line, level) if "within_share" in line.figures else line.limits
    if line.root is not None and np.isnan(line.root).any():
        found.append(warning("no_interval"))
    elif limits is not None and not np.isfinite(limits).all():
        found.append(warning("unbounded_slope", level=level))
    return found


def line_statistics(line: Line, level: float) -> LineStatistics:
    n = int(line.figures["n"])
    values: dict[str, Any] = {name: line.figures.get(name, nan) for name in LineStatistics.__dataclass_fields__}
    values |= {"n": n, "rank": 2, "df_model": 1, "df_residual": n - 2, "centred": True, "level": level}
    values["t_critical"] = float(t_critical(level, line.df))
    return LineStatistics(**values)


def limits_at(line: Line, gradients: Floats, level: float) -> Floats:
    """Limits of some combinations of the height and the slope, from the draws if there are any."""
    if line.draws is not None and line.draws.size:
        parts = np.array_split(gradients, len(gradients) // 1000 + 1)
        return np.vstack(
            [np.quantile(part @ line.draws, [(1 - level) / 2, (1 + level) / 2], axis=1).T for part in parts]
        )
    margins = t_critical(level, line.df) * lengths(gradients @ line.root) if line.root is not None else nan
    values = gradients @ [line.height, line.slope]
    return np.column_stack([values - margins, values + margins])


def coefficient_limits(line: Line, level: float) -> Floats:
    limits = limits_at(line, np.array([[1.0, -line.centre], [0.0, 1.0]]), level)
    if "within_share" in line.figures:
        limits[1] = slope_limits(line, level)
    return limits
