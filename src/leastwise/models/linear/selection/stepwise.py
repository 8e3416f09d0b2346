"""Forward, backward and stepwise selection, by AIC, BIC or partial F (Efroymson, 1960)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf, nan
from typing import NamedTuple

import numpy as np
import polars as pl

from leastwise.base.advice import option
from leastwise.base.errors import UnavailableError
from leastwise.inference.distributions import f_p_value, ratio
from leastwise.models.linear.selection.candidates import Candidates
from leastwise.models.linear.selection.spans import orthonormal, unit_rows, without
from leastwise.tables.results import result_table


@dataclass(frozen=True)
class Rule:
    """`enter` and `remove` are the p-values that decide if the criterion is "f"."""

    criterion: str
    may_add: bool
    may_drop: bool
    from_full: bool
    enter: float
    remove: float


class Move(NamedTuple):
    """A step, and the model that it leads to."""

    action: str
    term: int
    rss: float
    rank: int


def stepwise(pool: Candidates, rule: Rule) -> tuple[frozenset[int], pl.DataFrame]:
    """The terms chosen, and a row for each step."""
    n = pool.sums.n
    is_saturated = pool.sums.n == pool.sums.rank
    if rule.from_full and is_saturated:
        raise UnavailableError(
            "There are too few rows to start from all the terms. Use {how}.", how=option("select", "forward")
        )
    chosen = frozenset(range(len(pool.names)) if rule.from_full else ())
    basis = pool.basis(chosen)
    path = [Move("start", -1, pool.rss(basis), pool.forced_rank + len(basis))]
    seen = {chosen}
    # With more candidates than rows, any criterion would go on to an exact fit.
    most = n // 2 if is_saturated else n - 1
    while True:
        moves = [*(_removals(pool, chosen, path[-1]) if rule.may_drop else ())]
        moves += [move for move in _additions(pool, chosen) if move.rank <= most] if rule.may_add else []
        move = _best(pool, rule, path[-1], [move for move in moves if chosen ^ {move.term} not in seen])
        if move is None:
            return chosen, _table(pool, path)
        chosen ^= {move.term}
        seen.add(chosen)
        path.append(move)


def _additions(pool: Candidates, chosen: frozenset[int]) -> Iterator[Move]:
    basis = pool.basis(chosen)
    left = without(pool.response, basis)
    for term, span in enumerate(pool.spans):
        if term not in chosen and pool.needs[term] <= chosen and len(new := orthonormal(without(span, basis))):
            rest = without(left, new)
            rss = pool.floored(pool.sums.residual + float(rest @ rest))
            yield Move("add", term, rss, pool.forced_rank + len(basis) + len(new))


def _removals(pool: Candidates, chosen: frozenset[int], now: Move) -> Iterator[Move]:
    terms = sorted(chosen)
    free = chosen.difference(*(pool.needs[term] for term in chosen))
    ends = np.cumsum([len(pool.spans[term]) for term in terms])
    if not terms or pool.forced_rank + ends[-1] > now.rank:  # some are aliased, so each model must be solved
        for term in sorted(free, reverse=True):
            basis = pool.basis(chosen - {term})
            yield Move("drop", term, pool.rss(basis), pool.forced_rank + len(basis))
        return
    duals = unit_rows(np.linalg.pinv(np.vstack([pool.spans[term] for term in terms])).T)
    for term, own in zip(terms, np.split(duals, ends[:-1]), strict=True):
        if term in free:
            lost = orthonormal(own) @ pool.response
            yield Move("drop", term, now.rss + float(lost @ lost), now.rank - len(own))


def _partial_f(pool: Candidates, first: Move, second: Move) -> tuple[float, float]:
    small, large = sorted((first, second), key=lambda move: move.rank)
    df = large.rank - small.rank
    df_error = inf if pool.sums.known_sd else pool.sums.n - large.rank
    variance = 1 / pool.sums.unscaled(1.0) if pool.sums.known_sd else large.rss / df_error
    f = float(ratio(max(0.0, small.rss - large.rss), df * variance))
    return f, float(f_p_value(f, df, df_error))


def _best(pool: Candidates, rule: Rule, now: Move, moves: list[Move]) -> Move | None:
    if idle := [move for move in moves if move.rank == now.rank]:
        return idle[0]
    moves = [move for move in moves if move.rank]
    if rule.criterion != "f":
        everything = [now, *moves]
        scores = pool.criteria(
            np.array([move.rss for move in everything]), np.array([move.rank for move in everything])
        )
        best = int(np.argmin(scores[rule.criterion]))
        return everything[best] if best else None
    # Where p-values underflow to a tie, the larger F wins.
    tested = sorted((p, -f, move) for move in moves for f, p in [_partial_f(pool, now, move)])
    weak = [move for p, _, move in tested if move.action == "drop" and p > rule.remove]
    strong = [move for p, _, move in tested if move.action == "add" and p < rule.enter]
    return weak[-1] if weak else strong[0] if strong else None


def _table(pool: Candidates, path: list[Move]) -> pl.DataFrame:
    rss = np.array([move.rss for move in path])
    ranks = np.array([move.rank for move in path])
    tests = np.array([(nan, nan), *(_partial_f(pool, *pair) for pair in pairwise(path))])
    scores = pool.criteria(rss, ranks)
    return result_table(
        action=[move.action for move in path],
        term=pl.Series([None, *(pool.names[move.term] for move in path[1:])], dtype=pl.String),
        coefficients=ranks,
        rss=pool.sums.unscaled(rss),
        f=tests[:, 0],
        p_value=tests[:, 1],
        aic=scores["aic"],
        bic=scores["bic"],
    )
