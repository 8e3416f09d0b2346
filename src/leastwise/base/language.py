"""The language of messages. A catalogue maps each English template to its translation; each package has its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
lazy import tomllib

LANGUAGES = ("en", "zh")
_chosen: ContextVar[str | None] = ContextVar("language", default=None)


def current_language() -> str:
    name = _chosen.get() or os.environ.get("LEASTWISE_LANG", "en")
    return name if name in LANGUAGES else "en"


@contextmanager
def speaking(name: str | None) -> Iterator[None]:
    token = _chosen.set(name or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(token)


@cache
def catalogue(name: str) -> dict[str, str]:
    files = sorted(Path(__file__).parents[1].glob(f"**/{name}.toml"))
    return {english: other for path in files for english, other in tomllib.loads(path.read_text("utf-8")).items()}


def translated(text: str) -> str:
    """Text that is in no catalogue, such as a user's own, stays as it is."""
    name = current_language()
    return text if name == "en" else catalogue(name).get(text, text)


def later(template: str) -> str:
    """Marks a message that is translated where it is used."""
    return template
