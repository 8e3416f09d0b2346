"""The result of a linear regression on rows that were read in batches."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from leastwise.frame.model_frame import ModelFrame
from leastwise.inference.checks.review import Review, review
from leastwise.inference.sandwiches import Request, with_covariance
from leastwise.models.linear.collinearity_check import check_collinearity
from leastwise.models.linear.fit import LinearFit
from leastwise.models.linear.selection.result import Selection
from leastwise.scale.stream import Stream, StreamPieces
from leastwise.solve.elimination import Problem
from leastwise.solve.least_squares import fit_digest
from leastwise.solve.linear_model import LinearModel


def _reviewed(model: LinearModel, shapiro_wilk: bool, frame: ModelFrame) -> Review:
    return review(LinearFit(model, None)._subject_of(frame), shapiro_wilk)


class StreamedFit(LinearFit):
    """Checks and figures take another pass, which keeps a sample. What needs every row at once loads them."""

    _stream: Stream
    _is_remote: bool

    @classmethod
    def of(cls, stream: Stream, request: Request | None, level: float, path: str | None, is_remote: bool) -> LinearFit:
        model = fit_digest(stream.digest, level, stream.remeasure)
        model = with_covariance(model, StreamPieces(stream, model), request)
        return cls(model, None, path)._with(_stream=stream, _is_remote=is_remote)

    @cached_property
    def _some(self) -> ModelFrame:
        return self._stream.with_sample(self._model, lambda frame: frame)

    def _own_frame(self) -> ModelFrame | None:
        return super()._own_frame() if self._rows or self._is_remote else self._some

    def _can_check(self) -> bool:
        return True

    def _frame(self, data: Any) -> ModelFrame:
        return super()._frame(data) if self._rows or data is not None else self._stream.whole()

    def _problem(self) -> Problem:
        return replace(super()._problem(), remeasure=self._stream.remeasure)

    def _review(self, data: Any, shapiro_wilk: bool = False) -> Review:
        if self._rows or data is not None:
            return super()._review(data, shapiro_wilk)
        work = partial(_reviewed, self._model, shapiro_wilk)
        result = self._stream.with_sample(self._model, work) if self._is_remote else work(self._some)
        return replace(result, outcomes=result.outcomes + check_collinearity(self._model, self._problem()))

    def select(self, *arguments: Any, data: Any = None, **options: Any) -> Selection[LinearFit]:
        return super().select(*arguments, data=self._stream.passes.source() if data is None else data, **options)
