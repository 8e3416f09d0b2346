import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import leastwise as lw


@parametrize_with_checks([lw.Regressor(), lw.Regressor(fit_intercept=False)])
def test_the_estimator_contract(estimator, check):
    check(estimator)


def test_in_a_pipeline(rng):
    x = rng.normal(size=(50, 3))
    y = x @ [1, 2, 3] + rng.normal(size=50)
    ours, theirs = (make_pipeline(StandardScaler(), last) for last in (lw.Regressor(), LinearRegression()))
    np.testing.assert_allclose(cross_val_score(ours, x, y), cross_val_score(theirs, x, y))
    np.testing.assert_allclose(ours.fit(x, y)[-1].coef_, theirs.fit(x, y)[-1].coef_)
    assert ours[-1].fit_.statistics.df_residual == 46


def test_terms_with_categories():
    frame = pd.DataFrame({"y": [1, 2, 4, 1, 2, 4], "g": list("aaabbb")})
    model = lw.Regressor("log2(y) + g").fit(frame, [0, 2, 4, 5, 7, 9])
    assert (model.intercept_, *model.coef_) == pytest.approx((0, 2, 5))
    assert model.predict(pd.DataFrame({"y": [8], "g": ["b"]})) == pytest.approx([11])
