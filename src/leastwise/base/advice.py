"""Next steps, spelt as the user would type them: on the command line, or in Python."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from leastwise.base.text import Said, printable

on_command_line = ContextVar("on_command_line", default=False)
given_arguments: ContextVar[Sequence[str]] = ContextVar("given_arguments", default=())


# As in Markdown, what has backticks of its own stands between doubled ones.
TYPED = r"`` .+? ``|`[^`]+`"


def typed(text: str) -> Said:
    """Text that is to be typed, marked as such."""
    return Said(f"`` {printable(text)} ``" if "`" in text else f"`{printable(text)}`")


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """The parts of a message without their marks, each with whether it is to be typed."""
    for index, part in enumerate(re.split(f"({TYPED})", text)):
        if index % 2 == 0:
            yield part, False
        else:
            yield part[3:-3] if part.startswith("``") else part[1:-1], True


def _argument(text: str) -> str:
    """Double quotes work in every shell, but leave some characters live."""
    if re.fullmatch(r"[\w.,/:-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and not re.search(r'["\\]', value) else repr(value)


def _option(name: str, value: object) -> str:
    values = list(value) if isinstance(value, Sequence) and not isinstance(value, str) else None
    if not on_command_line.get():
        return f"{name}={_literal(value if values is None else values)}"
    flag = "--" + name.replace("_", "-")
    if value is True:
        return flag
    text = ",".join(map(str, values or [value]))
    return flag + ("=" if text.startswith("--") else " ") + _argument(text)


def option(name: str, value: object = True) -> Said:
    """`--covariance HC3` or `covariance="HC3"`."""
    return typed(_option(name, value))


def either(command: str, python: str) -> Said:
    return typed(command if on_command_line.get() else python)


def in_quotes(text: str) -> str:
    """Text as one argument: quoted for the shell, or for Python."""
    return _argument(text) if on_command_line.get() else _literal(text)


def formula_text(formula: str) -> Said:
    return typed(in_quotes(formula))


def reading(name: str, value: object = True) -> Said:
    """One of the options for reading a file."""
    given = _option(name, value)
    return typed(given if on_command_line.get() else f"lw.read(path, {given})")
