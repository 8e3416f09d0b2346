"""What is known of each of many fits, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.base.arrays import Array, Floats
from leastwise.solve.sums import Sums

STATUSES = (
    *("ok", "too_few_rows", "constant_predictor", "aliased"),
    *("outside_domain", "no_convergence", "undetermined", "pole_in_data"),
)
OK, TOO_FEW_ROWS, CONSTANT_PREDICTOR, ALIASED, OUTSIDE_DOMAIN, NO_CONVERGENCE, UNDETERMINED, POLE = range(8)
_VARYING = ("n", "rank", "explained", "residual", "exponent", "log_weight")


@dataclass(eq=False)
class GroupResults:
    """`status` indexes `STATUSES`. A curve may count x from an `origin` of its own."""

    terms: Sequence[str]
    estimates: Floats
    errors: Floats
    sums: Sums
    status: Array
    origins: Floats

    @classmethod
    def blank(cls, terms: Sequence[str], counts: Array, centred: bool, known_sd: bool) -> GroupResults:
        count = len(counts)
        unknown = np.full((2, count), np.nan)
        whole = np.zeros((2, count), np.int64)
        sums = Sums(counts, whole[0], unknown[0], unknown[1], whole[1], centred, np.zeros(count), known_sd)
        estimates, errors = np.full((2, count, len(terms)), np.nan)
        return cls(terms, estimates, errors, sums, np.zeros(count, np.uint8), np.zeros(count))

    def put(self, chosen: Any, estimates: Floats, errors: Floats, sums: Sums, status: Any) -> None:
        self.estimates[chosen] = estimates
        self.errors[chosen] = errors
        self.status[chosen] = status
        for name in _VARYING:
            getattr(self.sums, name)[chosen] = getattr(sums, name)

    @property
    def df(self) -> Floats:
        return np.where(self.sums.known_sd, np.inf, self.sums.n - self.sums.rank)

    @property
    def sigma(self) -> Floats:
        """The scatter of a reading of weight 1."""
        return np.ldexp(scaled_sigma(self.sums), self.sums.exponent)


def scaled_sigma(sums: Sums) -> Floats:
    df = sums.n - sums.rank
    return (
        np.ldexp(1.0, -sums.exponent + 0 * df)
        if sums.known_sd
        else np.sqrt(sums.residual / np.where(df > 0, df, np.nan))
    )
