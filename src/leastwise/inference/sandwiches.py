"""Covariances that do not assume equal, independent errors: sandwiches, and one based on pure error.

HC0-HC3 are from MacKinnon and White (1985), the Bartlett kernel from Newey and West (1987) with the bandwidth of
Andrews (1991), and the cluster estimator from Liang and Zeger (1986). Among orthonormal directions the bread is the
identity, so only the meat is needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil, sqrt
from numbers import Integral

import numpy as np

from leastwise.base.advice import option
from leastwise.base.arrays import Array, Floats, Ints, Mask, Wide
from leastwise.base.errors import DataError, OptionError
from leastwise.base.names import one_of
from leastwise.base.records import Finding, note, warning
from leastwise.frame.model_frame import ModelFrame
from leastwise.frame.row_options import RowOptions
from leastwise.inference.geometry import Piece, Pieces, linear_geometry
from leastwise.inference.replicates import split_of
from leastwise.kernels.routes import distinct_codes, row_products, wide_sum
from leastwise.solve.factorisation import factorise
from leastwise.solve.linear_model import LinearModel, Spread
from leastwise.tables.numbering import numbered

_ALIASES = frozendict({"newey-west": "HAC1", "HAC": "HAC1", "cluster": "CR1"})
_KINDS = ("classical", "HC0", "HC1", "HC2", "HC3", "HAC0", "HAC1", "CR0", "CR1", "pure-error")
_FEW_CLUSTERS = 20
type _ClusterSums = list[tuple[Ints, Floats]]  # for each piece, the marks of its clusters and a column of sums for each


@dataclass(frozen=True)
class Request:
    kind: str
    lags: int | None = None
    cluster: str | None = None


def parse_request(covariance: str | None, lags: int | None, options: RowOptions) -> Request | None:
    """The covariance that the options ask for. None stands for the classical one."""
    if covariance is None and lags is None and options.cluster is None:
        return None
    kind = one_of("covariance", covariance or ("cluster" if options.cluster else "newey-west"), [*_KINDS, *_ALIASES])
    kind = _ALIASES.get(kind, kind)
    if kind.startswith("CR") != (options.cluster is not None):
        raise OptionError("A cluster-robust covariance, and no other, takes {how}.", how=option("cluster", "COLUMN"))
    if lags is not None and not (kind.startswith("HAC") and isinstance(lags, Integral) and int(lags) >= 0):
        raise OptionError("lags must be a whole number, 0 or more, and goes with the Newey-West covariance.")
    if kind != "classical" and options.weighting and options.weighting.kind == "sd":
        raise OptionError("Known standard deviations fix the covariance. To estimate it, give weights instead.")
    return None if kind == "classical" else Request(kind, None if lags is None else int(lags), options.cluster)


def request_of(model: LinearModel) -> Request | None:
    spread = model.spread
    return Request(spread.kind, spread.lags, model.options.cluster) if spread.kind in _KINDS[1:] else None


def with_covariance(model: LinearModel, rows: ModelFrame | Pieces, request: Request | None) -> LinearModel:
    """The model with the covariance that was asked for. An exact fit has no scatter of any kind, and is unchanged."""
    if request is None or not model.sums.residual:
        return model
    geometry = linear_geometry(model, rows) if isinstance(rows, ModelFrame) else rows
    spread, findings = estimate(request, geometry, model.design.predictors, model.solution.kept)
    return replace(model, spread=spread, findings=(*model.findings, *findings))


def estimate(request: Request, geometry: Pieces, predictors: Sequence[str], kept: Mask) -> tuple[Spread, list[Finding]]:
    """The spread of the estimates, and findings about it. `kept` marks the coefficients that have a direction."""
    n = geometry.sums.n
    df = geometry.sums.n - geometry.sums.rank
    kind = request.kind
    sigma = sqrt(geometry.sums.residual / df)
    lags = None
    clusters = None
    if kind == "pure-error":
        parts = split_of(geometry.held(), predictors)
        df = n - parts.settings
        if not parts.pure:
            raise DataError("The repeated readings agree exactly, so they give no estimate of the error.")
        return Spread(kind, sqrt(parts.pure / df), df), [note("pure_error_covariance", df=df)]
    if kind.startswith("CR"):
        meat, blind, clusters = _clustered(geometry)
        if clusters < 2:
            raise DataError("'{name}' has only one value, so it makes no clusters.", name=str(request.cluster))
        factor = clusters / (clusters - 1) * (n - 1) / df
        df = clusters - 1
    elif kind.startswith("HAC"):
        lags = _choose_lags(geometry) if request.lags is None else request.lags
        if lags >= n:
            raise OptionError("lags must be below the number of rows, {n}.", n=n)
        meat, blind = _serial(geometry, lags)
        factor = n / df
    else:
        meat, blind = _independent(geometry, {"HC2": 0.5, "HC3": 1.0}.get(kind, 0.0))
        factor = n / df
    root = np.zeros((len(kept), meat.shape[1]))
    unseen = np.zeros((len(kept), len(blind)))
    root[kept] = _root(meat) * sqrt(factor if kind.endswith("1") else 1.0)
    unseen[kept] = blind.T
    findings = [note("robust_covariance", kind=kind, lags=lags, clusters=clusters, by=request.cluster)]
    if clusters and clusters < _FEW_CLUSTERS:
        findings.append(warning("few_clusters", clusters=clusters))
    if len(blind):
        findings.append(note("variance_unknown", clustered=clusters is not None))
    return Spread(kind, sigma, df, root, unseen if len(blind) else None, lags), findings


def _root(meat: Wide) -> Floats:
    sizes = np.sqrt(meat[0].diagonal())[None]
    factors = factorise(meat[None], sizes, 1e-14 * sizes)
    return factors.parts[0, 0] * np.sqrt(factors.squares[0])


def _lone(piece: Piece) -> Floats:
    """The directions that a single row decides, and whose residual therefore shows nothing."""
    return piece.directions[:, piece.leverage == 1].T


def _independent(geometry: Pieces, power: float) -> tuple[Wide, Floats]:
    def work(piece: Piece) -> tuple[Wide, Floats]:
        freedom = np.where(piece.leverage < 1, 1 - piece.leverage, 1.0)
        return row_products(piece.directions * (piece.residuals / freedom**power)), _lone(piece)

    return geometry.fold(work, lambda a, b: (wide_sum(a[0], b[0]), np.vstack([a[1], b[1]])))


def _choose_lags(geometry: Pieces) -> int:
    """Enough for first-order autocorrelation as strong as the residuals show, and never below the usual rule."""
    n = geometry.sums.n
    rss = geometry.sums.residual
    lagged = sum(geometry.over(lambda piece: float(np.sum(piece.residuals[1:] * piece.residuals[:-1]))))
    rho = min(0.97, abs(lagged / rss)) if rss else 0.0
    fitted = ceil(1.1447 * (n * (2 * rho / (1 - rho * rho)) ** 2) ** (1 / 3)) - 1
    return min(n // 4, max(fitted, int(4 * (n / 100) ** (2 / 9))))


def _serial(geometry: Pieces, lags: int) -> tuple[Wide, Floats]:
    """Bartlett's weights are those of squared sums over a moving window."""
    rank = geometry.sums.rank
    lone = []

    def scores() -> Iterator[Floats]:
        for values, alone in geometry.over(lambda piece: (piece.directions * piece.residuals, _lone(piece))):
            lone.append(alone)
            yield values
        yield np.zeros((rank, lags))

    def window_sums(parts: Iterable[Floats]) -> Iterator[Floats]:
        totals = np.zeros((rank, lags + 1))
        for part in parts:
            before = totals[:, -lags - 1 :] - totals[:, -1:]
            totals = np.hstack([before, part.cumsum(axis=1)])
            yield (totals[:, lags + 1 :] - totals[:, : -lags - 1]) / sqrt(lags + 1)

    return reduce(wide_sum, map(row_products, window_sums(scores()))), np.vstack(lone)


