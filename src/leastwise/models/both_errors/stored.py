"""The saved form of a line with errors in both variables."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from leastwise.base.arrays import Floats
from leastwise.fit.saving.codec import Codec
from leastwise.fit.saving.form import Form, copied
from leastwise.fit.saving.parts import ModelForm
from leastwise.fit.saving.ranges import LARGEST, MOST_ROWS, SCALED, Ranges, Within, require, require_rows, require_shape
from leastwise.formula.design import INTERCEPT
from leastwise.models.both_errors.fit import LineFit
from leastwise.models.both_errors.line import Line
from leastwise.models.both_errors.record import LineModel

type _Matrix = Annotated[Floats, Within(-LARGEST, LARGEST, or_nan=True)]


class SavedLine(Form[Line]):
    """The findings are saved with those of the whole model."""

    method: str
    centre: float
    height: float
    slope: float
    root: _Matrix | None
    df: Annotated[float, Within(1)]
    reading_sd: Annotated[float, Within(0, or_nan=True)]
    is_relative: bool
    draws: _Matrix | None
    limits: Floats | None
    figures: dict[str, float]

    def restored(self) -> Line:
        require(self.figures["n"].is_integer() and 3 <= self.figures["n"] <= MOST_ROWS)
        require(not self.is_relative or "x_to_y_variance" in self.figures)
        require(self.root is not None or self.draws is not None)
        require_rows(self.root, 2)
        require_rows(self.draws, 2)
        require(self.limits is None or self.limits.shape == (2, 2))
        return copied(Line, self)


class SavedLineModel(ModelForm[LineModel]):
    line: Line
    ranges: Ranges

    @classmethod
    def of(cls, record: LineModel) -> Self:
        line = replace(record.line, draws=record.resampled.draws)
        return copied(cls, record.description, line=line, ranges=record.ranges)

    def restored(self) -> LineModel:
        line = self.line
        require_shape(self.ranges, 2, 2)
        require(self.ranges[0, 0] < self.ranges[1, 0])
        x_size, y_size = np.abs(self.ranges).max(axis=0)
        require(abs(line.centre / x_size) <= 2)
        if y_size:
            SCALED(np.array([line.height / y_size, line.slope / y_size * x_size]))
        predictor, _ = self.variables
        model = LineModel(self.description((INTERCEPT, predictor.label)), line, self.ranges)
        require(str(LineFit(model)))  # which fails if the method is unknown, or lacks one of its figures
        return model


CODECS = frozendict(both_errors=Codec(LineModel, LineFit, [SavedLine, SavedLineModel]))
