"""A path that remembers what its file held when it was read."""

import hashlib
import os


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
        self._digest, self._stamp = (content and hashlib.sha256(content).hexdigest()) or None, self._now()

    @property
    def is_unchanged(self) -> bool:
        return self._stamp is not None and self._stamp == self._now()

    def sha256(self) -> str | None:
        if self._digest is None and self.is_unchanged and os.path.isfile(self):
            with open(self, "rb") as stream:
                self._digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digest