def _totals(codes: Array, rows: Iterable[Floats], count: int) -> Floats:
    codes = codes.astype(np.intp)
    return np.array([np.bincount(codes, row, count) for row in rows])


def _by_cluster(parts: _ClusterSums) -> tuple[Ints, Floats]:
    if len(parts) == 1:
        return parts[0]
    codes, firsts = distinct_codes(marks := np.concatenate([marks for marks, _ in parts]))
    return marks[firsts], _totals(codes, np.hstack([rows for _, rows in parts]), len(firsts))


def _clustered(geometry: Pieces) -> tuple[Wide, Floats, int]:
    def work(piece: Piece) -> _ClusterSums:
        assert piece.clusters
        codes, present = numbered(piece.clusters.codes)
        rows = [*piece.directions * piece.residuals, piece.leverage]
        return [(piece.clusters.marks[present], _totals(codes, rows, len(present)))]

    def merge(first: _ClusterSums, second: _ClusterSums) -> _ClusterSums:
        """Adding up means matching the clusters, so it waits until there is enough to repay that."""
        parts = first + second
        return [_by_cluster(parts)] if sum(len(part[0]) for part in parts) > 2 * len(parts[0][0]) + 10**6 else parts

    totals = _by_cluster(geometry.fold(work, merge))[1]
    blind = _confined(geometry) if totals[-1].max() > 1 - 1e-9 else np.zeros((0, len(totals) - 1))
    return row_products(totals[:-1]), blind, totals.shape[1]


def _confined(geometry: Pieces) -> Floats:
    """The directions that lie within one cluster, as its own intercept does.

    Only those stay in the model's span when each cluster is multiplied by a number of its own.
    """

    def work(piece: Piece) -> Floats:
        assert piece.clusters
        marked = piece.directions * (piece.clusters.marks[piece.clusters.codes] / 2.0**64)
        return np.array([marked @ marked.T, marked @ piece.directions.T])

    squares, inside = geometry.fold(work, lambda a, b: a + b)
    outside, vectors = np.linalg.eigh(squares - inside @ inside)
    return vectors[:, outside < 1e-11].T
