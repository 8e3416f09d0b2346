"""Filling in messages. A template is kept apart from its values, so that users' text stays text."""

import re
from collections.abc import Iterable, Sequence
lazy import difflib

lazy from rich.cells import cell_len

from leastwise.base.language import translated
lazy from leastwise.base.advice import Advice

# Controls, marks of direction, and what XML cannot hold: lone surrogates (from a file's name), U+FFFE and U+FFFF.
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Said(str):
    """Text that has been through `say`, and so needs no more escaping."""

    advice: tuple[Advice, ...] = ()  # the next steps that it names


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing, or that would spoil a document."""
    if isinstance(text, Said):
        return text
    return _CONTROL_CODES.sub(lambda match: ascii(match[0])[1:-1], text)


def say(template: str, /, **values: object) -> str:
    """A template, translated and filled in. It carries whatever advice its values carry."""
    advice: tuple[Advice, ...] = ()
    for name, value in values.items():
        if isinstance(value, Said):
            advice += value.advice
        elif isinstance(value, str):
            values[name] = printable(value)
    said = Said(translated(template).format_map(values))
    if advice:
        said.advice = advice
    return said


def advice_in(text: str) -> tuple[Advice, ...]:
    """The next steps that a message names."""
    return text.advice if isinstance(text, Said) else ()


def listed(items: Iterable[object], total: int | None = None, most: int = 12) -> str:
    """Join the first few items with commas, and count the rest."""
    texts = [str(item) for item in items]
    shown = say(", ").join(texts[:most])
    rest = (len(texts) if total is None else total) - min(most, len(texts))
    return say("{shown} and {rest} more", shown=shown, rest=rest) if rest else shown


def quoted(items: Iterable[object]) -> str:
    return listed(f"'{item}'" for item in items)


def suggestion(name: str, known: Sequence[str]) -> str:
    """A question that offers the nearest known name, with a space before it; empty if none is near."""
    folded = {candidate.casefold(): candidate for candidate in known}
    wanted = name.casefold()
    near = difflib.get_close_matches(wanted, folded, n=1) or [key for key in folded if key.startswith(wanted)]
    return say(" Did you mean '{name}'?", name=folded[near[0]]) if near else ""


def width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    return len(text) if text.isascii() else cell_len(text)
