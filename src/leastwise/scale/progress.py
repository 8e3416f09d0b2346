"""A progress bar, for a long pass on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress, TaskID

from leastwise.base.text import say

_PATIENCE = 0.5  # seconds


@contextmanager
def progress_bar() -> Iterator[Callable[[int, float | None], None]]:
    """Gives a function to call with the rows read and, if it is known, their share of all."""
    begun = time.monotonic()
    bar = None

    def show(rows: int, share: float | None) -> None:
        nonlocal bar
        if bar is None and sys.stderr and sys.stderr.isatty() and time.monotonic() - begun > _PATIENCE:
            bar = shown.enter_context(_new_bar())
            bar.add_task("", total=None if share is None else 1.0)
        if bar is not None:
            bar.update(TaskID(0), completed=share, description=say("{count:,} rows read", count=rows), refresh=True)

    with ExitStack() as shown:
        yield show


def _new_bar() -> Progress:
    return Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
