"""Cutting rows into pieces and sharing them among threads. The cuts never depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
lazy from concurrent.futures import Future, ThreadPoolExecutor

from leastwise.base.errors import OptionError
from leastwise.kernels.blocks import BLOCK_ROWS

_PIECE_CELLS = 1 << 20
_LEAST_ROWS = 4096
_RESULTS_PER_THREAD = 32
_MOST_AHEAD = 8


def thread_count() -> int:
    """LEASTWISE_THREADS if it is set, or else the number of cores that the process may use."""
    setting = os.environ.get("LEASTWISE_THREADS")
    if not setting:
        return os.process_cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise OptionError("LEASTWISE_THREADS must be a whole number above 0, not '{setting}'.", setting=setting)
    return int(setting)


def pieces(length: int, width: int) -> list[slice]:
    """The slices in which a table of this size is worked on."""
    if length * width * width <= _PIECE_CELLS:
        return [slice(0, length)]
    rows = max(_LEAST_ROWS, min(_PIECE_CELLS // (width + 2), length // 8) // BLOCK_ROWS * BLOCK_ROWS)
    return [slice(start, min(start + rows, length)) for start in range(0, length, rows)]


def over_pieces[Result](work: Callable[[slice], Result], length: int, width: int) -> Iterator[Result]:
    """The result of `work` on each piece of a table, in the order of the rows."""
    cuts = pieces(length, width)
    threads = min(len(cuts), thread_count()) if len(cuts) > 1 else 1
    if threads == 1:
        return map(work, cuts)
    # Results may be as large as width squared, so only a round of them is held at a time.
    round_size = threads * max(2, min(_RESULTS_PER_THREAD, _PIECE_CELLS // width**2))
    rounds = (cuts[first : first + round_size] for first in range(0, len(cuts), round_size))
    return (result for some in rounds for result in _share(work, some, threads))


def over_parts[Result](work: Callable[[slice], Result], length: int, size: int) -> list[Result]:
    """The result of `work` on each slice of `size` items, in order."""
    cuts = [slice(start, min(start + size, length)) for start in range(0, length, size)]
    return _share(work, cuts, min(len(cuts), thread_count())) if len(cuts) > 1 else [*map(work, cuts)]


def _share[Result](work: Callable[[slice], Result], cuts: list[slice], threads: int) -> list[Result]:
    """The results of `work` from several threads, in order. No thread outlives the call, so forking stays safe."""
    waiting = iter(list(enumerate(cuts)))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def serve() -> None:
        for index, cut in waiting:
            try:
                results[index] = work(cut)
            except BaseException as error:
                errors[index] = error
            if errors:
                return

    helpers = [threading.Thread(target=copy_context().run, args=(serve,)) for _ in range(threads - 1)]
    for helper in helpers:
        helper.start()
    serve()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(cuts))]


def mapped_ahead[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with threads that work on the next few items while the caller is busy with one result."""
    with ThreadPoolExecutor(min(thread_count(), _MOST_AHEAD)) as pool:
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > _MOST_AHEAD:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
