"""The ratio of the error variances, measured from replicate readings."""

from dataclasses import replace
from math import sqrt

import numpy as np

from leastwise.base.errors import DataError
from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.distributions import f_critical
from leastwise.solve.magnitudes import SQUARABLE, require_size, require_slope


def has_replicates(frame: ModelFrame) -> bool:
    return frame.options.cluster is not None or any(name.endswith("replicates") for name, _ in frame.options.extras)


def averaged(frame: ModelFrame, level: float) -> tuple[ModelFrame, dict[str, float]]:
    """A row of means for each specimen, under the number of its first row; and the ratio for those, with its limits.

    Replicates stand side by side, as the options' extras, or in rows with the same `cluster`.
    """
    clusters = frame.clusters()
    codes = np.arange(frame.count) if clusters is None else clusters
    _, first, codes, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    rows = frame.row_numbers()[first] - 1
    readers = []
    variances = []
    dfs = []
    for letter, variable, values in zip("xy", frame.variables, (*frame.predictors(), frame.response()), strict=True):
        readings = np.array([values, *frame.extras(f"{letter}_replicates")], np.float64)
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
        readers.append(np.zeros(frame.length))
        readers[-1][rows] = means + readings[0, first]
        variances.append(squares / df * float(np.mean(1 / sizes)))
        dfs.append(df)
    require_slope(frame.predictor_variables[0], frame.response_variable, sqrt(variances[0]), sqrt(variances[1]))
    ratio = variances[0] / variances[1]
    tail = (1 + level) / 2
    figures = {
        "x_to_y_variance": ratio,
        "x_to_y_variance_low": ratio / float(f_critical(tail, *dfs)),
        "x_to_y_variance_high": ratio * float(f_critical(tail, *dfs[::-1])),
    }
    keep = np.isin(np.arange(frame.length), rows)
    return replace(frame, sources=frame.columns, readers=readers, keep=None if keep.all() else keep), figures
