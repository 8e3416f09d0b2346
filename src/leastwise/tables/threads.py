"""polars' threads do not survive a fork, and a child would wait for them for ever."""

import os
import threading
from functools import cache

import polars as pl

from leastwise.base.errors import UnavailableError
from leastwise.base.process import is_fork

_PATIENCE = 3.0  # seconds, for work that takes a millisecond


def require_polars() -> None:
    """Called before the first use of polars in anything that a user can ask for."""
    if _is_stranded(os.getpid()):
        raise UnavailableError(
            "This process was forked after polars had been used, and polars cannot work in it. "
            "Start processes with 'forkserver' or 'spawn', which Python does by default."
        )


@cache
def _is_stranded(process: int) -> bool:
    if not is_fork():
        return False
    trial = threading.Thread(target=pl.LazyFrame({"x": [1]}).select(pl.col("x") + 1).collect, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return trial.is_alive()
