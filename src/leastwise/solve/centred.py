"""Means, and sums of squares and products about them."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from leastwise.base.arrays import Floats, read_only
from leastwise.kernels.twofloat import add_product, divide
from leastwise.solve.least_squares import CONSTANT, exact_columns
from leastwise.solve.linear_model import LinearPredictor
from leastwise.solve.products import combined_grams
from leastwise.solve.reduction import exponent, nearest_float, shifted, to_wide


@dataclass(frozen=True, eq=False)
class Centred:
    """Means and centred sums for the terms other than the intercept, weighted if the fit is.

    With an intercept, the fit is `y_mean + sum(b * (x - means))`, and its slopes solve `sxx @ b = sxy`.
    """

    terms: tuple[str, ...]
    means: Floats
    y_mean: float
    sxx: Floats
    sxy: Floats
    syy: float


def centred_sums(model: LinearPredictor) -> Centred:
    first = 1 if model.design.intercept else 0
    columns = exact_columns(model.basis)[first:]
    offsets = [column.pop(0, Fraction(0)) for column in columns]
    powers = np.array([max(map(exponent, column.values())) for column in columns])
    scaled = [
        {key: shifted(value, -int(power)) for key, value in column.items()}
        for column, power in zip(columns, powers, strict=True)
    ]
    rows = to_wide([CONSTANT, *scaled], model.moments.gram.shape[1])
    high, low = combined_grams(rows, model.moments.gram[None])[0]
    mean, mean_low = divide(high[0, 1:], low[0, 1:], high[0, 0], low[0, 0])
    products, _ = add_product(high[1:, 1:], low[1:, 1:], -mean, -mean_low, high[1:, :1], low[1:, :1])
    with np.errstate(over="ignore"):
        products = read_only(np.ldexp(products, powers[:, None] + powers - 2 * model.basis.weight_exponent))
    means = [
        nearest_float(offset + shifted(Fraction(a) + Fraction(b), power))
        for offset, a, b, power in zip(offsets, mean.tolist(), mean_low.tolist(), powers.tolist(), strict=True)
    ]
    return Centred(
        terms=model.design.labels[first:],
        means=read_only(np.array(means[:-1])),
        y_mean=means[-1],
        sxx=products[:-1, :-1],
        sxy=products[-1, :-1],
        syy=float(products[-1, -1]),
    )
