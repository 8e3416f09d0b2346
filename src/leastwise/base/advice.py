"""Next steps, spelt as the user would type them: on the command line, or in Python."""

import re
import shlex
from collections.abc import Sequence
from contextvars import ContextVar

from leastwise.base.text import Said, printable

on_command_line = ContextVar("on_command_line", default=False)
given_arguments: ContextVar[Sequence[str]] = ContextVar("given_arguments", default=())


def typed(text: str) -> Said:
    return Said(f"`{printable(text)}`")


def _argument(text: str) -> str:
    """Double quotes work in every shell, but leave some characters live."""
    if re.fullmatch(r"[\w.,/:-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and not re.search(r'["\\]', value) else repr(value)


def option(name: str, value: object = True) -> Said:
    """`--covariance HC3` or `covariance="HC3"`."""
    values = list(value) if isinstance(value, Sequence) and not isinstance(value, str) else None
    if not on_command_line.get():
        return typed(f"{name}={_literal(value if values is None else values)}")
    flag = "--" + name.replace("_", "-")
    return typed(flag if value is True else f"{flag} {_argument(','.join(map(str, values or [value])))}")


def either(command: str, python: str) -> Said:
    return typed(command if on_command_line.get() else python)


def formula_text(formula: str) -> Said:
    return typed(_argument(formula) if on_command_line.get() else _literal(formula))


def reading(name: str, value: object = True) -> Said:
    """One of the options for reading a file."""
    given = option(name, value)
    return given if on_command_line.get() else typed(f"lw.read(path, {given[1:-1]})")
