"""Running a pass on Dask. Every step is a pure function of its part, so a worker that is lost costs only time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

lazy from dask.delayed import delayed
lazy from distributed import Client

from leastwise.base.advice import Audience, audience
from leastwise.base.errors import DataError, LeastwiseError, OptionError, needs_extra
from leastwise.base.language import current_language, speaking
from leastwise.base.text import listed, say

_BRANCHES = 8
_CONNECT_SECONDS = 10


def _in_users_words(language: str, for_whom: Audience, work: Callable[..., Any], *arguments: Any) -> Any:
    """The result of `work`, whose errors are worded on a worker as they would be for the user who asked."""
    with speaking(language), audience.set(for_whom):
        return work(*arguments)


def reduce_on_cluster(
    parts: Sequence[Any],
    work: Callable[[int, Any], Any],
    merge: Callable[[Any, Any], Any],
    finish: Callable[[Any], Any],
) -> Any:
    """What `finish` makes of the merged results. Neighbours are merged as a tree that is the same for any workers."""

    def task(name: str, function: Callable[..., Any]) -> Any:
        wrapped = partial(_in_users_words, current_language(), audience.get(), function)
        return delayed(wrapped, name=f"leastwise-{name}", pure=False)

    measure = task("measure", work)
    join = task("merge", lambda *results: reduce(merge, results))
    results = [measure(number, part) for number, part in enumerate(parts)]
    while len(results) > 1:
        results = [join(*results[first : first + _BRANCHES]) for first in range(0, len(results), _BRANCHES)]
    try:
        return task("finish", finish)(results[0]).compute()
    except LeastwiseError:
        raise
    except (OSError, ValueError, EOFError) as error:
        broken = next((name for number, part in enumerate(parts) if (name := _unreadable(number, part))), None)
        if broken is None:
            raise
        raise DataError("Cannot read {path}. {reason}", path=broken, reason=" ".join(str(error).split())) from error


def _unreadable(number: int, part: Any) -> str | None:
    """Dask's readers do not say which file failed, but the task that reads a partition has its name."""

    try:
        delayed(id)(part).compute()
    except OSError, ValueError, EOFError:
        tasks = repr([getattr(task, "args", task) for task in dict(part.__dask_graph__().cull({part.key})).values()])
        return listed(re.findall(r"'([^']+\.(?:parquet|parq|pq|csv))'", tasks)) or say(
            "partition {number}", number=number
        )
    return None


@contextmanager
def connected(address: str) -> Iterator[None]:
    with needs_extra("dask", '"dask[dataframe,distributed]" pyarrow'):
        connect = Client  # which imports it
    try:
        client: Any = connect(address, timeout=_CONNECT_SECONDS)
    except OSError, ValueError:
        raise OptionError("No Dask scheduler answers at {address}.", address=address) from None
    with client:
        yield
