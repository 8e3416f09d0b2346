"""Tidying up when the process is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP, and only Windows has SIGBREAK.
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextmanager
def unwinding_when_stopped() -> Iterator[None]:
    """A signal that would end the process at once first runs this block's `finally` clauses, as Ctrl-C does.

    A program's own handlers are left alone.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal must not cut the tidying short
            raise SystemExit(128 + number)

    may_handle = threading.current_thread() is threading.main_thread()
    handled = [number for number in _STOPS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
