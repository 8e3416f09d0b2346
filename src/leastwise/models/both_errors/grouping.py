"""Lines through the means of the lowest and the highest rows by x: halves (Wald, 1940) or thirds (Bartlett, 1949)."""

from math import inf, sqrt

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.records import note
from leastwise.inference.distributions import t_critical
from leastwise.models.both_errors.line import Line, Pairs


def _lowest(x: Floats, size: int) -> Floats:
    """Each row's share in the group. Rows that tie at its edge share alike, so their order does not matter."""
    edge = np.partition(x, size - 1)[size - 1]
    below = x < edge
    tied = x == edge
    return below + tied * ((size - below.sum()) / tied.sum())


def fit_grouping(pairs: Pairs, groups: int) -> Line:
    n = pairs.n
    u = pairs.u - pairs.u.mean()
    v = pairs.v - pairs.v.mean()
    size = n // 2 if groups == 2 else round(n / 3)
    contrast = _lowest(-pairs.x, size) - _lowest(pairs.x, size)
    contrast /= np.linalg.norm(contrast)
    gap = float(np.sum(contrast * u))
    slope = float(np.sum(contrast * v)) / gap
    height = pairs.v.mean() - slope * pairs.u.mean()
    residuals = np.zeros(n) if pairs.is_exact(height, slope) else v - slope * u
    within = u - gap * contrast
    scatter = sqrt(np.sum(residuals**2) / (n - 2))
    root = np.diag([scatter / sqrt(n), scatter / gap])
    line = pairs.line(
        "wald" if groups == 2 else "bartlett", np.array([height, slope]), root, n - 2, scatter * pairs.y_unit
    )
    line.figures = {
        "within_share": float(np.sum(within**2)) / (n - 2) / gap**2,
        "within_tilt": float(np.sum(within * residuals)) / (n - 2) / gap**2 * pairs.units[1, 0],
    }
    line.findings.append(note("grouping_assumed", size=size))
    return line


def slope_limits(line: Line, level: float) -> tuple[float, float]:
    """The slopes for which the two groups' mean residuals do not differ by a t test: the roots of a quadratic."""
    assert line.root is not None
    t2 = t_critical(level, line.df) ** 2
    tilt = line.figures["within_tilt"]
    leading = 1 - t2 * line.figures["within_share"]
    if leading <= 0:
        return -inf, inf
    half = float(np.hypot(t2 * tilt, sqrt(leading * t2) * line.root[1, 1]))
    return line.slope + (-t2 * tilt - half) / leading, line.slope + (-t2 * tilt + half) / leading
