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
    assert (model.intercept_, *model.fit_.estimates[1:]) == pytest.approx((0, 2, 5))
    assert model.predict(pd.DataFrame({"y": [8], "g": ["b"]})) == pytest.approx([11])


@pytest.mark.parametrize("intercept", [True, False])
def test_each_feature_has_its_own_slope(intercept, rng):
    frame = pd.DataFrame(rng.normal(size=(30, 4)), columns=list("abcd"))
    y = rng.normal(size=30)
    model = lw.Regressor("d + b", fit_intercept=intercept).fit(frame, y)
    b, d = LinearRegression(fit_intercept=intercept).fit(frame[["b", "d"]], y).coef_
    np.testing.assert_allclose(model.coef_, [0, b, 0, d])
    np.testing.assert_allclose(frame @ model.coef_ + model.intercept_, model.predict(frame))


@pytest.mark.parametrize("terms", ["log(a) + b", "a + a^2", "a:b", "a + C(b)", "a + g", "a + t"])
def test_terms_that_are_not_features_give_no_slopes(terms, rng):
    frame = pd.DataFrame({"a": rng.uniform(1, 2, 12), "b": [0, 1] * 6, "g": list("uvw") * 4})
    frame["t"] = pd.date_range("2026-01-01", periods=12)
    model = lw.Regressor("a").fit(frame, rng.normal(size=12))
    assert len(model.coef_) == 4
    model.set_params(terms=terms).fit(frame, rng.normal(size=12))
    with pytest.raises(AttributeError, match=r"fit_\.coefficients"):
        _ = model.coef_
