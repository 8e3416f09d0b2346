"""polars' threads do not survive a fork, and a child would wait for them for ever."""

import os
import threading
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType

import polars as pl

from leastwise.base.errors import UnavailableError
from leastwise.base.process import is_fork

_SHOWING = ("__repr__", "__str__", "__getitem__", "__contains__", "__iter__", "_repr_html_")
_PATIENCE = 3.0  # seconds, for work that takes a millisecond


def require_polars() -> None:
    """Raises in a process that a fork has left without those threads."""
    if _is_stranded(os.getpid()):
        raise UnavailableError(
            "This process was forked after polars had been used, and polars cannot work in it. "
            "Start processes with 'forkserver' or 'spawn', which Python does by default."
        )


class UsesPolars:
    """The base of objects that a child may inherit. Each public method first calls `require_polars`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and (name in _SHOWING or not name.startswith("_")):
                setattr(cls, name, _guarded(member))


def _guarded[**Arguments, Result](method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(method)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        require_polars()
        return method(*arguments, **options)

    return call


@cache
def _is_stranded(process: int) -> bool:
    if not is_fork():
        return False
    trial = threading.Thread(target=pl.LazyFrame({"x": [1]}).select(pl.col("x") + 1).collect, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return trial.is_alive()
