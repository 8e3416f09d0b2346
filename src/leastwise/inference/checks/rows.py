"""Do single rows speak against the model, or decide it? Outliers by Bonferroni's rule, leverage and Cook's distance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from leastwise.base.arrays import Floats, Ints
from leastwise.base.records import Finding, note, warning
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.checks.limits import ALPHA, HIGH_COOK, HIGH_LEVERAGE, LEAST_OUTLIER_SHARE
from leastwise.inference.checks.outcome import Outcome, Trial
from leastwise.inference.distributions import t_p_value
from leastwise.inference.geometry import Piece
from leastwise.inference.influence import Deletion


@dataclass(eq=False)
class Suspects:
    """The few rows, of `n`, that may stand out, by their positions."""

    positions: Ints
    deletion: Deletion
    n: int

    @classmethod
    def among(cls, parts: Iterable[Floats], n: int, rank: int, rss: float) -> Suspects:
        """From what `unusual` gave for each piece."""
        positions, residuals, leverage = np.hstack(list(parts))
        return cls(positions.astype(np.int64), Deletion(residuals, leverage, rss, n - rank, rank), n)

    def p_values(self) -> Floats:
        return np.minimum(1.0, self.n * t_p_value(self.deletion.studentised, self.deletion.df - 1))

    def outliers(self, alpha: float = ALPHA) -> Ints:
        """Indices among the suspects, the worst first."""
        order = np.argsort(-np.abs(self.deletion.standardised), kind="stable")
        return order[self.p_values()[order] < alpha]


def unusual(piece: Piece, n: int, rank: int, rss: float) -> Floats:
    """The position, residual and leverage of any row that could be an outlier or influential, and of the worst."""
    leverage = piece.leverage
    df = n - rank
    squares = piece.residuals**2 * (df / rss) / np.maximum(1 - leverage, 1e-11)
    may_be_outlier = squares >= min(np.log(n), df / 2, squares.max(initial=0.0))
    found = np.flatnonzero(
        may_be_outlier | (leverage > HIGH_LEVERAGE) | (squares * leverage > HIGH_COOK * rank * (1 - leverage))
    )
    return np.array([found + piece.start, piece.residuals[found], leverage[found]])


def outlier_outcome(suspects: Suspects, found: Ints, frame: ModelFrame) -> Outcome:
    rows = suspects.deletion
    worst = found[0] if len(found) else np.nanargmax(np.abs(rows.standardised))
    statistic = float(rows.studentised[worst])
    p_value = float(suspects.p_values()[worst])
    share = float(np.sum(rows.standardised[found] ** 2) / rows.df)
    matters = share > LEAST_OUTLIER_SHARE or bool((rows.cooks_distance[found] > HIGH_COOK / 2).any())
    details = {**frame.named(suspects.positions[found]), "studentised": statistic, "share": min(share, 1.0)}
    return Outcome("outlier", [Trial("Bonferroni", statistic, p_value, rows.df - 1)], p_value, matters, details)


def influential(suspects: Suspects, outliers: Ints, frame: ModelFrame) -> list[Finding]:
    """Influence alone is a note: in a small, correct model some row is often influential."""
    rows = suspects.deletion
    findings = []
    decisive = rows.leverage > HIGH_LEVERAGE
    if decisive.any():
        named = frame.named(suspects.positions[decisive])
        findings.append(warning("influential", **named, leverage=float(rows.leverage.max()), cooks_distance=None))
    pulling = (rows.cooks_distance > HIGH_COOK) & ~decisive & ~np.isin(suspects.positions, outliers)
    if pulling.any():
        distance = float(rows.cooks_distance[pulling].max())
        named = frame.named(suspects.positions[pulling])
        findings.append(note("influential", **named, leverage=None, cooks_distance=distance))
    return findings
