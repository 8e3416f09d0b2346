"""Choosing the weights of a calibration.

The rule: take the weighting with the greatest restricted likelihood (Patterson and Thompson, 1971). To replace equal
weights it must lead by 2, unless those read a standard outside the tolerance and it halves that error. Replicate
variances are charged 1 more for each variance that they estimate.
"""

from itertools import pairwise
from math import log

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError
from leastwise.base.language import later
from leastwise.formula.tree import Name, Node, Number, apply
from leastwise.frame.row_options import Weighting
from leastwise.solve.linear_model import LinearModel

_LEAD = 2.0
LEAST_REPLICATES = 3
_TRUSTED_REPLICATES = 5  # variances from fewer are too noisy to be chosen unasked
_MOST_LEVELS = 40


def by_power(column: str, x: Floats, power: int) -> Weighting:
    """A blank, and any result below the lowest standard, is weighted like that standard."""
    lowest = float(np.abs(x[x != 0]).min())
    size: Node = apply("max", apply("abs", Name(column)), Number(lowest))
    node = apply("/", Number(1.0), size if power == 1 else apply("^", size, Number(power)))
    return Weighting("weights", node, f"1/{column}" + (f"^{power}" if power > 1 else ""))


def _levels(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The distinct standards, and the standard deviation of each; 0 for one with too few readings."""
    levels, first, codes, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    unit = np.ldexp(1.0, np.frexp(np.abs(y).max())[1] - 1)  # keeps the squares within range
    offsets = y / unit - (y / unit)[first][codes]
    squares = np.bincount(codes, (offsets - (np.bincount(codes, offsets) / counts)[codes]) ** 2)
    return levels, unit * np.sqrt(squares / np.maximum(counts - 1, 1)) * (counts >= LEAST_REPLICATES)


def can_weigh_by_replicates(x: Floats, y: Floats, least: int = _TRUSTED_REPLICATES) -> bool:
    count = len(np.unique(x))
    return count <= _MOST_LEVELS and len(x) >= least * count and bool(_levels(x, y)[1].all())


def by_replicates(column: str, x: Floats, y: Floats) -> Weighting:
    """Between the standards, the standard deviation is interpolated."""
    if not can_weigh_by_replicates(x, y, LEAST_REPLICATES):
        raise DataError(
            "Weights from replicates need at most {most} standards, each with {least} readings or more that differ.",
            most=_MOST_LEVELS,
            least=LEAST_REPLICATES,
        )
    levels, deviations = (values.tolist() for values in _levels(x, y))
    node: Node = Number(deviations[0])
    for (low, high), (before, after) in zip(pairwise(levels), pairwise(deviations), strict=True):
        reached = apply("-", apply("min", apply("max", Name(column), Number(low)), Number(high)), Number(low))
        node = apply("+", node, apply("*", Number((after - before) / (high - low)), reached))
    return Weighting("weights", apply("^", node, Number(-2.0)), later("1/variance of the replicates"))


def choose(scores: Floats, worst_errors: Floats, tolerance: float) -> int:
    """Equal weights come first."""
    mends = (worst_errors[0] > tolerance) & (worst_errors < worst_errors[0] / 2)
    leads = scores - scores[0] - np.where(mends, 0.0, _LEAD)
    return int(np.argmax(np.append(0.0, np.nan_to_num(leads, nan=-np.inf)[1:])))


def restricted_likelihood(model: LinearModel) -> float:
    """Up to a constant, which is the same for every weighting of one design."""
    sums = model.sums
    solution = model.solution
    if not sums.residual:
        return float("nan")
    misfit = (sums.n - sums.rank) * (log(sums.residual) + sums.exponent * log(4))
    # The determinant of the covariance at σ = 1 is the product of the diagonal of its triangular root.
    diagonal = np.log(np.abs(model.influences.diagonal()[solution.kept]))
    diagonal += log(2) * (solution.exponents[solution.kept] - sums.exponent)
    return float(sums.log_weight - misfit) / 2 + float(diagonal.sum())
