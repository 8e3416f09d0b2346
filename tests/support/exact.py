"""Least squares in rational arithmetic, as an oracle."""

import math
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

_WIDE = Context(prec=40, Emax=10**6, Emin=-(10**6))


def rational(values):
    return np.array([Fraction(value) for value in np.asarray(values).tolist()], dtype=object)


def root(value):
    return float(_WIDE.sqrt(_WIDE.divide(Decimal(value.numerator), Decimal(value.denominator))))


def invert(matrix):
    size = len(matrix)
    rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for i in range(size):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for j in range(size):
            if j != i:
                rows[j] = [a - rows[j][i] * b for a, b in zip(rows[j], rows[i], strict=True)]
    return np.array([row[size:] for row in rows], dtype=object)


class Exact:
    def __init__(self, columns, y, weights=1):
        self.x = np.array([column + 0 * y for column in columns], dtype=object).T
        self.inverse = invert((self.x.T * weights) @ self.x)
        self.coefficients = self.inverse @ ((self.x.T * weights) @ y)
        self.residuals = y - self.x @ self.coefficients
        self.rss = (self.residuals**2 * weights).sum()
        self.variance = self.rss / (len(y) - len(columns))

    @property
    def estimates(self):
        return [float(value) for value in self.coefficients]

    @property
    def std_errors(self):
        return [root(self.variance * value) for value in self.inverse.diagonal()]


def digits(actual, expected):
    """Correct digits of the worst value, at most 15."""
    errors = [abs(a - e) / (abs(e) or 1) for a, e in zip(actual, expected, strict=True)]
    return 0 if np.isnan(errors).any() else -math.log10(max(*errors, 1e-15))
