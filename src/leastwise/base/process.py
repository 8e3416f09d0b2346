"""Telling whether this process is a fork of another."""

import os
from contextlib import suppress
from pathlib import Path

_FIRST_ID = os.getpid()  # of the process that imported leastwise
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC


def is_fork() -> bool:
    """A fork from before the import shows only on Linux, in the ninth field of the process's status (proc(5))."""
    with suppress(OSError):
        return bool(int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC)
    return os.getpid() != _FIRST_ID
