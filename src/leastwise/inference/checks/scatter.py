"""Is the scatter about the model what it should be: that of repeated readings, or that which was stated?"""

from math import sqrt

import numpy as np

from leastwise.base.arrays import Ints
from leastwise.inference.checks.evidence import Evidence
from leastwise.inference.checks.limits import LEAST_BEND, LEAST_EXCESS_SCATTER
from leastwise.inference.checks.outcome import Outcome, Trial
from leastwise.inference.distributions import chi2_p_value, f_p_value
from leastwise.inference.replicates import split
from leastwise.solve.sums import Sums


def check_lack_of_fit(evidence: Evidence, first: Ints | None) -> Outcome:
    """`first` gives the first row with each row's setting."""
    if first is None:
        return Outcome("lack_of_fit", skipped="no_replicates")
    parts = split(first, evidence.rows.residuals, evidence.rows.roots)
    df_pure = evidence.n - parts.settings
    df = evidence.df - df_pure
    if df < 1 or not parts.pure:
        return Outcome("lack_of_fit", skipped="few_settings" if df < 1 else "identical_replicates")
    f = parts.lack / df / (parts.pure / df_pure)
    trial = Trial("pure error", f, float(f_p_value(f, df, df_pure)), df)
    size = sqrt(max(0.0, f - 1) * df / evidence.n)
    return Outcome(
        "lack_of_fit", [trial], trial.p_value, size > LEAST_BEND, {"f": f, "df": df, "df_pure_error": df_pure}
    )


def check_stated_scatter(sums: Sums) -> Outcome:
    df = sums.n - sums.rank
    chi2 = float(sums.unscaled(np.float64(sums.residual)))
    trial = Trial("chi-squared", chi2, float(chi2_p_value(chi2, df)), df)
    details = {"chi2": chi2, "df": df, "ratio": sqrt(chi2 / df)}
    return Outcome("excess_scatter", [trial], trial.p_value, chi2 / df > LEAST_EXCESS_SCATTER, details)
