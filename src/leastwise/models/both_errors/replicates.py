"""The ratio of the error variances, measured from replicate readings."""

from dataclasses import replace
from math import sqrt

import numpy as np

from leastwise.base.errors import DataError
from leastwise.formula.tree import Name
from leastwise.frame.levels import distinct
from leastwise.frame.model_frame import Sample
from leastwise.inference.distributions import f_critical
from leastwise.solve.magnitudes import SQUARABLE, require_size, require_slope


def has_replicates(sample: Sample) -> bool:
    return sample.options.cluster is not None or any(name.endswith("replicates") for name, _ in sample.options.extras)


def averaged(sample: Sample, level: float) -> tuple[Sample, dict[str, float]]:
    """A row of means for each specimen, under the number of its first row; and the ratio for those, with its limits.

    Replicates stand side by side, as the options' extras, or in rows with the same `cluster`.
    """
    codes = np.arange(sample.count)
    if sample.options.cluster:
        codes = sample.kept(distinct(Name(sample.options.cluster), sample.columns)[0])
    _, first, codes, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    rows = sample.row_numbers()[first] - 1
    readers = []
    variances = []
    dfs = []
    for letter, variable, values in zip("xy", sample.variables, sample.inputs(), strict=True):
        more = [sample.extra(node) for name, node in sample.options.extras if name == f"{letter}_replicates"]
        readings = np.array([values, *more], np.float64)
        require_size(variable.label, float(np.abs(readings).max()), SQUARABLE)
        offsets = readings - readings[0, first][codes]
        sizes = counts * len(readings)
        means = np.bincount(codes, offsets.sum(axis=0)) / sizes
        df = int(np.sum(sizes - 1))
        squares = float(np.sum((offsets - means[codes]) ** 2))
        if not 0 < squares < np.inf:
            raise DataError(
                "'{name}' has no replicates that differ, so its error cannot be measured.", name=variable.label
            )
        readers.append(np.zeros(sample.length))
        readers[-1][rows] = means + readings[0, first]
        variances.append(squares / df * float(np.mean(1 / sizes)))
        dfs.append(df)
    require_slope(sample.variables[0], sample.variables[1], sqrt(variances[0]), sqrt(variances[1]))
    ratio = variances[0] / variances[1]
    tail = (1 + level) / 2
    figures = {
        "x_to_y_variance": ratio,
        "x_to_y_variance_low": ratio / float(f_critical(tail, *dfs)),
        "x_to_y_variance_high": ratio * float(f_critical(tail, *dfs[::-1])),
    }
    keep = np.isin(np.arange(sample.length), rows)
    return replace(sample, sources=sample.columns, readers=readers, keep=None if keep.all() else keep), figures
