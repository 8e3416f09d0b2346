"""Where the rows of a fit are: in memory, or in a stream that can be read again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from leastwise.base.errors import UnavailableError
from leastwise.frame.model_frame import ModelFrame
from leastwise.scale.stream import Stream
from leastwise.solve.linear_model import LinearModel
from leastwise.solve.rows import Rows


class RowSource(Protocol):
    def whole(self) -> ModelFrame:
        """Every row that was fitted, in memory."""

    def shown(self) -> ModelFrame | None:
        """The rows for figures, which may be a sample; None if they are on other machines."""


@dataclass(frozen=True, eq=False)
class HeldRows:
    """A frame that has its own copy of the values."""

    frame: ModelFrame

    def whole(self) -> ModelFrame:
        return self.frame

    def shown(self) -> ModelFrame:
        return self.frame


@dataclass(frozen=True, eq=False)
class MeasuredRows:
    """A frame that may borrow the caller's values, and so is verified against its moments when it is read."""

    measured: Rows

    def whole(self) -> ModelFrame:
        return self.measured.verified()

    def shown(self) -> ModelFrame:
        return self.whole()

    def examine[Result](self, work: Callable[[ModelFrame], Result]) -> Result:
        return work(self.whole())


@dataclass(frozen=True, eq=False)
class StreamedRows:
    """Checks and figures take another pass, which keeps a sample and every row that stands out from `model`."""

    stream: Stream
    model: LinearModel
    is_remote: bool

    def whole(self) -> ModelFrame:
        return self.stream.whole()

    def shown(self) -> ModelFrame | None:
        return None if self.is_remote else self._sample

    def examine[Result](self, work: Callable[[ModelFrame], Result]) -> Result:
        """The result of `work` on the sample, which stays where the data are."""
        result: Result = self.stream.with_sample(self.model, work) if self.is_remote else work(self._sample)
        return result

    @cached_property
    def _sample(self) -> ModelFrame:
        frame: ModelFrame = self.stream.with_sample(self.model, lambda frame: frame)
        return frame


def required[Source](rows: Source | None) -> Source:
    if rows is None:
        raise UnavailableError("This fit holds no rows. Pass the data that it was fitted to, as data=.")
    return rows
