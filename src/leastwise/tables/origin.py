"""Where data came from: a path that remembers what its file held, and errors that name it."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import polars as pl

from leastwise.base.errors import DataError
from leastwise.base.text import say

_HASHED_BYTES = 1 << 20

# A file's device, inode, size and time of change. It is the same under every name, until the file is changed.
type Stamp = tuple[int, int, int, int]

# Every table that has been read from a file: new rows and unknowns too, of which a fit keeps no record.
# A command starts a set of its own; otherwise one is shared by the whole process.
stamps_read: ContextVar[set[Stamp]] = ContextVar("stamps_read", default=set())  # noqa: B039


def _stamp_of(file: str | os.PathLike[str] | int) -> Stamp | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


class Origin(str):
    """A file's name as it was given. `location` still finds the file after a change of working folder."""

    _digest: str | None = None
    _stamp: Stamp | None = None

    def __init__(self, name: str) -> None:
        self.location = str(name)
        with suppress(OSError, ValueError):  # opening it will say what is wrong
            self.location = os.path.realpath(name)

    def note(self, content: bytes | None) -> None:
        """Record that the file has been read. A large one is not hashed until that is asked for."""
        self._digest = hashlib.sha256(content).hexdigest() if content and len(content) <= _HASHED_BYTES else None
        self._stamp = _stamp_of(self.location)
        if self._stamp:
            stamps_read.get().add(self._stamp)

    @property
    def is_unchanged(self) -> bool:
        return self._stamp is not None and self._stamp == _stamp_of(self.location)

    def sha256(self) -> str | None:
        if self._digest is None and self.is_unchanged and os.path.isfile(self.location):
            with open(self.location, "rb") as stream:
                self._digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digest


class Origins(Origin):
    """A pattern, with the files that it matched."""

    files: Sequence[Origin]

    def sha256(self) -> str | None:
        """Of the files' own digests, one to a line."""
        digests = [file.sha256() for file in self.files]
        return None if None in digests else hashlib.sha256("".join(f"{one}\n" for one in digests).encode()).hexdigest()


def is_input(path: os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | None]) -> bool:
    """Whether an existing file is one of these, or any table that has been read, or what standard input comes from."""
    stamp = _stamp_of(path)
    if stamp in stamps_read.get() or stamp == _stamp_of(0):
        return True
    files = (file for one in filter(None, inputs) for file in getattr(one, "files", [one]))
    locations = (file.location if isinstance(file, Origin) else os.path.expanduser(file) for file in files)
    return any(os.path.exists(location) and os.path.samefile(path, location) for location in locations)


@contextmanager
def naming(path: str | None) -> Iterator[None]:
    """Errors in reading say which file it was."""
    try:
        yield
    except (
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        DataError,
    ) as error:
        if isinstance(error, DataError) and path and path in error.message:
            raise
        reason = (
            error.message
            if isinstance(error, DataError)
            else f"{getattr(error, 'strerror', None) or str(error).splitlines()[0]}."
        )
        raise DataError("Cannot read {path}. {reason}", path=path or say("standard input"), reason=reason) from None
