"""The best subsets of each size, by branch and bound (Furnival and Wilson, 1974).

Dropping terms never lowers the residual sum of squares, so a model bounds all its subsets. The search decides on one
term after another, the most important first, for many models at once.
"""

from bisect import insort
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl

from leastwise.base.advice import option
from leastwise.base.arrays import Floats, Ints, Mask
from leastwise.base.errors import UnavailableError
from leastwise.inference.distributions import ratio
from leastwise.models.linear.selection.candidates import Candidates
from leastwise.models.linear.selection.spans import unit_rows
from leastwise.tables.results import result_table

MOST_TERMS = 40
_WORST_CONDITION = 1e6  # its square must leave digits to rank by
_BATCH_CELLS = 1 << 18


class _Models(NamedTuple):
    """The last axis runs over models. The estimates and their covariance are those of the undecided columns."""

    covariance: Floats
    estimates: Floats
    rss: Floats
    terms: Ints  # as bits
    size: Ints  # in coefficients

    def only(self, chosen: Mask | slice) -> _Models:
        if isinstance(chosen, slice):
            return _Models(*(part[..., chosen] for part in self))  # type: ignore[arg-type]
        return _Models(*(part.compress(chosen, axis=-1) for part in self))

    def keeping(self, width: int) -> _Models:
        return self._replace(covariance=self.covariance[width:, width:], estimates=self.estimates[width:])

    def dropping(self, term: int, width: int) -> _Models:
        covariance = self.covariance
        estimates = self.estimates
        rss = self.rss
        for _ in range(width):
            shares = covariance[0, 1:] / covariance[0, 0]
            rss = rss + estimates[0] ** 2 / covariance[0, 0]
            estimates = estimates[1:] - shares * estimates[0]
            covariance = covariance[1:, 1:] - shares[:, None] * covariance[0, 1:]
        return _Models(covariance, estimates, rss, self.terms & ~(1 << term), self.size - width)


