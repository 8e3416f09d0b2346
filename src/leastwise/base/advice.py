"""Next steps as data, worded for whoever is to take them: at the command line, in Python or on a page.

The helpers give the wording for the present audience, as text that carries its record. `say` passes records on, so a
whole message has them in `.advice`, and a page can make a button of each.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from leastwise.base.text import Said, printable

type Audience = Literal["python", "command", "page"]
type Value = str | float | bool | tuple[str | float, ...] | None
type Advice = SetOption | SetReading | UseFormula | UseAnalysis

audience: ContextVar[Audience] = ContextVar("audience", default="python")
given_arguments: ContextVar[Sequence[str]] = ContextVar("given_arguments", default=())

# As in Markdown, what has backticks of its own stands between doubled ones.
TYPED = r"`` .+? ``|`[^`]+`"
_PLACEHOLDERS = ("NAME", "COLUMN", "FILE", "NAME=VALUE", "1/SD^2", "A:B")  # for the user to fill in


@dataclass(frozen=True)
class Spelling:
    """How a step is typed, where that does not follow from an option's name and value."""

    command: str
    python: str


@dataclass(frozen=True)
class SetOption:
    """Change an option of the analysis. `name` is that of a request's field."""

    name: str
    value: Value = True
    spelling: Spelling | None = field(default=None, compare=False, repr=False)

    @property
    def needs_value(self) -> bool:
        """Whether the value is for the user to choose."""
        return self.value is None or self.value in _PLACEHOLDERS

    def worded(self, for_whom: Audience) -> str:
        values = list(self.value) if isinstance(self.value, tuple) else self.value
        text = ",".join(map(str, values)) if isinstance(values, list) else str(values)
        match for_whom:
            case "page":
                label = self.name.replace("_", " ")
                return label if isinstance(self.value, bool) or self.needs_value else f"{label}: {text}"
            case "python":
                return self.spelling.python if self.spelling else f"{self.name}={_literal(values)}"
            case "command" if self.spelling:
                return self.spelling.command
            case "command" if self.value is True:
                return _flag(self.name)
            case "command":
                return _flag(self.name) + ("=" if text.startswith("--") else " ") + _shell_argument(text)


@dataclass(frozen=True)
class SetReading(SetOption):
    """Change an option for reading the file."""

    def worded(self, for_whom: Audience) -> str:
        text = super().worded(for_whom)
        return f"lw.read(path, {text})" if for_whom == "python" else text


@dataclass(frozen=True)
class UseFormula:
    """Fit another formula."""

    formula: str

    def worded(self, for_whom: Audience) -> str:
        return _quoted_for(for_whom, self.formula)


@dataclass(frozen=True)
class UseAnalysis:
    """Run another analysis on the same data. `name` is that of its command."""

    name: str
    python: str = field(default="", compare=False, repr=False)

    def worded(self, for_whom: Audience) -> str:
        return {"python": self.python, "command": f"leastwise {self.name}", "page": self.name}[for_whom]


def option(name: str, value: Value | Sequence[str | float] = True) -> Said:
    """`--covariance HC3` or `covariance="HC3"`."""
    return _to_type(SetOption(name, _frozen(value)))


def without(name: str) -> Said:
    """A switch that is to be turned off, spelt as it was given, to follow the word "without"."""
    return _to_type(SetOption(name, False, Spelling(_flag(name), f"{name}=True")))


def reading(name: str, value: Value | Sequence[str | float] = True) -> Said:
    """`--sheet 2` or `lw.read(path, sheet=2)`."""
    return _to_type(SetReading(name, _frozen(value)))


def formula_text(formula: str) -> Said:
    return _to_type(UseFormula(formula))


def either(command: str, python: str) -> Said:
    """A step that Python takes in its own way. `command` is "leastwise NAME", "--option" or "--option VALUE"."""
    first, _, rest = command.partition(" ")
    if first == "leastwise":
        return _to_type(UseAnalysis(rest, python))
    name = first.removeprefix("--").replace("-", "_")
    value = None if python.endswith("=") else rest or True
    return _to_type(SetOption(name, value, Spelling(command, python)))


def option_name(name: str, flag: str | None = None) -> Said:
    """An option as the subject of a sentence, such as an error's: `--box-cox` or `box_cox`, without the marks."""
    advice = SetOption(name, None, Spelling(flag or _flag(name), name))
    return _carrying(advice, advice.worded(audience.get()))


def in_quotes(text: str) -> str:
    """Text as one argument: quoted for the shell, or for Python."""
    return _quoted_for(audience.get(), text)


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """The parts of a message without their marks, each with whether it is to be typed."""
    for index, part in enumerate(re.split(f"({TYPED})", text)):
        if index % 2 == 0:
            yield part, False
        else:
            yield part[3:-3] if part.startswith("``") else part[1:-1], True


def _to_type(advice: Advice) -> Said:
    """The wording for the present audience, between the marks of text that is to be typed."""
    text = printable(advice.worded(audience.get()))
    return _carrying(advice, f"`` {text} ``" if "`" in text else f"`{text}`")


def _carrying(advice: Advice, text: str) -> Said:
    said = Said(text)
    said.advice = (advice,)
    return said


def _frozen(value: Value | Sequence[str | float]) -> Value:
    return tuple(value) if isinstance(value, Sequence) and not isinstance(value, str) else value


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _quoted_for(for_whom: Audience, text: str) -> str:
    if for_whom == "page":
        return text
    return _shell_argument(text) if for_whom == "command" else _literal(text)


def _shell_argument(text: str) -> str:
    """Double quotes work in every shell, but leave some characters live."""
    if re.fullmatch(r"[\w.,/:-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _literal(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and not re.search(r'["\\]', value) else repr(value)
