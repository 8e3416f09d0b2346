"""Matching a name that was typed to a header."""

import re
import unicodedata
from collections.abc import Sequence

from leastwise.base.errors import DataError, OptionError
from leastwise.base.language import translated
from leastwise.base.text import listed, quoted, suggestion

_UNIT = re.compile(r" ?(?:\(.*\)|\[.*\]|/ ?(?:1|[^\d/][^/]*)(?:/[^/]+)?)$")  # as in "t (s)", "t [s]" or "t/s"


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())


def match(name: str, known: Sequence[str], any_case: bool = True) -> str | None:
    """The one known name that differs at most in stray spaces, look-alike characters, letter case or a unit."""
    if name in known:
        return name
    wanted = _tidy(name)
    same = {other for other in known if _tidy(other) == wanted}
    if not same and any_case:
        same = {other for other in known if _tidy(other).casefold() == wanted.casefold()}
    if not same and any_case:  # a header may have its unit after it
        same = {other for other in known if _UNIT.sub("", _tidy(other)).casefold() == wanted.casefold()}
    return same.pop() if len(same) == 1 else None


def formula_words(formula: str) -> list[str]:
    """What may be the names of columns: words other than functions, and anything in backticks."""
    found = re.findall(r"""`((?:[^`]|``)+)`|"[^"]*"|'[^']*'|(?<![\w.])([^\W\d][\w.]*+)(?!\()""", formula)
    return list(dict.fromkeys(quoted.replace("``", "`") or word for quoted, word in found if quoted or word))


def numbered_alike(names: Sequence[str]) -> dict[str, list[str]]:
    """Two or more headers that differ only in a number at their end, such as y1 and y2, by what they share."""
    families: dict[str, list[str]] = {}
    for name in names:
        if found := re.fullmatch(r"(.*[^\d\s_.#-])[\s_.#-]*\d{1,2}", _UNIT.sub("", _tidy(name))):
            families.setdefault(found[1], []).append(name)
    return {stem: members for stem, members in families.items() if len(members) > 1}


def find_column(name: str, known: Sequence[str]) -> str:
    found = match(name, known)
    if found is None:
        raise DataError(
            "There is no column '{name}'.{hint} The columns are {known}.",
            name=name,
            hint=suggestion(name, known),
            known=quoted(known),
        )
    return found


def one_of(what: str, value: object, choices: Sequence[str]) -> str:
    """The choice that an option's value means, whatever its case, and with a hyphen or an underscore."""
    known = {choice.lower().replace("_", "-"): choice for choice in choices}
    found = known.get(str(value).lower().replace("_", "-").replace(" ", "-"))
    if found is None:
        raise OptionError(
            "There is no {what} '{name}'.{hint} The choices are {known}.",
            what=translated(what),
            name=str(value),
            hint=suggestion(str(value), choices),
            known=listed(choices, most=len(choices)),
        )
    return found
