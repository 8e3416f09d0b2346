"""Writing files whole or not at all, and never over an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from leastwise.base.errors import OptionError
from leastwise.base.stopping import unwinding_when_stopped
from leastwise.base.text import say
from leastwise.tables.origin import is_input

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class _Draft:
    """A hidden file beside an output, which takes the output's name once it is complete."""

    given: PathLike
    target: Path
    hidden: Path


_drafts: ContextVar[list[_Draft] | None] = ContextVar("drafts", default=None)


def cannot_write(path: PathLike, reason: str) -> OptionError:
    return OptionError("Cannot write {path}: {reason}.", path=str(path), reason=reason)


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise cannot_write(path, getattr(error, "strerror", None) or str(error).partition("\n")[0]) from None


def _target(path: PathLike) -> Path:
    """A link stays a link: the file that it leads to is replaced."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _exists(target: Path) -> bool:
    """Unlike `Path.exists`, this raises an error for a name that the system cannot take."""
    try:
        target.stat()
    except FileNotFoundError:
        return False
    return True


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(8)}.part")


def check_outputs(paths: Sequence[PathLike], inputs: Sequence[PathLike | None]) -> None:
    """Refuse whatever is known beforehand to fail, or to destroy an input."""
    taken = set()
    for path in paths:
        with _explained(path):
            target = _target(path)
            if not target.parent.is_dir():
                raise cannot_write(path, say("there is no such folder"))
            if _exists(target):
                if not target.is_file():
                    raise cannot_write(path, say("it is not a file"))
                if is_input(target, inputs):
                    raise OptionError(
                        "{path} is an input, and is not overwritten. Choose another name.", path=str(path)
                    )
                target.open("rb+").close()  # fails if it is read-only, or on Windows if a spreadsheet has it open
        name = str(target).casefold() if sys.platform in ("win32", "darwin") else str(target)
        if name in taken:
            raise OptionError("Each output needs a name of its own.")
        taken.add(name)


@contextmanager
def all_or_none() -> Iterator[list[_Draft]]:
    """The files that are written within this block appear at its end, and only if nothing has failed."""
    if (outer := _drafts.get()) is not None:
        yield outer
        return
    drafts: list[_Draft] = []
    with unwinding_when_stopped(), _drafts.set(drafts):
        try:
            yield drafts
            _publish(drafts)
        finally:
            for draft in drafts:
                _remove(draft.hidden)


def _publish(drafts: Sequence[_Draft]) -> None:
    """Give each draft its name. If one cannot have it, the files before it are put back as they were."""
    set_aside = []
    with ExitStack() as undo:
        for draft in drafts:
            with _explained(draft.given):
                if not draft.target.exists():
                    undo.callback(_remove, draft.target)
                elif draft is not drafts[-1]:
                    set_aside.append(draft.target.replace(_hidden_beside(draft.target)))
                    undo.callback(set_aside[-1].replace, draft.target)
                draft.hidden.replace(draft.target)
        undo.pop_all()
    for old in set_aside:
        _remove(old)


def _remove(path: Path) -> None:
    with suppress(OSError):  # it may never have been made, and an error that led here says more
        path.unlink()


def _create(draft: _Draft) -> None:
    """An empty draft, with the permissions and the group of the file that it is to replace."""
    if not draft.target.exists():
        draft.hidden.touch(0o666)
        return
    draft.hidden.touch(0o600)
    if sys.platform != "win32":
        with suppress(OSError):  # only a member may give a file to a group
            os.chown(draft.hidden, -1, draft.target.stat().st_gid)
    with suppress(OSError):  # memory sticks and some network shares have no modes
        shutil.copymode(draft.target, draft.hidden)


def write_whole(path: PathLike, write: Callable[[Path], object], inputs: Iterable[PathLike | None] = ()) -> None:
    """Call `write` with a path beside the target, and give that file its name only when it is complete."""
    check_outputs([path], list(inputs))
    with all_or_none() as drafts, _explained(path):
        target = _target(path)
        draft = _Draft(path, target, _hidden_beside(target))
        drafts.append(draft)
        _create(draft)
        write(draft.hidden)
        with draft.hidden.open("rb+") as written:
            os.fsync(written.fileno())


def write_bytes(path: PathLike, content: bytes) -> None:
    write_whole(path, lambda draft: draft.write_bytes(content))