class _Search:
    def __init__(self, pool: Candidates, top: int) -> None:
        self.top = top
        self.widths = [len(span) for span in pool.spans]
        self.needs = [sum(1 << other for other in needs) for needs in pool.needs]
        reachable = {0}
        for width in self.widths:
            reachable |= {size + width for size in reachable}
        self.found: list[list[tuple[float, int]]] = [[] for _ in range(sum(self.widths) + 1)]
        self.to_beat = np.array([inf if size in reachable else -inf for size in range(len(self.found))])
        duals = unit_rows(np.linalg.pinv(np.vstack(pool.spans)).T)
        self.columns = np.split(np.arange(len(duals)), np.cumsum(self.widths)[:-1])
        everything = np.array([[(1 << len(self.widths)) - 1], [len(duals)]])
        rss = np.array([pool.floored(pool.sums.residual)])
        self.full = _Models((duals @ duals.T)[..., None], (duals @ pool.response)[:, None], rss, *everything)

    def run(self) -> None:
        self._record(self.full)
        self.order = list(self._eliminated())[::-1]
        start = self._arranged(self.full, self.order)
        # No model's covariance is larger than the full one's, whose greatest eigenvalue so bounds what dropping costs.
        self.spreads = [np.linalg.eigvalsh(start.covariance[-left:, -left:, 0])[-1] for left in range(len(self.found))]
        self._descend(start, 0)

    def _arranged(self, model: _Models, order: list[int], present: list[int] | None = None) -> _Models:
        """A model that has the columns of `present` in that order, with those of `order` instead."""
        columns = np.concatenate([self.columns[term] for term in present or range(len(self.widths))]).tolist()
        index = [columns.index(column) for term in order for column in self.columns[term]]
        return model._replace(covariance=model.covariance[index][:, index], estimates=model.estimates[index])

    def _eliminated(self) -> Iterator[int]:
        """Backward elimination, which ranks the terms and sets the first marks to beat."""
        model = self.full
        left = list(range(len(self.widths)))
        while left:
            children = {}
            for term in left:
                if not any(self.needs[other] >> term & 1 for other in left):
                    order = [term, *(other for other in left if other != term)]
                    children[term] = self._arranged(model, order, left).dropping(term, self.widths[term])
                    self._record(children[term])
            weakest = min(children, key=lambda term: (children[term].rss - model.rss)[0] / self.widths[term])
            model = children[weakest]
            left.remove(weakest)
            yield weakest

    def _record(self, models: _Models) -> None:
        better = np.flatnonzero(models.rss < self.to_beat[models.size])
        better = better[models.rss[better].argsort()]
        for rss, terms, size in zip(*(part[better].tolist() for part in models[2:]), strict=True):
            best = self.found[size]
            if rss >= self.to_beat[size] or any(terms == known for _, known in best):
                continue
            if not any(needs & ~terms for term, needs in enumerate(self.needs) if terms >> term & 1):
                insort(best, (rss, terms))
                del best[self.top :]
                self.to_beat[size] = best[-1][0] if len(best) == self.top else inf

    def _promising(self, models: _Models) -> _Models:
        """Those in which dropping some of the undecided columns might beat the best of that size."""
        left = len(models.estimates)
        least = models.rss + np.sort(models.estimates**2, axis=0).cumsum(axis=0) / self.spreads[left]
        return models.only((least < self.to_beat[models.size - np.arange(1, left + 1)[:, None]]).any(axis=0))

    def _descend(self, models: _Models, depth: int) -> None:
        """A term comes after all that it needs, so hierarchy only decides whether it can be kept."""
        term = self.order[depth]
        width = self.widths[term]
        needs = self.needs[term]
        dropped = models.dropping(term, width)
        self._record(dropped)
        if depth + 1 == len(self.order):
            return
        kept = (models.only(models.terms & needs == needs) if needs else models).keeping(width)
        both = zip(self._promising(kept), self._promising(dropped), strict=True)
        children = _Models(*(np.concatenate(pair, axis=-1) for pair in both))
        batch = max(1, _BATCH_CELLS // (len(children.estimates) + 2) ** 2)
        for first in range(0, len(children.rss), batch):
            self._descend(children.only(slice(first, first + batch)), depth + 1)


def best_subsets(pool: Candidates, criterion: str, top: int) -> tuple[frozenset[int], pl.DataFrame]:
    """The terms chosen, and a table of the `top` subsets of each size, best first."""
    sums = pool.sums
    count = len(pool.names)
    size = sum(map(len, pool.spans))
    instead = option("select", "stepwise")
    if count > MOST_TERMS:
        raise UnavailableError("Best subsets takes at most {most} terms. Use {how}.", most=MOST_TERMS, how=instead)
    is_aliased = pool.forced_rank + size > sums.rank or not all(map(len, pool.spans))
    if sums.n == sums.rank or is_aliased or np.linalg.cond(np.vstack(pool.spans)) > _WORST_CONDITION:
        raise UnavailableError(
            "Best subsets needs more rows than coefficients, and no term that the others all but determine. "
            "Drop some terms, or use {how}.",
            how=instead,
        )
    search = _Search(pool, top)
    search.run()
    masks = [(mask, size) for size, best in enumerate(search.found) for _, mask in best if size + pool.forced_rank]
    subsets = [frozenset(term for term in range(count) if mask >> term & 1) for mask, _ in masks]
    rss = np.array([pool.rss(pool.basis(subset)) for subset in subsets])
    ranks = np.array([size for _, size in masks]) + pool.forced_rank
    total = sums.explained + sums.residual
    misfit = sums.unscaled(rss) if sums.known_sd else ratio(rss, sums.residual / (sums.n - sums.rank))
    scores = pool.criteria(rss, ranks)
    df_total = sums.n - 1 if sums.centred else sums.n
    columns = {
        "rss": sums.unscaled(rss),
        "r_squared": 1 - rss / total,
        "adj_r_squared": 1 - rss / total * df_total / (sums.n - ranks),
        "cp": misfit - sums.n + 2 * ranks,
        "aic": scores["aic"],
        "bic": scores["bic"],
    }
    order = np.argsort(-columns[criterion] if criterion == "adj_r_squared" else columns[criterion], kind="stable")
    terms = pl.Series([pool.terms(subset) for subset in subsets], dtype=pl.List(pl.String))
    return subsets[order[0]], result_table(terms=terms, coefficients=ranks, **columns)[order]
