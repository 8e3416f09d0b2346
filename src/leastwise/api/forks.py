"""Working in a process that was forked while polars had threads running.

Those threads do not survive the fork, and polars would wait for them for ever. Such a process is *stranded*: it passes
each public call to a fresh interpreter, which lasts as long as it does. Any other process pays one test for each call.
"""

import os
import pickle
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial, wraps
from io import BytesIO
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import polars as pl

from leastwise.base.errors import UnavailableError
from leastwise.base.language import current_language, speaking

_SPECIAL = ("__str__", "__repr__", "__getitem__", "__contains__", "_repr_html_")


class _State:
    is_stranded = strands_child = False
    helper: Any = None
    lock = threading.Lock()
    classes: tuple[type, ...] = ()


def relayed[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if not _State.is_stranded or _needs_no_tables(function, arguments, options):
            return function(*arguments, **options)
        return _ask(call, arguments, options)

    return call


def _needs_no_tables(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """A line through numeric arrays is what a forked loop most often fits."""
    values = (
        isinstance(one, int | float) or (type(one) is np.ndarray and one.dtype.kind in "fi") for one in options.values()
    )
    return function.__name__ == "linear" and not arguments and all(values)


def relayed_class[Kind: type](kind: Kind) -> Kind:
    """Its methods and tables, and those of its subclasses, are relayed from the moment of stranding."""
    _State.classes += (kind,)
    return kind


def _relay_class(kind: type) -> None:
    for name, member in list(vars(kind).items()):
        if name.startswith("_") and name not in _SPECIAL:
            continue
        if isinstance(member, FunctionType):
            setattr(kind, name, _relayed_method(name))
        elif _gives_table(member):
            setattr(kind, name, property(partial(_relayed_attribute, name)))
    subclasses: list[type] = kind.__subclasses__()
    for subclass in subclasses:
        _relay_class(subclass)


def _gives_table(member: Any) -> bool:
    getter = member.func if isinstance(member, cached_property) else getattr(member, "fget", None)
    return bool(re.search("DataFrame|Findings", str(getattr(getter, "__annotations__", {}).get("return"))))


def _relayed_attribute(name: str, subject: Any) -> Any:
    return _ask(getattr, (subject, name), {})


def _relayed_method(name: str) -> Callable[..., Any]:
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        if any(hasattr(one, "figure") and hasattr(one, "xaxis") for one in (*arguments, *options.values())):
            raise _cannot_relay()
        is_self, result = _ask(_call_method, (self, name, arguments, options), {})
        if is_self:  # an accumulator has changed
            vars(self).update(vars(result))
        return self if is_self else result

    return method


def _call_method(subject: Any, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[bool, Any]:
    result = getattr(subject, name)(*arguments, **options)
    return result is subject, iter(list(result)) if isinstance(result, Iterator) else result


def _cannot_relay() -> UnavailableError:
    return UnavailableError(
        "This cannot be done in a process that was forked after polars had been used. Start processes with 'spawn'."
    )


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """polars would use its threads to join up chunks."""
        if isinstance(value, pl.DataFrame):
            return pl.DataFrame, (value.get_columns(),)
        if isinstance(value, pl.Series) and value.n_chunks() > 1:
            return pl.concat, (value.get_chunks(),)
        return NotImplemented


def _pickled(value: Any) -> bytes:
    try:
        _Pickler(stream := BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        return stream.getvalue()
    except TypeError, AttributeError, pickle.PicklingError:
        raise _cannot_relay() from None


def _ask(function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    from subprocess import PIPE, Popen

    request = _pickled((os.getcwd(), current_language(), _pickled((function, arguments, options))))
    with _State.lock:
        start = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"
        # It is put back only after a whole exchange, so that an interrupted one cannot spoil the next.
        helper: Any = _State.helper or Popen([sys.executable, "-c", start], stdin=PIPE, stdout=PIPE)
        _State.helper = None
        helper.stdin.write(request)
        helper.stdin.flush()
        (is_error, result) = pickle.load(helper.stdout)
        _State.helper = helper
    if is_error:
        raise result
    return result


def serve() -> None:
    """Answer the process that started this one, until it ends."""
    replies = sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(EOFError, KeyboardInterrupt, BrokenPipeError):
        while True:
            folder, language, request = pickle.load(sys.stdin.buffer)
            with speaking(language):
                try:
                    os.chdir(folder)
                    function, arguments, options = pickle.loads(request)
                    reply = _pickled((False, function(*arguments, **options)))
                except Exception as error:
                    reply = _pickled((True, error))
            replies.write(reply)
            replies.flush()


def _before_fork() -> None:
    try:
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    except OSError:  # a thread has just ended
        names = []
    # Where threads cannot be listed, the worst is assumed.
    _State.strands_child = not names or any(re.match(r"polars-\d|async-exec|tokio", name) for name in names)


def _after_fork() -> None:
    _State.helper = None
    _State.lock = threading.Lock()
    if _State.strands_child and not _State.is_stranded:
        _State.is_stranded = True
        for kind in _State.classes:
            _relay_class(kind)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
