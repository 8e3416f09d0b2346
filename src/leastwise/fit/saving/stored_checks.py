"""What must hold of a kind of saved model as a whole, beyond what holds of each part. Each raises a built-in error."""

from typing import Any

import numpy as np

from leastwise.fit.saving.stored_values import (
    LARGEST,
    bounded,
    flag,
    matrix_or_none,
    ranges,
    require,
    size_or_nan,
    whole,
    whole_numbers,
)
from leastwise.formula.parser import parse
from leastwise.formula.tree import names


def check_line(saved: Any) -> None:
    line = saved["line"]
    x_range, y_range = ranges(saved["ranges"], 2).T
    require(x_range[0] < x_range[1])
    x_size = np.abs(x_range).max()
    y_size = np.abs(y_range).max()
    bounded(line["centre"] / x_size, high=2)
    if y_size:
        bounded([line["height"] / y_size, line["slope"] / y_size * x_size], 2)
    size_or_nan(line["reading_sd"])
    whole(line["figures"]["n"], 3)
    require(float(line["df"]) >= 1)
    require(not flag(line["is_relative"]) or line["figures"]["x_to_y_variance"] is not None)
    root = matrix_or_none(line["root"], 2, LARGEST)
    draws = matrix_or_none(line["draws"], 2, LARGEST)
    limits = matrix_or_none(line["limits"], 2, np.inf)
    require(root is not None or draws is not None)
    require(limits is None or limits.shape == (2, 2))


def check_curve(saved: Any) -> None:
    """In the parameters' units, the columns of `influences` are singular vectors, and so are at right angles."""
    units = np.array(saved["units"], np.float64)
    columns = np.array(saved["influences"], np.float64)[units > 0] / units[units > 0, None]
    columns /= np.linalg.norm(columns, axis=0)
    require(np.allclose(columns.T @ columns, np.eye(columns.shape[1]), rtol=0, atol=1e-3))


def check_linearised(saved: Any) -> None:
    """The straight line reads the same columns as the curve."""

    def columns(model: Any) -> set[str]:
        return set(names(*(parse(variable["expression"]) for variable in model["variables"])))

    require(columns(saved["line"]) == columns(saved))


def check_curve_groups(saved: Any) -> None:
    counts = whole_numbers(saved["counts"], len(saved["statuses"]))
    for index, fit in saved["fits"].items():
        require(int(index) >= 0 and counts[int(index)] == fit["sums"]["n"])
        require((fit["parameters"], fit["variables"]) == (saved["terms"], saved["variables"]))
        (check_curve if saved["kind"] == "curve" else check_linearised)(fit)
    require(len(saved["variables"]) > 1)


def check_linear_groups(saved: Any) -> None:
    groups = saved["groups"]
    counts = np.array(groups["counts"])
    require(counts.sum() == saved["moments"]["count"])
    # A group's first cell is the sum of its weights.
    require(((counts > 0) | (np.array([cells[0] for cells in groups["cells"]], np.float64) == 0)).all())


def check_accumulator(saved: Any) -> None:
    length = whole(saved["length"])
    if (digest := saved["digest"]) is None:
        return
    require(saved["plan"] and length >= digest["moments"]["count"])
    if digest["options"]["weighting"] is None:  # the first cross-product is then the count
        require(digest["moments"]["gram"][0][0][0] == digest["moments"]["count"])
    require(len(saved["orders"]) == len(digest["variables"]))
    bounded(saved["centres"], len(saved["centres"]), high=LARGEST)
