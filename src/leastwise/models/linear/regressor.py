"""A regressor for scikit-learn."""

from numbers import Real
from typing import Any, Self

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.base.errors import DataError, OptionError, needs_extra
from leastwise.base.text import say
from leastwise.formula.design import Variable
from leastwise.formula.tree import Name
from leastwise.frame.building import predictor_frame
from leastwise.inference.prediction import point_predictions
from leastwise.models.linear.fitting import linear
from leastwise.tables.frames import Frame, open_frame

with needs_extra("sklearn", "scikit-learn"):
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data

_FLOATS = [np.float64, np.float32]


def _weights(given: Any, count: int) -> Floats:
    """As scikit-learn takes them: one number, or one for each row, by position."""
    if isinstance(given, Real):
        return np.full(count, float(given))
    return check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares for pipelines. After fitting, `fit_` is the whole `LinearFit`.

    Args:
        terms: The right side of a formula, such as "log(dose) + group". Unnamed columns are x0, x1 and so on.
        fit_intercept: False forces the fit through the origin.
        covariance: As for `linear`.

    >>> Regressor().fit([[1], [2], [3], [4]], [3.1, 4.9, 7.2, 8.8]).fit_.equation
    'y = 1.15 + 1.94*x0'
    """

    def __init__(self, terms: str | None = None, *, fit_intercept: bool = True, covariance: str | None = None) -> None:
        self.terms = terms
        self.fit_intercept = fit_intercept
        self.covariance = covariance

    def _columns(self, data: Any, reset: bool) -> dict[str, Any]:
        """With `terms`, a frame may have categories and times."""
        if self.terms is not None and (frame := open_frame(data)) is not None:
            validate_data(self, data, reset=reset, skip_check_array=True)
            columns = [frame.at(index) for index in range(self.n_features_in_)]
        else:
            columns = list(validate_data(self, data, reset=reset, dtype=_FLOATS).T)
        return dict(zip(self._feature_names(), columns, strict=True))

    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", (f"x{index}" for index in range(self.n_features_in_))))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.terms is not None and "~" in self.terms:
            raise OptionError("terms is only the right side of a formula.")
        response = validate_data(self, y=y, y_numeric=True)
        columns = self._columns(X, reset=True)
        name = "y"
        while name in columns:
            name += "_"
        weights = None if sample_weight is None else _weights(sample_weight, len(response))
        options: dict[str, Any] = {"weights": weights, "covariance": self.covariance, "intercept": self.fit_intercept}
        self.fit_ = linear(f"{name} ~ {self.terms or '.'}", {**columns, name: response}, **options)
        self.intercept_ = float(self.fit_.estimates[0]) if self.fit_._model.predictor.design.intercept else 0.0
        return self

    @property
    def coef_(self) -> Floats:
        """A slope for each feature: 0 for one that is unused or aliased.

        There is none if a term is a transform, a category or an interaction; `fit_.coefficients` has those.
        """
        check_is_fitted(self)
        design = self.fit_._model.predictor.design
        slopes = dict.fromkeys(self._feature_names(), 0.0)
        for column, estimate in zip(design.columns, np.nan_to_num(self.fit_.estimates), strict=True):
            match [(design.variables[index], power) for index, power in column.monomial]:
                case []:
                    continue
                case [(Variable(node=Name(feature), levels=None), 1)]:
                    slopes[feature] = estimate
                case _:
                    raise AttributeError(
                        say(
                            "There is no coef_, since '{term}' is not a feature. See fit_.coefficients.",
                            term=column.term,
                        )
                    )
        return np.array(list(slopes.values()))

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        model = self.fit_._model.predictor
        values = list(columns.values())
        frame = predictor_frame(Frame(list(columns), len(values[0]), values.__getitem__), model.design.variables)
        if frame.keep is not None:
            raise DataError("A predictor is missing in row {row}.", row=int(frame.keep.argmin()) + 1)
        return point_predictions(model, frame)
