"""Each term as a few orthonormal vectors in a small space, found from the moments with no pass over the rows.

What a term needs (the intercept, its lower powers) is removed from it in two floats. What is left is free of offsets,
so float64 serves from there on.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.solve.elimination import Problem, Solution, coordinates, solve
from leastwise.solve.reduction import Sparse

DEPENDENT = 1e-9  # what is left of a vector of norm 1 that the others span


def term_spans(
    problem: Problem, full: Solution, terms: Mapping[str, tuple[Sequence[Sparse], Sequence[Sparse]]]
) -> dict[str, Floats]:
    """Each term is given as the columns to remove and its own. The vectors are among the remainders of `full`."""
    remainders = []
    scales = []
    for before, own in terms.values():
        part = solve(problem, [*before, *own, {}])
        kept = len(before) + np.flatnonzero(part.kept[len(before) :])
        remainders.append(part.remainders[:, kept])
        scales.append(part.inverse_norms[kept])
    vectors = coordinates(problem, full, np.concatenate(remainders, axis=1)) * np.concatenate(scales)[:, None]
    return dict(zip(terms, np.split(vectors, np.cumsum([len(part) for part in scales])[:-1]), strict=True))


def orthonormal(vectors: Floats) -> Floats:
    """A basis for the rows, which had norm 1 before anything was taken from them."""
    if len(vectors) <= 1:
        norms = np.sqrt(np.vecdot(vectors, vectors))
        return vectors[norms > DEPENDENT] / np.maximum(norms, DEPENDENT)[:, None][norms > DEPENDENT]
    _, values, basis = np.linalg.svd(vectors, full_matrices=False)
    return basis[values > DEPENDENT]


def without(vectors: Floats, basis: Floats) -> Floats:
    return vectors - (vectors @ basis.T) @ basis


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
