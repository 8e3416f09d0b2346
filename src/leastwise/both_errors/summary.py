"""What is said of any line with errors in both variables: its figures, its findings and its intervals."""

from math import nan, sqrt
from typing import Any

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import warning
from leastwise.both_errors.agreement import cusum
from leastwise.both_errors.grouping import slope_limits
from leastwise.both_errors.line import Line, LineStatistics, Pairs
from leastwise.linear.delta import lengths
from leastwise.linear.distributions import ratio, t_critical, t_p_value

_BENT = 0.0125


def completed(line: Line, pairs: Pairs) -> Line:
    n, (sxx, sxy, syy) = pairs.n, pairs.sums
    r = float(np.clip(ratio(sxy, sqrt(sxx * syy)), -1, 1))
    greatest, p_value, distance = cusum(pairs, line)
    is_exact = line.reading_sd == 0 or line.figures.get("chi2") == 0
    scatter = float(np.linalg.norm((pairs.y - line.at(pairs.x)) / pairs.y_unit)) * pairs.y_unit * (not is_exact)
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
    return line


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
