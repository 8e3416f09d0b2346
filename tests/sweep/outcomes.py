"""What counts as a fault: an exception that is not ours, a warning, or a NaN or infinity that nothing explains."""

import traceback
import warnings
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sweep.data_sets import ORDINARY

import leastwise as lw

_NO_UNCERTAINTY = {"std_errors", "covariance", "limits", "prediction_limits"}
_NO_ESTIMATES = {"estimates", "predictions", *_NO_UNCERTAINTY}
# For each finding, the results that it accounts for.
EXPLAINS = {
    "aliased": _NO_ESTIMATES,
    "undetermined": _NO_ESTIMATES,
    "groups_not_fitted": {"rss", *_NO_ESTIMATES},
    "no_residual_df": _NO_UNCERTAINTY,
    "at_bound": {"std_errors", "covariance", "limits"},
    "groups_at_bound": {"std_errors", "limits"},
    "groups_without_df": _NO_UNCERTAINTY,
    "variance_unknown": _NO_UNCERTAINTY,
    "no_interval": _NO_UNCERTAINTY,
    "unbounded_slope": {"limits"},
    "squares_out_of_range": {"rss", "covariance"},
}


@dataclass
class Outcome:
    """Of one case. It is a result if the fit was made, whatever its verbs then refuse."""

    refusal: str | None = None
    faults: list[str] = field(default_factory=list)

    @contextmanager
    def watching(self, step, is_fitting=False):
        """Faults are gathered, so that one run shows them all."""
        try:
            with warnings.catch_warnings(action="error"):
                yield
        except lw.LeastwiseError as error:
            if is_fitting:
                self.refusal = str(error)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(lw.__file__).parent)]
            last = (ours or frames)[-1]
            self.faults.append(f"{step}: {error!r:.120} at {Path(last.filename).name}:{last.lineno}")

    def require_finite(self, results, codes, undefined):
        """`results` has numbers by their names in `EXPLAINS`, and `codes` are those of the findings."""
        excused = set(undefined).union(*(EXPLAINS.get(code, ()) for code in codes))
        for name, values in results.items():
            if name not in excused and not np.isfinite(np.array(values, float)).all():
                self.faults.append(f"{name}: not finite, with only the findings {sorted(codes)}")


def undefined_in(case):
    """A fixed parameter has no standard error."""
    return [*case.kind.undefined, *(EXPLAINS["at_bound"] if "fixed" in case.options else ())]


def require_no_faults(cases, run):
    """Gives each case with its outcome."""
    outcomes = [(case, run(case)) for case in cases]
    faults = [f"{case}\n    {fault}" for case, outcome in outcomes for fault in outcome.faults]
    assert not faults, "\n".join(faults)
    return outcomes


def require_results(outcomes):
    """A refusal tests little. So there may be none on ordinary data, and over all, at least 40% must give a result."""
    refused = [(case, outcome.refusal) for case, outcome in outcomes if outcome.refusal is not None]
    unexpected = [f"{case}\n    {refusal}" for case, refusal in refused if case.data == ORDINARY]
    assert not unexpected, "\n".join(unexpected)
    assert len(refused) <= 0.6 * len(outcomes)
