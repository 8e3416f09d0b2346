import numpy as np
import pytest

import leastwise as lw


def test_values_near_the_largest_float_are_not_drawn(tmp_path):
    fit = lw.linear("log(y) ~ x", {"x": [1, 2, 3, 4], "y": np.array([1, 2, 4, 9]) * 1e307})
    with pytest.raises(lw.UnavailableError, match="too large"):
        fit.report(tmp_path / "report.md")
