"""Cutting text into tokens. The known names guide the cuts, so that most headers need no backticks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from leastwise.base.errors import FormulaError
from leastwise.base.text import Said, printable, say, width
from leastwise.formula.functions import ARITY, SYNONYMS
from leastwise.formula.tree import in_backticks

MOST_CHARACTERS = 100_000

_PLAIN_SIGNS = str.maketrans(
    "～＋－−–＊×·／÷＾：（），＝＜＞“”‘’０１２３４５６７８９．｜", "~+---***//^:(),=<>\"\"''0123456789.|"
)
_SAME_SIGN = frozendict(
    {"**": "^", "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "≤": "<=", "≥": ">=", "≠": "!="}
)
_NAME_CHARACTER = r"""[^\s\-+*/^:~(),=<>!&|"'`≤≥≠²³]"""
_ENDS_NAME = re.compile(rf"(?!{_NAME_CHARACTER})")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?!{_NAME_CHARACTER})
    |(?P<sign>\*\*|&&|\|\||[=!<>]=|[-+*/^:~(),=<>!&|≤≥≠²³]|(?:and|or|not|\.)(?!{_NAME_CHARACTER}))
    |(?P<name>{_NAME_CHARACTER}+)
    |(?P<header>`(?:[^`]|``)*+`)
    |(?P<text>"(?:[^"]|"")*+"|'(?:[^']|'')*+')""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    """A `header` is a name that is known to be no function: it was in backticks, or it matched whole."""

    kind: Literal["number", "sign", "name", "header", "text", "end"]
    text: str
    at: int


def pointing(source: str, at: int, template: str, /, **values: object) -> FormulaError:
    """An error that shows the text, with a mark under the place."""
    start = max(0, at - 60)
    before = printable(source[start:at])
    after = printable(source[at : at + 60])
    place = Said(f"  {before}{after}\n  {' ' * width(before)}^")
    return FormulaError("{problem}\n{place}", problem=say(template, **values), place=place)


def tokenise(source: str, known: Sequence[str] = (), whole_names: bool = False) -> list[Token]:
    """With `whole_names`, a known name always wins over reading it as arithmetic."""
    if len(source) > MOST_CHARACTERS:
        raise FormulaError("The text is longer than the limit of {most} characters.", most=MOST_CHARACTERS)
    return [*_tokens(source, known, whole_names), Token("end", "", len(source))]


def _tokens(source: str, known: Sequence[str], whole_names: bool) -> Iterator[Token]:
    plain = source.translate(_PLAIN_SIGNS)
    spellings = ((name.strip().translate(_PLAIN_SIGNS), name) for name in known if not _is_word(name))
    awkward = [pair for pair in spellings if not pair[0].startswith("`")]  # a backtick always opens a quote
    awkward.sort(key=lambda pair: -len(pair[0]))
    at = 0
    while at < len(source):
        if source[at].isspace():
            at += 1
            continue
        for spelling, name in awkward:
            end = at + len(spelling)
            if (
                spelling
                and plain.startswith(spelling, at)
                and _ENDS_NAME.match(plain, end)
                and (whole_names or _means_header(source, at, name, known))
            ):
                yield Token("header", source[at:end] if source[at:end] in known else name, at)
                break
        else:
            found = _TOKEN.match(plain, at)
            if found is None:
                raise pointing(source, at, "This quote is never closed.")
            end = found.end()
            yield from _plain_tokens(found, source[at:end])
        at = end


def _is_word(name: str) -> bool:
    return name.isidentifier() and "·" not in name and name not in ("and", "or", "not")


def _plain_tokens(found: re.Match[str], original: str) -> Iterator[Token]:
    text = found[0]
    at = found.start()
    if found.lastgroup == "number":
        yield Token("number", text, at)
    elif found.lastgroup == "name":
        yield Token("name", original, at)
    elif found.lastgroup != "sign":
        yield Token("header" if text[0] == "`" else "text", original[1:-1].replace(text[0] * 2, text[0]), at)
    elif text in "²³":
        yield from (Token("sign", "^", at), Token("number", "2" if text == "²" else "3", at))
    else:
        yield Token("sign", _SAME_SIGN.get(text, text), at)


def _means_header(source: str, at: int, header: str, known: Sequence[str]) -> bool:
    """False if the header's text is also sound arithmetic on other columns, such as `x^2` beside `x`."""
    try:
        tokens = tokenise(header)
    except FormulaError:
        return True
    for token, following in pairwise(tokens):
        if token.kind == "sign":
            if token.text in ("and", "or", "not") and len(tokens) == 2:
                return True
            continue
        is_called = following.text == "("
        if token.kind == "name" and token.text not in ((*ARITY, *SYNONYMS) if is_called else known):
            return True
        if following.kind not in ("sign", "end") or (is_called and token.kind != "name"):
            return True
    if len(tokens) > 3 and any(token.text in ("+", "-", "*") for token in tokens if token.kind == "sign"):
        raise pointing(
            source,
            at,
            "This could be the column '{name}' or a formula. Write {quoted} for the column, or change the spaces.",
            name=header,
            quoted=in_backticks(header),
        )
    return len(tokens) == 2 and tokens[0].kind == "name"
