"""The solver's names in one place."""

from leastwise.solve.nonlinear.levenberg_marquardt import levenberg_marquardt as descend
from leastwise.solve.nonlinear.trials import CONVERGED, DRIFTING, FAILED, STALLED, Trials, joined

__all__ = ["CONVERGED", "DRIFTING", "FAILED", "STALLED", "Trials", "descend", "joined"]
