"""A figure in a few lines of ASCII, which any console can show."""

import numpy as np

from leastwise.base.text import printable, width
from leastwise.document.blocks import Figure
from leastwise.document.numbers import number

_ROWS = 9
_COLUMNS = 60


def text_plot(figure: Figure) -> list[str]:
    points = next(series for series in figure.series if series.kind == "points")
    scale = np.log if figure.is_logarithmic else np.asarray
    (left, right), (bottom, top) = ((float(values.min()), float(values.max())) for values in (points.x, points.y))
    canvas = np.full((_ROWS, _COLUMNS), " ")
    start = scale(left)
    stop = scale(right)
    for series in (*[one for one in figure.series if one.kind == "line"][:1], points):
        with np.errstate(all="ignore"):
            columns = np.rint((scale(series.x) - start) / (stop - start or 1) * (_COLUMNS - 1))
            rows = np.rint((top - series.y) / (top - bottom or 1) * (_ROWS - 1))
        inside = (rows >= 0) & (rows < _ROWS) & (columns >= 0) & (columns < _COLUMNS)
        counts = np.bincount((rows[inside] * _COLUMNS + columns[inside]).astype(int), minlength=canvas.size)
        canvas[counts.reshape(canvas.shape) > 0] = "o" if series is points else "."
    sides = [number(top, 4), *[""] * (_ROWS - 2), number(bottom, 4)]
    room = max(map(len, sides))
    ends = (number(left, 4), number(right, 4))
    lines = [f"  {side:>{room}} |{''.join(row)}" for side, row in zip(sides, canvas, strict=True)]
    lines[0] += f"  {printable(figure.y_label)}"
    name = f" {printable(figure.x_label)}{' (log)' if figure.is_logarithmic else ''} "
    rule = max(2, _COLUMNS - width(name) - sum(map(len, ends)) - 2)
    return [*lines, f"  {'':>{room}} +{ends[0]} {'-' * (rule // 2)}{name}{'-' * (rule - rule // 2)} {ends[1]}"]
