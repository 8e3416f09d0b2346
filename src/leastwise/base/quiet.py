"""Silencing a library's warnings."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# The filters belong to the whole process. Two threads that each save and restore them can leave them changed.
_turn = threading.RLock()


@contextmanager
def ignoring_warnings(pattern: str = "") -> Iterator[None]:
    """Ignore the warnings whose text starts with a pattern. One thread at a time runs such a block."""
    with _turn, warnings.catch_warnings():
        warnings.filterwarnings("ignore", pattern)
        yield
