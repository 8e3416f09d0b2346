"""Standard output and standard error, either of which may be closed or full."""

import errno
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

lazy import polars as pl

from leastwise.base.text import printable, say
lazy from leastwise.fit.plain import plain
lazy from leastwise.tables.writing import cannot_write

_ROWS_AT_ONCE = 2000


def complain(message: str) -> None:
    if sys.stderr:
        with suppress(OSError):  # there is nowhere left to say so
            print("leastwise: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def printing() -> Iterator[None]:
    """Around what prints. It is no error if the reader, such as `head`, has had enough."""
    try:
        yield
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        # On Windows, a closed pipe is an invalid argument.
        if not (isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)):
            raise cannot_write(say("standard output"), error.strerror or str(error)) from None


def print_pieces(pieces: Iterable[str]) -> None:
    with printing():
        for piece in pieces:
            print(piece, end="")
        print()


def json_pieces(values: Mapping[str, Any]) -> Iterator[str]:
    """One JSON object. A long table is never held whole as Python's objects, which take ten times its memory."""

    def indented(value: Any) -> str:
        """In ASCII, so that no console's encoding can damage it."""
        return json.dumps(plain(value), indent=2, allow_nan=False, default=str).replace("\n", "\n  ")

    yield "{"
    for index, (key, value) in enumerate(values.items()):
        yield f"{',' if index else ''}\n  {json.dumps(key)}: "
        if isinstance(value, pl.DataFrame) and value.height:
            for part, rows in enumerate(value.iter_slices(_ROWS_AT_ONCE)):
                yield ("," if part else "[") + indented(rows).removeprefix("[").removesuffix("\n  ]")
            yield "\n  ]"
        else:
            yield indented(value)
    yield "\n}"
