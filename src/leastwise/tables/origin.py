"""Where data came from: a path that remembers what its file held, and errors that name it."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from leastwise.base.errors import DataError
from leastwise.base.text import say

_HASHED_BYTES = 1 << 20


class Origin(str):
    _digest: str | None = None
    _stamp: tuple[int, int] | None = None

    def _now(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self)
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def note(self, content: bytes | None) -> None:
        """A large file is not hashed until that is asked for."""
        self._digest = hashlib.sha256(content).hexdigest() if content and len(content) <= _HASHED_BYTES else None
        self._stamp = self._now()

    @property
    def is_unchanged(self) -> bool:
        return self._stamp is not None and self._stamp == self._now()

    def sha256(self) -> str | None:
        if self._digest is None and self.is_unchanged and os.path.isfile(self):
            with open(self, "rb") as stream:
                self._digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digest


class Origins(Origin):
    """A pattern, with the files that it matched."""

    files: Sequence[Origin]

    def sha256(self) -> str | None:
        """Of the files' own digests, one to a line."""
        digests = [file.sha256() for file in self.files]
        return None if None in digests else hashlib.sha256("".join(f"{one}\n" for one in digests).encode()).hexdigest()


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
