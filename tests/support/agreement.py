"""Comparing two fits of the same rows."""

import numpy as np


def assert_same_fit(fit, other, digits=14):
    """An estimate near 0 is judged against its standard error."""
    assert fit.terms == other.terms
    scale = np.maximum(np.abs(other.estimates), other.std_errors)
    np.testing.assert_allclose(fit.estimates / scale, other.estimates / scale, 0, 10.0**-digits)
    np.testing.assert_allclose(fit.std_errors, other.std_errors, 10.0**-digits)
    for name in ("n", "rss", "r_squared", "log_likelihood"):
        np.testing.assert_allclose(getattr(fit.statistics, name), getattr(other.statistics, name), 10.0 ** (1 - digits))


def assert_same_tables(table, other, tolerance=1e-12):
    assert table.schema == other.schema
    for one, another in zip(table, other, strict=True):
        if one.dtype.is_float():
            np.testing.assert_allclose(one, another, tolerance, err_msg=one.name)
        else:
            assert one.equals(another), one.name
